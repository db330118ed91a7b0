"""Place names to extents, offline."""

import sqlite3
import threading
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from math import floor
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from catalog import boxes
from catalog.errors import InvalidParameter
from catalog.model import Box
from catalog.places import building
from catalog.places.cache import open_tables
from catalog.places.extents import town_extent
from catalog.places.names import name_key, qualified
from catalog.places.phrases import PlacePhrase, place_phrases

MAX_NAME_LENGTH = 200
MAX_ALTERNATIVES = 8
_LEAST_WELL_KNOWN = 5000  # inhabitants
_LARGEST_AREA_WITHIN_A_COUNTRY = 1500  # square degrees

_PLACES = """
SELECT place.id, place.name, place.kind, place.country, parent.name, place.population,
       place.west, place.south, place.east, place.north
FROM places AS place LEFT JOIN places AS parent ON parent.id = place.parent
"""


@dataclass(frozen=True, slots=True)
class Place:
    name: str
    kind: str  # area, country, region, district or town
    country: str | None  # ISO 3166-1 alpha-2
    region: str | None
    population: int
    bbox: Box
    label: str  # spelt out, so that it can be passed back as a place name


@dataclass(frozen=True, slots=True)
class Resolution:
    place: Place
    alternatives: tuple[Place, ...]


@dataclass(frozen=True, slots=True)
class PlaceInQuery(Resolution):
    text: str  # the place as it was typed
    rest: str  # the query without the place and its preposition
    says_where: bool  # "in Orleans" says where; "of Orleans" may be part of a title


