"""What the queues of suggested terms and of suggested servers have in common."""

from typing import Any, Final, Literal

from sqlalchemy import Column, ColumnElement, Connection, select

State = Literal["waiting", "accepted", "rejected"]
WAITING: Final = "waiting"
ACCEPTED: Final = "accepted"
REJECTED: Final = "rejected"


def keep_first(
    connection: Connection,
    key: Column[Any],
    most: int,
    among: ColumnElement[bool],
    *order: ColumnElement[Any],
) -> None:
    """Deletes the others of those rows from the key's table."""
    surplus = select(key).where(among).order_by(*order).offset(most)
    connection.execute(key.table.delete().where(key.in_(surplus)))
