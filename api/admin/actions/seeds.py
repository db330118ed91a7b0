"""The addresses that crawls start from."""

from fastapi import APIRouter
from pydantic import Field

from api.admin.access import Acting
from api.admin.actions.jobs import JobBody, start_crawl, usual_crawl
from api.admin.actions.models import (
    MOST_AT_ONCE,
    Address,
    Done,
    FilterQuery,
    Id,
    Moment,
    Order,
    Rows,
    addresses_from,
)
from api.admin.actions.servers import refuse_blocked
from api.bodies.body import Body
from api.dependencies import CatalogDep
from catalog.errors import NotFound
from catalog.store.addresses import host_and_port
from catalog.store.seeds import Seeds
from catalog.text.plurals import counted

router = APIRouter(prefix="/seeds")


class SeedBody(Body):
    id: int
    url: str = Field(description="Or the path of a file that was named on the command line.")
    added_at: Moment


class NewSeeds(Order):
    urls: list[Address] = Field(min_length=1, max_length=MOST_AT_ONCE)
    crawl: bool = Field(default=False, description="Crawl from these now, as scheduled crawls do.")


class SeedsAdded(Done):
    seeds: list[SeedBody]
    job: JobBody | None


@router.get("", summary="List seeds")
def list_seeds(query: FilterQuery, catalog: CatalogDep) -> Rows[SeedBody]:
    """Newest first."""
    seeds = [s for s in Seeds(catalog.store.database).all() if query.q.lower() in s.url.lower()]
    shown = seeds[::-1][query.offset : query.offset + query.limit]
    return Rows[SeedBody].of(query, len(seeds), shown)


@router.post("", status_code=201, summary="Add seeds")
def add_seeds(order: NewSeeds, catalog: CatalogDep, acting: Acting) -> SeedsAdded:
    """Web addresses only. Their hosts may be contacted from now on, even private ones."""
    urls, seeds = addresses_from(order.urls, "urls"), Seeds(catalog.store.database)
    refuse_blocked(catalog, urls, "urls")
    known, job = len(set(urls) & set(seeds.urls())), None
    if order.crawl:
        # Queued first, or the schedule would see a first seed and queue a crawl of its own.
        job = start_crawl(usual_crawl(catalog, urls), catalog, acting)
    catalog.store.named_hosts.add(urls)
    seeds.add(urls, catalog.clock())
    message = f"Added {counted(len(urls) - known, 'seed')}"
    wanted = set(urls)
    return SeedsAdded(
        message=f"{message}; {known:,} known already." if known else f"{message}.",
        seeds=[SeedBody.model_validate(seed) for seed in seeds.all() if seed.url in wanted],
        job=job,
    )


@router.delete("/{id}", summary="Remove a seed")
def remove_seed(id: Id, catalog: CatalogDep) -> Done:
    """The servers that it led to stay."""
    store, seeds = catalog.store, Seeds(catalog.store.database)
    url = next((seed.url for seed in seeds.all() if seed.id == id), None)
    if url is None:
        raise NotFound(f"There is no seed {id}.")
    seeds.remove(url)
    # The gate's leave for its host goes too, unless something else still needs it.
    place = host_and_port(url)
    neighbours = store.servers.find(place[0], include_hidden=True) if place[0] else []
    if place not in map(host_and_port, seeds.urls() + [each.endpoint for each in neighbours]):
        store.named_hosts.remove(url)
    return Done(message=f"Removed the seed {url}")
