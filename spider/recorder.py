"""Writes plans into the URL database: pages, new URLs, endpoints, and what they teach."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from catalog.urls.crawls import CrawlOptions, CrawlProgress
from catalog.urls.database import UrlDatabase
from catalog.urls.endpoints import Candidate, EndpointRecord
from catalog.urls.frontier import Frontier, Offer, Role, Step
from catalog.urls.lanes import Lanes
from catalog.urls.sql import Sql
from spider import revisits
from spider.planner import ANY_LINK, Planner
from spider.results import Plan

# A lead is half a find, and its confirmation the other half.
_FRUIT = 0.5
_MOST_FRUIT_A_PAGE = 3
_SHARE_OF_PARENT = 0.5


@dataclass
class Transaction:
    """One crawl's part of the URL database, under the crawl's lock."""

    sql: Sql
    progress: CrawlProgress
    lanes: Lanes
    frontier: Frontier
    fruitful: set[int] = field(default_factory=set)  # keys of the pages with new leads


class Recorder:
    def __init__(
        self,
        urls: UrlDatabase,
        crawl_id: int,
        options: CrawlOptions,
        planner: Planner,
        clock: Callable[[], float],
    ) -> None:
        self._urls = urls
        self._planner = planner
        self._clock = clock
        self._is_repeat = not options.refresh and urls.pages.any_from_other_crawls(crawl_id)

    def record(self, within: Transaction, plans: Sequence[Plan]) -> None:
        queued = self.ask(within, [each for plan in plans for each in plan.candidates])
        leads = Counter(each.source_key for each in queued if each.extractor != ANY_LINK)
        within.fruitful |= {key for key in leads if key is not None}
        if self._is_repeat:
            self._sort_out_fresh(within, plans)
        self._urls.pages.save(within.sql, (plan.page for plan in plans if plan.page))
        within.frontier.add(offer for plan in plans for offer in plan.offers)
        self._credit(within, leads)

    def ask(self, within: Transaction, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Queues endpoints, each with its path from the seed, and returns the new ones."""
        if not candidates:
            return []
        paths: dict[int, tuple[str, ...]] = {}

        def with_path(candidate: Candidate) -> Candidate:
            if (key := candidate.source_key) is None:
                return candidate
            if key not in paths:
                steps = within.frontier.path_to(key)
                paths[key] = tuple(step.url for step in steps) or (candidate.source,)
            return replace(candidate, path=paths[key])

        return self._urls.endpoints.add_in(within.sql.connection, candidates, with_path)

    def confirm(self, within: Transaction, servers: Sequence[EndpointRecord]) -> None:
        """Servers that the harvester has read bring credit, and links of their own."""
        offers = [offer for each in servers for offer in self._planner.leads_of(each)]
        if self._is_repeat:
            memories = self._urls.pages.memories(within.sql, [offer.key for offer in offers])
            for offer in offers:
                memory = memories.get(offer.key)
                offer.is_fresh = memory is not None and revisits.is_fresh(memory, self._clock())
        within.frontier.add(offers)
        self._credit(within, Counter(each.candidate.source_key for each in servers))

    def _credit(self, within: Transaction, finds: Counter[int | None]) -> None:
        """A find counts for its page's lane, and less and less for those on the way to it."""
        page_fruit: defaultdict[int, float] = defaultdict(float)
        for key, count in finds.items():
            path: list[Step] = [] if key is None else within.frontier.path_to(key)
            fruit = share = min(count, _MOST_FRUIT_A_PAGE) * _FRUIT
            credited = set()
            for step in reversed(path):
                page_fruit[step.key] += fruit
                if step.lane not in credited:
                    within.lanes.change(step.lane, step.host, fruit=share)
                credited.add(step.lane)
                share *= _SHARE_OF_PARENT
        self._urls.pages.credit(within.sql, page_fruit)

    def _sort_out_fresh(self, within: Transaction, plans: Sequence[Plan]) -> None:
        offers: list[Offer] = [offer for plan in plans for offer in plan.offers]
        keys = {offer.key for offer in offers} | {plan.result.visit.key for plan in plans}
        keys |= {each.parent for each in offers if each.role == Role.PAGING and each.parent}
        memories, now = self._urls.pages.memories(within.sql, keys), self._clock()
        for plan in plans:
            for offer in plan.offers:
                if (memory := memories.get(offer.key)) is None:
                    continue
                if offer is plan.next_page and revisits.shows_news(plan, memories, within.fruitful):
                    offer.is_urgent = True
                if offer.is_urgent or revisits.is_worth_revisiting(offer, memories):
                    if memory.fruit or offer.role == Role.PAGING:
                        offer.lane = self._planner.first_lane(offer.lane.host, offer.depth, "again")
                else:
                    offer.is_fresh = revisits.is_fresh(memory, now)
