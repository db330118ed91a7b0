"""A spider's requests in flight, shared out so that hosts that hang leave room for the others."""

import time
from collections import Counter

_SECONDS_TO_STALL = 2


class Slots:
    def __init__(self, count: int) -> None:
        self._free = count
        self._held: Counter[str] = Counter()
        self._silent_since: dict[str, float] = {}

    def has_room_for(self, host: str) -> bool:
        """A host gets half of what the others leave, rounded up."""
        return self._held[host] < self._free

    def take(self, host: str) -> None:
        self._free -= 1
        self._held[host] += 1
        self._silent_since.setdefault(host, time.monotonic())

    def release(self, host: str) -> None:
        self._free += 1
        self._held[host] -= 1
        self._silent_since[host] = time.monotonic()
        if not self._held[host]:
            del self._held[host], self._silent_since[host]

    def stalled(self) -> set[str]:
        """The hosts that hold slots, and have not given one back for a while."""
        before = time.monotonic() - _SECONDS_TO_STALL
        return {host for host, since in self._silent_since.items() if since < before}
