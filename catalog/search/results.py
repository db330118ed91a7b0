"""What a search returns: ids and counts. The records themselves are the store's."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from catalog.model import Box

if TYPE_CHECKING:
    from catalog.places.gazetteer import Place
    from catalog.search.snippets import Highlighter


@dataclass(frozen=True, slots=True)
class Hit:
    id: str
    score: float = 0.0
    group: str = ""  # give it as `group` to list the members
    more: int = 0  # other matches that were collapsed into this one
    approximate_bbox: Box | None = None  # its server's extent, if the layer states none
    categories: tuple[str, ...] = ()  # concept ids: categories and subcategories


@dataclass(frozen=True, slots=True)
class ConceptReading:
    words: str  # as typed
    id: str
    label: str


@dataclass(frozen=True, slots=True)
class Correction:
    typed: str
    searched: str


@dataclass(slots=True)
class Understood:
    """How the query was read."""

    words: str = ""  # what was searched as text, without a place and after corrections
    concepts: list[ConceptReading] = field(default_factory=list)
    corrections: list[Correction] = field(default_factory=list)
    place: "Place | None" = None
    place_filters: bool = False  # else any place only adds its layers to those that name it
    other_places: tuple["Place", ...] = ()
    partial: bool = False  # nothing has all the words, so results may lack one


@dataclass(frozen=True, slots=True)
class SearchResult:
    hits: list[Hit]
    total: int  # before collapsing
    total_is_exact: bool  # False: total and facet counts are estimates
    next_offset: int | None
    next_cursor: str | None
    facets: dict[str, dict[str, int]]  # each by falling count; months and hours (UTC) in order
    understood: Understood
    highlighter: "Highlighter"


@dataclass(frozen=True, slots=True)
class Snippet:
    """Plain text, never markup, and the start and end of each match in it, in code points."""

    text: str
    highlights: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True, slots=True)
class Suggestion:
    text: str  # a whole query
    kind: Literal["concept", "word", "title"]
