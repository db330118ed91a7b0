"""A crawl as the commands run it: a spider and a harvester side by side in one process."""

import asyncio
import gc
import threading
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

from catalog.catalog import Catalog
from catalog.urls.crawls import CrawlProgress, CrawlRecord, Ending
from harvester.indexing import update_index
from harvester.outcomes import Outcome, Summary
from harvester.patience import despite_outages
from spider.crawl import Manners, Spider
from wmscout.network import build_client, build_harvester
from wmscout.settings import Settings

# After --max-time, the endpoints already found get this long to be asked.
GRACE_SECONDS = 10
_SECONDS_BETWEEN_LOOKS = 0.1


@dataclass
class Watcher:
    on_progress: Callable[[CrawlProgress], object] = lambda progress: None
    on_outcome: Callable[[Outcome], object] = lambda outcome: None
    stop: threading.Event = field(default_factory=threading.Event)


async def run_crawl(
    settings: Settings,
    catalog: Catalog,
    crawl: CrawlRecord,
    watcher: Watcher,
    *,
    harvests: bool = True,
    leads: bool = True,
) -> str | None:
    """Returns why the finds are not searchable yet, if they aren't.

    Stopping the process that `leads` stops the crawl for all; any other just leaves it.
    """
    manners = Manners(
        settings.delay, settings.host_daily_budget, settings.crawl_concurrency, settings.user_agent
    )
    database = catalog.urls.database
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(build_client(settings, catalog))
        spider = Spider(catalog, crawl, client, manners)
        stack.enter_context(_rare_garbage_collection())
        crawling = asyncio.create_task(spider.run(harvests_too=harvests))
        harvesting: asyncio.Task[Summary] | None = None
        try:
            if harvests:
                harvester = build_harvester(settings, catalog, client=client)
                await stack.enter_async_context(harvester)
                ask_finds = partial(
                    harvester.harvest_candidates, lambda: not crawling.done(), watcher.on_outcome
                )
                harvesting = asyncio.create_task(despite_outages(database, ask_finds))
            await _watch(spider, crawling, harvesting, watcher)
        finally:
            spider.stop()
            await asyncio.wait([crawling])
            if harvesting and harvesting.cancel():
                with suppress(asyncio.CancelledError):
                    await harvesting
        if not crawling.result() and leads:
            catalog.urls.crawls.end(crawl.id, "interrupted")
        if harvesting and not harvesting.cancelled():
            harvesting.result()
    if not harvests:
        return None
    make_searchable = partial(asyncio.to_thread, update_index, catalog)
    return await despite_outages(database, make_searchable, watcher.stop.is_set)


async def _watch(
    spider: Spider,
    crawling: "asyncio.Task[Ending | None]",
    harvesting: asyncio.Task[Summary] | None,
    watcher: Watcher,
) -> None:
    tasks = [crawling, harvesting] if harvesting else [crawling]
    while not watcher.stop.is_set() and not any(task.done() for task in tasks):
        await asyncio.wait(tasks, timeout=_SECONDS_BETWEEN_LOOKS, return_when="FIRST_COMPLETED")
        watcher.on_progress(spider.progress)
    if not harvesting or not crawling.done() or crawling.result() == "interrupted":
        return
    loop = asyncio.get_running_loop()
    ends_at = loop.time() + GRACE_SECONDS if crawling.result() == "max_time" else float("inf")
    while not watcher.stop.is_set() and not harvesting.done() and loop.time() < ends_at:
        await asyncio.wait([harvesting], timeout=_SECONDS_BETWEEN_LOOKS)


@contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    """A page makes hundreds of short-lived objects; at the default of 700 each starts a sweep."""
    before = gc.get_threshold()
    gc.set_threshold(20_000, 10, 20)
    try:
        yield
    finally:
        gc.set_threshold(*before)
