"""Tells an outage of this machine's network from servers that are down."""

import asyncio
import logging
import time
from collections.abc import Collection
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
_ASKED_FIRST = 3  # if these all answer, the others are spared
_OUTAGE_SHARE = 0.8  # an intranet's hosts may still answer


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
        self._quiet_until = 0.0

    async def is_down(self, failed_hosts: Collection[str]) -> bool:
        """Whether that explains why no connection to these hosts came about."""
        if not failed_hosts:
            return False
        witnesses = await asyncio.to_thread(self._schedule.some_working_hosts, _WITNESSES)
        if len(witnesses) < _FEWEST_WITNESSES:
            return False

        async def is_cut_off(host: str, endpoint: str) -> bool:
            return host in failed_hosts or not await self._connects(endpoint)

        cut_off = 0
        for group in (witnesses[:_ASKED_FIRST], witnesses[_ASKED_FIRST:]):
            cut_off += sum(await asyncio.gather(*(is_cut_off(*each) for each in group)))
            if not cut_off:
                return False
        if cut_off < _OUTAGE_SHARE * len(witnesses):
            return False
        self._warn(cut_off, len(witnesses))
        return True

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
