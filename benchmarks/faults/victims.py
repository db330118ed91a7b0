"""Real commands in processes that show, in shared memory, what they are in the middle of.

They fork from a process that has done the imports, which would otherwise take most of a run.
"""

import functools
import inspect
import multiprocessing
import os
import sys
import tempfile
import threading
import time
from contextlib import contextmanager

import harvester.rereading  # noqa: F401
import wmscout.cli
import wmscout.crawling
import wmscout.harvesting
from catalog.concepts.tree import builtin_tree
from catalog.database import Database
from catalog.search.derivation import Deriver
from catalog.search.indexer import Indexer
from harvester.pipeline import Job
from spider.crawl import Spider
from spider.planner import Planner

# What is under way for as long as this method runs.
ACTIVITIES = {
    "crawl": (Spider, "_work"),
    "harvest": (Job, "harvest"),
    "indexing": (Indexer, "_replay"),
    "reindex": (Indexer, "_rebuild"),
    "transaction": (Database, "write"),
}
# Each call is one step: a page read, a service stored, a server indexed.
_STEPS = {
    "crawl": (Planner, "plan"),
    "harvest": (Job, "report"),
    "indexing": (Deriver, "documents"),
    "reindex": (Deriver, "documents"),
}
_SLOTS = {name: slot for slot, name in enumerate(ACTIVITIES)}
_MOST_SECONDS = 600

builtin_tree().fingerprint  # noqa: B018 (worked out once, before the forks)


class Victim:
    def __init__(self, deployment, arguments):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__])
        self._open, self._steps = (context.RawArray("i", len(_SLOTS)) for _ in range(2))
        self._log = tempfile.NamedTemporaryFile("r")  # noqa: SIM115 (closed on leaving)
        shared = self._open, self._steps, self._log.name
        self._process = context.Process(
            target=_run, args=(deployment.wmscout.env, arguments, *shared)
        )
        self._process.start()

    def steps(self, stage):
        return self._steps[_SLOTS[stage]]

    def output(self):
        self._log.seek(0)
        return self._log.read()

    def kill_at(self, stage, step, seconds_later):
        """Gives what was under way when it died; None if it had ended by itself."""
        deadline = time.monotonic() + _MOST_SECONDS
        while self._process.is_alive() and self.steps(stage) < step:
            assert time.monotonic() < deadline, f"it hangs:\n{self.output()}"
            time.sleep(0.003)
        time.sleep(seconds_later)
        self._process.kill()
        self._process.join()
        if self._process.exitcode >= 0:
            self.finish()
            return None
        return {name for name, slot in _SLOTS.items() if self._open[slot]}

    def finish(self):
        self._process.join(_MOST_SECONDS)
        status, output = self._process.exitcode, self.output()
        assert status == 0 and "Traceback" not in output, f"exit status {status}:\n{output[-3000:]}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.join()
        self._log.close()


def _run(environment, arguments, under_way, steps, log):
    os.environ.clear()
    os.environ.update(environment)
    output = os.open(log, os.O_WRONLY | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    counting = threading.Lock()

    def add(counts, name, amount):
        with counting:
            counts[_SLOTS[name]] += amount

    @contextmanager
    def doing(name):
        add(under_way, name, 1)
        try:
            yield
        finally:
            add(under_way, name, -1)

    @contextmanager
    def stepping(name):
        add(steps, name, bool(under_way[_SLOTS[name]]))
        yield

    for marker, methods in ((doing, ACTIVITIES), (stepping, _STEPS)):
        for name, (owner, method) in methods.items():
            setattr(owner, method, _marked(getattr(owner, method), functools.partial(marker, name)))
    sys.argv = ["wmscout", *arguments]
    wmscout.cli.main()


def _marked(method, marker):
    async def coroutine(*arguments):
        with marker():
            return await method(*arguments)

    @contextmanager
    def block(*arguments):
        with method(*arguments) as value, marker():
            yield value

    def plain(*arguments, **options):
        with marker():
            return method(*arguments, **options)

    if inspect.iscoroutinefunction(method):
        return coroutine
    return block if inspect.isgeneratorfunction(inspect.unwrap(method)) else plain
