"""The spider's role: it starts the crawls that are asked for or due, and helps with others'."""

import asyncio
import logging
import os
from collections.abc import Awaitable
from typing import Any

from catalog.catalog import Catalog
from catalog.errors import StorageError, WmscoutError
from catalog.store.jobs import Job, JobKind, Jobs
from catalog.store.seeds import Seeds
from catalog.text.plurals import counted
from catalog.urls.crawls import CrawlOptions
from catalog.urls.reports import crawl_report
from spider.seeding import remember_seeds
from wmscout.children import run_child
from wmscout.crawl_summary import trouble_lines
from wmscout.settings import Settings
from wmscout.terminal import INTERRUPTED
from wmscout.worker.loops import Say, do_next_job, forever

logger = logging.getLogger(__name__)

_MOST_CRASHES = 3  # in a row, with no page collected between them


class SpiderRole:
    def __init__(self, settings: Settings, catalog: Catalog) -> None:
        self._settings = settings
        self._catalog = catalog
        self._jobs = Jobs(catalog.store.database, catalog.clock)
        self._seeds = Seeds(catalog.store.database)

    def loops(self) -> list[Awaitable[None]]:
        return [forever("Crawling", self._step, 1)]

    async def _step(self) -> None:
        await asyncio.to_thread(self._keep_schedule)
        await do_next_job(self._jobs, JobKind.CRAWL, self._lead)
        is_shared = self._catalog.store.database.is_postgres
        if is_shared and await asyncio.to_thread(self._is_led_elsewhere):
            await run_child(
                self._settings, "crawl", "--join", "--no-harvest", on_message=logger.debug
            )

    def _keep_schedule(self) -> None:
        if self._seeds.urls():
            self._jobs.submit_if_due(JobKind.CRAWL, self._settings.crawl_interval_hours)

    def _is_led_elsewhere(self) -> bool:
        return self._catalog.urls.crawls.running() is not None

    async def _lead(self, job: Job, say: Say) -> str:
        crawl_id = await asyncio.to_thread(self._open_crawl, job)
        watching = asyncio.create_task(forever("Watching", lambda: self._tell(crawl_id, say), 1))
        try:
            await self._run_spider(crawl_id)
        finally:
            watching.cancel()
        report = await asyncio.to_thread(self._report, crawl_id)
        for line in trouble_lines(report):
            logger.warning("Job %d (%s): %s", job.id, job.kind, line.strip())
        return _summary(report)

    async def _run_spider(self, crawl_id: int) -> None:
        last_words, crashes, pages = "", 0, -1

        def hear(line: str) -> None:
            nonlocal last_words
            last_words = line or last_words
            logger.debug("%s", line)

        arguments = "crawl", "--id", str(crawl_id), "--no-harvest"
        while status := await run_child(self._settings, *arguments, on_message=hear):
            if status == os.EX_TEMPFAIL:  # the job goes on once there is a database again
                raise StorageError(last_words.removeprefix("Error: "))
            crawl = await asyncio.to_thread(self._catalog.urls.crawls.get, crawl_id)
            crashes, pages = 1 + crashes * (crawl.progress.pages == pages), crawl.progress.pages
            has_ended = crawl.ending not in (None, "interrupted")
            if has_ended or crashes >= _MOST_CRASHES or status == INTERRUPTED:
                cause = last_words.removeprefix("Error: ") if status == 1 else ""
                raise WmscoutError(cause or f"The spider was stopped (exit status {status}).")
            logger.warning("The spider ended with status %d, and starts again", status)
            await asyncio.sleep(2 * crashes)

    def _open_crawl(self, job: Job) -> int:
        given: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in job.options.items()
        }
        seeds = given.pop("seeds", ()) or tuple(self._seeds.urls())
        if not seeds:
            raise WmscoutError("There is no seed to start from.")
        remember_seeds(self._catalog, seeds)
        resume = given.pop("resume", False) or job.attempts > 1
        crawl = self._catalog.urls.crawls.start(CrawlOptions(seeds, **given), resume=resume)
        self._jobs.link_crawl(job, crawl.id)
        return crawl.id

    async def _tell(self, crawl_id: int, say: Say) -> None:
        say(_summary(await asyncio.to_thread(self._report, crawl_id)))

    def _report(self, crawl_id: int) -> dict[str, Any]:
        return crawl_report(self._catalog.urls, self._catalog.urls.crawls.get(crawl_id))


def _summary(report: dict[str, Any]) -> str:
    counts = [counted(report[f"{noun}s"], noun) for noun in ("page", "probe", "server")]
    if refused := report["probes_by_verdict"].get("refused_by_policy"):
        counts.append(f"{counted(refused, 'endpoint')} refused by policy")
    state = report["ended_by"] or f"{report['urls_waiting']:,} waiting"
    return f"{', '.join(counts)}; {state.replace('_', ' ')}"
