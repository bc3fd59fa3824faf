"""Rows that are only ever appended, each sealed by a running hash."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

import sqlalchemy as sa

from frace_storage.database import Database

PAGE = 20_000

Row = tuple[Any, ...]


class Head(NamedTuple):
    """The end of one race's rows in one table."""

    rows: int = 0
    digest: int = 0


def digest(previous: int, values: Row) -> int:
    # ascii, not repr, whose escapes depend on the Python version.
    return int.from_bytes(blake2b(b"%d%a" % (previous, values), digest_size=7).digest())


def append(connection: sa.Connection, table: sa.Table, race_id: int, head: Head, rows: Iterable[Row]) -> Head:
    """Store rows of plain Python values, given without race, number and digest. Returns the new head."""
    number, last = head
    sealed = []
    for values in rows:
        number += 1
        last = digest(last, values)
        sealed.append((race_id, number, last, *values))
    insert(connection, table, sealed)
    return Head(number, last)


def insert(connection: sa.Connection, table: sa.Table, rows: Sequence[Row], *, replace: bool = False) -> None:
    """Insert whole rows as tuples, which is much faster than SQLAlchemy's dictionaries."""
    if not rows:
        return
    names, keys = table.columns.keys(), table.primary_key.columns.keys()
    marks = ["?" if connection.dialect.paramstyle == "qmark" else "%s"] * len(names)
    statement = f"INSERT INTO {table.name} ({', '.join(names)}) VALUES ({', '.join(marks)})"
    if replace:
        updates = ", ".join(f"{name} = excluded.{name}" for name in names if name not in keys)
        statement += f" ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {updates}"
    connection.exec_driver_sql(statement, rows)


def read(
    database: Database,
    table: sa.Table,
    race_id: int,
    last: int,
    columns: Sequence[str] | None = None,
    *,
    after: int = 0,
    only: sa.ColumnElement[bool] | None = None,
    page: int | None = None,
) -> Iterator[Row]:
    """Rows up to `last`, in short transactions. Without `columns`: number, digest, then the values."""
    number = table.columns[1]
    wanted = [table.c[name] for name in columns] if columns else list(table.columns)[1:]
    query = sa.select(*wanted).where(table.c.race_id == race_id).order_by(number)
    if only is not None:
        query = query.where(only)
    page = min(page or PAGE, PAGE)
    for start in range(after + 1, last + 1, page):
        with database.read() as connection:
            found = connection.execute(query.where(number.between(start, min(start + page - 1, last))))
            rows = found.cursor.fetchall()  # plain tuples; these columns need no conversion
        yield from rows


def verified(rows: Iterable[Row], table: sa.Table, head: Head, faults: list[str]) -> Iterator[Row]:
    """Pass on each row's values, and add to `faults` the rows that are edited or missing."""
    word = table.columns[1].name
    expected, last = 1, 0
    for row in rows:
        values = row[2:]
        if row[0] != expected:
            faults.append(_missing(word, expected, row[0] - 1))
        elif digest(last, values) != row[1]:
            faults.append(f"Stored {word} {expected} was edited: it does not match its hash.")
        expected, last = row[0] + 1, row[1]
        yield values
    if expected <= head.rows:
        faults.append(_missing(word, expected, head.rows))
    elif last != head.digest:
        faults.append(f"The {table.name} were rewritten: their last hash is not the recorded one.")


def count_extra(connection: sa.Connection, table: sa.Table, race_id: int, head: Head) -> int:
    """The number of rows that no driver wrote."""
    number = table.columns[1]
    query = sa.select(sa.func.count()).where(table.c.race_id == race_id)
    return sum(connection.scalar(query.where(outside)) or 0 for outside in (number < 1, number > head.rows))


def _missing(word: str, first: int, last: int) -> str:
    return (
        f"Stored {word} {first} is missing."
        if first == last
        else f"Stored {word}s {first} to {last} are missing."
    )
