"""The harvester's role: the spiders' finds, the servers that are due, health checks and upkeep."""

import asyncio
import logging
from collections.abc import Awaitable
from functools import partial

from catalog.store.checks import Checks
from catalog.store.jobs import Job, JobKind, Jobs
from catalog.store.schedule import Schedule
from catalog.text.plurals import counted
from harvester.harvest import Harvester
from harvester.health import HealthCheck
from harvester.outcomes import Outcome, Result, Summary
from wmscout.checking import closing_line
from wmscout.settings import Settings
from wmscout.terminal import plain, tally
from wmscout.upkeep import expire_old_data
from wmscout.worker.loops import Say, do_next_job, forever

logger = logging.getLogger(__name__)

UPKEEP_HOURS = 6


class HarvesterRole:
    def __init__(self, settings: Settings, harvester: Harvester) -> None:
        self._settings = settings
        self._harvester = harvester
        self._catalog = harvester.catalog
        self._jobs = Jobs(self._catalog.store.database, self._catalog.clock)
        self._has_made_a_round = False

    def loops(self) -> list[Awaitable[None]]:
        tasks = {
            JobKind.HARVEST: self._harvest,
            JobKind.CHECK: self._check,
            JobKind.UPKEEP: self._upkeep,
        }
        ask_finds = partial(self._harvester.harvest_candidates, lambda: True, _log_news)
        return [
            forever("Asking new endpoints", ask_finds, 1),
            forever("The harvest round", self._harvest_due, 2),
            forever("The schedule", partial(asyncio.to_thread, self._keep_schedule), 2),
            *(
                forever(f"A {kind} job", partial(do_next_job, self._jobs, kind, task), 1)
                for kind, task in tasks.items()
            ),
        ]

    def _keep_schedule(self) -> None:
        self._jobs.submit_if_due(JobKind.UPKEEP, UPKEEP_HOURS)
        self._jobs.submit_if_due(JobKind.HARVEST, 0)  # of all servers, if an administrator asks
        if self._catalog.store.servers.count(include_hidden=True):
            self._jobs.submit_if_due(JobKind.CHECK, self._settings.check_interval_hours)

    async def _harvest_due(self) -> None:
        next_due = await asyncio.to_thread(Schedule(self._catalog.store).next_due)
        # The first round also schedules the servers that an import brought.
        if not self._has_made_a_round or (next_due or float("inf")) <= self._catalog.clock():
            summary = await self._harvester.harvest_due(_log_news)
            self._has_made_a_round = True
            if summary.results:
                logger.info("Harvest round: %s", tally(summary.results))

    async def _harvest(self, job: Job, say: Say) -> str:
        so_far, failures = Summary(), []

        def report(outcome: Outcome) -> None:
            so_far.add(outcome)
            if not outcome.ok:
                failures.append(plain(f"{outcome.target}: {outcome.reason}", 300))
            say(tally(so_far.results))

        if urls := job.options.get("urls"):
            await self._harvester.harvest_urls(urls, report)
        elif ids := job.options.get("servers"):
            await self._harvester.harvest_servers(ids, report)
        else:
            # A job that is taken over finds the rest still due.
            everything = bool(job.options.get("all")) and job.attempts == 1
            await self._harvester.harvest_due(report, everything=everything)
        counts = f"{tally(so_far.results)}; {counted(so_far.layers, 'layer')}"
        return ". ".join([counts, *failures[:3]])

    async def _check(self, job: Job, say: Say) -> str:
        check = HealthCheck(self._harvester, lambda at: say(f"{at.steps_done:,} of {at.steps:,}"))
        if job.requested_by == "schedule" or job.attempts > 1:
            await check.check_maps(not_sampled_since=job.started_at or job.created_at)
        else:
            await check.check_all()
        statuses = await asyncio.to_thread(Checks(self._catalog.store).status_counts)
        return closing_line(statuses, check.round)

    async def _upkeep(self, _job: Job, _say: Say) -> str:
        expired = await asyncio.to_thread(expire_old_data, self._settings, self._catalog)
        return f"Expired: {tally(expired)}"


def _log_news(outcome: Outcome) -> None:
    if outcome.result in (Result.NEW, Result.CHANGED):
        what = "Found" if outcome.result is Result.NEW else "Changed:"
        details = f"{plain(outcome.title, 60) or 'no title'}, {counted(outcome.layers, 'layer')}"
        logger.info("%s %s (%s)", what, plain(outcome.url or outcome.target), details)
