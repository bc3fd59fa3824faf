"""All changes to a race. The caller holds the race's lock."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from frace_storage import ledger, schema
from frace_storage.database import Database
from frace_storage.errors import StorageError
from frace_storage.ledger import Head, Row
from frace_storage.queries import read_heads


@dataclass
class Changes:
    """What one commit stores."""

    rows: dict[str, list[Row]] = field(default_factory=lambda: {table.name: [] for table in schema.LEDGERS})
    used: list[int] = field(default_factory=list)  # the runs that the race has taken
    status: str | None = None
    summary: Row | None = None  # without the race
    standings: list[Row] = field(default_factory=list)  # likewise; each replaces its candidate's
    clock: float = 0.0
    memo: str = "{}"

    def clear(self) -> None:
        for rows in self.rows.values():
            rows.clear()
        self.used, self.status, self.summary, self.standings = [], None, None, []


def create(database: Database, race: dict[str, Any], changes: Changes) -> int:
    with database.write() as connection:
        new = schema.races.insert().values(race | {"format": schema.VERSION})
        race_id = connection.execute(new.returning(schema.races.c.id)).scalar_one()
        ledger.replace(connection, schema.heads, [(race_id, 0, "{}", 0.0, "{}")])
        _store(connection, race_id, 0, read_heads(connection, race_id), changes)
    changes.clear()
    return race_id


def set_aside(database: Database, race_id: int, new_name: str, remark: str) -> None:
    """Free a race's name, and part it from its parent. Its validations stay with it."""
    races = schema.races
    with database.write() as connection:
        name = connection.execute(sa.select(races.c.name).filter_by(id=race_id)).scalar_one()
        renamed = new_name + sa.func.substr(races.c.name, len(name) + 1, type_=sa.Text)
        family = races.update().where((races.c.id == race_id) | (races.c.parent_id == race_id))
        connection.execute(family.values(name=renamed, problem=races.c.problem + remark))
        connection.execute(races.update().filter_by(id=race_id).values(parent_id=None, parent_candidate=None))
        connection.execute(schema.queue.delete().filter_by(race_id=race_id))


def delete(database: Database, race_id: int) -> None:
    """Remove a race, with its rows and its validations."""
    with database.write() as connection:
        connection.execute(schema.races.delete().where(schema.races.c.id == race_id))


class Writer:
    """Opening one shuts out any earlier writer of the race, even one that has lost its lock unawares."""

    def __init__(self, database: Database, race_id: int, check_lock: Callable[[], object] = lambda: None):
        self._database, self._race_id, self._check_lock = database, race_id, check_lock
        heads = schema.heads
        claim = heads.update().where(heads.c.race_id == race_id).values(epoch=heads.c.epoch + 1)
        with database.write() as connection:
            self._epoch = connection.execute(claim.returning(heads.c.epoch)).scalar_one()
            self.heads = read_heads(connection, race_id)

    def commit(self, changes: Changes, give_up: Callable[[], bool] = lambda: False) -> None:
        with self._database.write(give_up) as connection:
            heads = _store(connection, self._race_id, self._epoch, self.heads, changes)
        self.heads = heads
        changes.clear()
        self._check_lock()  # afterwards, so that finished runs are kept even if the lock is lost


_MOVE_HEADS = sa.text(
    "UPDATE heads SET ledgers = :ledgers, clock = :clock, memo = :memo "
    "WHERE race_id = :race_id AND epoch = :epoch"
)
_USE_RUNS = sa.text("UPDATE runs SET used = true WHERE race_id = :race_id AND run BETWEEN :first AND :last")


def _store(
    connection: sa.Connection, race_id: int, epoch: int, heads: dict[str, Head], changes: Changes
) -> dict[str, Head]:
    moved = {
        table.name: ledger.append(connection, table, race_id, heads[table.name], changes.rows[table.name])
        for table in schema.LEDGERS
    }
    values = {"ledgers": json.dumps(moved), "clock": changes.clock, "memo": changes.memo}
    if not connection.execute(_MOVE_HEADS, values | {"race_id": race_id, "epoch": epoch}).rowcount:
        raise StorageError("Another driver has taken this race over, or it was deleted.")
    if spans := ledger.spans(sorted(changes.used)):
        connection.execute(_USE_RUNS, [{"race_id": race_id, "first": a, "last": b} for a, b in spans])
    if changes.status:
        connection.execute(schema.races.update().filter_by(id=race_id).values(status=changes.status))
    if changes.summary:
        ledger.replace(connection, schema.summaries, [(race_id, *changes.summary)])
    ledger.replace(connection, schema.standings, [(race_id, *row) for row in changes.standings])
    return moved
