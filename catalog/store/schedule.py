"""When each server is harvested next, who is at it now, and what spares it a needless download."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Double,
    Index,
    Integer,
    Row,
    Select,
    String,
    Table,
    Text,
    func,
    literal,
    select,
)

from catalog.model import Status, Verdict
from catalog.schemas import STORE
from catalog.store.bulk import batches
from catalog.store.records import Origin
from catalog.store.tables import aliases, server_column, servers

if TYPE_CHECKING:
    from catalog.store.store import Store

LEASE_SECONDS = 12

schedule = Table(
    "harvest_schedule",
    STORE,
    server_column(primary_key=True),
    Column("host", String(255), nullable=False),
    Column("due_at", Double, nullable=False),
    Column("pace", Double, nullable=False, server_default="1"),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("etag", Text),
    Column("last_modified", Text),
    Column("fingerprint", String(32), index=True),
    Column("elsewhere", Text),
    Column("elsewhere_is_dead", Boolean, nullable=False, server_default="0"),
    Column("stands_alone", Boolean, nullable=False, server_default="0"),
    Column("worker", BigInteger, index=True),
    Column("leased_until", Double, nullable=False, server_default="0"),
    Index(None, "host", "due_at"),
)


class Plan(Struct, frozen=True):
    due_at: float = 0
    pace: float = 1  # its own interval, as a multiple of the configured one
    failures: int = 0  # in a row
    etag: str | None = None
    last_modified: str | None = None
    fingerprint: str | None = None  # equal for two addresses of one service
    elsewhere: str | None = None  # the origin that it advertises for GetMap, if not its own
    elsewhere_is_dead: bool = False
    stands_alone: bool = False  # the operator split it from its aliases


class Known(Struct, frozen=True):
    """What a harvester needs of a stored server."""

    id: str
    endpoint: str
    url: str
    host: str
    origin: str
    private: bool
    alias_of: str | None
    status: str
    content_hash: str
    reader_version: int
    truncated: bool
    changed: float
    plan: Plan


_SERVER_FIELDS = Known.__struct_fields__[:-1]
_KNOWN: Select[Any] = select(
    *servers.c[_SERVER_FIELDS], *schedule.c[Plan.__struct_fields__]
).outerjoin_from(servers, schedule)
_ONLINE = servers.c.origin != Origin.FILE


class Schedule:
    """Due times follow the catalog's clock; leases take `real_now`, which machines agree on."""

    def __init__(self, store: "Store") -> None:
        self._store = store

    def known(self, server_ids: Iterable[str]) -> dict[str, Known]:
        """Each id's own record, even if it has lost to an alias."""
        with self._store.database.read() as connection:
            return self.known_in(connection, server_ids)

    def known_in(self, connection: Connection, server_ids: Iterable[str]) -> dict[str, Known]:
        return {
            row[0]: _known(row)
            for batch in batches(server_ids)
            for row in connection.execute(_KNOWN.where(servers.c.id.in_(batch)))
        }

    def adopt(self, interval: float) -> None:
        """Plans for servers that came by another way than a harvest, such as an import."""
        unplanned = select(servers.c.id, servers.c.host, servers.c.harvested + literal(interval))
        unplanned = unplanned.outerjoin_from(servers, schedule)
        unplanned = unplanned.where(_ONLINE, schedule.c.server_id.is_(None))
        with self._store.database.read() as connection:
            if not connection.execute(unplanned.limit(1)).first():
                return
        insert = self._store.database.insert(schedule)
        with self._store.transaction() as connection:
            columns = ["server_id", "host", "due_at"]
            connection.execute(insert.from_select(columns, unplanned).on_conflict_do_nothing())

    def make_all_due(self, now: float) -> None:
        self._make_due(select(servers.c.id).where(servers.c.alias_of.is_(None)), now)

    def make_due(self, server_ids: Iterable[str], now: float) -> None:
        for batch in batches(server_ids):
            self._make_due(batch, now)

    def make_aliases_due(self, winner_ids: Iterable[str], now: float) -> None:
        for batch in batches(winner_ids):
            self._make_due(select(aliases.c.id).where(aliases.c.winner_id.in_(batch)), now)

    def due_hosts(self, now: float) -> dict[str, int]:
        """How many servers are due on each host, the longest overdue first."""
        query = select(schedule.c.host, func.count()).where(schedule.c.due_at <= now)
        query = query.group_by(schedule.c.host).order_by(func.min(schedule.c.due_at))
        with self._store.database.read() as connection:
            return {row[0]: row[1] for row in connection.execute(query)}

    def some_working_endpoints(self, count: int) -> list[str]:
        """On different hosts, at random, of servers that answered when last asked."""
        query = select(func.min(servers.c.endpoint))
        query = query.where(
            _ONLINE, servers.c.status != Status.DOWN, servers.c.verdict == Verdict.WMS
        )
        query = query.group_by(servers.c.host).order_by(func.random()).limit(count)
        with self._store.database.read() as connection:
            return list(connection.scalars(query))

    def next_due(self) -> float | None:
        with self._store.database.read() as connection:
            due_at: float | None = connection.scalar(select(func.min(schedule.c.due_at)))
            return due_at

    def claim(
        self, worker: int, hosts: Sequence[str], limit: int, now: float, real_now: float
    ) -> list[list[Known]]:
        """Leases up to `limit` due servers of each host."""
        c = schedule.c
        # A worker's own rows never look free to it, even if it is late in renewing them.
        is_free = c.worker.is_(None) | ((c.leased_until < real_now) & (c.worker != worker))
        due = select(c.server_id).where(c.due_at <= now, is_free).order_by(c.due_at).limit(limit)
        due = due.with_for_update(skip_locked=True)
        with self._store.database.write() as connection:
            claimed = [list(connection.scalars(due.where(c.host == host))) for host in hosts]
            everyone = [id for ids in claimed for id in ids]
            for batch in batches(everyone):
                lease = schedule.update().where(c.server_id.in_(batch))
                connection.execute(
                    lease, {"worker": worker, "leased_until": real_now + LEASE_SECONDS}
                )
            known = self.known_in(connection, everyone)
        return [[known[id] for id in ids if id in known] for ids in claimed]

    def leases(self, now: float) -> dict[int, float]:
        """Each worker that holds a due server, and when its last lease ends."""
        c = schedule.c
        query = select(c.worker, func.max(c.leased_until)).where(c.worker >= 0, c.due_at <= now)
        with self._store.database.read() as connection:
            return {row[0]: row[1] for row in connection.execute(query.group_by(c.worker))}

    def renew(self, worker: int, real_now: float) -> None:
        self._update_held(worker, leased_until=real_now + LEASE_SECONDS)

    def release(self, worker: int) -> None:
        self._update_held(worker, worker=None)

    def save(self, plans: Sequence[tuple[Known, Plan]]) -> None:
        """Also ends their leases: whoever holds one, the work is done."""
        if not plans:
            return
        rows = [
            structs.asdict(plan) | {"server_id": server.id, "host": server.host, "worker": None}
            for server, plan in sorted(plans, key=lambda pair: pair[0].id)
        ]
        insert = self._store.database.insert(schedule)
        values = {name: insert.excluded[name] for name in (*Plan.__struct_fields__, "worker")}
        with self._store.transaction() as connection:
            upsert = insert.on_conflict_do_update(index_elements=["server_id"], set_=values)
            connection.execute(upsert, rows)

    def twins(self, connection: Connection, fingerprints: Iterable[str]) -> dict[str, list[Known]]:
        """By fingerprint, the answering servers that may be merged."""
        found: dict[str, list[Known]] = {}
        query = _KNOWN.where(servers.c.status != Status.DOWN, ~schedule.c.stands_alone)
        for batch in batches(fingerprints):
            for row in connection.execute(query.where(schedule.c.fingerprint.in_(batch))):
                found.setdefault(row.fingerprint, []).append(_known(row))
        return found

    def keep_apart(self, server_id: str) -> None:
        with self._store.transaction() as connection:
            if server := self.known_in(connection, [server_id]).get(server_id):
                self.save([(server, structs.replace(server.plan, stands_alone=True, due_at=0))])

    def _make_due(self, ids: "list[str] | Select[Any]", now: float) -> None:
        later: ColumnElement[bool] = schedule.c.server_id.in_(ids) & (schedule.c.due_at > now)
        with self._store.transaction() as connection:
            connection.execute(schedule.update().where(later).values(due_at=now))

    def _update_held(self, holder: int, **values: float | None) -> None:
        # Rows that a save has locked are about to be released, so nobody waits for them.
        held = select(schedule.c.server_id).where(schedule.c.worker == holder)
        update = schedule.update().where(
            schedule.c.server_id.in_(held.with_for_update(skip_locked=True))
        )
        with self._store.database.write() as connection:
            connection.execute(update.values(values))


def _known(row: Row[Any]) -> Known:
    server, plan = row[: len(_SERVER_FIELDS)], row[len(_SERVER_FIELDS) :]
    return Known(*server, plan=Plan() if plan[0] is None else Plan(*plan))  # type: ignore[misc]
