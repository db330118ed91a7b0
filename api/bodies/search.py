"""Searches for layers and servers: the index finds them, and the store describes them."""

from typing import Any, Literal

from pydantic import Field

from api.bodies.body import Body, BoxField, Listing, address
from api.bodies.categories import label_of
from api.bodies.layers import LayerSummary, summary_fields
from api.bodies.servers import ServerSummary, server_summary
from catalog.catalog import Catalog
from catalog.search.parameters import SearchParameters, ServerParameters
from catalog.search.results import SearchResult


class Snippet(Body):
    text: str = Field(description="Plain text from the abstract, never markup.")
    highlights: list[tuple[int, int]] = Field(description="Each match's start and end.")


class LayerHit(LayerSummary):
    score: float
    snippet: Snippet
    title_highlights: list[tuple[int, int]]
    categories: list[str]
    more: int = Field(description="How many other matches were collapsed into this one.")
    group: str = Field(description="Give it as the `group` parameter to list them.")


class FacetValue(Body):
    value: str
    label: str
    count: int


class Place(Body):
    name: str
    label: str = Field(description="Spelt out, so that it can be given as `place`.")
    kind: str
    country: str | None
    bbox: BoxField


class ConceptReading(Body):
    words: str
    id: str
    label: str


class Correction(Body):
    typed: str
    searched: str


class Understood(Body):
    """How the query was read."""

    words: str = Field(description="What was searched as text.")
    concepts: list[ConceptReading]
    corrections: list[Correction]
    place: Place | None
    place_filters: bool = Field(description="Whether results are limited to `place`.")
    other_places: list[Place] = Field(description="Other places of that name.")
    partial: bool = Field(description="Nothing has all the words, so results may lack one.")


class _Search(Listing):
    understood: Understood
    facets: dict[str, list[FacetValue]] = Field(description="Those that `facets` asked for.")


class LayerSearch(_Search):
    results: list[LayerHit]


class ServerSearch(_Search):
    results: list[ServerSummary]


class Suggestion(Body):
    text: str
    kind: Literal["concept", "word", "title"]


class Suggestions(Body):
    suggestions: list[Suggestion]


def search_layers(
    catalog: Catalog,
    parameters: SearchParameters,
    *,
    include_hidden: bool = False,
    path: str = "/api/search",
) -> LayerSearch:
    """`next` is that path with the next page's parameters."""
    found = catalog.index.search(parameters, include_hidden=include_hidden)
    ids = [hit.id for hit in found.hits]
    # The store has the last word on what is hidden or gone: the index may be a moment behind.
    records = catalog.store.layers.get_many(ids, include_hidden=include_hidden)
    results = []
    for hit in found.hits:
        if (record := records.get(hit.id)) and record.named:
            fields = summary_fields(record)
            results.append(
                LayerHit(
                    **fields,
                    score=round(hit.score, 4),
                    snippet=Snippet.model_validate(found.highlighter.snippet(fields["abstract"])),
                    title_highlights=list(found.highlighter.spans(fields["title"])),
                    categories=list(hit.categories),
                    more=hit.more,
                    group=hit.group,
                )
            )
    return LayerSearch(**_envelope(catalog, parameters, found, path), results=results)


def search_servers(
    catalog: Catalog,
    parameters: ServerParameters,
    *,
    include_hidden: bool = False,
    path: str = "/api/servers",
) -> ServerSearch:
    found = catalog.index.search_servers(parameters, include_hidden=include_hidden)
    ids = [hit.id for hit in found.hits]
    records = catalog.store.servers.get_many(ids, include_hidden=include_hidden)
    results = [server_summary(record) for record in records.values()]
    return ServerSearch(**_envelope(catalog, parameters, found, path), results=results)


def suggestions(catalog: Catalog, text: str, *, limit: int, include_hidden: bool) -> Suggestions:
    found = catalog.index.suggest(text, limit=limit, include_hidden=include_hidden)
    return Suggestions.model_validate({"suggestions": found})


def given(parameters: SearchParameters | ServerParameters) -> dict[str, Any]:
    """Those that differ from their defaults."""
    return parameters.model_dump(exclude_defaults=True)


def _envelope(
    catalog: Catalog,
    parameters: SearchParameters | ServerParameters,
    found: SearchResult,
    path: str,
) -> dict[str, Any]:
    following = {"cursor": found.next_cursor, "offset": found.next_offset}
    has_next = parameters.limit and any(following.values())
    return {
        "total": found.total,
        "total_is_exact": found.total_is_exact,
        "limit": parameters.limit,
        "offset": parameters.offset,
        "next": address(path, given(parameters) | following) if has_next else None,
        "understood": found.understood,
        "facets": {name: _facet(catalog, name, counts) for name, counts in found.facets.items()},
    }


def _facet(catalog: Catalog, name: str, counts: dict[str, int]) -> list[dict[str, Any]]:
    tree = catalog.index.concepts if name == "category" else None
    return [
        {"value": value, "label": label_of(tree, value) if tree else value, "count": count}
        for value, count in counts.items()
    ]
