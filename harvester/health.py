"""One round of health checks: does each server answer, and do its layers draw?"""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from catalog.model import Status
from catalog.store.checks import FAILED_MAPS, Check, Checks
from catalog.store.records import Origin
from catalog.store.store import Store
from harvester.harvest import Harvester
from harvester.indexing import update_index
from harvester.outcomes import Outcome, Result
from harvester.sampling import Sampler


@dataclass
class Round:
    """Filled as the round goes on."""

    steps: int = 0
    steps_done: int = 0
    maps: Counter[str] = field(default_factory=Counter)  # by outcome
    not_asked: int = 0  # servers that a block, the gate, politeness or our network kept us from
    failed_to_draw: set[str] = field(default_factory=set)


class HealthCheck:
    def __init__(self, harvester: Harvester, on_step: Callable[[Round], object]) -> None:
        self._harvester = harvester
        self._store = harvester.catalog.store
        self._on_step = on_step
        self.round = Round()

    async def check_all(self) -> None:
        """Asks every server for its capabilities, and those that answer for some maps."""
        everyone = await asyncio.to_thread(_online, self._store)
        self.round.steps = 2 * len(everyone)
        await self._harvester.harvest_servers(everyone, self._harvested)
        await self._sample(await asyncio.to_thread(_online, self._store, Status.DOWN))
        await self._index_changes()

    async def check_maps(self, not_sampled_since: float) -> None:
        """Leaves capabilities to the harvest schedule, except where a failed map raises doubt."""
        done = await asyncio.to_thread(Checks(self._store).sampled_since, not_sampled_since)
        answering = await asyncio.to_thread(_online, self._store, Status.DOWN)
        await self._sample({id: host for id, host in answering.items() if id not in done})
        self.round.steps += len(self.round.failed_to_draw)
        await self._harvester.harvest_servers(self.round.failed_to_draw, self._harvested)

    async def _sample(self, hosts_by_id: dict[str, str]) -> None:
        self.round.steps = self.round.steps_done + len(hosts_by_id)
        harvester = self._harvester
        sampler = Sampler(self._store, harvester.client, harvester.own_network, self._sampled)
        await sampler.sample((host, id) for id, host in hosts_by_id.items())

    async def _index_changes(self) -> None:
        await asyncio.to_thread(update_index, self._harvester.catalog)

    def _harvested(self, outcome: Outcome) -> None:
        was_refused = outcome.verdict == "refused_by_policy"
        self.round.not_asked += was_refused or outcome.result is Result.POSTPONED
        self._step()

    def _sampled(self, sample: list[Check]) -> None:
        self.round.maps.update(check.outcome for check in sample)
        self.round.failed_to_draw.update(c.server_id for c in sample if c.outcome in FAILED_MAPS)
        self._step()

    def _step(self) -> None:
        self.round.steps_done += 1
        self._on_step(self.round)


def _online(store: Store, leaving_out: Status | None = None) -> dict[str, str]:
    """Each server's host by its id. A saved document is never contacted unasked."""
    return {
        server.id: server.host
        for server in store.servers.all(include_hidden=True)
        if server.origin is not Origin.FILE and server.status is not leaving_out
    }
