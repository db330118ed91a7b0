"""How a server's status follows from its checks."""

from enum import StrEnum
from typing import Any

from msgspec import Struct
from sqlalchemy import (
    Boolean,
    Column,
    Connection,
    Double,
    String,
    Table,
    Text,
    select,
)

from catalog.database import Database
from catalog.identity import layer_id
from catalog.model import Status
from catalog.schemas import STORE
from catalog.store.bulk import storable
from catalog.store.tables import ID, layers, server_column, servers

# One broken layer in a thousand shouldn't mark down its whole server.
DEGRADED_SHARE = 0.2


class Outcome(StrEnum):
    UP = "up"
    DOWN = "down"
    DRAWS = "draws"
    BLANK = "blank"  # no failure: many layers are sparse, or draw only at some scales
    ERROR_AS_200 = "error_as_200"
    ERROR = "error"


FAILED_MAPS = (Outcome.ERROR_AS_200, Outcome.ERROR)

server_health = Table(
    "server_health",
    STORE,
    server_column(primary_key=True),
    Column("answers", Boolean, nullable=False),
    Column("maps_fail", Boolean, nullable=False),
    Column("sampled_at", Double),
    Column("reported", String(16), nullable=False),  # the status when a round last reported
    Column("reason", Text, nullable=False),
)

# The latest sample of each layer.
layer_health = Table(
    "layer_health",
    STORE,
    server_column(primary_key=True),
    Column("layer_id", ID, primary_key=True),
    Column("at", Double, nullable=False),
    Column("outcome", String(16), nullable=False),
    Column("reason", Text, nullable=False),
)


HEALTH_OF_LAYER = (layer_health.c.server_id == layers.c.server_id) & (
    layer_health.c.layer_id == layers.c.id
)


class Check(Struct, frozen=True):
    server_id: str
    at: float
    kind: str  # "capabilities" or "map"
    outcome: str
    reason: str = ""
    seconds: float | None = None
    layer: str | None = None  # its name


class HealthJudge:
    def __init__(self, database: Database) -> None:
        self._database = database

    def update(
        self, connection: Connection, by_server: dict[str, list[Check]]
    ) -> dict[str, Status]:
        """Each server's status after these checks. One that was removed meanwhile is left out."""
        query = select(servers.c.id.label("id"), server_health).outerjoin_from(
            servers, server_health
        )
        states, statuses = [], {}
        for row in connection.execute(query.where(servers.c.id.in_(by_server))).mappings().all():
            id = row["id"]
            state = {column.name: row[column] for column in server_health.c}
            if state["server_id"] is None:
                state |= {"server_id": id, "answers": True, "maps_fail": False, "reason": ""}
            self._apply(connection, state, by_server[id])
            statuses[id] = _status(state)
            states.append(state | {"reported": state["reported"] or statuses[id]})
        if states:
            self._upsert(connection, server_health, states)
        return statuses

    def _apply(self, connection: Connection, state: dict[str, Any], new: list[Check]) -> None:
        for check in new:
            if check.kind == "capabilities":
                state["answers"] = check.outcome == Outcome.UP
        if sample := [check for check in new if check.kind == "map"]:
            state["sampled_at"] = sample[-1].at
            state["maps_fail"] = self._maps_fail(connection, state["server_id"], sample)
        failures = [check for check in new if check.outcome in (Outcome.DOWN, *FAILED_MAPS)]
        if _status(state) is Status.UP:
            state["reason"] = ""
        elif failures:
            first = failures[0]
            state["reason"] = storable(f"{first.layer}: " * bool(first.layer) + first.reason)

    def _maps_fail(self, connection: Connection, server_id: str, sample: list[Check]) -> bool:
        by_id = {layer_id(server_id, check.layer or ""): check for check in sample}
        known = select(layer_health.c.layer_id, layer_health.c.outcome.in_(FAILED_MAPS))
        known = known.join(layers, HEALTH_OF_LAYER).where(layer_health.c.server_id == server_id)
        failing = {id: bool(failed) for id, failed in connection.execute(known)}
        now_failing = {id: check.outcome in FAILED_MAPS for id, check in by_id.items()}
        retried = [failed for id, failed in now_failing.items() if failing.get(id)]
        if retried and not any(retried):
            # The server was mended, so what is known of its other failures is out of date.
            failing = {id: False for id, failed in failing.items() if not failed}
            stale = layer_health.c.server_id == server_id, layer_health.c.outcome.in_(FAILED_MAPS)
            connection.execute(layer_health.delete().where(*stale))
        rows = [
            {"server_id": server_id, "layer_id": id, "at": check.at, "outcome": check.outcome}
            | {"reason": storable(check.reason)}
            for id, check in by_id.items()
        ]
        self._upsert(connection, layer_health, rows)
        failing |= now_failing
        return all(now_failing.values()) or sum(failing.values()) >= DEGRADED_SHARE * len(failing)

    def _upsert(self, connection: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
        insert = self._database.insert(table)
        values = {each.name: insert.excluded[each.name] for each in table.c if not each.primary_key}
        upsert = insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)
        connection.execute(upsert, rows)


def _status(state: dict[str, Any]) -> Status:
    if not state["answers"]:
        return Status.DOWN
    return Status.DEGRADED if state["maps_fail"] else Status.UP
