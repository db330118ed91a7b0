"""What a crawl leaves in the store: yields, terms to suggest, and words about known servers."""

from collections.abc import Collection, Sequence

from catalog.catalog import Catalog
from catalog.concepts.tree import ConceptTree
from catalog.store.concepts import Concepts
from catalog.store.records import Context, Provenance
from catalog.store.yields import Yields
from catalog.urls.descriptions import Description
from catalog.urls.lanes import Yield
from spider.results import Plan
from spider.terms import Terms


class Lessons:
    def __init__(self, catalog: Catalog, tree: ConceptTree) -> None:
        self._catalog = catalog
        self._tree = tree
        self._terms = Terms()

    def count_terms(self, plans: Sequence[Plan], fruitful: Collection[int]) -> None:
        for plan in plans:
            if plan.page and plan.page.title:
                self._terms.count(
                    plan.page.title, plan.page.url, fruitful=plan.page.key in fruitful
                )

    def suggest_terms(self) -> None:
        concepts = Concepts(self._catalog.store.database)
        for term, pages, example in self._terms.suggestions(self._tree):
            concepts.suggest({term: pages}, example, self._catalog.clock())

    def save_yields(self, yields: Collection[Yield]) -> None:
        Yields(self._catalog.store.database).save(yields, self._catalog.clock())

    def describe(self, described: Sequence[Description]) -> None:
        """Records that name a server which is harvested already; it becomes findable by them."""
        contexts: dict[str, list[Context]] = {}
        for by in described:
            if by.server_id:
                context = Context(by.source, by.title, by.description, by.date)
                contexts.setdefault(by.server_id, []).append(context)
        found = {id_: Provenance(contexts=tuple(each)) for id_, each in contexts.items()}
        self._catalog.store.provenance.add_many(found)  # which may be repeated
        self._catalog.urls.descriptions.forget(described)
