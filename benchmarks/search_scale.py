"""Search among millions of layers, beside SQLite FTS5 + R*Tree on the same data.

    python -m benchmarks.search_scale DIR [--layers 4000000] [--only store|peer|index]

Builds two catalogs in DIR, of that size and of a tenth (about 1.2 GB and 9 CPU-minutes a million
layers), keeps them for the next run, and measures both.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import psutil

from benchmarks.clocks import children_cpu
from benchmarks.percentiles import p95, spread
from benchmarks.scale import peer
from benchmarks.scale.generator import Generator, fill_store
from benchmarks.scale.queries import KINDS, Query, query_mix
from catalog.catalog import Catalog
from catalog.search.parameters import SearchParameters
from tests.servers.programs import free_port

_ENVIRONMENT = os.environ | {"WMSCOUT_PUBLIC_INTERNET": "false", "WMSCOUT_RATE_LIMIT": "0"}
_WARM_UP = 40


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--layers", type=int, default=4_000_000)
    parser.add_argument("--queries", type=int, default=600)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=("store", "peer", "index"), help="build this, and stop")
    options = parser.parse_args()
    homes = {size: options.directory / str(size) for size in (options.layers // 10, options.layers)}
    for size, home in homes.items():
        if options.only in (None, "store"):
            fill_store(home, size)
        if options.only in (None, "peer") and not (home / "peer.sqlite").exists():
            peer.build(home / "peer.sqlite", size)
        if options.only in (None, "index") and not (home / "reindex.json").exists():
            (home / "reindex.json").write_text(json.dumps(_reindex(home)))
    if not options.only:
        queries = query_mix(Generator(), _WARM_UP + options.queries, options.seed)
        _report_searches(homes, queries)
        _report_serving(homes, queries)
        _report_reindex(homes)


def _reindex(home: Path) -> dict[str, float]:
    before, started, peak = children_cpu(), time.monotonic(), 0.0
    with _wmscout(home, "reindex") as process:
        while process.poll() is None:
            peak = max(peak, _megabytes(process.pid))
            time.sleep(0.5)
    if process.returncode:
        raise SystemExit("reindex failed")
    size = sum(file.stat().st_size for file in (home / "index").rglob("*"))
    seconds = {"cpu": children_cpu() - before, "wall": time.monotonic() - started}
    return seconds | {"memory": peak, "disk": size / 1e6}


def _report_searches(homes: dict[int, Path], queries: list[Query]) -> None:
    with ExitStack() as stack:
        engines: dict[str, Callable[..., object]] = {}
        for size, home in homes.items():
            catalog = stack.enter_context(Catalog(home))
            store = catalog.store
            print(f"{store.layers.count():,} layers on {store.servers.count():,} servers")
            engines[f"wmscout {size:,}"] = partial(_search, catalog)
            engines[f"SQLite {size:,}"] = peer.Peer(home / "peer.sqlite").search
        times = {name: [] for name in engines}
        for _, parameters in queries:
            for name, search in engines.items():
                started = time.process_time()
                search(**parameters)
                times[name].append((time.process_time() - started) * 1000)
    kinds = [kind for kind, _ in queries[_WARM_UP:]]
    times = {name: all_times[_WARM_UP:] for name, all_times in times.items()}
    print("\n| CPU ms, median / p95 |", " | ".join(times), "|\n|---|" + "---:|" * len(times))
    for kind in (*KINDS, "all"):
        chosen = [
            [took for took, its in zip(column, kinds, strict=True) if kind in (its, "all")]
            for column in times.values()
        ]
        print(f"| {kind} |", " | ".join(map(spread, chosen)), "|")
    small, _, large, theirs = map(p95, times.values())
    print(
        f"\np95: {theirs / large:.1f}x lower than SQLite, {large / small:.1f}x its own at a tenth"
    )


def _search(catalog: Catalog, **parameters: str) -> None:
    result = catalog.index.search(SearchParameters.parse(parameters))
    catalog.store.layers.get_many(hit.id for hit in result.hits)


def _report_serving(homes: dict[int, Path], queries: list[Query]) -> None:
    print("\n| Layers | HTTP ms, median / p95 | Server CPU ms | Server MB | Load |")
    print("|---:" * 5 + "|")
    for size, home in homes.items():
        port, times, work, peak = free_port(), [], [], 0.0
        with _wmscout(home, "serve", "--port", str(port)) as process:
            try:
                with closing(_connection(port, process)) as connection:
                    for _, parameters in queries:
                        before, started = _cpu_ms(process.pid), time.perf_counter()
                        connection.request("GET", "/api/search?" + urlencode(parameters))
                        response = connection.getresponse()
                        body = response.read()
                        times.append((time.perf_counter() - started) * 1000)
                        work.append(_cpu_ms(process.pid) - before)
                        if response.status != 200:
                            raise SystemExit(f"{parameters}: {response.status} {body[:200]!r}")
                        peak = max(peak, _megabytes(process.pid))
            finally:
                process.terminate()
        spreads = f"{spread(times[_WARM_UP:])} | {spread(work[_WARM_UP:])}"
        print(f"| {size:,} | {spreads} | {peak:.0f} | {os.getloadavg()[0]:.1f} |")


def _report_reindex(homes: dict[int, Path]) -> None:
    print("\n| Layers | reindex CPU s | Wall s | Peak MB | Index MB |\n|---:|---:|---:|---:|---:|")
    for size, home in homes.items():
        figures = json.loads((home / "reindex.json").read_text()).values()
        print(f"| {size:,} |", " | ".join(f"{figure:,.0f}" for figure in figures), "|")


def _wmscout(home: Path, *arguments: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "wmscout", *arguments, "--data-dir", str(home)]
    with (home / f"{arguments[0]}.log").open("wb") as log:
        return subprocess.Popen(command, env=_ENVIRONMENT, stdout=log, stderr=log)


def _connection(port: int, server: subprocess.Popen[bytes]) -> HTTPConnection:
    while server.poll() is None:
        with suppress(ConnectionError):
            connection = HTTPConnection("127.0.0.1", port)
            connection.connect()
            return connection
        time.sleep(0.2)
    raise SystemExit("serve failed")


def _megabytes(pid: int) -> float:
    """Of a process and its children, without the mapped files that the page cache holds."""
    total = 0
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            memory = process.memory_info()
            total += memory.rss - getattr(memory, "shared", 0)
    return total / 1e6


def _cpu_ms(pid: int) -> float:
    """In the kernel's ticks of 10 ms, but unlike wall time not swollen by other work."""
    return sum(psutil.Process(pid).cpu_times()[:2]) * 1000


if __name__ == "__main__":
    main()
