"""Removing, blocking and hiding servers and hosts."""

import time
from collections.abc import Collection, Iterable
from contextlib import suppress

from msgspec import Struct
from sqlalchemy import Connection, select

from catalog.errors import NotFound
from catalog.identity import is_server_id, server_id
from catalog.store.addresses import host_pattern, on_host
from catalog.store.aliases import Aliases
from catalog.store.bulk import batches, storable
from catalog.store.journal import Journal
from catalog.store.provenance import described_on_host
from catalog.store.restrictions import (
    BLOCK,
    HIDE,
    HOST,
    SERVER,
    Restrictions,
    addresses_of,
    load_restrictions,
    restrictions,
)
from catalog.store.servers import resolve_servers, winners
from catalog.store.tables import aliases, servers

# How long another process's new block may go unnoticed here. Saving always checks afresh.
_FRESH_SECONDS = 2


class Rule(Struct, frozen=True):
    kind: str  # "server" or "host"
    target: str  # the server's id, or the host pattern
    action: str  # "block" or "hide"
    since: float
    label: str  # the endpoint, or the host pattern
    reason: str


class Blocks:
    """A target is a server's id, its canonical endpoint or path, or a host pattern."""

    def __init__(self, journal: Journal, aliases: Aliases) -> None:
        self._journal = journal
        self._aliases = aliases
        self._cached: tuple[float, Restrictions] | None = None

    def is_blocked(self, endpoint: str) -> bool:
        rules = self._rules()
        return bool(rules) and rules.cover(BLOCK, server_id(endpoint), endpoint)

    def is_host_blocked(self, url: str) -> bool:
        return self._rules().cover_host(BLOCK, url)

    def on_hidden_hosts(self, urls: Iterable[str]) -> set[str]:
        """Blocked hosts count as hidden."""
        with self._journal.read() as connection:
            rules = load_restrictions(connection, ())
        return {url for url in urls if rules.keep_from_visitors(url)}

    def rules(self, action: str | None = None) -> list[Rule]:
        query = select(*restrictions.c[Rule.__struct_fields__])
        query = query.order_by(restrictions.c.since, restrictions.c.target)
        with self._journal.read() as connection:
            return [Rule(*row) for row in connection.execute(query) if action in (None, row.action)]

    def block(self, target: str, reason: str = "") -> int:
        """Remove its servers and keep them out. Returns how many that concerned."""
        with self._journal.write() as connection:
            kind, labels = self._named(connection, target)
            self._add(connection, BLOCK, kind, labels, reason)
            ids = self._covered(connection, kind, labels)
            removed = len({each.id for each in resolve_servers(connection, ids, True).values()})
            if kind == HOST:
                # The same service on another host is not what was blocked.
                for id in self._with_aliases(connection, ids):
                    self._aliases.split(id)
            self.remove(ids)
        self._cached = None
        return removed

    def unblock(self, target: str) -> bool:
        """Also the aliases that were blocked with it."""
        lifted = False
        with self._journal.write() as connection, suppress(NotFound):
            kind, labels = self._named(connection, target)
            rules = select(restrictions.c.target).filter_by(kind=kind, action=BLOCK)
            # By label too: an address also names the saved documents that were shown under it.
            named = restrictions.c.target.in_(labels) | (restrictions.c.label == storable(target))
            leads = connection.scalars(rules.with_only_columns(restrictions.c.lead).where(named))
            together = connection.scalars(rules.where(restrictions.c.lead.in_(leads.all())))
            lifted = self._lift(connection, BLOCK, kind, list(together))
        self._cached = None
        return lifted

    def hide(self, target: str, reason: str = "") -> int:
        """From visitors, later arrivals too. Returns how many servers that covers now."""
        with self._journal.write() as connection:
            kind, labels = self._named(connection, target)
            self._add(connection, HIDE, kind, labels, reason)
            ids = self._covered(connection, kind, labels)
            self._aliases.refresh_hidden(ids)
            return len({each.id for each in resolve_servers(connection, ids, True).values()})

    def unhide(self, target: str) -> bool:
        lifted = False
        with self._journal.write() as connection, suppress(NotFound):
            kind, labels = self._named(connection, target)
            lifted = self._lift(connection, HIDE, kind, labels)
            self._aliases.refresh_hidden(self._covered(connection, kind, labels))
        return lifted

    def remove(self, server_ids: Iterable[str]) -> int:
        """With their aliases, layers and history. A later crawl may find them again."""
        removed = 0
        with self._journal.write() as connection:
            for batch in batches(filter(is_server_id, server_ids), 500):
                moved = winners(connection, batch)
                groups = addresses_of(connection, [moved.get(id, id) for id in batch])
                everyone = [id for group in groups.values() for id in group]
                self._journal.watch(everyone)
                connection.execute(aliases.delete().where(aliases.c.winner_id.in_(groups)))
                connection.execute(servers.delete().where(servers.c.id.in_(everyone)))
                removed += len(groups)
        return removed

    def _rules(self) -> Restrictions:
        cached = self._cached
        if cached is None or time.monotonic() - cached[0] > _FRESH_SECONDS:
            with self._journal.read() as connection:
                cached = self._cached = time.monotonic(), load_restrictions(connection)
        return cached[1]

    def _named(self, connection: Connection, target: str) -> tuple[str, dict[str, str]]:
        """The kind of rule that the target asks for, and each rule's own target and label."""
        target = target.strip()
        is_address = "/" in target.rstrip("/") or "\\" in target
        if not is_address and not is_server_id(target):
            return HOST, {host_pattern(target): host_pattern(target)}
        id = server_id(target) if is_address else target
        winner = winners(connection, [id]).get(id, id)
        if group := addresses_of(connection, [winner]).get(winner):
            return SERVER, group
        ruled = select(restrictions.c.label).where(
            restrictions.c.kind == SERVER, restrictions.c.target == id
        )
        if label := (storable(target) if is_address else connection.scalar(ruled)):
            return SERVER, {id: label}
        # Twelve letters may be an intranet's host just as well.
        on_it = select(servers.c.id).where(servers.c.host == target)
        as_host = select(restrictions.c.target).where(restrictions.c.target == target)
        if connection.scalar(on_it.limit(1)) or connection.scalar(as_host):
            return HOST, {target: target}
        raise NotFound(f"There is no server with the id {target}")

    def _add(
        self, connection: Connection, action: str, kind: str, labels: dict[str, str], reason: str
    ) -> None:
        earlier = select(restrictions.c.lead).filter_by(kind=kind, action=action)
        lead = connection.scalar(earlier.where(restrictions.c.target.in_(labels))) or min(labels)
        is_new = not _delete(connection, action, kind, labels)
        rule = {"kind": kind, "action": action, "since": self._journal.clock()}
        rule |= {"reason": storable(reason), "lead": lead}
        rows = [rule | {"target": target, "label": label} for target, label in labels.items()]
        connection.execute(restrictions.insert(), rows)
        if is_new:
            self._index_again(connection, kind, labels)

    def _lift(
        self, connection: Connection, action: str, kind: str, targets: Collection[str]
    ) -> bool:
        if lifted := _delete(connection, action, kind, targets):
            self._index_again(connection, kind, targets)
        return lifted

    def _index_again(self, connection: Connection, kind: str, targets: Iterable[str]) -> None:
        """A host's rules decide whether its records count towards the servers that they name."""
        if kind == HOST:
            for pattern in targets:
                self._journal.touch(described_on_host(connection, pattern))

    def _covered(self, connection: Connection, kind: str, labels: dict[str, str]) -> list[str]:
        if kind == SERVER:
            return list(labels)
        (pattern,) = labels
        ids = set(connection.scalars(select(servers.c.id).where(on_host(pattern))))
        rule = Restrictions([(HOST, pattern, BLOCK)])
        like = aliases.c.endpoint.contains(pattern.lstrip("*.[").partition(":")[0], autoescape=True)
        candidates = connection.execute(select(aliases.c.id, aliases.c.endpoint).where(like))
        return sorted(ids | {id for id, endpoint in candidates if rule.cover_host(BLOCK, endpoint)})

    def _with_aliases(self, connection: Connection, ids: list[str]) -> list[str]:
        """Those of the ids that have an alias or are one."""
        found = set(winners(connection, ids))
        for batch in batches(ids):
            query = select(aliases.c.winner_id).where(aliases.c.winner_id.in_(batch))
            found.update(connection.scalars(query))
        return sorted(found)


def _delete(connection: Connection, action: str, kind: str, targets: Iterable[str]) -> bool:
    delete = restrictions.delete().filter_by(kind=kind, action=action)
    return connection.execute(delete.where(restrictions.c.target.in_(targets))).rowcount > 0
