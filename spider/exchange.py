"""One transaction with the URL database hands in a batch of results and takes out new work."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from catalog.urls.crawls import CrawlProgress, CrawlRecord, Ending
from catalog.urls.database import UrlDatabase
from catalog.urls.descriptions import Description
from catalog.urls.endpoints import EndpointRecord
from catalog.urls.frontier import FRESH, Frontier, Role, Visit
from catalog.urls.hosts import DAY, Turn, new_token
from catalog.urls.lanes import Lanes
from catalog.urls.sql import Sql
from spider.likely import ANSWER
from spider.planner import Planner
from spider.recorder import Recorder, Transaction
from spider.results import Plan, Result, unpack_result

LOOK_AHEAD = 0.15  # a host's turn is taken this long before it starts
LONGEST_WAIT = 300  # a crawl ends rather than wait longer than this for its last hosts
_FRESH_PAGES = 200
_NO_BUDGET = 2**31 - 1


@dataclass
class Delivery:
    """What a spider hands in."""

    results: list[Result] = field(default_factory=list)
    dropped: list[tuple[Visit, str]] = field(default_factory=list)
    unused: list[Visit] = field(default_factory=list)  # no request was sent
    retries: list[Visit] = field(default_factory=list)
    ended_turns: list[tuple[Turn, float]] = field(default_factory=list)
    refusals: dict[str, float | None] = field(default_factory=dict)  # with their Retry-After
    recovered: list[Turn] = field(default_factory=list)
    resting: dict[str, float] = field(default_factory=dict)
    overloaded: set[str] = field(default_factory=set)  # hosts where more visits would only queue

    def __bool__(self) -> bool:
        return any(vars(self).values())


@dataclass
class Supply:
    """What it gets back."""

    progress: CrawlProgress
    visits: list[tuple[Visit, Turn, float]] = field(default_factory=list)  # and when to start
    fresh: list[Result] = field(default_factory=list)
    servers: list[EndpointRecord] = field(default_factory=list)
    fruitful: set[int] = field(default_factory=set)
    described: list[Description] = field(default_factory=list)
    ending: Ending | None = None  # the crawl is over
    idle: Ending | None = None  # how it will end, unless the harvester brings leads


class Exchange:
    def __init__(
        self,
        urls: UrlDatabase,
        crawl: CrawlRecord,
        planner: Planner,
        recorder: Recorder,
        *,
        delay: float,
        daily_budget: int,
    ) -> None:
        self._urls = urls
        self._crawl = crawl
        self._planner = planner
        self._recorder = recorder
        self._delay = delay
        self._budget = daily_budget or _NO_BUDGET

    @contextmanager
    def transaction(self) -> Iterator[tuple[Transaction, Ending | None]]:
        crawls, crawl_id, planner = self._urls.crawls, self._crawl.id, self._planner
        with self._urls.database.write() as connection:
            sql = Sql(connection)
            progress, ending = crawls.lock(sql, crawl_id)
            lanes = Lanes(sql, crawl_id, learns=planner.order.learns)
            within = Transaction(sql, progress, lanes, Frontier(sql, crawl_id, lanes, progress))
            planner.widen(progress.seed_redirects)
            yield within, ending
            lanes.flush()
            progress.dropped += planner.dropped
            progress.seed_redirects = sorted(planner.seed_redirects.union(progress.seed_redirects))
            crawls.save(sql, crawl_id, progress)
        planner.dropped.clear()

    def run(
        self,
        worker: int,
        delivery: Delivery,
        plans: Sequence[Plan],
        *,
        wanted: int,
        keeping: set[int] | None,
        is_idle: bool,
    ) -> Supply:
        """`keeping`, if given, are the only leases that this spider still works on."""
        hosts = self._urls.hosts
        for turn in delivery.recovered:
            hosts.recovered(turn)
        for host, retry_after in delivery.refusals.items():
            hosts.back_off(host, retry_after)
        with self.transaction() as (within, ending):
            supply = Supply(within.progress, fruitful=within.fruitful)
            supply.servers = self._urls.endpoints.take_news(within.sql.connection, self._crawl.id)
            if ending not in ("finished", "replaced"):
                self._recorder.confirm(within, supply.servers)
                self._hand_in(within, worker, delivery, plans)
                if keeping is not None:
                    within.frontier.reclaim(worker, keeping)
                within.lanes.flush()
            supply.described = self._urls.descriptions.due(within.sql)
            hosts.finish_all(within.sql, delivery.ended_turns)
            deadline = within.progress.deadline
            is_late = deadline is not None and self._urls.clock() >= deadline
            supply.ending = ending or ("max_time" if is_late else None)
            if wanted and not supply.ending:
                self._take_fresh(within, worker, supply)
                self._take_visits(within, worker, wanted, delivery.overloaded, supply)
                if is_idle and not (supply.visits or supply.fresh or supply.servers):
                    supply.idle = self._why_idle(within)
        return supply

    def _hand_in(
        self, within: Transaction, worker: int, delivery: Delivery, plans: Sequence[Plan]
    ) -> None:
        frontier, progress = within.frontier, within.progress
        held = frontier.held_by(worker)
        # A lapsed lease settles nothing, but the links that it brought are still good.
        settled = [plan for plan in plans if plan.result.visit.seq in held]
        for plan in plans:
            if plan.result.visit.seq not in held:
                plan.page = None
        dropped = [(visit, why) for visit, why in delivery.dropped if visit.seq in held]
        frontier.settle([plan.result.visit for plan in settled] + [visit for visit, _ in dropped])
        frontier.put_back([visit for visit in delivery.unused if visit.seq in held])
        frontier.put_back([v for v in delivery.retries if v.seq in held], attempted=True)
        self._recorder.record(within, plans)
        for plan in settled:
            _count(plan, progress)
            if plan.result.setback and plan.result.visit.role == Role.SEED:
                seed = _seed_of(plan.result.visit, frontier)
                progress.failed_seeds[seed] = plan.result.setback.reason
        for visit, why in dropped:
            progress.dropped[why] += 1
            if visit.role == Role.SEED:
                progress.failed_seeds[_seed_of(visit, frontier)] = _SEED_DROPS.get(why, why)
        unsent = [*delivery.unused, *(visit for visit, _ in dropped)]
        self._urls.hosts.refund(within.sql, Counter(visit.host for visit in unsent))
        within.lanes.rest(delivery.resting)

    def _take_fresh(self, within: Transaction, worker: int, supply: Supply) -> None:
        visits = within.frontier.claim(worker, [(FRESH.id, FRESH.host, _FRESH_PAGES)])
        contents = self._urls.pages.contents(within.sql, [visit.key for visit in visits])
        for visit in visits:
            packed = contents.get(visit.key)
            result = unpack_result(visit, packed) if packed else Result(visit, was_requested=False)
            supply.fresh.append(result)

    def _take_visits(
        self, within: Transaction, worker: int, wanted: int, passed_over: set[str], supply: Supply
    ) -> None:
        progress, now = within.progress, self._urls.clock()
        left = progress.page_limit - progress.pages - progress.leased
        if (wanted := min(wanted, left)) <= 0:
            return
        ready = within.lanes.ready_hosts(
            now, now + LOOK_AHEAD, int(now // DAY), self._budget, wanted + len(passed_over)
        )
        ready = [each for each in ready if each.host not in passed_over]
        room = {
            each.host: 1 if self._delay or each.crawl_delay else self._budget - each.requests_today
            for each in ready
        }
        allotment = within.lanes.allot(ready, room, wanted)
        for lane, host in allotment.traps:
            progress.dropped["trap"] += within.frontier.abandon(lane, host)
        visits = within.frontier.claim(worker, [(*at, n) for at, n in allotment.urls.items()])
        requests, turns = Counter(visit.host for visit in visits), {}
        for each in ready:
            if each.host in requests:
                delay, wait = max(self._delay, each.crawl_delay), max(each.next_free - now, 0)
                token = new_token() if delay else 0
                turns[each.host] = Turn(each.host, wait, "", delay, token, each.refusals > 0)
        self._urls.hosts.take_ahead(within.sql, [(t, requests[h]) for h, t in turns.items()], now)
        supply.visits = [(v, turns[v.host], now + turns[v.host].wait) for v in visits]

    def _why_idle(self, within: Transaction) -> Ending | None:
        progress, soon = within.progress, self._urls.clock() + LONGEST_WAIT
        if within.frontier.is_anything_leased():
            return None
        if not progress.waiting:
            more = progress.dropped["too deep"] and within.frontier.reread_shallower()
            return None if more else "finished"
        if progress.pages >= progress.page_limit:
            return "max_pages"
        within.lanes.flush()
        can_go_on = within.lanes.any_ready_by(soon, int(soon // DAY), self._budget)
        return None if can_go_on else "hosts_paused"


_SEED_DROPS = {
    "robots.txt": "the site's robots.txt forbids it",
    "blocked": "the address is blocked; `wmscout servers unblock` lifts that",
}


def _seed_of(visit: Visit, frontier: Frontier) -> str:
    """The seed as the operator gave it, before any redirect."""
    return frontier.path_to(visit.key)[0].url


def _count(plan: Plan, progress: CrawlProgress) -> None:
    result = plan.result
    progress.pages += result.was_requested
    if result.visit.is_fresh:
        progress.fresh += not result.visit.attempts  # else it is this crawl's own, read again
    elif result.setback and result.findings.kind != ANSWER:  # then the probe's verdict counts
        progress.failed[result.setback.kind] += 1
    elif plan.page:
        progress.kinds[plan.page.kind] += 1
    for problem in result.findings.problems:
        progress.note(f"{result.visit.url[:200]}: {problem}")
