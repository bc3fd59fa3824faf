"""Questions about stored races. Answers are dictionaries of plain values, with JSON columns decoded."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from frace_storage import ledger, schema
from frace_storage.database import Database
from frace_storage.ledger import Head

Record = dict[str, Any]
Columns = dict[str, Any]  # a sequence of values for each

RUN_FIELDS = (
    *("run", "candidate", "params", "block", "instance", "seed", "status", "cost", "seconds", "used"),
    *("message", "details", "trial", "cutoff"),
)

_JSON_COLUMNS = {"target", "space", "options", "params", "instance", "memo"}


def race_names(connection: sa.Connection) -> list[str]:
    return list(connection.scalars(sa.select(schema.races.c.name).order_by(schema.races.c.id)))


def races(connection: sa.Connection, **equal: object) -> list[Record]:
    """The races whose columns have these values, oldest first, each with its `summary` and `heads`."""
    summary, heads = list(schema.summaries.columns)[1:], schema.heads.c
    query = sa.select(schema.races, heads.ledgers, heads.clock, heads.memo, *summary)
    query = query.select_from(schema.races.join(schema.summaries).join(schema.heads))
    query = query.where(*(schema.races.c[name] == value for name, value in equal.items()))
    found = _records(connection.execute(query.order_by(schema.races.c.id)))
    for race in found:
        race["heads"] = _heads(race.pop("ledgers"))
        race["summary"] = tuple(race.pop(column.name) for column in summary)
    return found


def status(connection: sa.Connection, race_id: int) -> str | None:
    return connection.scalar(sa.select(schema.races.c.status).where(schema.races.c.id == race_id))


def read_heads(connection: sa.Connection, race_id: int) -> dict[str, Head]:
    query = sa.select(schema.heads.c.ledgers).where(schema.heads.c.race_id == race_id)
    return _heads(connection.execute(query).scalar_one())


def standings(connection: sa.Connection, race_id: int) -> list[ledger.Row]:
    """Whole rows without the race, by candidate."""
    query = sa.select(*list(schema.standings.columns)[1:]).filter_by(race_id=race_id).order_by("candidate")
    return [tuple(row) for row in connection.execute(query)]


def eliminated_in(connection: sa.Connection, race_id: int, candidate: int) -> int | None:
    column = schema.standings.c.eliminated_in
    return connection.scalar(sa.select(column).filter_by(race_id=race_id, candidate=candidate))


def best(
    connection: sa.Connection, name: str, top: int | None = None, candidate: int | None = None
) -> list[Record]:
    only = "" if candidate is None else "AND candidate = :candidate"
    query = sa.text(
        f"SELECT * FROM best_candidates WHERE race = :name AND place <= :top {only} ORDER BY place"
    )
    values = {"name": name, "top": min(top or 2**31, 2**31), "candidate": candidate}
    return _records(connection.execute(query.columns(survivor=sa.Boolean), values))


def quickest(connection: sa.Connection, race_id: int, count: int, candidate: int | None = None) -> list[int]:
    """The numbers of the runs with a cost that took least time."""
    runs = schema.runs.c
    query = sa.select(runs.run).filter_by(race_id=race_id, status="ok").order_by(runs.seconds).limit(count)
    return list(connection.scalars(query if candidate is None else query.filter_by(candidate=candidate)))


def run_pages(
    database: Database,
    race_id: int,
    last: int,
    *,
    candidate: int | None = None,
    numbers: Sequence[int] | None = None,
    after: int = 0,
    limit: int | None = None,
) -> Iterator[Columns]:
    """A race's runs in the order stored, read in pages so that a slow consumer delays no driver."""
    params = _Lookup(database, race_id, schema.candidates.c.params)
    instances = _Lookup(database, race_id, schema.blocks.c.instance)
    seeds = _Lookup(database, race_id, schema.blocks.c.seed)
    only = None if candidate is None else schema.runs.c.candidate == candidate
    if numbers is not None:
        only = schema.runs.c.run.in_(numbers)
    names, left = [name for name in RUN_FIELDS if name in schema.runs.c], last if limit is None else limit
    if only is None:
        last = min(last, after + left)
    for rows in ledger.pages(database, schema.runs, race_id, last, names, after=after, only=only):
        if rows := rows[:left]:
            page: Columns = dict(zip(names, zip(*rows, strict=True), strict=True))
            page["params"] = list(map(params.__getitem__, page["candidate"]))
            page["instance"] = list(map(instances.__getitem__, page["block"]))
            page["seed"] = list(map(seeds.__getitem__, page["block"]))
            page["used"] = list(map(bool, page["used"]))
            page["details"] = [each and json.loads(each) for each in page["details"]]
            yield {name: page[name] for name in RUN_FIELDS}
        if not (left := left - len(rows)):
            return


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
