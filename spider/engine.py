"""Scrapy's engine, with the URL database as its scheduler and the gate as its downloader."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from typing import Any, Self

import scrapy
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.http import Request, Response
from scrapy.logformatter import LogFormatter
from twisted.internet.defer import Deferred

from catalog.errors import StorageError
from harvester.network.failures import FetchError
from spider.dispatcher import Dispatcher, Errand
from spider.fetcher import Fetcher, Reply
from spider.reading import read_reply

_READ_IN_A_THREAD_FROM = 1_000_000  # bytes; a larger page would stall every other request


class Answered(Response):
    """Carries the fetcher's reply, or its failure, through the engine."""

    outcome: Reply | BaseException


class MapSpider(scrapy.Spider):
    """Yields nothing: what it finds goes to the URL database, which decides what comes next."""

    name = "wmscout"

    def __init__(self, dispatcher: Dispatcher, fetcher: Fetcher) -> None:
        super().__init__()
        self.dispatcher = dispatcher
        self.fetcher = fetcher
        self.queue: deque[_Request] = deque()
        self.is_open = False
        self.is_over = False
        self.fault: BaseException | None = None

    async def start(self) -> AsyncIterator[Any]:
        self.is_open = True
        nothing: tuple[Any, ...] = ()
        for each in nothing:
            yield each

    def send(self, errands: list[Errand]) -> None:
        requests = [_Request(errand) for errand in errands]
        if requests and not self.is_over:
            self.crawler.engine.crawl(requests[0])  # which also wakes the engine
            self.queue += requests[1:]

    async def parse(self, response: Response, **_: Any) -> None:
        assert isinstance(response, Answered) and isinstance(response.request, _Request)
        errand, reply = response.request.errand, response.outcome
        try:
            if isinstance(reply, FetchError):
                self.dispatcher.failed(errand, reply)
            elif isinstance(reply, StorageError):  # the gate could not read the named hosts
                self.dispatcher.postpone(errand)
            elif isinstance(reply, BaseException):
                raise reply
            elif not self.dispatcher.retries(errand, reply):
                reading = errand.visit, errand.request, reply
                if len(reply.body) < _READ_IN_A_THREAD_FROM:
                    self.dispatcher.done(errand, read_reply(*reading))
                else:
                    self.dispatcher.done(errand, await asyncio.to_thread(read_reply, *reading))
        except asyncio.CancelledError:
            pass  # the crawl is stopping, and has given the errand back
        except Exception as error:
            self.fault = error  # Scrapy would only log it, and the crawl would wait for ever


class _Request(Request):
    def __init__(self, errand: Errand) -> None:
        # The address is as a browser would send it; Scrapy would escape it a second way.
        super().__init__(errand.visit.url, meta={"verbatim_url": True}, dont_filter=True)
        self.errand = errand
        self.host = errand.visit.host


class LeaseScheduler(BaseScheduler):
    """Hands the engine the visits that this spider has leased."""

    _spider: MapSpider

    def open(self, spider: scrapy.Spider) -> None:
        assert isinstance(spider, MapSpider)
        self._spider = spider

    def has_pending_requests(self) -> bool:
        return True  # only the URL database knows when the crawl is over

    def enqueue_request(self, request: Request) -> bool:
        assert isinstance(request, _Request)
        self._spider.queue.append(request)
        return True

    def next_request(self) -> Request | None:
        dispatcher = self._spider.dispatcher
        while request := self._first_with_a_slot():
            self._spider.queue.remove(request)
            if dispatcher.may_start(request.errand):
                dispatcher.slots.take(request.host)
                return request
        return None

    def _first_with_a_slot(self) -> _Request | None:
        has_room_for = self._spider.dispatcher.slots.has_room_for
        return next((each for each in self._spider.queue if has_room_for(each.host)), None)


class GatedDownloader:
    """Replaces Scrapy's, whose handlers, delays and robots.txt would pass our shared ones by."""

    def __init__(self, crawler: Crawler) -> None:
        assert isinstance(crawler.spider, MapSpider)
        self._spider = crawler.spider
        self._most = crawler.settings.getint("CONCURRENT_REQUESTS")
        self.active: set[asyncio.Task[None]] = set()

    def needs_backout(self) -> bool:
        return len(self.active) >= self._most

    def fetch(self, request: Request) -> Deferred[Response]:
        assert isinstance(request, _Request)
        answered: Deferred[Response] = Deferred()
        self.active.add(asyncio.create_task(self._download(request, answered)))
        return answered

    def close(self) -> None:
        for task in self.active:
            task.cancel()

    async def _download(self, request: _Request, answered: Deferred[Response]) -> None:
        errand, dispatcher = request.errand, self._spider.dispatcher
        response = Answered(request.url, request=request)
        try:
            response.outcome = await self._spider.fetcher.fetch(
                errand.visit, errand.request, lambda reply: dispatcher.answered(errand, reply)
            )
        except (Exception, asyncio.CancelledError) as error:
            response.outcome = error
        dispatcher.slots.release(request.host)
        self.active.discard(asyncio.current_task())
        answered.callback(response)


class _QuietLog(LogFormatter):
    def crawled(self, *_: Any, **__: Any) -> Any:
        return None


class Engine:
    """Runs Scrapy in the current event loop for as long as the `async with` lasts."""

    def __init__(self, dispatcher: Dispatcher, fetcher: Fetcher, concurrency: int) -> None:
        self._arguments = dispatcher, fetcher
        self._crawler = Crawler(MapSpider, _settings(concurrency))

    async def __aenter__(self) -> Self:
        self._running = asyncio.create_task(self._crawler.crawl_async(*self._arguments))
        while not (isinstance(self._crawler.spider, MapSpider) and self._crawler.spider.is_open):
            if self._running.done():
                self._running.result()
            await asyncio.sleep(0.001)
        self.spider = self._crawler.spider
        return self

    async def __aexit__(self, *_: object) -> None:
        self.spider.is_over = True
        self.spider.queue.clear()
        await asyncio.sleep(0)  # a download cancelled before its first step would never report
        self._crawler.engine.downloader.close()
        await self._crawler.stop_async()
        await self._running


def _settings(concurrency: int) -> dict[str, Any]:
    return {
        "TWISTED_REACTOR_ENABLED": False,
        "SCHEDULER": LeaseScheduler,
        "DOWNLOADER": GatedDownloader,
        "CONCURRENT_REQUESTS": concurrency,
        "CONCURRENT_ITEMS": 1,
        "LOG_FORMATTER": _QuietLog,
        "STATS_DUMP": False,
        "WARN_ON_GENERATOR_RETURN_VALUE": False,
        # Among the extensions are two consoles that listen on a port and run code.
        "EXTENSIONS_BASE": {},
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "SPIDER_MIDDLEWARES_BASE": {},
    }