class Gazetteer:
    """Safe to share between threads.

    The first look-up builds a file, in the user's cache directory if that is `shared` and
    writable, and else in the given one.
    """

    def __init__(self, directory: Path, *, shared: bool = True) -> None:
        self._directories = [user_cache_path("wmscout"), directory] if shared else [directory]
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    def resolve(self, name: str, parameter: str = "place") -> Resolution:
        if len(name) > MAX_NAME_LENGTH:
            raise InvalidParameter(parameter, f"a name has at most {MAX_NAME_LENGTH} characters")
        if places := self.lookup(name):
            return Resolution(places[0], tuple(places[1 : 1 + MAX_ALTERNATIVES]))
        nearest = self.nearest(name)
        advice = f"did you mean {nearest.label!r}?" if nearest else "try a nearby town, or bbox"
        raise InvalidParameter(parameter, f"no place is named {name!r}; {advice}")

    def lookup(self, name: str) -> list[Place]:
        """Every place of this name, likeliest first. "Paris, Texas" and "Bern (region)" narrow."""
        rows = self._named(name)
        if not rows:
            bare, kind, containers = qualified(name)
            rows = [row for row in self._named(bare) if kind in (None, row[2])]
            for container in containers:
                rows = self._inside(rows, container)
        return list(map(self._place, rows))

    def in_query(self, query: str) -> PlaceInQuery | None:
        """The place that a query names after a preposition, as in "soil in Switzerland"."""
        for phrase in place_phrases(query):
            places = [
                place
                for place in self.lookup(phrase.name)
                if phrase.can_mean(place.kind, place.country, place.population)
            ]
            # "Rio de Janeiro" and "Gulf of Mexico" are names, not a subject and a place.
            if places and not self._named(query):
                others = tuple(places[1 : 1 + MAX_ALTERNATIVES])
                says_where = phrase.says_where(places[0].kind)
                return PlaceInQuery(places[0], others, phrase.name, phrase.rest, says_where)
        return None

    def well_known(self, name: str) -> Place | None:
        """The place that bare words may mean, unless they are a subject: a hint, not a filter."""
        phrase = PlacePhrase(name, "")
        for place in map(self._place, self._named(name)[:1]):
            is_large = place.kind != "town" or place.population >= _LEAST_WELL_KNOWN
            if is_large and phrase.can_mean(place.kind, place.country, place.population):
                return place
        return None

    def nearest(self, name: str) -> Place | None:
        from rapidfuzz import distance, process

        key = name_key(qualified(name)[0])
        # Small places are too many to compare unless they begin alike.
        candidates = (
            dict(
                self._query(
                    "SELECT key, max(weight) FROM names JOIN places ON id = place"
                    " WHERE key BETWEEN ?1 AND ?1 || char(1114111) GROUP BY key",
                    key[:2],
                )
            )
            | self._prominent_names
        )
        slips = 1 + (len(key) > 5) + (len(key) > 10)
        found = process.extract(
            key, list(candidates), scorer=distance.OSA.distance, score_cutoff=slips, limit=None
        )
        if len(key) < 3 or not found:
            return None
        best = max(found, key=lambda each: candidates[each[0]] / 300 ** each[1])
        return self._place(self._keyed(best[0])[0])

    def country_of(self, box: Box) -> str | None:
        """The country that an extent is mostly about; None for the sea or several countries."""
        size, best_fit, fitting = boxes.area(box), 0.0, None
        for country in self._countries.values():
            if shared := boxes.overlap_area(box, country.bbox):
                fit = shared / (size + boxes.area(country.bbox) - shared)
                if fit > best_fit:
                    best_fit, fitting = fit, country.country
        if best_fit >= 0.55:
            return fitting
        if size > _LARGEST_AREA_WITHIN_A_COUNTRY:
            return None
        for margin in (0, 2, 8):
            if people := self._people_by_country(box, margin):
                code, most = people.most_common(1)[0]
                return code if most >= 0.6 * people.total() else None
        return None

    def country_name(self, code: str) -> str:
        country = self._countries.get(code)
        return country.name if country else code

    def prepare(self) -> None:
        """Build the file now, so that no query waits for it."""
        self._query("SELECT 1")

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _people_by_country(self, box: Box, margin: int) -> Counter[str]:
        people: Counter[str] = Counter()
        for part in boxes.split(box):
            west, south, east, north = (floor(edge * building.CELLS_PER_DEGREE) for edge in part)
            rows = self._query(
                "SELECT country, sum(population) FROM cells"
                " WHERE x BETWEEN ? AND ? AND y BETWEEN ? AND ? GROUP BY country",
                *(west - margin, east + margin, south - margin, north + margin),
            )
            people.update(dict(rows))
        return people

    def _named(self, name: str) -> list[Any]:
        return self._keyed(name_key(name))

    def _keyed(self, key: str) -> list[Any]:
        return self._query(
            f"{_PLACES} JOIN names ON names.place = place.id WHERE key = ?"
            " ORDER BY place.weight DESC, place.id",
            key,
        )

    def _inside(self, rows: list[Any], container: str) -> list[Any]:
        named = self._named(container)
        countries = {row[3] for row in named if row[2] == "country"}
        regions = {(row[3], row[1]) for row in named if row[2] in ("region", "district")}
        # "Portland, OR" and "Wald, ZH" use the second half of the region's ISO code.
        for country in {row[3] for row in rows} if len(container) <= 3 else ():
            regions.update((row[3], row[1]) for row in self._named(f"{country}-{container}"))
        return [row for row in rows if row[3] in countries or (row[3], row[4]) in regions]

    def _place(self, row: Any) -> Place:
        _, name, kind, code, region, population = row[:6]
        box: Box = row[6:]
        label = name
        if kind == "town":
            box = town_extent(box[0], box[1], population)
        if kind in ("town", "region", "district"):
            parts = (
                name if kind == "town" else f"{name} ({kind})",
                region,
                self.country_name(code),
            )
            label = ", ".join(part for part in parts if part)
        return Place(name, kind, code, region, population, box, label)

    @cached_property
    def _countries(self) -> dict[str, Place]:
        rows = self._query(f"{_PLACES} WHERE place.id < 1000")
        return {row[3]: self._place(row) for row in rows}

    @cached_property
    def _prominent_names(self) -> dict[str, float]:
        return dict(
            self._query(
                "SELECT key, max(weight) FROM names JOIN places ON id = place"
                " WHERE weight >= 40000 GROUP BY key"
            )
        )

    def _query(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            if self._connection is None:
                self._connection = open_tables(self._directories)
            try:
                return self._connection.execute(statement, values).fetchall()
            except sqlite3.DatabaseError:
                self._connection.close()
                self._connection = open_tables(self._directories, damaged=True)
                return self._connection.execute(statement, values).fetchall()
