"""A search's results for a terminal: a table of layers, each with the address of its server."""

import shutil
import sys

from rich.cells import cell_len, set_cell_size

from api.bodies.body import parameter_of
from api.bodies.search import LayerSearch, Understood
from catalog.text.plurals import counted
from wmscout.terminal import emit, plain, say

_WIDEST_NAME = 40


def print_results(found: LayerSearch, *, is_empty: bool) -> None:
    for remark in _remarks(found.understood):
        say(remark)
    if is_empty:
        say("The catalog is empty. Fill it with: wmscout crawl URL, or wmscout harvest URL")
        return
    if found.results:
        _print_table(found)
    for name, values in found.facets.items():
        emit(f"{name}: " + ", ".join(f"{plain(v.value, 40)} ({v.count:,})" for v in values[:12]))
    say(summary(found) if found.total else "No layer matches.")


def summary(found: LayerSearch) -> str:
    total = "~" * (not found.total_is_exact) + counted(found.total, "layer")
    for name in ("offset", "cursor"):
        if value := parameter_of(found.next, name):
            return f"{total}; for more, add --{name} {value}"
    return total


def _print_table(found: LayerSearch) -> None:
    """Names and addresses are never cut, since they are there to be copied."""
    rows = [("TITLE", "LAYER", "HEALTH", "SERVER")]
    for hit in found.results:
        title = plain(hit.title or hit.name, 200)
        title = f"(+{hit.more:,}) {title}" if hit.more else title
        rows.append((title, plain(hit.name), hit.server.status, plain(hit.server.url)))
    titles, names, statuses, urls = (max(map(cell_len, cells)) for cells in zip(*rows, strict=True))
    names = min(names, _WIDEST_NAME)
    room = shutil.get_terminal_size().columns - names - statuses - urls - 6
    titles = min(titles, max(room, 40) if sys.stdout.isatty() else 70)
    for title, name, status, url in rows:
        if cell_len(title) > titles:
            title = set_cell_size(title, titles - 1) + "…"
        name += " " * (names - cell_len(name))
        emit(f"{set_cell_size(title, titles)}  {name}  {status:{statuses}}  {url}")


def _remarks(understood: Understood) -> list[str]:
    remarks = [
        f"Little matches {each.typed!r}, so this shows {each.searched!r}."
        for each in understood.corrections
    ]
    if understood.partial:
        remarks.append("No layer has all these words; these have some.")
    if understood.place:
        others = "; ".join(place.label for place in understood.other_places[:3])
        lead = "Place:" if understood.place_filters else "Includes layers in"
        remarks.append(f"{lead} {understood.place.label}" + f" (also: {others})" * bool(others))
    return remarks
