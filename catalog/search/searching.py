"""One search from start to end: plan, count, forgive if little matches, rank, page."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from catalog.concepts.tree import ConceptTree
from catalog.places.gazetteer import Gazetteer
from catalog.search.counting import count_facets, estimate_if_large
from catalog.search.engine import Match, Order, Reader, Stored
from catalog.search.parameters import MAX_OFFSET, SearchParameters, ServerParameters
from catalog.search.planning import Plan
from catalog.search.query import AllOf, IdAfter, every
from catalog.search.ranking import Ranking
from catalog.search.results import Hit, SearchResult
from catalog.search.snippets import Highlighter
from catalog.search.spelling import FEW_MATCHES, Speller

_ORDERS: dict[str, Order] = {"relevance": "score", "title": "title", "newest": "newest"}


@dataclass(slots=True)
class _Attempt:
    plan: Plan
    total: int
    is_exact: bool
    ranking: Ranking | None


@dataclass(slots=True)
class Search:
    parameters: SearchParameters | ServerParameters
    narrowing: AllOf
    collapse: bool
    reader: Reader
    tree: ConceptTree
    gazetteer: Gazetteer
    speller: Speller
    remembered: Callable[[object, Callable[[], Any]], Any]  # until the index changes
    exact: bool = False

    def run(self) -> SearchResult:
        attempt = self._forgiving_attempt()
        plan, parameters = attempt.plan, self.parameters
        hits: list[Hit] = []
        next_offset = next_cursor = None
        if parameters.cursor and parameters.limit:
            hits, next_cursor = self._walk(plan, parameters.cursor)
        elif attempt.ranking:
            hits, next_offset = self._page(plan, attempt.ranking)
        return SearchResult(
            hits=hits,
            total=attempt.total,
            total_is_exact=attempt.is_exact,
            next_offset=next_offset,
            next_cursor=next_cursor,
            facets=self._facets(attempt),
            understood=plan.understood,
            highlighter=Highlighter(plan.wording.units, self.tree),
        )

    def _forgiving_attempt(self) -> _Attempt:
        text = self.parameters.q
        attempt = self._reaching_attempt(text)
        if attempt.total > FEW_MATCHES or not attempt.plan.wording.has_words:
            return attempt
        if attempt.total and (attempt.plan.is_exact_title() or self.gazetteer.well_known(text)):
            return attempt
        corrected, corrections = self.speller.corrected(text, attempt.plan.wording)
        if corrections:
            # What the typed words did find is kept.
            second = self._reaching_attempt(corrected, also=attempt.plan if attempt.total else None)
            if second.total > attempt.total:
                second.plan.understood.corrections = corrections
                return second
        if not attempt.total and attempt.plan.wording.can_spare_one:
            partial = self._attempt(self._plan(text, spare_one=True))
            if partial.total:
                return partial
        return attempt

    def _reaching_attempt(self, text: str, also: Plan | None = None) -> _Attempt:
        """A town with no aerial photos of its own is still on the country's."""
        attempt = self._attempt(self._plan(text, also=also))
        if attempt.total or not (plan := self._plan(text, further=True)).has_bare_place:
            return attempt
        further = self._attempt(plan)
        # Even with nothing there, a town's name with its capital is not a typo.
        return further if further.total or text[:1].isupper() else attempt

    def _plan(self, text: str, **options: Any) -> Plan:
        return Plan(
            self.parameters,
            text,
            self.narrowing,
            reader=self.reader,
            tree=self.tree,
            gazetteer=self.gazetteer,
            **options,
        )

    def _attempt(self, plan: Plan) -> _Attempt:
        parameters, reader = self.parameters, self.reader
        may_be_vast = not plan.wording.is_selective
        estimate = estimate_if_large(reader, plan.selection(), may_be_vast=may_be_vast)
        ranking = None
        if parameters.limit and not parameters.cursor:
            order = _ORDERS[parameters.sort]
            ranking = Ranking(
                reader,
                plan.stages() if estimate and order == "score" else [plan.in_one_stage()],
                order,
                collapse=self.collapse,
                area=plan.area,
                has_words=plan.wording.has_words,
                count=not estimate,
            )
        if ranking and ranking.count is not None:
            return _Attempt(plan, ranking.count, True, ranking)
        if estimate and not (plan.browses or self.exact):
            return _Attempt(plan, estimate, False, ranking)
        # The catalog's own size and statistics are exact however large, and rarely change.
        total = self.remembered(plan.query, lambda: reader.count(plan.query))
        return _Attempt(plan, total, True, ranking)

    def _facets(self, attempt: _Attempt) -> dict[str, dict[str, int]]:
        query, names = attempt.plan.selection(), self.parameters.facet_names

        def count() -> dict[str, dict[str, int]]:
            return count_facets(self.reader, query, names, sampled=not attempt.is_exact)

        found = self.remembered((query, names), count) if attempt.plan.browses else count()
        return {name: dict(counts) for name, counts in found.items()}

    def _page(self, plan: Plan, ranking: Ranking) -> tuple[list[Hit], int | None]:
        offset, limit = self.parameters.offset, self.parameters.limit
        matches, has_more = ranking.page(offset, limit)
        sizes = (
            ranking.group_sizes(plan.check(), matches) if self.collapse and matches else Counter()
        )
        hits = [
            as_hit(match, stored, max(sizes[match.group] - 1, 0))
            for match, stored in zip(matches, self.reader.stored(matches), strict=True)
        ]
        return hits, offset + limit if has_more and offset + limit <= MAX_OFFSET else None

    def _walk(self, plan: Plan, cursor: str) -> tuple[list[Hit], str | None]:
        limit = self.parameters.limit
        query = plan.query if cursor == "*" else every(plan.query, IdAfter(cursor))
        matches = self.reader.top(query, "id", limit + 1).matches
        hits = list(map(as_hit, matches, self.reader.stored(matches[:limit])))
        return hits, hits[-1].id if len(matches) > limit else None


def as_hit(match: Match, stored: Stored, more: int = 0) -> Hit:
    return Hit(
        id=stored.id,
        score=match.score,
        group=f"{match.group:016x}",
        more=more,
        approximate_bbox=match.box if stored.approximate else None,
        categories=stored.categories,
    )
