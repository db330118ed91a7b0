"""From the words of a query to what they match: their forms, parts and concepts, each weighed."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from catalog.concepts.matcher import Match
from catalog.concepts.tree import ConceptTree
from catalog.search.document import CONCEPT, tag
from catalog.search.engine import Reader
from catalog.search.query import AllOf, AnyOf, Best, Constant, Phrase, Query, Tags, Term, TextField
from catalog.search.results import ConceptReading
from catalog.search.syntax import Item, parse_query
from catalog.text.analyser import PART, STEM
from catalog.text.compounds import split_compound
from catalog.text.languages import STOP_WORDS
from catalog.text.stemming import stems
from catalog.text.words import is_unspaced, joined_words
from catalog.text.words import words as split_words

FIELD_WEIGHTS: dict[TextField, float] = {
    "title": 1.0,
    "about": 0.45,
    "keywords": 0.35,
    "abstract": 0.22,
}
ALL_FIELDS = tuple(FIELD_WEIGHTS)
TITLE: tuple[TextField, ...] = ("title",)

# Each against 1 for the word as typed.
_INFLECTED = 0.85
_IN_COMPOUND = 0.55
_SPLIT_UP = 0.5
# A concept's score and its words' add up, so a word that means something else there counts less.
_WORDS_OF_CONCEPT = 0.5
_SAME_CONCEPT = 0.55
_NARROWER_CONCEPT = 0.45
_LIES_IN_PLACE = 0.6
_WITHOUT_MAP_WORD = 0.6
_ANY_MAP = 0.5
_FURTHER_MATCHES = 0.1  # what each match of a word adds besides its best one
_IN_A_ROW = 0.15
_ALL_IN_TITLE = 0.9  # every word just as typed, small words too
_MOST_WORDS_FOR_ROW = 8
_COMMON_COMPOUND = 2_000  # titles
_SELECTIVE = math.log(60)  # the rarity of what one layer in 60 has

# Every layer is one, whether it says so or not.
_MAP_WORDS = frozenset(
    split_words(
        "map maps data dataset datasets layer layers wms Karte Karten Daten carte cartes données "
        "couche mapa mapas datos capa mappa mappe carta dati kaart kaarten gegevens dados camada "
        "mapy dane 地图 数据 地図 지도"
    )
)

Fields = Sequence[TextField]


@dataclass(frozen=True, slots=True)
class Unit:
    """What one thing that the user asked for can be: these words, or a concept that they name."""

    words: tuple[str, ...]
    item: Item  # that it is, or is part of
    concepts: tuple[tuple[str, ...], ...] = ()  # one from each of these
    joined: str = ""  # its words written as one
    optional: bool = False
    place: Query | None = None  # also matches: layers that lie in the place that it names


class Wording:
    def __init__(self, text: str, tree: ConceptTree, reader: Reader) -> None:
        self._tree = tree
        self._reader = reader
        self._parsed = parse_query(text)
        self.readings: list[ConceptReading] = []
        # All must match; each is a choice of alternatives, and an alternative is units.
        self._clauses: list[list[list[Unit]]] = []
        self._runs: list[list[Item]] = []
        run: list[Item] = []
        for choice in self._parsed.required:
            if len(choice) == 1 and choice[0].plain:
                run.append(choice[0])
                continue
            self._add_run(run)
            run = []
            self._clauses.append([self._units([item]) for item in choice])
        self._add_run(run)
        self._weights = [self._rarity(clause) for clause in self._clauses]

    @property
    def units(self) -> list[Unit]:
        return [unit for clause in self._clauses for choice in clause for unit in choice]

    @property
    def has_words(self) -> bool:
        return any(unit.words for unit in self.units)

    @property
    def is_selective(self) -> bool:
        return sum(self._weights) > _SELECTIVE

    @property
    def can_spare_one(self) -> bool:
        units = self.units
        return sum(not unit.optional for unit in units) >= 3 and all(u.item.plain for u in units)

    def query(self, fields: Fields = ALL_FIELDS, *, spare_one: bool = False) -> Query:
        """Scores about 1 for a title of average length that has all the words."""
        required: list[Query] = []
        optional = [*self._in_a_row()]
        for clause, query in zip(self._clauses, self.clause_queries(fields), strict=True):
            (optional if clause[0][0].optional and len(clause) == 1 else required).append(query)
        if spare_one:
            required = [AnyOf(tuple(required), len(required) - 1)]
        if optional and not required:
            required = [Constant(AllOf(), _ANY_MAP)]
        return AllOf(tuple(required), tuple(optional))

    def clause_queries(self, fields: Fields) -> Iterator[Query]:
        total = sum(self._weights) or 1
        for clause, weight in zip(self._clauses, self._weights, strict=True):
            choices = tuple(self._all(units, fields, weight / total) for units in clause)
            yield choices[0] if len(choices) == 1 else Best(choices, 0.3)

    def exclusions(self) -> tuple[Query, ...]:
        """A word excludes its inflections, but neither its compounds nor its translations."""
        return tuple(
            AnyOf(tuple(_forms(item.words[0], ALL_FIELDS, 1, parts=is_unspaced(item.words[0]))))
            if item.plain and len(item.words) == 1
            else _as_written(item, ALL_FIELDS, 0)
            for item in self._parsed.excluded
        )

    def edge_phrases(self, *, whole: bool = False) -> Iterator[tuple[str, int, int]]:
        """The query's last and first words as typed, with their clauses' span.

        Others must remain, unless `whole` is allowed.
        """
        count = len(self._clauses)
        if whole and count > 1 and [len(run) for run in self._runs] == [len(self._parsed.required)]:
            # A name may hold small words and subjects: Rio de Janeiro.
            yield " ".join(item.text for item in self._runs[0]), 0, count
        for length in (3, 2, 1):
            for start in (count - length, 0) if length < count + whole else ():
                units = [clause[0][0] for clause in self._clauses[start : start + length]]
                items = list(dict.fromkeys(unit.item for unit in units))
                is_whole = len(items) == length and all(len(item.words) == 1 for item in items)
                alone = all(len(clause) == 1 for clause in self._clauses[start : start + length])
                if is_whole and alone and all(u.item.plain and not u.concepts for u in units):
                    yield " ".join(item.text for item in items), start, start + length

    def widen_to_place(self, start: int, end: int, lying_there: Query) -> None:
        units = [clause[0][0] for clause in self._clauses[start:end]]
        words = tuple(word for unit in units for word in unit.words)
        name = replace(units[0], words=words, concepts=(), place=lying_there)
        self._clauses[start:end] = [[[name]]]
        self._weights[start:end] = [sum(self._weights[start:end])]

    def spare_map_words(self) -> None:
        """Beside a place, "map" asks for any map of it."""
        for clause in self._clauses:
            unit, *others = (unit for choice in clause for unit in choice)
            is_bare = unit.item.plain and not (others or unit.concepts or unit.place)
            if is_bare and _MAP_WORDS.issuperset(unit.words):
                clause[0][0] = replace(unit, optional=True)

    def _add_run(self, items: list[Item]) -> None:
        if items:
            self._runs.append(items)
            units = self._units(items)
            # Small words count only where the query has no others.
            if any(word not in STOP_WORDS for unit in units for word in unit.words) or (
                len(items) == len(self._parsed.required)
            ):
                self._clauses += [[[unit]] for unit in units]

    def _units(self, items: list[Item]) -> list[Unit]:
        first = items[0]
        if first.host or first.quoted or first.prefix:
            return [Unit(first.words, first)]
        owners = [item for item in items for _ in item.words]
        words = [word for item in items for word in item.words]
        matches = {} if first.title_only else {m.start: m for m in self._tree.read_query(words)}
        has_telling = not STOP_WORDS.issuperset(words)
        units, at = [], 0
        while at < len(words):
            item, end = owners[at], at + 1
            joined = _joined(item) if at == 0 or owners[at - 1] is not item else ""
            if match := matches.get(at):
                end = match.end
                unit = self._concept_unit(match, words, owners)
                units.append(replace(unit, joined=joined) if unit.words == item.words else unit)
            elif joined and not any(at < start < at + len(item.words) for start in matches):
                end = at + len(item.words)
                units.append(Unit(item.words, item, joined=joined))
            elif words[at] not in STOP_WORDS or not has_telling:
                units.append(Unit((words[at],), item, optional=_may_straddle(words, at)))
            at = end
        return units

    def _concept_unit(self, match: Match, words: list[str], owners: list[Item]) -> Unit:
        concepts = match.parts or (match.concepts,)
        items = dict.fromkeys(owners[match.start : match.end])
        typed = " ".join(item.text for item in items)
        for id in dict.fromkeys(id for choice in concepts for id in choice):
            self.readings.append(ConceptReading(typed, id, self._tree[id].label("en")))
        telling = tuple(word for word in words[match.start : match.end] if word not in STOP_WORDS)
        return Unit(telling, owners[match.start], concepts)

    def _splits(self, unit: Unit) -> bool:
        """A common compound has matches enough without its parts, which are commoner still."""
        if unit.concepts:
            return False
        return self._reader.frequencies([("title", unit.words[0])])[0] < _COMMON_COMPOUND

    def _rarity(self, clause: list[list[Unit]]) -> float:
        """BM25's idf, of the commonest way to match each word."""
        rarities = []
        for unit in clause[0]:
            texts = [*unit.words, *(STEM + stem for word in unit.words for stem in stems(word))]
            texts += [CONCEPT + id for choice in unit.concepts for id in choice]
            if texts:
                terms = [(field, text) for field in ("title", "abstract") for text in texts]
                frequency = max(self._reader.frequencies(terms))  # type: ignore[arg-type]
                idf = math.log(1 + (self._reader.size + 1) / (frequency + 1))
                rarities.append(idf * len(unit.words) ** 0.5)
        return sum(rarities)

    def _in_a_row(self) -> Iterator[Query]:
        for run in self._runs:
            words = tuple(word for item in run for word in item.words)
            if 1 < len(words) <= _MOST_WORDS_FOR_ROW:
                yield Phrase("title", words, _IN_A_ROW)
                yield in_title(words, _ALL_IN_TITLE)

    def _all(self, units: list[Unit], fields: Fields, weight: float) -> Query:
        needed = [unit for unit in units if not unit.optional] or units
        return _each(needed, weight, lambda unit, share: self.unit_query(unit, fields, share))

    def unit_query(self, unit: Unit, fields: Fields = ALL_FIELDS, weight: float = 1) -> Query:
        item = unit.item
        fields = TITLE if item.title_only else fields
        if item.host or item.quoted or item.prefix:
            return _as_written(item, fields, weight)
        literal = weight * _WORDS_OF_CONCEPT if unit.concepts else weight
        if len(unit.words) == 1:
            choices = _word_choices(unit.words[0], fields, literal, split=self._splits(unit))
        else:
            choices = [_each(unit.words, literal, lambda word, share: _word(word, fields, share))]
        subject = [word for word in unit.words if word not in _MAP_WORDS]
        if unit.concepts and 0 < len(subject) < len(unit.words):  # "flood wms"
            less = literal * _WITHOUT_MAP_WORD
            choices.append(_each(subject, less, lambda word, share: _word(word, fields, share)))
        if unit.joined:
            choices += _forms(unit.joined, fields, literal)
        if unit.place:
            choices.append(Constant(unit.place, weight * _LIES_IN_PLACE))
        words = Best(tuple(choices), _FURTHER_MATCHES)
        if not unit.concepts:
            return words
        meaning = _each(unit.concepts, weight, lambda ids, share: _concept(ids, fields, share))
        return AnyOf((words, meaning))


