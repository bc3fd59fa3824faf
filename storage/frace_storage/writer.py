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
    status: str | None = None
    summary: dict[str, Any] | None = None
    standings: list[Row] = field(
        default_factory=list
    )  # whole rows without the race; each replaces its candidate's

    def clear(self) -> None:
        for rows in self.rows.values():
            rows.clear()
        self.status, self.summary, self.standings = None, None, []


def create(database: Database, race: dict[str, Any], changes: Changes) -> None:
    with database.write() as connection:
        added = connection.execute(schema.races.insert().values(race).returning(schema.races.c.id))
        race_id = added.scalar_one()
        connection.execute(schema.heads.insert().values(race_id=race_id, epoch=0, ledgers="{}"))
        _store(connection, race_id, 0, read_heads(connection, race_id), changes)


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


_MOVE_HEADS = sa.text("UPDATE heads SET ledgers = :ledgers WHERE race_id = :race_id AND epoch = :epoch")


def _store(
    connection: sa.Connection, race_id: int, epoch: int, heads: dict[str, Head], changes: Changes
) -> dict[str, Head]:
    moved = {
        table.name: ledger.append(connection, table, race_id, heads[table.name], changes.rows[table.name])
        for table in schema.LEDGERS
    }
    values = {"ledgers": json.dumps(moved), "race_id": race_id, "epoch": epoch}
    if not connection.execute(_MOVE_HEADS, values).rowcount:
        raise StorageError("Another driver has taken this race over, or it was deleted.")
    if changes.status:
        connection.execute(
            schema.races.update().where(schema.races.c.id == race_id).values(status=changes.status)
        )
    if changes.summary:
        ledger.insert(
            connection,
            schema.summaries,
            [(race_id, *(changes.summary[name] for name in schema.summaries.columns.keys()[1:]))],
            replace=True,
        )
    ledger.insert(connection, schema.standings, [(race_id, *row) for row in changes.standings], replace=True)
    return moved
