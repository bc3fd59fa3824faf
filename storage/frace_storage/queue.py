"""The races that the service has accepted. An entry is queued, stopped or failed, and goes once finished."""

import json
from typing import Any, NamedTuple

import sqlalchemy as sa

from frace_storage import schema

_queue = schema.queue


class Entry(NamedTuple):
    race_id: int
    ticket: int  # gives the order, and tells an entry from an earlier one of its race
    state: str
    request: dict[str, Any]
    message: str | None
    name: str


def entries(connection: sa.Connection) -> dict[str, Entry]:
    """By the race's name, in the order accepted."""
    query = sa.select(_queue, schema.races.c.name).join(schema.races).order_by(_queue.c.ticket)
    return {
        name: Entry(race_id, ticket, state, json.loads(request), message, name)
        for race_id, ticket, state, request, message, name in connection.execute(query)
    }


def add(connection: sa.Connection, race_id: int, request: dict[str, Any]) -> None:
    """Put a race last in the queue, unless it is queued already."""
    # Two at once would both find no entry. On SQLite, a writer has the whole file anyway.
    connection.execute(sa.select(schema.heads.c.epoch).filter_by(race_id=race_id).with_for_update())
    if connection.scalar(sa.select(_queue.c.state).filter_by(race_id=race_id)) == "queued":
        return
    ticket = (connection.scalar(sa.select(sa.func.max(_queue.c.ticket))) or 0) + 1
    connection.execute(_queue.delete().filter_by(race_id=race_id))
    connection.execute(
        _queue.insert().values(race_id=race_id, ticket=ticket, state="queued", request=json.dumps(request))
    )


def end(connection: sa.Connection, entry: Entry, state: str, message: str | None = None) -> None:
    """Mark a queued entry as finished, stopped or failed. One that has changed since is left alone."""
    change = _queue.delete() if state == "finished" else _queue.update().values(state=state, message=message)
    connection.execute(change.filter_by(race_id=entry.race_id, ticket=entry.ticket, state="queued"))