def in_title(words: Sequence[str], score: float) -> Query:
    return Constant(AllOf(tuple(Term("title", word) for word in words)), score)


def _each(parts: Sequence[object], weight: float, build: Callable[..., Query]) -> Query:
    queries = tuple(build(part, weight / len(parts)) for part in parts)
    return queries[0] if len(queries) == 1 else AllOf(queries)


def _word(word: str, fields: Fields, weight: float) -> Query:
    return Best(tuple(_forms(word, fields, weight)), _FURTHER_MATCHES)


def _word_choices(word: str, fields: Fields, weight: float, *, split: bool) -> list[Query]:
    choices = _forms(word, fields, weight)
    if split and (parts := split_compound(word)):
        choices.append(_each(parts, weight * _SPLIT_UP, lambda p, share: _word(p, fields, share)))
    return choices


def _forms(word: str, fields: Fields, weight: float, *, parts: bool = True) -> list[Query]:
    roots = sorted(stems(word) - STOP_WORDS | {word})
    forms = dict.fromkeys(roots, _INFLECTED) | {word: 1.0}
    forms |= {STEM + root: _INFLECTED for root in roots}
    if parts:
        forms |= {PART + root: _IN_COMPOUND for root in roots}
    return [
        Term(field, text, weight * FIELD_WEIGHTS[field] * share)
        for field in fields
        for text, share in forms.items()
    ]


