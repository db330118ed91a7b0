"""Fair shares of the requests in flight, so that a crowded or dead host holds up no other."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from catalog.model import Verdict
from harvester.concurrency import all_or_none, first_error_only
from harvester.endpoints import origin_of
from harvester.network.failures import FetchError, Silent

T = TypeVar("T")
Work = Callable[[T], Coroutine[Any, Any, object]]

_SLOW_SECONDS = 0.2
_SILENCES_OF_A_DEAD_HOST = 10


class Lanes:
    """Each host has a lane, and the lanes take turns at the free places."""

    def __init__(self, concurrency: int, delay: float) -> None:
        self._places = asyncio.Semaphore(concurrency)
        # With a delay, more than a few would only stand waiting for the host's turn.
        self.per_host = max(1, min(6 if delay else concurrency, concurrency * 3 // 4))
        self.width = 2 if delay else 16

    async def drive_all(
        self, items: Iterable[T], host_of: Callable[[T], str], work: Work[T]
    ) -> None:
        by_host: dict[str, list[T]] = {}
        for item in items:
            by_host.setdefault(host_of(item), []).append(item)
        await all_or_none(self.drive(_one_by_one(each), work) for each in by_host.values())

    async def drive(self, items: AsyncIterator[T], work: Work[T]) -> None:
        """Works through one host's items. A slow one steps aside and lets the next start."""
        room = asyncio.Semaphore(self.per_host)
        front = asyncio.Semaphore(1)  # the first goes alone: it may find the host dead
        width = 1

        def finished(_task: object) -> None:
            self._places.release()
            room.release()

        async def lead(task: asyncio.Task[object]) -> None:
            nonlocal width
            await asyncio.wait([task], timeout=_SLOW_SECONDS)
            for _ in range(1 + self.width - width):
                front.release()
            width = self.width

        with first_error_only():
            async with asyncio.TaskGroup() as group:
                async for item in items:
                    await front.acquire()
                    await room.acquire()
                    await self._places.acquire()
                    task = group.create_task(work(item))
                    task.add_done_callback(finished)
                    group.create_task(lead(task))


async def _one_by_one(items: Iterable[T]) -> AsyncIterator[T]:
    for item in items:
        yield item


@dataclass
class _Origin:
    failure: FetchError | None = None
    failed_until: float = 0
    silences: int = 0
    answered_at: float = float("-inf")


class DeadHosts:
    """One failed connection speaks for every service at that host and port."""

    def __init__(self, timeout: float, *, for_good: bool) -> None:
        self._timeout = timeout
        self._for_good = for_good  # for the whole of a round; endless work has to forgive
        self._origins: dict[str, _Origin] = {}

    def check(self, url: str) -> None:
        origin = self._origins.get(origin_of(url))
        if origin and origin.failure and origin.failed_until > time.monotonic():
            failure = origin.failure
            raise FetchError(failure.verdict, failure.reason, whole_host=failure.whole_host)

    def answered(self, url: str) -> None:
        self._remember(url, _Origin(answered_at=time.monotonic()))

    def failed(self, url: str, error: FetchError, seconds_lost: float = 0) -> None:
        origin, now = self._origins.get(origin_of(url)) or _Origin(), time.monotonic()
        origin.silences += isinstance(error, Silent)
        is_mute = (
            origin.silences >= _SILENCES_OF_A_DEAD_HOST
            and error.verdict is Verdict.UNREACHABLE
            and now - origin.answered_at >= self._timeout
        )
        if error.whole_host or is_mute:
            origin.failure = error
            origin.failed_until = float("inf") if self._for_good else now + 2 + 10 * seconds_lost
        self._remember(url, origin)

    def _remember(self, url: str, origin: _Origin) -> None:
        self._origins[origin_of(url)] = origin
        if len(self._origins) > 100_000:
            del self._origins[next(iter(self._origins))]
