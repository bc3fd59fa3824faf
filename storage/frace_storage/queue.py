"""The work that the service has accepted, a row for each race.

An entry is queued, stopped or failed, and goes once finished. The row of a race whose runs the service's
clients make has the state `lent` instead, and holds the jobs that are out.
"""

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


class Loan(NamedTuple):
    """In seconds since 1970."""

    since: float
    until: float


def entries(connection: sa.Connection) -> dict[str, Entry]:
    """By the race's name, in the order accepted."""
    query = sa.select(_queue, schema.races.c.name).join(schema.races).order_by(_queue.c.ticket)
    query = query.where(_queue.c.state != "lent")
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
    ended = {"state": state, "message": message, "request": json.dumps(entry.request)}
    change = _queue.delete() if state == "finished" else _queue.update().values(ended)
    connection.execute(change.filter_by(race_id=entry.race_id, ticket=entry.ticket, state="queued"))


def fresh_runs(connection: sa.Connection) -> dict[int, int]:
    """By a race's id, the runs of its validations and ablations."""
    parent = schema.races.c.parent_id
    query = sa.select(parent, sa.func.sum(schema.summaries.c.total_runs)).where(parent.is_not(None))
    query = query.select_from(schema.races.join(schema.summaries)).group_by(parent)
    return {race_id: int(runs) for race_id, runs in connection.execute(query)}


def loans(connection: sa.Connection, race_id: int) -> dict[int, Loan]:
    """By the job's number."""
    stored = connection.scalar(sa.select(_queue.c.request).filter_by(race_id=race_id, state="lent"))
    return {int(job): Loan(*loan) for job, loan in json.loads(stored or "{}").items()}


def lend(connection: sa.Connection, race_id: int, out: dict[int, Loan]) -> None:
    """Replace a race's loans. The caller holds its lock."""
    connection.execute(_queue.delete().filter_by(race_id=race_id))
    if out:
        row = {"race_id": race_id, "ticket": 0, "state": "lent", "request": json.dumps(out)}
        connection.execute(_queue.insert().values(row))
