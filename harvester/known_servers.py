"""Listing, removing, blocking and hiding servers, by targets as an operator types them."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from catalog.catalog import Catalog
from catalog.errors import NotFound
from catalog.identity import is_server_id, server_id
from catalog.model import Status
from catalog.store.addresses import host_and_port
from catalog.store.records import Origin, ServerRecord
from catalog.store.schedule import Schedule
from catalog.store.seeds import Seeds
from catalog.text.plurals import counted
from harvester.endpoints import canonical_endpoint, web_address, without_keys


class KnownServers:
    """Each method that changes something gives a sentence that says what it did."""

    def __init__(self, catalog: Catalog, *, files: bool = True) -> None:
        """With files=False no target is looked for in the file system."""
        self._files = files
        self.catalog = catalog
        self._store = catalog.store
        self._schedule = Schedule(catalog.store)

    def listing(self, target: str | None, status: Status | None) -> Iterator[dict[str, Any]]:
        everyone = self._store.servers.all(status=status, include_hidden=True)
        for server in self._find(target) if target else everyone:
            if status in (None, server.status):
                yield _summary(server)

    def details(self, target: str) -> dict[str, Any]:
        server, *others = self._find(target)
        if others:
            raise NotFound(f"{target} has {len(others) + 1:,} servers; name one by its id or URL")
        plan = self._schedule.known([server.id])[server.id].plan
        found = self._store.provenance.get(server.id)
        return _summary(server) | {
            "endpoint": server.endpoint,
            "getmap_url": server.info.getmap_url,
            "first_seen": _moment(server.first_seen),
            "changed": _moment(server.changed),
            "down_since": _moment(server.down_since),
            "next_harvest": _moment(plan.due_at or None),
            "aliases": [
                {"id": alias.id, "url": alias.endpoint, "evidence": alias.evidence}
                for alias in self._store.aliases.of(server.id)
            ],
            "found_through": [step.url for step in found.path],
        }

    def remove(self, target: str) -> str:
        servers = self._find(target)
        removed = self._store.blocks.remove(server.id for server in servers)
        self._forget(servers)
        return f"Removed {counted(removed, 'server')}."

    def block(self, target: str, reason: str) -> str:
        target = self._normal(target)
        servers = self._store.servers.find(target, include_hidden=True)
        removed = sum(self._store.blocks.block(each, reason) for each in self._named_by(target))
        self._forget(servers)
        return f"Blocked {target}; removed {counted(removed, 'server')}."

    def unblock(self, target: str) -> str:
        target = self._normal(target)
        if not self._store.blocks.unblock(target):
            raise NotFound(f"{target} has no block of its own; see `wmscout servers rules`")
        return f"Unblocked {target}."

    def hide(self, target: str, reason: str) -> str:
        target = self._normal(target)
        covered = sum(self._store.blocks.hide(each, reason) for each in self._named_by(target))
        return f"Hid {target}, which now covers {counted(covered, 'server')}."

    def unhide(self, target: str) -> str:
        target = self._normal(target)
        if not sum(map(self._store.blocks.unhide, self._named_by(target))):
            raise NotFound(
                f"{target} is not hidden by a rule of its own; see `wmscout servers rules`"
            )
        return f"No longer hiding {target}."

    def split(self, target: str) -> str:
        target = self._normal(target)
        id = target if is_server_id(target) else server_id(target)
        with self._store.transaction():
            if not self._store.aliases.split(id):
                raise NotFound(f"{target} is no alias and has none; see `wmscout servers show`")
            self._schedule.keep_apart(id)
        return f"{target} now stands alone."

    def rules(self) -> list[dict[str, Any]]:
        return [
            {name: getattr(rule, name) for name in ("action", "kind", "label", "reason")}
            | {"since": _moment(rule.since)}
            for rule in self._store.blocks.rules()
        ]

    def _find(self, target: str) -> list[ServerRecord]:
        if found := self._store.servers.find(self._normal(target), include_hidden=True):
            return found
        raise NotFound(f"No known server matches {without_keys(target)}")

    def _named_by(self, target: str) -> list[str]:
        """An address also names the saved documents that are shown under it."""
        if "://" not in target:
            return [target]
        found = self._store.servers.find(target, include_hidden=True)
        return [target, *(server.id for server in found if server.origin is Origin.FILE)]

    def _normal(self, target: str) -> str:
        target = target.strip()
        if re.match(r"(?i)\w+:/|https?\W/", target):
            endpoint = canonical_endpoint(web_address(target))
            host, _, rest = endpoint.partition("://")[2].partition("/")
            is_known = self._store.servers.find_ids(endpoint, include_hidden=True)
            return endpoint if rest or is_known else host  # a bare site stands for its host
        if self._files:
            path = str(Path(target).resolve())
            if self._store.servers.exactly([server_id(path)]) or os.path.isfile(path):
                return path
        return web_address(target) if "/" in target.rstrip("/") else target

    def _forget(self, servers: list[ServerRecord]) -> None:
        """Their verdicts go, and so does the gate's leave for a host that nothing names now."""
        self.catalog.urls.endpoints.forget([server.id for server in servers])
        seeds = set(map(host_and_port, Seeds(self._store.database).urls()))
        named = {host_and_port(s.endpoint): s for s in servers if s.origin is Origin.OPERATOR}
        for place, server in named.items():
            neighbours = self._store.servers.find(server.host, include_hidden=True)
            if place not in seeds | {host_and_port(each.endpoint) for each in neighbours}:
                self._store.named_hosts.remove(server.endpoint)


def _summary(server: ServerRecord) -> dict[str, Any]:
    return {
        "id": server.id,
        "url": server.url,
        "title": server.title,
        "version": server.version,
        "status": server.status.value,
        "layer_count": server.layer_count,
        "origin": server.origin.value,
        "private": server.private,
        "hidden": server.hidden,
        "harvested": _moment(server.harvested),
        "verdict": server.verdict.value,
        "reason": server.reason,
    }


def _moment(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
