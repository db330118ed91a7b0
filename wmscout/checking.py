"""Runs `wmscout check`. Only changes reach standard output."""

import asyncio
from collections.abc import Mapping
from typing import Any

import msgspec

from catalog.catalog import Catalog
from catalog.model import Status
from catalog.store.checks import Checks, Outcome
from harvester.health import HealthCheck, Round
from wmscout.context import open_catalog
from wmscout.network import build_harvester
from wmscout.settings import Settings
from wmscout.terminal import (
    INTERRUPTED,
    Progress,
    emit,
    emit_json,
    plain,
    say,
    tally,
    until_stopped,
)
from wmscout.upkeep import expire_old_data

_MAP_OUTCOMES = (Outcome.DRAWS, Outcome.BLANK, Outcome.ERROR_AS_200, Outcome.ERROR)
_FAILING = {"down": [Status.DOWN], "degraded": [Status.DOWN, Status.DEGRADED], None: []}


def run_check(settings: Settings, fail_on: str | None, *, as_json: bool) -> int:
    """Returns the exit status."""
    with open_catalog(settings) as catalog:
        with Progress("Checking") as progress:
            finished = asyncio.run(until_stopped(_check(settings, catalog, progress)))
        if finished is None:
            say("Stopped early. The checks so far are kept, and the next round reports them.")
            return INTERRUPTED
        body = _body(catalog, finished)
        expire_old_data(settings, catalog)  # under cron, nothing else would
    if as_json:
        emit_json(body)
    else:
        for change in body["changes"]:
            cells = {name: plain(value) for name, value in change.items()}
            emit("{before} -> {after}  {server_id}  {url}  {reason}".format_map(cells).rstrip())
    say(closing_line(body["statuses"], finished))
    return int(any(body["statuses"][status] for status in _FAILING[fail_on]))


def closing_line(statuses: Mapping[str, int], round: Round) -> str:
    why = "by policy, politeness or an outage of this network"
    unasked = f" Not asked, {why}: {round.not_asked:,}." * bool(round.not_asked)
    return f"Servers: {tally(statuses)}. Maps sampled: {tally(round.maps)}.{unasked}"


async def _check(settings: Settings, catalog: Catalog, progress: Progress) -> Round:
    async with build_harvester(settings, catalog) as harvester:
        check = HealthCheck(harvester, lambda round: progress.update(round.steps_done, round.steps))
        await check.check_all()
        return check.round


def _body(catalog: Catalog, round: Round) -> dict[str, Any]:
    checks = Checks(catalog.store)
    return {
        "statuses": checks.status_counts(),
        "maps": {outcome.value: round.maps[outcome] for outcome in _MAP_OUTCOMES},
        "not_asked": round.not_asked,
        "changes": msgspec.to_builtins(checks.take_changes()),
        "failing": msgspec.to_builtins(checks.failing()),
    }
