"""The parts of a query that are worded like a place: "… in Switzerland", "… près de Thoune"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from catalog.concepts.tree import builtin_tree
from catalog.places.names import name_key
from catalog.text.words import words

_MAX_NAME_WORDS = 6
# These announce any place.
_LOCATIVES = (
    *("in", "near", "around", "at", "within", "bei", "um", "nahe", "rund um", "à", "a", "en"),
    *("dans", "près de", "pres de", "autour de", "cerca de", "vicino a", "bij", "rond", "em"),
    *("perto de", "w", "we"),
)
# These have other uses, so they announce only a country, a region or a large town.
_LOOSE = (
    *("of", "for", "across", "over", "on", "im", "am", "auf", "von", "für", "fuer", "der", "des"),
    *("de", "du", "au", "aux", "pour", "sur", "del", "di", "della", "nel", "nella", "nelle"),
    *("negli", "nei", "sulle", "van", "voor", "op", "no", "na", "nos", "nas", "do", "da"),
)
# Those of them that say "in the", as many regions need: "im Wallis", "au Québec", "na Bahia".
_IN_THE = frozenset(("im", "au", "aux", "nel", "nella", "nelle", "negli", "nei", "no", "na"))
_ARTICLES = frozenset(
    ("the", "der", "den", "dem", "die", "le", "la", "les", "el", "los", "de", "het")
)
_PREPOSITIONS = {tuple(each.split()): each for each in _LOOSE + _LOCATIVES}
# Names of regions somewhere, and plain words everywhere.
_PLAIN_WORDS = frozenset(
    words(
        "north south east west northern southern eastern western central centre center capital "
        "northeast northwest southeast southwest interior nord sud est ouest norte sur este oeste "
        "centro mitte oost noord zuid general union progress unity independence university "
        "college commerce enterprise industry real normal mobile time date march may august mars "
        "most best change region federal bay gulf hills salt band bar side lot long hard mile "
        "paper run sales same covering"
    )
)
_ENGLISH_SPEAKING = frozenset(("US", "GB", "CA", "AU", "NZ", "IE", "ZA", "PH"))
_TOKEN = re.compile(r'-?(?:\w+:)?"[^"]*"?|\S+')
_OPERATOR = re.compile(r'^(?:-|"|(?:title|host):|OR$)|\*$')
_ELISION = re.compile(r"(?<=\s)(d|l)['’](?=\w)", re.IGNORECASE)
# Chinese, Japanese and Korean put the place first: 瑞士的土壤, スイスの土壌, 스위스의 토양.
_PLACE_FIRST = re.compile(r"(\w{2,12}?)(?:的|の|における|의\s)\s*(\w.*)")


@dataclass(frozen=True, slots=True)
class PlacePhrase:
    name: str
    rest: str
    preposition: str = "in"
    has_article: bool = False

    @property
    def is_locative(self) -> bool:
        return self.preposition in _LOCATIVES

    def says_where(self, kind: str) -> bool:
        """After "of" or "for", the name of a town or region may be anyone's."""
        is_region = kind == "region" and self.preposition in _IN_THE
        return self.is_locative or is_region or kind in ("country", "area")

    def can_mean(self, kind: str, country: str | None, population: int) -> bool:
        if kind in ("country", "area"):
            # "no", "de" and "in" are also country codes.
            return len(self.name) > 2 or self.name.isupper() or not self.name.isascii()
        if name_key(self.name) in _PLAIN_WORDS or builtin_tree().named(self.name):
            return False
        if len(self.name) < 3 and self.name.isascii():
            return False
        if kind == "region" or population >= 100_000:
            return True
        if self.has_article:
            return False
        # Nearly every English noun is a small town: "change in price".
        return self.is_locative and not (self.name.islower() and country in _ENGLISH_SPEAKING)


def place_phrases(query: str) -> Iterator[PlacePhrase]:
    """Longest name first. A name runs to the end of the query, or to an operator or a number."""
    tokens = _TOKEN.findall(_ELISION.sub(_spelt_out, query))
    lowered = [token.lower() for token in tokens]
    for start in range(1, len(tokens) - 1):
        for length in (2, 1):
            preposition = _PREPOSITIONS.get(tuple(lowered[start : start + length]))
            if preposition is None or tokens[start - 1] == "OR":
                continue
            first = end = start + length
            while end < len(tokens) and not (
                _OPERATOR.search(tokens[end]) or tokens[end].isdigit()
            ):
                end += 1
            if not 0 < end - first <= _MAX_NAME_WORDS or tokens[end : end + 1] == ["OR"]:
                continue
            rest = " ".join(tokens[:start] + tokens[end:])
            yield PlacePhrase(" ".join(tokens[first:end]).rstrip("?.!"), rest, preposition)
            if lowered[first] in _ARTICLES and end - first > 1:
                name = " ".join(tokens[first + 1 : end]).rstrip("?.!")
                yield PlacePhrase(name, rest, preposition, has_article=True)
    if match := _PLACE_FIRST.fullmatch(query.strip()):
        yield PlacePhrase(match[1], match[2], has_article=True)


def _spelt_out(elision: re.Match[str]) -> str:
    return "de " if elision[1] in "dD" else "le "
