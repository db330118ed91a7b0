"""What the commands that move a whole catalog have in common."""

from catalog.catalog import STORE_FILE, Catalog
from catalog.errors import IndexUnavailable, WmscoutError
from catalog.store.store import Store
from catalog.text.plurals import counted
from wmscout.terminal import Progress


def require_store(catalog: Catalog) -> Store:
    """A mistyped data directory must not replace last night's copy by an empty one."""
    if not catalog.database_url and not (catalog.data_dir / STORE_FILE).exists():
        raise WmscoutError(
            f"There is no catalog in {catalog.data_dir}. Name its place with --data-dir."
        )
    return catalog.store


def holdings(store: Store) -> str:
    totals = store.statistics.totals(include_hidden=True)
    return f"{counted(totals.servers, 'server')} and {counted(totals.layers, 'layer')}"


def index_afresh(catalog: Catalog) -> None:
    try:
        layers = catalog.store.layers.count(include_hidden=True)
        with Progress("Indexing layers", layers) as progress:
            catalog.index.rebuild(progress=progress.advance)
    except IndexUnavailable as error:
        raise IndexUnavailable(
            f"The catalog is stored, but not yet searchable; run `wmscout reindex` later. {error}"
        ) from error
