"""wmscout run: everything, until stopped."""

from typing import Annotated

import typer

from catalog.errors import InvalidParameter
from wmscout import crawl_options as crawl
from wmscout.commands.serve import Host, Port
from wmscout.context import current_settings, open_catalog
from wmscout.terminal import until_stopped

app = typer.Typer()

ROLES = ("api", "spider", "harvester")


@app.command()
def run(
    seed: crawl.SeedArguments = None,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    role: Annotated[
        list[str] | None,
        typer.Option(metavar="|".join(ROLES), help="Do only these parts. Others share the rest."),
    ] = None,
    seeds: crawl.SeedLists = None,
    starter: crawl.Starter = False,
    country: crawl.Countries = None,
    scope: crawl.ScopeOption = None,
    depth: crawl.Depth = None,
    max_pages: crawl.MaxPages = None,
    max_time: crawl.MaxTime = None,
    order: crawl.OrderOption = None,
    probe: crawl.ProbeOption = None,
    allow: crawl.Allow = None,
    deny: crawl.Deny = None,
    topic: crawl.Topics = None,
) -> None:
    """Serve, and keep crawling, harvesting and checking on a schedule, until stopped.

    New seeds are crawled at once. The crawl options hold for the scheduled crawls too.
    """
    import asyncio

    from wmscout.memory import tune_allocator
    from wmscout.running import queue_new_seeds, serve_and_work, work

    roles = _roles(role or [])
    options = crawl.chosen_options(
        scope=scope,
        depth=depth,
        max_pages=max_pages,
        max_time=max_time,
        order=order,
        probe=probe,
        allow=allow,
        deny=deny,
        topics=topic,
    )
    named = crawl.named_seeds(seed or [], seeds or [], starter, country or [])
    settings = current_settings()
    tune_allocator()
    with open_catalog(settings) as catalog:
        if named or options:
            queue_new_seeds(catalog, named, options)
        if "api" in roles:
            asyncio.run(until_stopped(serve_and_work(settings, catalog, roles, host, port)))
        else:
            asyncio.run(until_stopped(work(settings, catalog, roles)))


def _roles(given: list[str]) -> list[str]:
    names = {name.strip().lower() for each in given for name in each.split(",")}
    if unknown := names - {*ROLES, "all"}:
        raise InvalidParameter("--role", f"{min(unknown)!r} is not one of {', '.join(ROLES)}")
    return [role for role in ROLES if role in names or "all" in names or not names]
