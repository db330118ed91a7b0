"""From a search's words, area and filters to the queries that count and rank its matches."""

from collections.abc import Iterable, Iterator

from catalog.concepts.tree import ConceptTree
from catalog.places.gazetteer import Gazetteer, PlaceInQuery
from catalog.search.cells import UNLOCATED
from catalog.search.document import SHOWCASE, exact_tag, tag
from catalog.search.engine import Reader
from catalog.search.parameters import SearchParameters, ServerParameters
from catalog.search.query import (
    AllOf,
    AnyOf,
    Best,
    Constant,
    Phrase,
    Query,
    Tags,
    either,
    every,
    tagged,
)
from catalog.search.results import Understood
from catalog.search.spatial import Area, Band
from catalog.search.wording import ALL_FIELDS, TITLE, Fields, Wording, in_title
from catalog.text.words import words as split_words

# What it adds to be the very title or name that was typed. With an area, fit matters more.
_EXACT = 2.5
_EXACT_IN_AREA = 0.3
_EXACT_DESPITE_PLACE = 6.0
_NAME_AGAINST_TITLE = 0.9
_TITLE_DESPITE_PLACE = 2.0
_NAMES_THE_PLACE = 0.3
_EVERYWHERE = AllOf()
_CROWDED_SAMPLE = 600  # about 20,000 layers


