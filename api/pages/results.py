"""The lists of layers and of servers that a search finds."""

from typing import Any

from fastapi import APIRouter, Request, Response

from api.bodies.body import parameter_of
from api.bodies.categories import label_of
from api.bodies.search import FacetValue, LayerSearch, search_layers, search_servers
from api.dependencies import CatalogDep, SeesHidden, Site
from api.outputs.formats import FORMATS
from api.pages.asked import Asked
from api.pages.dates import split_dates
from api.pages.filters import extent
from api.pages.rendering import render
from api.turns import IN_TURN
from catalog.catalog import Catalog
from catalog.errors import InvalidParameter
from catalog.search.parameters import SearchParameters, ServerParameters

router = APIRouter(dependencies=[IN_TURN])

_FACETS = "category,status,server,queryable"
_MOST_VALUES = 8
_HEALTH = {"up": "Working", "degraded": "Degraded", "down": "Down", "unchecked": "Not checked"}
_FILTER_NAMES = {
    "place": "In",
    "point": "At",
    "bbox": "Area",
    "relation": "Extent",
    "datetime": "Data from",
    "added": "Added",
    "changed": "Changed",
    "category": "Category",
    "status": "Health",
    "server": "Server",
    "queryable": "Feature info",
    "crs": "CRS",
    "format": "Format",
    "group": "Only",
}


@router.get("/search")
def search_page(
    request: Request, catalog: CatalogDep, include_hidden: SeesHidden, site: Site
) -> Response:
    asked = Asked(request)
    page: dict[str, Any] = {"asked": asked, "split_dates": split_dates, "formats": FORMATS}
    try:
        parameters = SearchParameters.parse(asked.values | {"facets": _FACETS})
        parameters = parameters.model_copy(update={"limit": asked.page_size(parameters.limit)})
        found = search_layers(catalog, parameters, include_hidden=include_hidden)
    except InvalidParameter as error:
        return render(request, "results.html", status=400, error=error, found=None, **page)
    place = found.understood.place
    return render(
        request,
        "results.html",
        error=None,
        site=site,
        found=found,
        area=parameters.box or (place.bbox if place else None),
        active=_active_filters(catalog, parameters, found),
        facets=_facets(catalog, parameters, found),
        following=_following(asked, found.next),
        is_empty=not found.total and not catalog.store.servers.count(include_hidden=include_hidden),
        **page,
    )


@router.get("/servers")
def servers_page(request: Request, catalog: CatalogDep, include_hidden: SeesHidden) -> Response:
    asked = Asked(request)
    parameters = ServerParameters.parse(asked.values)
    parameters = parameters.model_copy(update={"limit": asked.page_size(parameters.limit)})
    found = search_servers(catalog, parameters, include_hidden=include_hidden)
    following = _following(asked, found.next)
    return render(
        request, "servers.html", asked=asked, found=found, following=following, health=_HEALTH
    )


def _following(asked: Asked, next_url: str | None) -> str | None:
    if not next_url:
        return None
    return asked.link(**{name: parameter_of(next_url, name) for name in ("offset", "cursor")})


def _active_filters(
    catalog: Catalog, parameters: SearchParameters, found: LayerSearch
) -> list[tuple[str, str, str]]:
    """The parameter, its name on the page and its value in words."""
    shown = parameters.model_dump(exclude_defaults=True, include=set(_FILTER_NAMES))
    if parameters.bbox and parameters.box:
        shown["bbox"] = extent(parameters.box)
    if parameters.place and found.understood.place:
        shown["place"] = found.understood.place.label
    if parameters.category:
        shown["category"] = label_of(catalog.index.concepts, parameters.category)
    if parameters.status:
        shown["status"] = _HEALTH[parameters.status]
    if parameters.queryable is not None:
        shown["queryable"] = "yes" if parameters.queryable else "no"
    if parameters.group:
        shown["group"] = "one series, or copies of one layer"
    if found.results and found.results[0].server.id == parameters.server:
        shown["server"] = found.results[0].server.title or found.results[0].server.url
    return [(name, _FILTER_NAMES[name], value) for name, value in shown.items()]


def _facets(
    catalog: Catalog, parameters: SearchParameters, found: LayerSearch
) -> list[tuple[str, str, list[FacetValue]]]:
    """Each facet's parameter, heading and the values that are worth offering."""
    tree = catalog.index.concepts
    counted = found.facets["category"]
    if parameters.category:
        chosen = tree.category(parameters.category).id
        family = {chosen, *tree.narrower(chosen)}
        subjects = [each for each in counted if each.value in family]
    else:
        subjects = [each for each in counted if each.value in tree and tree[each.value].is_category]
    health = [
        FacetValue(value=each.value, label=_HEALTH[each.value], count=each.count)
        for each in found.facets["status"]
    ]
    clickable = [
        FacetValue(value="true", label="Answers clicks", count=each.count)
        for each in found.facets["queryable"]
        if each.value == "true"
    ]
    facets = [
        ("category", "Category", subjects),
        ("status", "Health", health),
        ("server", "Host", found.facets["server"]),
        ("queryable", "Feature info", clickable),
    ]
    return [(name, heading, values[:_MOST_VALUES]) for name, heading, values in facets if values]
