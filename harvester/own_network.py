"""Tells an outage of this machine's network from servers that are down."""

import asyncio
import logging
import time
from dataclasses import replace

from catalog.store.schedule import Schedule
from catalog.store.store import Store
from harvester.endpoints import origin_of
from harvester.network import robots
from harvester.network.client import Client
from harvester.network.failures import FetchError

logger = logging.getLogger(__name__)

RETRY_SECONDS = 600
SEEMS_DOWN = "this machine's network seems to be down"

_WITNESSES = 20
_FEWEST_WITNESSES = 10  # so few may really be down all at once
_ONE_IN = 5  # may still answer in an outage, as an intranet's hosts do
_SECONDS_BETWEEN_CHECKS = 2


class OwnNetwork:
    """The witnesses are drawn from the whole catalog, because a round is no fair sample of it:
    it may hold one server, or only those that failed together and so fell due together."""

    def __init__(self, store: Store, client: Client) -> None:
        self._schedule = Schedule(store)
        self._client = client
        self._limits = replace(
            client.limits,
            total_seconds=2 * client.limits.timeout,
            max_bytes=robots.MAX_BYTES,
            cut_at_limit=True,
            redirects=0,
            patience=client.limits.timeout,
        )
        self._one_check = asyncio.Lock()
        self._was_down = False
        self._checked_at = self._resting_until = self._quiet_until = 0.0

    async def is_down(self) -> bool:
        """By a check that begins after this call. Callers that wait for one share it."""
        asked_at = time.monotonic()
        async with self._one_check:
            if self._checked_at <= asked_at:
                await asyncio.sleep(self._resting_until - time.monotonic())
                began = time.monotonic()
                self._was_down, self._checked_at = await self._check(), began
            return self._was_down

    async def _check(self) -> bool:
        witnesses = await asyncio.to_thread(self._schedule.some_working_endpoints, _WITNESSES)
        if len(witnesses) < _FEWEST_WITNESSES:
            return False
        enough = len(witnesses) // _ONE_IN + 1
        self._resting_until = time.monotonic() + _SECONDS_BETWEEN_CHECKS
        connected = await self._connections(witnesses[:enough], enough)
        if connected < enough:
            connected += await self._connections(witnesses[enough:], enough - connected)
        if connected < enough:
            self._warn(len(witnesses) - connected, len(witnesses))
        return connected < enough

    async def _connections(self, endpoints: list[str], enough: int) -> int:
        tries = [asyncio.create_task(self._connects(each)) for each in endpoints]
        connected = 0
        try:
            for outcome in asyncio.as_completed(tries):
                if (connected := connected + await outcome) == enough:
                    break
        finally:
            for each in tries:
                each.cancel()
            await asyncio.gather(*tries, return_exceptions=True)
        return connected

    async def _connects(self, endpoint: str) -> bool:
        url = robots.robots_url(origin_of(endpoint))
        try:
            await self._client.fetch(url, obey_robots=False, limits=self._limits)
        except FetchError as error:
            return not error.is_no_connection
        return True

    def _warn(self, cut_off: int, asked: int) -> None:
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + RETRY_SECONDS
            logger.warning(
                "No connection to %d of %d hosts that worked before: %s. Check its DNS, route and "
                "PROXY. No server's status changes for it, and they will be asked again.",
                cut_off,
                asked,
                SEEMS_DOWN,
            )


class Excuses:
    """For one round. A host's first failure decides, as its others only repeat that one."""

    def __init__(self, own_network: OwnNetwork) -> None:
        self._own_network = own_network
        self._by_host: dict[str, bool] = {}

    async def covers(self, host: str) -> bool:
        """Whether our own network is why no connection to it came about just now."""
        if host not in self._by_host:
            self._by_host[host] = await self._own_network.is_down()
        return self._by_host[host]