class Plan:
    def __init__(
        self,
        parameters: SearchParameters | ServerParameters,
        text: str,
        narrowing: AllOf,
        *,
        reader: Reader,
        tree: ConceptTree,
        gazetteer: Gazetteer,
        spare_one: bool = False,
        also: "Plan | None" = None,
        further: bool = False,
    ) -> None:
        """With `further`, a bare place may be the whole query, and is met by maps that cover it."""
        self._reader = reader
        self._also = (also.wording.query(),) if also else ()
        self._typed = text
        self._spare_one = spare_one
        self._names_place: Query | None = None
        self.understood = understood = Understood(partial=spare_one)
        box = parameters.box
        if parameters.place:
            named = gazetteer.resolve(parameters.place)
            understood.place, understood.other_places = named.place, named.alternatives
            box = named.place.bbox
        found = gazetteer.in_query(text)
        found = found if found and found.says_where else None  # else it widens, as a bare one does
        if found:
            text = found.rest
            if understood.place is None:
                understood.place, understood.other_places = found.place, found.alternatives
            if box:  # both hold, and the area that was given ranks
                there = either(Area(found.place.bbox).query(), _naming(found))
                narrowing = every(narrowing, Constant(there))
            else:
                box, self._names_place = found.place.bbox, _naming(found)
        understood.place_filters = understood.place is not None
        self.area: Area | None = Area(box, parameters.relation) if box else None
        self.wording: Wording = Wording(text, tree, reader)
        self.has_bare_place = not found and self._widen_to_place(gazetteer, further)
        if found or self.has_bare_place:
            self.wording.spare_map_words()
        understood.words, understood.concepts = text, self.wording.readings
        self._narrowing = narrowing
        self._unwanted = self.wording.exclusions()
        self._anywhere = self._words(ALL_FIELDS)
        self.query = self._matching(self._anywhere, self.area.query() if self.area else _EVERYWHERE)

    @property
    def browses(self) -> bool:
        return not self.wording.has_words and self.area is None

    def check(self) -> Query:
        """Matches what `query` does, and is quicker where something else picks a few layers."""
        return self._matching(self._anywhere, self.area.exact) if self.area else self.query

    def selection(self) -> Query:
        """The quicker of `query` and `check`, for counting."""
        return self.check() if self.wording.is_selective else self.query

    def in_one_stage(self) -> Query:
        """Matches and scores as `query` does. Rare words are a better lead than an area's cells."""
        if self.area and self.wording.is_selective:
            return self._matching(self._anywhere, self.area.rating())
        return self.query

    def is_exact_title(self) -> bool:
        return bool(self._reader.count(every(self._exact(0), self._narrowing)))

    def stages(self) -> Iterable[Query]:
        """For a large result: the likely best first, so that the rest need rarely be scored."""
        area, anywhere, titled = self.area, self._anywhere, self._words(TITLE)
        if area is None:
            has_words = self.wording.has_words
            first = self._matching(titled) if has_words else every(self.query, tagged(SHOWCASE))
            return [first, every(self.query, but=(first,))]
        if not self.wording.has_words:
            return (self._matching(anywhere, part) for part in self._thinned(area.bands()))
        first = self._matching(titled, area.good_fits())
        second = every(self._matching(anywhere, area.fair_fits()), but=(first,))
        taken = self._despite_place(anywhere)
        return [
            first,
            second,
            *(
                every(words, band.query, self._narrowing, but=taken)
                for words in (titled, every(anywhere, but=(titled,)))
                for band in area.bands(only_poor=True)
            ),
        ]

    def _thinned(self, bands: list[Band]) -> Iterator[Query]:
        """Where very many fit equally well, the well-described ones would fill the pages anyway."""
        for band in bands:
            if self._reader.count(band.cells, sampled=True) < _CROWDED_SAMPLE:
                yield band.query
            else:
                yield every(band.query, tagged(SHOWCASE))
                yield every(band.query, but=(tagged(SHOWCASE),))

    def _widen_to_place(self, gazetteer: Gazetteer, further: bool) -> bool:
        for name, start, end in self.wording.edge_phrases(whole=further):
            if place := gazetteer.well_known(name):
                area = Area(place.bbox)
                if not further or len(self.wording.units) == end - start:
                    there = area.belonging()
                elif self.area:
                    there = area.query()
                else:  # no layer on the subject has the word, so only fit is left to rank by
                    self.area, there = area, _EVERYWHERE
                self.wording.widen_to_place(start, end, there)
                if self.understood.place is None:
                    self.understood.place = place
                return True
        return False

    def _words(self, fields: Fields) -> Query:
        words = self.wording.query(fields, spare_one=self._spare_one)
        if not self.wording.has_words:
            if self.area:
                return every(words, but=self._unwanted)
            # What is scored must score above nothing, or weights could not order it.
            exact = (self._exact(_EXACT),) if self._typed else ()
            return AllOf((Constant(words, 1.0),), exact, self._unwanted)
        found = every(Best((words, *self._also)), but=self._unwanted)
        if self._names_place is not None:
            return every(found, AllOf(optional=(Constant(self._names_place, _NAMES_THE_PLACE),)))
        exact = (self._exact(_EXACT_IN_AREA if self.area else _EXACT),)
        return AnyOf((found, *exact))

    def _matching(self, words: Query, in_area: Query = _EVERYWHERE) -> Query:
        """An area's ranges stay in a flat conjunction: inside a union, all would be checked."""
        return every(either(every(words, in_area), *self._despite_place(words)), self._narrowing)

    def _despite_place(self, words: Query) -> tuple[Query, ...]:
        """What matches "roads in Boston" without lying there: it has no extent, but says so."""
        if self._names_place is None or not self.wording.has_words:
            return ()
        titled = in_title(split_words(self._typed), _TITLE_DESPITE_PLACE)
        return (
            every(words, tagged(UNLOCATED), Constant(self._names_place)),
            every(titled, but=self._unwanted),  # the whole query may be a title too
            self._exact(_EXACT_DESPITE_PLACE),
        )

    def _exact(self, score: float) -> Query:
        title = Tags((exact_tag("t", self._typed),), score)
        name = Tags((exact_tag("n", self._typed),), score * _NAME_AGAINST_TITLE)
        return Best((title, name))


def _naming(found: PlaceInQuery) -> Query:
    """Has the place's name in its text or, for a country, is served from there."""
    names = dict.fromkeys(tuple(split_words(name)) for name in (found.text, found.place.name))
    choices: list[Query] = [Phrase(field, name) for name in names if name for field in ALL_FIELDS]
    if found.place.kind == "country":
        choices.append(tagged(tag("country", found.place.country)))
    return AnyOf(tuple(choices))
