"""Known servers: finding them, and hiding, blocking or removing them."""

from collections.abc import Iterable
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from api.admin.actions.models import Address, Done, Line, Moment, Order, Rows, Window
from api.bodies.body import Body
from api.dependencies import CatalogDep
from catalog.catalog import Catalog
from catalog.errors import InvalidParameter, NotFound
from catalog.model import Status, Verdict
from catalog.search.parameters import ServerParameters
from catalog.store.checks import Checks
from catalog.store.records import Origin, ServerRecord
from harvester.endpoints import BadAddress, canonical_endpoint
from harvester.known_servers import KnownServers

router = APIRouter()


class ServerFilter(Window):
    q: Address = Field(default="", description="An id, an address, a host, or words.")
    status: Status | None = None


class Target(Order):
    target: Address = Field(
        min_length=1,
        description="A server's id or address, or a host: example.org:8080, *.example.org.",
    )


class Restriction(Target):
    reason: Line = ""


class ServerBody(Body):
    id: str
    url: str
    host: str
    title: str
    status: Status
    layer_count: int
    origin: Origin
    hidden: bool
    private: bool
    verdict: Verdict = Field(description="Of the last harvest.")
    reason: str
    harvested: Moment


class RestrictionBody(Body):
    action: Literal["block", "hide"]
    kind: Literal["server", "host"]
    target: str
    label: str = Field(description="The server's address, or the host.")
    reason: str
    since: Moment


ServerQuery = Annotated[ServerFilter, Query()]


@router.get("/servers", summary="List all servers")
def list_servers(query: ServerQuery, catalog: CatalogDep) -> Rows[ServerBody]:
    """Hidden, private and long-dead ones too."""
    store, status = catalog.store, query.status
    window = {"limit": query.limit, "offset": query.offset}
    if not query.q:
        counts = Checks(store).status_counts()
        total = counts[status] if status else sum(counts.values())
        shown = store.servers.page(
            limit=query.limit, offset=query.offset, status=status, include_hidden=True
        )
    elif named := [s for s in servers_named(catalog, query.q) if status in (None, s.status)]:
        total, shown = len(named), named[query.offset : query.offset + query.limit]
    else:
        asked = window | {"q": query.q, "status": status}
        parameters = ServerParameters.parse({k: [str(v)] for k, v in asked.items() if v})
        found = catalog.index.search_servers(parameters, include_hidden=True)
        records = store.servers.get_many([hit.id for hit in found.hits], include_hidden=True)
        total, shown = found.total, list(records.values())
    return Rows[ServerBody].of(query, total, shown)


@router.get("/restrictions", summary="List what is blocked or hidden")
def list_restrictions(catalog: CatalogDep) -> list[RestrictionBody]:
    """Newest first."""
    return [RestrictionBody.model_validate(rule) for rule in reversed(catalog.store.blocks.rules())]


@router.post("/servers/hide", summary="Hide a server or host")
def hide_servers(order: Restriction, catalog: CatalogDep) -> Done:
    """From visitors, on every route and feed. It is still harvested and checked."""
    return Done(message=_known(catalog).hide(order.target, order.reason))


@router.post("/servers/unhide", summary="Show a hidden server or host again")
def unhide_servers(order: Target, catalog: CatalogDep) -> Done:
    return Done(message=_known(catalog).unhide(order.target))


@router.post("/servers/block", summary="Block a server or host")
def block_servers(order: Restriction, catalog: CatalogDep) -> Done:
    """Removes it with its layers and history. No crawl or harvest contacts it again."""
    return Done(message=_known(catalog).block(order.target, order.reason))


@router.post("/servers/unblock", summary="Lift a block")
def unblock_servers(order: Target, catalog: CatalogDep) -> Done:
    return Done(message=_known(catalog).unblock(order.target))


@router.post("/servers/remove", summary="Remove a server or a host's servers")
def remove_servers(order: Target, catalog: CatalogDep) -> Done:
    """With layers and history. A later crawl may find them again."""
    return Done(message=_known(catalog).remove(order.target))


def servers_named(catalog: Catalog, target: str) -> list[ServerRecord]:
    """By id, address or host; none for what is neither."""
    try:
        ids = [each["id"] for each in _known(catalog).listing(target, None)] if target else []
    except (NotFound, BadAddress):
        return []
    return list(catalog.store.servers.get_many(ids, include_hidden=True).values())


def refuse_blocked(catalog: Catalog, urls: Iterable[str], parameter: str) -> None:
    for url in urls:
        try:
            endpoint = canonical_endpoint(url)
        except BadAddress as error:
            raise InvalidParameter(parameter, str(error)) from None
        if catalog.store.blocks.is_blocked(endpoint):
            raise InvalidParameter(parameter, f"{url[:200]} is blocked; lift the block first")


def _known(catalog: Catalog) -> KnownServers:
    return KnownServers(catalog, files=False)
