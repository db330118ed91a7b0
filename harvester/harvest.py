"""The harvester: named services, saved documents, the servers that are due, and a crawl's finds."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Self

from catalog.catalog import Catalog
from catalog.identity import server_id
from catalog.store.records import Origin
from catalog.store.schedule import Schedule
from catalog.urls.endpoints import Answer
from harvester.batching import Batcher
from harvester.candidates import Candidates, answer_for
from harvester.concurrency import all_or_none
from harvester.endpoints import BadAddress, canonical_endpoint, host_of, web_address, without_keys
from harvester.lanes import Lanes
from harvester.network.client import Client
from harvester.outcomes import Outcome, Report, Result, Summary
from harvester.parsing.pool import ParserPool
from harvester.pipeline import Job, Pipeline
from harvester.rounds import Round
from harvester.visits import Visit

DAY = 86_400
_FILES_AT_ONCE = 32


class Harvester:
    """Belongs to one event loop, on which its methods may run side by side.

    Each one reports every outcome once it is stored, returns when all is searchable, and may be
    cancelled: what has been read by then is still stored and indexed.
    """

    def __init__(
        self,
        catalog: Catalog,
        client: Client,
        *,
        concurrency: int = 200,
        parser_processes: int = 0,
        interval: float = DAY,
        closes_client: bool = False,
    ) -> None:
        self.catalog = catalog
        self.client = client
        self.pool = ParserPool(parser_processes)
        self.lanes = Lanes(concurrency, client.politeness.delay)
        self._concurrency = concurrency
        self._interval = interval
        self._closes_client = closes_client
        self._schedule = Schedule(catalog.store)
        self._pipeline = Pipeline(catalog, client, self.pool, interval)
        self.own_network = self._pipeline.own_network

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self.pool.close()
        if self._closes_client:
            await self.client.close()

    async def harvest_urls(self, urls: Iterable[str], report: Report | None = None) -> Summary:
        """Services that the operator names: their hosts may be private, robots.txt doesn't bind."""

        def keep(answers: list[Answer]) -> list[Answer]:
            self.catalog.urls.endpoints.record(answers)
            return answers

        verdicts = Batcher(keep)
        async with self._pipeline.job(
            report, lambda visit, outcome: verdicts.submit(answer_for(visit, outcome))
        ) as job:
            visits = await self._visits(self._name(urls, job), Origin.OPERATOR)
            if not all(visit.known for visit in visits):
                await self.pool.warm_up()
            await self.lanes.drive_all(visits, _host, job.harvest)
        return job.summary

    async def harvest_files(self, paths: Iterable[Path], report: Report | None = None) -> Summary:
        """Saved documents, plain or gzipped. Nothing is sent."""

        async def work(visits: Iterator[Visit]) -> None:
            for visit in visits:
                await job.harvest_file(visit)

        async with self._pipeline.job(report) as job:
            visits = iter(await self._visits((str(path.resolve()) for path in paths), Origin.FILE))
            await all_or_none(work(visits) for _ in range(_FILES_AT_ONCE))
        return job.summary

    async def harvest_servers(self, ids: Iterable[str], report: Report | None = None) -> Summary:
        """These known servers now, due or not. Saved documents are passed over."""
        async with self._pipeline.job(report) as job:
            known = await asyncio.to_thread(self._schedule.known, ids)
            online = (server for server in known.values() if server.origin != Origin.FILE)
            await self.lanes.drive_all(map(Visit.again, online), _host, job.harvest)
        return job.summary

    async def harvest_due(
        self,
        report: Report | None = None,
        *,
        everything: bool = False,
        on_start: Callable[[int], object] | None = None,
    ) -> Summary:
        """One round. Rounds that run at once, on any machine, share its servers between them."""
        leases = Round(
            self.catalog, per_claim=self.lanes.width * 4, hosts_at_once=self._concurrency
        )
        async with leases, self._pipeline.job(report) as job:
            hosts = await asyncio.to_thread(leases.due_hosts, self._interval, everything)
            if on_start:
                on_start(sum(hosts.values()))
            left = list(hosts)
            while left:
                await all_or_none(self.lanes.drive(leases.due_on(h), job.harvest) for h in left)
                left = await leases.hosts_left_by_the_dead()
        return job.summary

    async def harvest_candidates(
        self, more_coming: Callable[[], bool], report: Report | None = None
    ) -> Summary:
        """Asks the endpoints that spiders queue, until none is left and no more is coming."""
        per_host = min(self.lanes.width * 2, self.lanes.per_host)
        queue = Candidates(self.catalog, concurrency=self._concurrency, per_host=per_host)
        async with queue, self._pipeline.job(report, queue.settle, is_round=False) as job:
            await queue.ask_all(job, more_coming)
        return job.summary

    def _name(self, urls: Iterable[str], job: Job) -> Iterator[str]:
        for url in urls:
            try:
                endpoint = canonical_endpoint(web_address(url))
            except BadAddress as error:
                target = without_keys(url)[:200]
                job.report(Outcome(target=target, result=Result.FAILED, reason=str(error)))
                continue
            if credentials := self.client.credentials_for(endpoint):
                endpoint = credentials.unsign(endpoint)  # its key may have any name
            self.client.gate.name(endpoint)
            yield endpoint

    async def _visits(self, endpoints: Iterable[str], origin: Origin) -> list[Visit]:
        ids = {endpoint: server_id(endpoint) for endpoint in endpoints}
        known = await asyncio.to_thread(self._schedule.known, ids.values())
        return [Visit(endpoint, origin, known.get(id)) for endpoint, id in ids.items()]


def _host(visit: Visit) -> str:
    return host_of(visit.endpoint)
