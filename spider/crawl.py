"""One spider's share of a crawl. Any number of them may work on the same one."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from catalog.catalog import Catalog
from catalog.store.concepts import Concepts
from catalog.store.rules import LinkRules
from catalog.urls.crawls import CrawlProgress, CrawlRecord, Ending
from catalog.urls.workers import RENEW_SECONDS
from harvester.network.client import Client
from harvester.patience import despite_outages
from spider.block_list import BlockList
from spider.dispatcher import Dispatcher, Errand
from spider.engine import Engine, MapSpider
from spider.exchange import Exchange, Supply
from spider.fetcher import Fetcher
from spider.lessons import Lessons
from spider.planner import Planner
from spider.recorder import Recorder
from spider.scope import Bounds
from spider.seeding import plant_seeds

_TICK = 0.1
_MOST_TICKS_BETWEEN_EXCHANGES = 10
_MOST_ROBOTS_IN_FLIGHT = 200

T = TypeVar("T")


@dataclass(frozen=True)
class Manners:
    delay: float = 1
    daily_budget: int = 0
    concurrency: int = 20
    user_agent: str = "wmscout"


class Spider:
    def __init__(
        self, catalog: Catalog, crawl: CrawlRecord, client: Client, manners: Manners
    ) -> None:
        self._catalog = catalog
        self._urls = catalog.urls
        self._crawl = crawl
        self._client = client
        self._manners = manners
        options, rules = crawl.options, LinkRules(catalog.store.database)
        self._blocks = BlockList(catalog.store.blocks)
        bounds = Bounds(
            options.scope,
            allow=[*options.allow, *rules.patterns("allow")],
            deny=[*options.deny, *rules.patterns("deny")],
            is_blocked=self._blocks.covers,
        )
        tree = Concepts(catalog.store.database).tree()
        self._planner = Planner(crawl.id, options, bounds, tree, catalog.clock)
        self._recorder = Recorder(self._urls, crawl.id, options, self._planner, catalog.clock)
        self._exchange = Exchange(
            self._urls,
            crawl,
            self._planner,
            self._recorder,
            delay=manners.delay,
            daily_budget=manners.daily_budget,
        )
        self._lessons = Lessons(catalog, tree)
        # With a delay, a claimed visit holds its host, so few may stand in line.
        in_line = 0 if manners.concurrency == 1 else 1 if manners.delay else 5
        self._batch = manners.concurrency * (1 + in_line)
        self._low_water = manners.concurrency if in_line > 1 else 0
        self._dispatcher = Dispatcher(
            client,
            self._urls.clock,
            self._planner.why_not_visit,
            manners.concurrency,
            self._low_water,
        )
        self._is_stopping = False
        self.progress: CrawlProgress = crawl.progress

    def stop(self) -> None:
        self._is_stopping = True
        self._dispatcher.changed.set()

    async def run(self, *, harvests_too: bool) -> Ending | None:
        """Returns how the crawl ended, or None if only this spider was stopped."""
        async with AsyncExitStack() as stack:
            worker = stack.enter_context(self._urls.workers.join("spider"))
            if not self._crawl.progress.seeded:
                plant_seeds(
                    self._catalog, self._crawl, self._exchange, self._planner, self._recorder
                )
            fetcher = Fetcher(self._client, self._manners.user_agent)
            stack.push_async_callback(fetcher.close)
            stack.push_async_callback(self._dispatcher.sites.close)
            async with Engine(self._dispatcher, fetcher, self._manners.concurrency) as engine:
                ending = await self._work(worker, engine.spider, harvests_too)
                self._dispatcher.abandon_all()
            await self._exchange_once(worker, wanted=0, reclaims=True)
        if self._planner.order.learns:
            await self._patiently(self._save_yields)
        await self._patiently(self._lessons.suggest_terms)
        if ending:
            await self._patiently(partial(self._urls.crawls.end, self._crawl.id, ending))
        return ending

    def _save_yields(self) -> None:
        with self._exchange.transaction() as (within, _):
            yields = within.lanes.yields()
        self._lessons.save_yields(yields)

    async def _work(self, worker: int, spider: MapSpider, harvests_too: bool) -> Ending | None:
        dispatcher, was_idle, reclaimed_at = self._dispatcher, False, float("-inf")
        while not self._is_stopping:
            if spider.fault:
                raise spider.fault
            # Asked first: the leads of the last harvest must be in the exchange that follows.
            may_end = was_idle and not await self._patiently(
                partial(self._harvest_goes_on, harvests_too)
            )
            reclaims = time.monotonic() - reclaimed_at > RENEW_SECONDS
            if reclaims:
                reclaimed_at = time.monotonic()
                await self._patiently(self._blocks.refresh)
            dispatcher.changed.clear()
            supply = await self._exchange_once(worker, self._wanted(), reclaims)
            if supply.ending or (may_end and supply.idle):
                return supply.ending or supply.idle
            self._send(supply, spider)
            is_newly_idle, was_idle = supply.idle and not was_idle, bool(supply.idle)
            if supply.fresh or is_newly_idle:
                dispatcher.delivery.results += supply.fresh
                await asyncio.sleep(0)
                continue
            await self._wait_for_next_exchange()
        return None

    async def _wait_for_next_exchange(self) -> None:
        """An exchange costs as much as a page, so with work in hand results are left to gather."""
        dispatcher = self._dispatcher
        for _ in range(_MOST_TICKS_BETWEEN_EXCHANGES):
            with suppress(TimeoutError):
                async with asyncio.timeout(_TICK):
                    await dispatcher.changed.wait()
            is_busy = not self._manners.delay and dispatcher.in_hand() > self._low_water
            if dispatcher.changed.is_set() or dispatcher.delivery.ended_turns or not is_busy:
                return

    def _wanted(self) -> int:
        options, progress, most = self._crawl.options, self.progress, self._batch
        if len(self._dispatcher.sites.loading) >= _MOST_ROBOTS_IN_FLIGHT:
            return 0
        if not self._manners.delay and options.order != "breadth":
            # Few at a time near either end, where each answer may change what is best.
            from_an_end = max(min(progress.pages, progress.page_limit - progress.pages), 0)
            most = min(most, max(2 + from_an_end // 6, len(options.seeds)))
        return max(most - self._dispatcher.in_hand(), 0)

    async def _exchange_once(self, worker: int, wanted: int, reclaims: bool) -> Supply:
        dispatcher = self._dispatcher
        delivery = dispatcher.take_delivery()
        plans = [self._planner.plan(result) for result in delivery.results]
        exchange = partial(
            self._exchange.run,
            worker,
            delivery,
            plans,
            wanted=wanted,
            keeping={errand.visit.seq for errand in dispatcher.errands} if reclaims else None,
            is_idle=not dispatcher.errands and not dispatcher.sites.loading,
        )
        supply = await self._patiently(exchange)
        self.progress = supply.progress
        self._lessons.count_terms(plans, supply.fruitful)
        if supply.described:
            await self._patiently(partial(self._lessons.describe, supply.described), aside=True)
        return supply

    def _send(self, supply: Supply, spider: MapSpider) -> None:
        now: list[Errand] = []
        for visit, turn, starts_at in supply.visits:
            if errand := self._dispatcher.accept(visit, turn, starts_at):
                if (wait := starts_at - self._urls.clock()) > 0:
                    asyncio.get_running_loop().call_later(wait, spider.send, [errand])
                else:
                    now.append(errand)
        spider.send(now)

    def _harvest_goes_on(self, harvests_too: bool) -> bool:
        has_harvester = harvests_too or "harvester" in self._urls.workers.alive()
        return has_harvester and self._urls.endpoints.has_work()

    async def _patiently(self, work: Callable[[], T], *, aside: bool = False) -> T:
        """SQLite answers sooner than a thread could; PostgreSQL may be slow, or restarting."""
        if not self._urls.database.is_postgres:
            return await asyncio.to_thread(work) if aside else work()
        return await despite_outages(
            self._urls.database, partial(asyncio.to_thread, work), lambda: self._is_stopping
        )
