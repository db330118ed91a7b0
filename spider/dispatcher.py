"""The visits that one spider holds between two exchanges: when each may go, and what came of it."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import ada_url

from catalog.model import Verdict
from catalog.urls.frontier import Role, Visit
from catalog.urls.hosts import HOLD_SECONDS, Turn
from harvester.network.client import Client
from harvester.network.failures import FetchError, Silent
from harvester.network.robots import Robots
from spider.exchange import Delivery
from spider.extractors import FollowUp
from spider.fetcher import TOO_BUSY, Reply
from spider.reading import read_failure
from spider.results import Result, request_of
from spider.sites import Sites
from spider.slots import Slots

MOST_ATTEMPTS = 3
MOST_ATTEMPTS_WHEN_TOLD_TO_WAIT = 6
_LONGEST_OVERDUE = HOLD_SECONDS / 3
# Seconds of rest after each failed connection in a row; the last outlasts the crawl's patience.
_RESTS = (0.5, 1, 2, 4, 8, 16, 3_600)
_MOST_SITEMAPS = 10


@dataclass(slots=True, eq=False)
class Errand:
    visit: Visit
    turn: Turn
    starts_at: float
    request: FollowUp | None
    sitemaps: tuple[str, ...] = ()
    has_turn: bool = True
    is_withdrawn: bool = False  # its host asked for a pause after it was claimed


class Dispatcher:
    def __init__(
        self,
        client: Client,
        clock: Callable[[], float],
        why_not_visit: Callable[[Visit], str | None],
        concurrency: int,
        low_water: int,
    ) -> None:
        """`changed` is set when an exchange is due: at the latest, with low_water errands left."""
        self._low_water = low_water
        self._clock = clock
        self._why_not_visit = why_not_visit
        self._paused: set[str] = set()
        self._failures: Counter[str] = Counter()
        self.sites = Sites(client, self._rest)
        self.slots = Slots(concurrency)
        self.delivery = Delivery()
        self.errands: set[Errand] = set()
        self.changed = asyncio.Event()

    def take_delivery(self) -> Delivery:
        delivery, self.delivery = self.delivery, Delivery()
        for errand in [each for each in self.errands if each.visit.host in self._paused]:
            errand.is_withdrawn = True
        self._paused = set()
        stalled = self.slots.stalled()
        delivery.overloaded = {host for host in stalled if not self.slots.has_room_for(host)}
        return delivery

    def in_hand(self) -> int:
        """The errands that are getting on. Those of a stalled host are no reason to lease less."""
        if stalled := self.slots.stalled():
            return sum(errand.visit.host not in stalled for errand in self.errands)
        return len(self.errands)

    def accept(self, visit: Visit, turn: Turn, starts_at: float) -> Errand | None:
        """None if the visit can't be made, for now or for good."""
        errand = Errand(visit, turn, starts_at, request_of(visit))
        origin = visit.url[: visit.url.index("/", 8)]
        robots = self.sites.known(origin)
        if reason := self._why_not_visit(visit):
            self.delivery.dropped.append((visit, reason))
        elif robots is None:
            self.sites.load(origin, visit.host)
            self.delivery.resting[visit.host] = self._clock() + HOLD_SECONDS
            self.delivery.unused.append(visit)
        elif isinstance(robots, FetchError):
            result = read_failure(visit, None, robots)
            result.was_requested = False
            self.delivery.results.append(result)
        elif not robots.allows(visit.url):
            self.delivery.dropped.append((visit, "robots.txt"))
        else:
            if visit.role == Role.SEED or visit.url == f"{origin}/":
                errand.sitemaps = _sitemaps(origin, robots)
            self.errands.add(errand)
            return errand
        self._end_turn(errand, starts_at - turn.delay)
        self.changed.set()
        return None

    def may_start(self, errand: Errand) -> bool:
        """Gives it back if its host has asked for a pause, or its turn is about to lapse."""
        if errand not in self.errands:
            return False
        is_overdue = errand.turn.token and self._clock() > errand.starts_at + _LONGEST_OVERDUE
        if is_overdue or errand.is_withdrawn or errand.visit.host in self._paused:
            self.give_back(errand)
            return False
        return True

    def give_back(self, errand: Errand) -> None:
        self._end_turn(errand, errand.starts_at - errand.turn.delay)
        self.delivery.unused.append(errand.visit)
        self._finish(errand)

    def postpone(self, errand: Errand) -> None:
        """No request was sent, for a passing reason of our own."""
        if errand in self.errands:
            self._rest(errand.visit.host, _RESTS[0])
            self.give_back(errand)

    def abandon_all(self) -> None:
        """Some may be on the wire, so their hosts get a whole delay."""
        for errand in list(self.errands):
            self._end_turn(errand, max(self._clock(), errand.starts_at))
            self.give_back(errand)

    def answered(self, errand: Errand, reply: Reply) -> None:
        """The reply's headers are in, so the request has arrived."""
        host = errand.visit.host
        self._failures.pop(host, None)
        if reply.status in TOO_BUSY:
            self._paused.add(host)
            self.delivery.refusals[host] = reply.retry_after
            self.changed.set()
        elif errand.turn.after_refusal:
            self.delivery.recovered.append(errand.turn)
        self._end_turn(errand, self._clock())

    def retries(self, errand: Errand, reply: Reply) -> bool:
        """Queues it again if this reply is a passing refusal and attempts are left."""
        is_told_to_wait = reply.status == 429 or reply.retry_after is not None
        most = MOST_ATTEMPTS_WHEN_TOLD_TO_WAIT if is_told_to_wait else MOST_ATTEMPTS
        # A plain 500 is how many map servers answer a bare address; it is the same next time.
        is_passing = reply.status in (408, 429, 502, 503, 504)
        is_passing |= reply.status == 500 and errand.request is not None
        return is_passing and self._retry(errand, most)

    def failed(self, errand: Errand, error: FetchError) -> None:
        now, host = self._clock(), errand.visit.host
        self._end_turn(errand, now)
        if error.verdict is Verdict.UNREACHABLE:
            if error.whole_host:
                self._failures[host] += host not in self._paused
                self._paused.add(host)
                self._rest(host, _RESTS[min(self._failures[host], len(_RESTS)) - 1])
            if self._retry(errand, 2 if isinstance(error, Silent) else MOST_ATTEMPTS):
                return
        self.done(errand, read_failure(errand.visit, errand.request, error))

    def done(self, errand: Errand, result: Result) -> None:
        if errand in self.errands:
            result.findings.follow_ups += [FollowUp(url, "sitemap") for url in errand.sitemaps]
            self.delivery.results.append(result)
            self._finish(errand)

    def _retry(self, errand: Errand, most_attempts: int) -> bool:
        if errand.visit.attempts + 1 >= most_attempts:
            return False
        if errand in self.errands:
            self.delivery.retries.append(errand.visit)
            self._finish(errand)
        return True

    def _rest(self, host: str, seconds: float) -> None:
        self.delivery.resting[host] = self._clock() + seconds
        self.changed.set()

    def _end_turn(self, errand: Errand, at: float) -> None:
        if errand.has_turn and errand.turn.token:
            self.delivery.ended_turns.append((errand.turn, at))
        errand.has_turn = False

    def _finish(self, errand: Errand) -> None:
        self.errands.discard(errand)
        if self.in_hand() <= self._low_water:
            self.changed.set()


def _sitemaps(origin: str, robots: Robots) -> tuple[str, ...]:
    found = []
    for written in robots.sitemaps[:_MOST_SITEMAPS]:
        with suppress(ValueError):
            found.append(ada_url.join_url(origin, written).partition("#")[0])
    return tuple(found)
