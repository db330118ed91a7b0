"""An area as a query: cells find and rank the candidates, and ranges make the filter exact."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from catalog import boxes
from catalog.model import Box
from catalog.search.cells import WORLD_CORE, WORLDWIDE, cell_tags, cells_by_fit, fit
from catalog.search.parameters import Relation
from catalog.search.query import AllOf, AnyOf, Query, Range, Tags, either, every, tagged

CROSSES = "is:crossing"  # the antimeridian

# What a perfect fit adds to an engine's score, in which a title that has all words is about 1.
_FIT_SCORE = 1.5
_GOOD_FIT = 0.5
_FAIR_FIT = 0.3
_UNLOCATED_FIT = 0.6  # of a layer that has no extent and is there because it names the place

Step = tuple[float, tuple[str, ...]]


class Band(NamedTuple):
    best_fit: float
    cells: Query  # matches a little more than `query`, far more cheaply
    query: Query


class Area:
    def __init__(self, box: Box, relation: Relation = "intersects") -> None:
        self.box = box
        self._relation = relation
        self.exact = exact_filter(box, relation)
        self._world: Step = (round(fit(boxes.WORLD, box), 2), (WORLDWIDE,))
        self._steps = (*cells_by_fit(box), self._world)
        self._fit_of_cell = {cell: value for value, cells in self._steps for cell in cells}

    def query(self) -> Query:
        return self._matching(self._steps)

    def rating(self) -> Query:
        """Matches and scores as `query` does, but reads the cells only for what else matches."""
        return every(self.exact, AllOf(optional=tuple(map(_scored, self._steps))))

    def good_fits(self) -> Query:
        return self._matching([step for step in self._steps if step[0] >= _GOOD_FIT])

    def fair_fits(self) -> Query:
        """The good ones too."""
        return self._matching([step for step in self._steps if step[0] >= _FAIR_FIT])

    def belonging(self) -> Query:
        """Extents that are about the area or lie in it, unlike neighbours and continents."""
        west, south, east, north = self.box
        across, up = max(boxes.width(self.box) * 0.15, 0.05), max((north - south) * 0.15, 0.05)
        if boxes.width(self.box) + 2 * across >= 360:
            return self.good_fits()
        west, east = boxes.wrapped(west - across), boxes.wrapped(east + across)
        around = west, max(south - up, -90), east, min(north + up, 90)
        return every(self._matching(self._steps[:-1]), exact_filter(around, "within"))

    def bands(self, *, only_poor: bool = False) -> list[Band]:
        """All of `query`, or all but `fair_fits`, in parts that don't overlap, best fit first."""
        bands = []
        for low, high in ((0.7, 2), (_GOOD_FIT, 0.7), (_FAIR_FIT, _GOOD_FIT), (0, _FAIR_FIT)):
            if steps := [step for step in self._steps[:-1] if low <= step[0] < high]:
                cells = AnyOf(tuple(map(_scored, steps)))
                bands.append(Band(steps[0][0], cells, every(cells, self.exact)))
        # One layer in ten is world-wide, and most areas need no check of those.
        relate = boxes.intersects if self._relation == "intersects" else boxes.contains
        certain = self._relation != "within" and relate(WORLD_CORE, self.box)
        world = _scored(self._world) if certain else self._matching([self._world])
        bands.append(Band(self._world[0], _scored(self._world), world))
        bands.sort(key=lambda band: -band.best_fit)
        return [band for band in bands if band.best_fit < _FAIR_FIT or not only_poor]

    def engine_score(self, extent: Box | None) -> float:
        """What `query` adds to the score of a layer with this extent."""
        fits = (self._fit_of_cell.get(cell, 0.0) for cell in cell_tags(extent))
        return _FIT_SCORE * max(fits)

    def fit(self, extent: Box | None) -> float:
        return fit(extent, self.box) if extent else _UNLOCATED_FIT

    def _matching(self, steps: Sequence[Step]) -> Query:
        return every(AnyOf(tuple(map(_scored, steps))), self.exact)


def _scored(step: Step) -> Tags:
    return Tags(step[1], _FIT_SCORE * step[0])


def exact_filter(box: Box, relation: Relation) -> Query:
    """Agrees with catalog.boxes, at the antimeridian and the poles too."""
    return {"intersects": _intersects, "within": _within, "contains": _contains}[relation](box)


def _intersects(box: Box) -> Query:
    _, south, _, north = box
    sideways: list[Query] = [
        every(
            Range("west", high=east),
            Range("east", low=west),
            but=(_gap(starts_before=west, ends_after=east),),
        )
        for west, east in _longitudes(box)
    ]
    if north == 90:
        sideways.append(Range("north", low=90))
    if south == -90:
        sideways.append(Range("south", high=-90))
    return every(Range("south", high=north), Range("north", low=south), either(*sideways))


def _contains(box: Box) -> Query:
    _, south, _, north = box
    required: list[Query] = [Range("south", high=south), Range("north", low=north)]
    for west, _, east, _ in () if south == 90 or north == -90 else boxes.split(box):
        if west == east and abs(west) == 180:
            required.append(either(Range("west", high=-180), Range("east", low=180)))
        else:
            gap = _gap(starts_before=east, ends_after=west)
            required.append(every(Range("west", high=west), Range("east", low=east), but=(gap,)))
    return every(*required)


def _within(box: Box) -> Query:
    _, south, _, north = box
    ranges = _longitudes(box)
    sideways: list[Query] = [
        every(Range("west", low=west), Range("east", high=east)) for west, east in ranges
    ]
    from_the_west = [west for west, east in ranges if east == 180]
    from_the_east = [east for west, east in ranges if west == -180]
    if from_the_west and from_the_east:
        sideways.append(
            every(
                tagged(CROSSES),
                Range("gap_east", low=min(from_the_west)),
                Range("gap_west", high=max(from_the_east)),
            )
        )
    if north == 90:
        sideways.append(Range("south", low=90))
    if south == -90:
        sideways.append(Range("north", high=-90))
    return every(Range("south", low=south), Range("north", high=north), either(*sideways))


def _gap(*, starts_before: float, ends_after: float) -> AllOf:
    return every(
        tagged(CROSSES),
        Range("gap_west", high=math.nextafter(starts_before, -math.inf)),
        Range("gap_east", low=math.nextafter(ends_after, math.inf)),
    )


def _longitudes(box: Box) -> list[tuple[float, float]]:
    ranges = [(part[0], part[2]) for part in boxes.split(box)]
    if box[2] == 180 and box[0] != -180:
        ranges.append((-180, -180))
    if box[0] == -180 and box[2] != 180:
        ranges.append((180, 180))
    return ranges


def extent_fields(extent: Box | None) -> dict[str, float]:
    """The extent as a Document holds it."""
    if extent is None:
        return {}
    west, south, east, north = (edge + 0.0 for edge in extent)  # engines order -0.0 before 0.0
    if west <= east:
        return {"west": west, "south": south, "east": east, "north": north}
    whole = {"west": -180.0, "south": south, "east": 180.0, "north": north}
    return whole | {"gap_west": east, "gap_east": west}
