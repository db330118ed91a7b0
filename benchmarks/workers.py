"""Three `wmscout run` workers on one PostgreSQL against one, on a web that answers slowly."""

import argparse
import itertools
import os
import time
from collections import Counter, defaultdict
from dataclasses import dataclass

import psutil

from benchmarks.deployment import deployment, difference
from benchmarks.web.plan import Plan
from benchmarks.web.server import Hit, ServedWeb
from catalog.store.jobs import JobKind, Jobs, JobState
from tests.servers.postgres import Postgres
from tests.servers.programs import wait_until

_MOST_SECONDS = 3000


@dataclass(frozen=True)
class Outcome:
    hits: list[Hit]
    stored: Counter
    searchable: Counter
    cpu_seconds: float

    @property
    def seconds(self):
        return self.hits[-1].at - self.hits[0].at

    @property
    def repeats(self):
        asked = Counter((hit.host, hit.target) for hit in self.hits)
        return [url for url, times in asked.items() if times > 1]

    @property
    def shortest_gap(self):
        """Between two arrivals at one host."""
        arrivals = defaultdict(list)
        for hit in self.hits:
            arrivals[hit.host].append(hit.at)
        return min(b - a for times in arrivals.values() for a, b in itertools.pairwise(times))


def crawl_with(count, served, postgres, **settings):
    """The workers also share one embedded index."""
    with deployment(postgres, parser_processes=1, **settings) as deployed:
        workers = [
            deployed.wmscout.start("run", "--role", "spider", "--role", "harvester")
            for _ in range(count)
        ]
        wait_until(lambda: all("Working as" in each.output() for each in workers), seconds=300)
        served.forget_hits()
        with deployed.catalog() as catalog:
            jobs = Jobs(catalog.store.database)
            job = jobs.submit(JobKind.CRAWL, {"seeds": served.web.seeds}, "operator")

            spiders = []

            def is_done():
                time.sleep(0.5)
                spiders.append(catalog.urls.workers.alive().get("spider", 0))
                return not (jobs.unfinished() or catalog.urls.endpoints.waiting())

            wait_until(is_done, "the crawl", _MOST_SECONDS)
            assert jobs.get(job.id).state is JobState.DONE, jobs.get(job.id).summary
            assert max(spiders) == count, f"only {max(spiders)} spiders took part"
            wait_until(lambda: not catalog.index.lag(), "the index")
        for worker in workers:
            assert worker.poll() is None and "Traceback" not in worker.output(), worker.output()
        cpu_seconds = sum(sum(psutil.Process(each.pid).cpu_times()[:4]) for each in workers)
        return Outcome(served.hits(), deployed.stored(), deployed.searchable(), cpu_seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=40)
    parser.add_argument("--pages", type=int, default=1200)
    parser.add_argument("--only", choices=["speed", "delay"])
    options = parser.parse_args()
    plan = Plan(1, options.hosts, options.pages, added_servers=options.pages // 30)
    with Postgres() as postgres:
        if options.only != "delay":
            print("Answers take 1 s, the delay is 0.2 s, each spider has 6 pages in flight")
            with ServedWeb(plan, latency=1) as served:
                three, one = (
                    _checked(count, served, postgres, delay=0.2, crawl_concurrency=6)
                    for count in (3, 1)
                )
            differs = difference(three.stored + three.searchable, one.stored + one.searchable)
            assert not differs, differs
            print(f"Three are {one.seconds / three.seconds:.2f}x as fast; the catalogs are equal")
        if options.only != "speed":
            print("Answers come at once, so only the delay of 0.5 s keeps requests apart")
            with ServedWeb(plan) as served:
                _checked(3, served, postgres, delay=0.5)


def _checked(count, served, postgres, **settings):
    run = crawl_with(count, served, postgres, **settings)
    servers = sum(fact[0] == "server" for fact in run.stored)
    print(
        f"{count} at work: {len(run.hits)} requests in {run.seconds:.0f} s, {servers} of "
        f"{len(served.web.servers)} servers, {len(run.repeats)} asked twice, shortest gap "
        f"{run.shortest_gap:.3f} s, {run.cpu_seconds:.0f} CPU s, load average "
        f"{os.getloadavg()[0]:.0f}",
        flush=True,
    )
    assert not run.repeats, run.repeats[:5]
    assert run.shortest_gap >= settings["delay"]
    return run


if __name__ == "__main__":
    main()