def _concept(ids: Sequence[str], fields: Fields, weight: float) -> Query:
    choices: list[Query] = [
        Term(field, CONCEPT + id, weight * FIELD_WEIGHTS[field] * _SAME_CONCEPT)
        for field in fields
        for id in ids
    ]
    narrower = weight * _NARROWER_CONCEPT
    choices += [Tags((tag("title-under", id),), narrower) for id in ids]
    if "about" in fields:
        choices += [Tags((tag("under", id),), narrower * FIELD_WEIGHTS["keywords"]) for id in ids]
    return Best(tuple(choices), _FURTHER_MATCHES)


def _as_written(item: Item, fields: Fields, weight: float) -> Query:
    if item.host:
        return Tags((tag("host", item.host),))
    fields = TITLE if item.title_only else fields
    if len(item.words) == 1 and not item.prefix:
        word = item.words[0]
        texts = (word, PART + word) if is_unspaced(word) else (word,)
        choices: list[Query] = [
            Term(field, text, weight * FIELD_WEIGHTS[field]) for field in fields for text in texts
        ]
    else:
        choices = [
            Phrase(field, item.words, weight * FIELD_WEIGHTS[field], item.prefix)
            for field in fields
        ]
    return Best(tuple(choices), _FURTHER_MATCHES)


def _joined(item: Item) -> str:
    """LandCover and land-cover also find landcover."""
    if not 1 < len(item.words) <= 3 or not all(w.isalpha() and w.isascii() for w in item.words):
        return ""
    return "".join(item.words) if "-" in item.text or joined_words(item.text) else ""


def _may_straddle(words: list[str], at: int) -> bool:
    """Whether this pair of unspaced characters may lie across the border between two words."""
    word = words[at]
    if not is_unspaced(word):
        return False
    follows = at > 0 and words[at - 1][-1] == word[0]
    leads = at + 1 < len(words) and words[at + 1][0] == word[-1]
    return follows and leads
