"""The way that every harvest takes: visit, store in batches, report, index."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from catalog.catalog import Catalog
from catalog.errors import WmscoutError
from catalog.model import Status, Verdict
from harvester.batching import Batcher
from harvester.concurrency import first_error_only
from harvester.endpoints import host_of
from harvester.indexing import HarvestIndexer
from harvester.lanes import DeadHosts
from harvester.network.client import BLOCKED, Client
from harvester.outcomes import Outcome, Report, Summary
from harvester.own_network import RETRY_SECONDS, SEEMS_DOWN, Excuses, OwnNetwork
from harvester.parsing.pool import ParserPool
from harvester.probes import Probes
from harvester.recording import Recorder
from harvester.visits import Visit, Visitor

logger = logging.getLogger(__name__)

_LAYERS_PER_TRANSACTION = 20_000
_SERVER_AS_LAYERS = 40  # about what a server's own rows cost to write

AfterStoring = Callable[[Visit, Outcome], Awaitable[object]]


class Pipeline:
    def __init__(self, catalog: Catalog, client: Client, pool: ParserPool, interval: float) -> None:
        self.catalog = catalog
        self.timeout = client.limits.timeout
        self.visitor = Visitor(client, pool, Probes(client, lambda: catalog.clock()))
        self.index = HarvestIndexer(catalog)
        self.own_network = OwnNetwork(catalog.store, client)
        recorder = Recorder(catalog.store, interval)
        self.records = Batcher(recorder.record, _weight, _LAYERS_PER_TRANSACTION)

    @asynccontextmanager
    async def job(
        self,
        report: Report | None,
        after_storing: AfterStoring | None = None,
        *,
        is_round: bool = True,
    ) -> AsyncIterator["Job"]:
        """However it ends, what has been read is stored and indexed."""
        job = Job(self, report, after_storing, is_round=is_round)
        try:
            with first_error_only():
                yield job
        finally:
            await asyncio.gather(*job.storing, return_exceptions=True)
            await self.index.catch_up()
            job.summary.index_problem = self.index.problem


class Job:
    def __init__(
        self,
        pipeline: Pipeline,
        report: Report | None,
        after_storing: AfterStoring | None,
        *,
        is_round: bool,
    ) -> None:
        self.summary = Summary()
        self.storing: set[asyncio.Task[None]] = set()
        self._pipeline = pipeline
        self._report = report
        self._after_storing = after_storing
        self._is_round = is_round
        self._dead_hosts = DeadHosts(pipeline.timeout, for_good=is_round)
        self._excuses = Excuses(pipeline.own_network)

    async def harvest(self, visit: Visit) -> None:
        try:
            if self._pipeline.catalog.store.blocks.is_blocked(visit.endpoint):
                visit.verdict, visit.reason = Verdict.REFUSED_BY_POLICY, BLOCKED
            else:
                await self._pipeline.visitor.visit(visit, self._dead_hosts)
        except (WmscoutError, OSError):
            raise  # this machine's trouble, which must not count against the server
        except Exception as error:
            logger.exception("Harvesting %s failed unexpectedly", visit.endpoint)
            visit.reading, visit.verdict = None, Verdict.UNREACHABLE
            visit.reason = f"wmscout failed on its answer ({type(error).__name__})"
        was_working = visit.known and visit.known.status != Status.DOWN
        is_in_doubt = self._is_round and was_working and visit.found_no_connection
        if is_in_doubt and await self._excuses.covers(host_of(visit.endpoint)):
            visit.verdict, visit.postponed_for = None, RETRY_SECONDS
            visit.reason = f"{SEEMS_DOWN} ({visit.reason})"
        await self._store(visit)

    async def harvest_file(self, visit: Visit) -> None:
        await self._pipeline.visitor.visit_file(visit)
        await self._store(visit)

    def report(self, outcome: Outcome) -> None:
        self.summary.add(outcome)
        if self._report:
            self._report(outcome)

    async def _store(self, visit: Visit) -> None:
        async def store() -> None:
            outcome = await self._pipeline.records.submit(visit)
            if outcome.server_id:
                self._pipeline.index.notice_change()
            if self._after_storing:
                await self._after_storing(visit, outcome)
            visit.reading = None
            self.report(outcome)

        self.storing.add(task := asyncio.create_task(store()))
        await asyncio.shield(task)
        self.storing.discard(task)


def _weight(visit: Visit) -> int:
    return _SERVER_AS_LAYERS + (len(visit.reading.prepared.layers) if visit.reading else 0)
