"""Questions about stored races. Answers are dictionaries of plain values, with JSON columns decoded."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

import sqlalchemy as sa

from frace_storage import ledger, schema
from frace_storage.database import Database
from frace_storage.ledger import Head

Record = dict[str, Any]

_JSON_COLUMNS = {"target", "space", "options", "params", "instance", "detail", "eliminated", "scores"}


def race_names(connection: sa.Connection) -> list[str]:
    return list(connection.scalars(sa.select(schema.races.c.name).order_by(schema.races.c.id)))


def races(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Record]:
    """Races with their summaries and heads, oldest first."""
    summary = list(schema.summaries.columns)[1:]
    query = sa.select(schema.races, *summary, schema.heads.c.ledgers)
    query = query.select_from(schema.races.join(schema.summaries).join(schema.heads))
    found = _records(connection.execute(query.where(*conditions).order_by(schema.races.c.id)))
    for race in found:
        race["heads"] = _heads(race.pop("ledgers"))
    return found


def race(connection: sa.Connection, name: str) -> Record | None:
    return next(iter(races(connection, schema.races.c.name == name)), None)


def status(connection: sa.Connection, race_id: int) -> str | None:
    return connection.scalar(sa.select(schema.races.c.status).where(schema.races.c.id == race_id))


def children(connection: sa.Connection, race_id: int | None) -> list[Record]:
    """The validations of a race or, for None, the races that are no validation."""
    return races(connection, schema.races.c.parent_id == race_id)


def read_heads(connection: sa.Connection, race_id: int) -> dict[str, Head]:
    query = sa.select(schema.heads.c.ledgers).where(schema.heads.c.race_id == race_id)
    return _heads(connection.execute(query).scalar_one())


def events(connection: sa.Connection, race_id: int) -> list[Record]:
    return _records(connection.execute(_rows(schema.events, race_id)))


def standings(connection: sa.Connection, race_id: int, candidate: int | None = None) -> list[ledger.Row]:
    """Whole rows without the race, by candidate."""
    query = _rows(schema.standings, race_id)
    if candidate is not None:
        query = query.where(schema.standings.c.candidate == candidate)
    return [tuple(row) for row in connection.execute(query)]


def best(
    connection: sa.Connection, name: str, top: int | None = None, candidate: int | None = None
) -> list[Record]:
    only = "" if candidate is None else "AND candidate = :candidate"
    query = sa.text(
        f"SELECT * FROM best_candidates WHERE race = :name AND place <= :top {only} ORDER BY place"
    )
    values = {"name": name, "top": min(top or 2**31, 2**31), "candidate": candidate}
    return _records(connection.execute(query.columns(survivor=sa.Boolean), values))


def comparison(connection: sa.Connection, race_id: int, number: int) -> Record:
    table = schema.comparisons
    (found,) = _records(connection.execute(_rows(table, race_id).where(table.c.comparison == number)))
    return found | {"candidates": json.loads(found["candidates"])}


def runs(
    database: Database,
    race: Record,
    *,
    candidate: int | None = None,
    after: int = 0,
    limit: int | None = None,
) -> Iterator[Record]:
    """A race's runs in the order stored, read in pages so that a slow consumer delays no driver."""
    params = _Lookup(database, race["id"], schema.candidates.c.params)
    instances = _Lookup(database, race["id"], schema.blocks.c.instance)
    seeds = _Lookup(database, race["id"], schema.blocks.c.seed)
    last_blocks = _Lookup(database, race["id"], schema.standings.c.last_block)
    rows = ledger.read(
        database,
        schema.runs,
        race["id"],
        race["heads"]["runs"].rows,
        after=after,
        only=None if candidate is None else schema.runs.c.candidate == candidate,
        page=limit if candidate is None else None,
    )
    for run, _, number, block, status, cost, seconds, message, details in islice(rows, limit):
        yield {
            "run": run,
            "candidate": number,
            "params": params[number],
            "block": block,
            "instance": instances[block],
            "seed": seeds[block],
            "status": status,
            "cost": cost,
            "seconds": seconds,
            "used": block <= (last_blocks[number] or 0),
            "message": message,
            "details": details and json.loads(details),
        }


class _Lookup(dict):
    """A column by row number, read in stretches as needed: a page of runs costs the same in any race."""

    STRETCH = 1_000

    def __init__(self, database: Database, race_id: int, column: sa.Column):
        self._database, self._race_id, self._column = database, race_id, column

    def __missing__(self, number: int) -> Any:
        table, name = self._column.table, self._column.name
        first = number - number % self.STRETCH
        last, names = first + self.STRETCH - 1, [table.columns[1].name, name]
        self.update(dict.fromkeys(range(first, last + 1)))  # None where there is no row
        for key, value in ledger.read(self._database, table, self._race_id, last, names, after=first - 1):
            self[key] = json.loads(value) if name in _JSON_COLUMNS else value
        return self[number]


def _rows(table: sa.Table, race_id: int) -> sa.Select:
    wanted = [column for column in table.columns if column.name not in ("race_id", "digest")]
    return sa.select(*wanted).where(table.c.race_id == race_id).order_by(table.columns[1])


def _records(result: sa.Result) -> list[Record]:
    names = list(result.keys())
    records = [dict(zip(names, row, strict=True)) for row in result]
    for name in _JSON_COLUMNS.intersection(names):
        for record in records:
            record[name] = json.loads(record[name])
    return records


def _heads(text: str) -> dict[str, Head]:
    stored = json.loads(text)
    return {table.name: Head(*stored.get(table.name, ())) for table in schema.LEDGERS}
