"""The log of every check of a server, and the questions that it answers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median
from typing import Any

from msgspec import Struct
from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    Index,
    Integer,
    String,
    Table,
    Text,
    bindparam,
    func,
    select,
)

from catalog.model import Status
from catalog.schemas import STORE
from catalog.store.bulk import batches, storable
from catalog.store.health import (
    FAILED_MAPS,
    HEALTH_OF_LAYER,
    Check,
    HealthJudge,
    Outcome,
    layer_health,
    server_health,
)
from catalog.store.store import Store
from catalog.store.tables import layers, listed, server_column, servers

__all__ = ["FAILED_MAPS", "Check", "Checks", "Outcome"]

UPTIME_DAYS = 30


checks = Table(
    "checks",
    STORE,
    Column("id", BigInteger().with_variant(Integer(), "sqlite"), primary_key=True),
    server_column(),
    Column("at", Double, nullable=False, index=True),
    Column("kind", String(16), nullable=False),
    Column("outcome", String(16), nullable=False),
    Column("reason", Text, nullable=False),
    Column("seconds", Double),
    Column("layer", Text),
    Index(None, "server_id", "at"),
)


class LayerHealth(Struct, frozen=True):
    at: float
    outcome: str
    reason: str


class Availability(Struct, frozen=True):
    """Over the last UPTIME_DAYS."""

    checks: int
    uptime: float | None  # 0 to 1
    latency: float | None  # median seconds for the capabilities


class StatusChange(Struct, frozen=True):
    server_id: str
    url: str
    before: Status
    after: Status
    reason: str


class Failure(Struct, frozen=True):
    server_id: str
    url: str
    status: Status
    reason: str


class Checks:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._judge = HealthJudge(store.database)

    def record(self, new: Iterable[Check]) -> None:
        """A server's map checks in one call are taken as one round's sample."""
        by_server = defaultdict(list)
        for check in new:
            by_server[check.server_id].append(check)
        for ids in batches(by_server):
            with self._store.transaction() as connection:
                statuses = self._judge.update(connection, {id: by_server[id] for id in ids})
                if log := [_check_row(check) for id in statuses for check in by_server[id]]:
                    connection.execute(checks.insert(), log)
                    self._store.servers.set_statuses(statuses)

    def of(self, server_id: str, *, limit: int = 100, since: float = 0) -> list[Check]:
        """Newest first."""
        query = select(*checks.c[Check.__struct_fields__])
        query = query.where(checks.c.server_id == server_id, checks.c.at >= since)
        query = query.order_by(checks.c.at.desc(), checks.c.id.desc()).limit(limit)
        with self._store.database.read() as connection:
            return [Check(*row) for row in connection.execute(query)]

    def availability(self, server_id: str) -> Availability:
        since = self._store.clock() - UPTIME_DAYS * 86400
        recent = self.of(server_id, limit=50_000, since=since)
        asked = [check for check in recent if check.kind == "capabilities"]
        times = [c.seconds for c in asked if c.outcome == Outcome.UP and c.seconds is not None]
        return Availability(len(asked), _uptime(asked), median(times) if times else None)

    def of_layers(self, server_id: str, ids: Sequence[str] | None = None) -> dict[str, LayerHealth]:
        """By layer id, for those that have been sampled."""
        query = select(*layer_health.c["layer_id", "at", "outcome", "reason"])
        query = query.where(layer_health.c.server_id == server_id)
        if ids is not None:
            query = query.where(layer_health.c.layer_id.in_(ids))
        with self._store.database.read() as connection:
            return {id: LayerHealth(*rest) for id, *rest in connection.execute(query)}

    def layers_to_sample(self, server_id: str, count: int) -> list[str]:
        """Ids of the layers longest unchecked, and of as many again that failed last time."""
        query = (
            select(layers.c.id)
            .outerjoin(layer_health, HEALTH_OF_LAYER)
            .where(layers.c.server_id == server_id, layers.c.named)
            # A group draws all its children, which is slow for the server and tells us little.
            .order_by(layers.c.child_count > 0, layer_health.c.at.asc().nulls_first(), layers.c.id)
            .limit(count)
        )
        with self._store.database.read() as connection:
            failed = connection.scalars(query.where(layer_health.c.outcome.in_(FAILED_MAPS))).all()
            return list(dict.fromkeys([*failed, *connection.scalars(query)]))

    def sampled_since(self, time: float) -> set[str]:
        query = select(server_health.c.server_id).where(server_health.c.sampled_at >= time)
        with self._store.database.read() as connection:
            return set(connection.scalars(query))

    def take_changes(self) -> list[StatusChange]:
        """The statuses that differ from when this was last called, whatever changed them."""
        health = server_health.c
        query = (
            select(servers.c.id, servers.c.url, health.reported, servers.c.status, health.reason)
            .join_from(servers, server_health)
            .where(health.reported != servers.c.status, listed(True))
            .order_by(servers.c.url)
        )
        with self._store.transaction() as connection:
            changes = [
                StatusChange(id, url, Status(before), Status(after), reason)
                for id, url, before, after, reason in connection.execute(query)
            ]
            if changes:
                connection.execute(
                    server_health.update().where(health.server_id == bindparam("key")),
                    [{"key": each.server_id, "reported": each.after} for each in changes],
                )
        return changes

    def status_counts(self) -> dict[str, int]:
        counts = self._store.statistics.by("status", include_hidden=True)
        return {each.value: counts[each].servers if each in counts else 0 for each in Status}

    def outcome_counts(self, since: float) -> dict[tuple[str, str], int]:
        """By kind and outcome."""
        query = select(checks.c.kind, checks.c.outcome, func.count()).where(checks.c.at >= since)
        with self._store.database.read() as connection:
            rows = connection.execute(query.group_by(checks.c.kind, checks.c.outcome))
            return {(kind, outcome): count for kind, outcome, count in rows}

    def failing(self) -> list[Failure]:
        query = (
            select(servers.c.id, servers.c.url, servers.c.status, server_health.c.reason)
            .join_from(servers, server_health)
            .where(servers.c.status.in_([Status.DOWN, Status.DEGRADED]), listed(True))
            .order_by(servers.c.url)
        )
        with self._store.database.read() as connection:
            return [Failure(*row) for row in connection.execute(query)]

    def prune(self, before: float) -> int:
        """Also forgets the samples of layers that are gone."""
        with self._store.database.write() as connection:
            connection.execute(
                layer_health.delete().where(~select(layers.c.id).where(HEALTH_OF_LAYER).exists())
            )
        oldest = select(checks.c.id).where(checks.c.at < before).limit(10_000)
        total = 0
        while True:
            with self._store.database.write() as connection:
                deleted = connection.execute(
                    checks.delete().where(checks.c.id.in_(oldest))
                ).rowcount
            if not deleted:
                return total
            total += deleted


def _check_row(check: Check) -> dict[str, Any]:
    values = {name: getattr(check, name) for name in Check.__struct_fields__}
    return values | {"reason": storable(check.reason)}


def _uptime(newest_first: list[Check]) -> float | None:
    """By time, not by count, since failing servers are asked less often."""
    if not newest_first:
        return None
    span = newest_first[0].at - newest_first[-1].at
    if not span:
        return sum(check.outcome == Outcome.UP for check in newest_first) / len(newest_first)
    up = sum(
        (later.at - earlier.at) * ((later.outcome == "up") + (earlier.outcome == "up")) / 2
        for later, earlier in pairwise(newest_first)
    )
    return min(up / span, 1.0)
