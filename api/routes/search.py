from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from api.bodies.search import LayerSearch, Suggestions, search_layers, suggestions
from api.dependencies import CatalogDep, SeesHidden, Site
from api.headers import SANDBOX
from api.outputs.formats import FORMATS, output_format
from api.query_string import described_parameters, query_values
from api.turns import IN_TURN
from catalog.search.parameters import MAX_QUERY_LENGTH, SearchParameters

router = APIRouter(prefix="/api", tags=["Search"], dependencies=[IN_TURN])

_OUTPUT = {
    "name": "output",
    "in": "query",
    "description": "The format of the answer.",
    "schema": {"type": "string", "enum": list(FORMATS), "default": "json"},
}


@router.get(
    "/search",
    summary="Search layers",
    response_model=LayerSearch,
    responses={200: {"content": {each.media_type: {} for each in FORMATS.values()}}},
    openapi_extra={"parameters": [*described_parameters(SearchParameters), _OUTPUT]},
)
def search(
    request: Request, catalog: CatalogDep, include_hidden: SeesHidden, site: Site
) -> Response:
    """Finds named layers by words, area, time and properties. All parameters combine."""
    values = query_values(request)
    name = values.pop("output", [""])[-1].strip().lower()
    output = output_format(name)
    parameters = output.parameters(values)
    path = f"{site}/api/search"
    found = search_layers(catalog, parameters, include_hidden=include_hidden, path=path)
    headers = {"Content-Security-Policy": SANDBOX} if "xml" in output.media_type else {}
    if found.next:
        found.next += f"&output={name}" if name else ""
        headers["Link"] = f'<{found.next}>; rel="next"'
    if output.file_name:
        headers["Content-Disposition"] = f'attachment; filename="{output.file_name}"'
    return Response(output.write(found, parameters, site), 200, headers, output.media_type)


@router.get("/suggest", summary="Complete a query")
def suggest(
    catalog: CatalogDep,
    include_hidden: SeesHidden,
    q: Annotated[str, Query(description="What was typed.", max_length=MAX_QUERY_LENGTH)] = "",
    limit: Annotated[int, Query(ge=1, le=20)] = 8,
) -> Suggestions:
    """Whole queries that begin like this one, for a search box."""
    return suggestions(catalog, q, limit=limit, include_hidden=include_hidden)
