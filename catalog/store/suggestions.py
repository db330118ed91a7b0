"""Addresses that visitors suggest. They wait here, uncontacted, for an administrator."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    Integer,
    String,
    Table,
    Text,
    func,
    select,
    update,
)

from catalog.database import Database
from catalog.errors import NotFound, WmscoutError
from catalog.schemas import STORE
from catalog.store.bulk import storable
from catalog.store.review import WAITING, State, keep_first
from catalog.urls.keys import key_of

__all__ = ["QueueFull", "ServerSuggestions", "State"]

MOST_WAITING = 1000
MOST_SETTLED = 5000

server_suggestions = Table(
    "server_suggestions",
    STORE,
    Column("id", Integer, primary_key=True),
    Column("url", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("times", Integer, nullable=False),
    Column("suggested_at", Double, nullable=False),
    Column("state", String(10), nullable=False),
    Column("settled_at", Double),
    Column("settled_by", Text),
    Column("key", BigInteger, nullable=False, unique=True),
    sqlite_autoincrement=True,
)
_c = server_suggestions.c
_COUNT_WAITING = select(func.count()).where(_c.state == WAITING)


@dataclass(frozen=True)
class ServerSuggestion:
    id: int
    url: str
    note: str
    times: int
    suggested_at: float
    state: State
    settled_at: float | None
    settled_by: str | None


class QueueFull(WmscoutError):
    pass


class ServerSuggestions:
    def __init__(self, database: Database, clock: Callable[[], float] = time.time) -> None:
        self._database = database
        self._clock = clock

    def add(self, url: str, note: str = "") -> None:
        """An address that was suggested before is only counted, so a rejection lasts."""
        row = {"url": url, "note": storable(note), "suggested_at": self._clock()}
        insert = self._database.insert(server_suggestions).values(
            key=key_of(url), times=1, state=WAITING, **row
        )
        first_note = func.coalesce(func.nullif(_c.note, ""), insert.excluded.note)
        again = {"times": _c.times + 1, "note": first_note}
        with self._database.write() as connection:
            if self._database.is_postgres:  # or several could take the last place
                connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('suggestions'))")
            if connection.execute(_COUNT_WAITING).scalar_one() >= MOST_WAITING:
                raise QueueFull("Too many suggestions are waiting already. Try again another day.")
            connection.execute(insert.on_conflict_do_update(index_elements=["key"], set_=again))

    def get(self, id: int) -> ServerSuggestion:
        with self._database.read() as connection:
            row = connection.execute(select(server_suggestions).filter_by(id=id)).first()
        if row is None:
            raise NotFound(f"There is no suggestion {id}.")
        return ServerSuggestion(*row[:-1])

    def waiting(self) -> int:
        with self._database.read() as connection:
            return connection.execute(_COUNT_WAITING).scalar_one()

    def listing(
        self, state: State = WAITING, limit: int = 50, offset: int = 0
    ) -> tuple[int, list[ServerSuggestion]]:
        """The total and one page: the longest waiting first, or the last settled."""
        order = [_c.id] if state == WAITING else [_c.settled_at.desc(), _c.id]
        page = select(server_suggestions).filter_by(state=state).order_by(*order)
        with self._database.read() as connection:
            total = connection.execute(select(func.count()).where(_c.state == state)).scalar_one()
            rows = connection.execute(page.limit(limit).offset(offset))
            return total, [ServerSuggestion(*row[:-1]) for row in rows]

    def settle(self, id: int, state: State, administrator: str) -> None:
        settled = {"state": state, "settled_at": self._clock(), "settled_by": administrator}
        with self._database.write() as connection:
            change = update(server_suggestions).filter_by(id=id).values(settled)
            if not connection.execute(change).rowcount:
                raise NotFound(f"There is no suggestion {id}.")
            keep_first(connection, _c.id, MOST_SETTLED, _c.state != WAITING, _c.settled_at.desc())
