"""Rows that are only ever appended, each sealed by a running hash."""

import marshal
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import accumulate, chain
from typing import Any, NamedTuple

import sqlalchemy as sa
from xxhash import xxh3_64_intdigest

from frace_storage import schema
from frace_storage.database import Database

PAGE = 4_000  # rows that still fit a processor's cache

Row = tuple[Any, ...]


class Head(NamedTuple):
    """The end of one race's rows in one table."""

    rows: int = 0
    digest: int = 0
    migrated: int = 0  # the first rows, which come from format 1 and are hashed as it did


def digest(previous: int, values: Row) -> int:
    # Version 2 of marshal's format is fixed, and writes a float several times as fast as repr does.
    return xxh3_64_intdigest(marshal.dumps(values, 2), previous) >> 1


def digest_in_format_1(previous: int, values: Row) -> int:
    return int.from_bytes(blake2b(b"%d%a" % (previous, values), digest_size=7).digest())


def append(connection: sa.Connection, table: sa.Table, race_id: int, head: Head, rows: Sequence[Row]) -> Head:
    """Store rows of plain Python values, given without race, number and digest. Returns the new head."""
    if not rows:
        return head
    digests = list(accumulate(rows, digest, initial=head.digest))[1:]
    numbers = range(head.rows + 1, head.rows + len(rows) + 1)
    _insert(connection, table, [[race_id] * len(rows), numbers, digests, *zip(*rows, strict=True)])
    return Head(numbers[-1], digests[-1], head.migrated)


def replace(connection: sa.Connection, table: sa.Table, rows: Sequence[Row]) -> None:
    """Store whole rows, in place of any that have their keys."""
    if rows:
        keys = table.primary_key.columns.keys()
        updates = ", ".join(f"{name} = excluded.{name}" for name in table.columns.keys()[len(keys) :])
        ending = f"ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {updates}"
        _insert(connection, table, list(zip(*rows, strict=True)), ending)


def _insert(
    connection: sa.Connection, table: sa.Table, columns: list[Sequence[Any]], ending: str = ""
) -> None:
    """As tuples, and without the columns that are all NULL: both are several times as fast."""
    named = zip(table.columns.keys(), columns, strict=False)
    filled = {name: values for name, values in named if values[0] is not None or set(values) != {None}}
    marks = ", ".join([mark(connection)] * len(filled))
    statement = f"INSERT INTO {table.name} ({', '.join(filled)}) VALUES ({marks}) {ending}"
    connection.exec_driver_sql(statement, list(zip(*filled.values(), strict=True)))


def mark(connection: sa.Connection) -> str:
    """What stands for a value in a statement that goes straight to the driver."""
    return "?" if connection.dialect.paramstyle == "qmark" else "%s"


def pages(
    database: Database,
    table: sa.Table,
    race_id: int,
    last: int,
    columns: Sequence[str] | None = None,
    *,
    after: int = 0,
    only: sa.ColumnElement[bool] | None = None,
) -> Iterator[list[Row]]:
    """Rows up to `last`, in short transactions. Without `columns`: number, digest, then the values."""
    number = table.columns[1]
    wanted = [table.c[name] for name in columns] if columns else list(table.columns)[1:]
    query = sa.select(*wanted).where(table.c.race_id == race_id).order_by(number)
    if only is not None:
        query = query.where(only)
    for start in range(after + 1, last + 1, PAGE):
        with database.read() as connection:
            found = connection.execute(query.where(number.between(start, min(start + PAGE - 1, last))))
            rows = list(found.cursor.fetchall())  # plain tuples; these columns need no conversion
        yield rows


def read(*arguments: Any, **keywords: Any) -> Iterator[Row]:
    """As `pages`, row by row."""
    return chain.from_iterable(pages(*arguments, **keywords))


def verified(
    database: Database, table: sa.Table, race_id: int, head: Head, faults: list[str]
) -> Iterator[list[Row]]:
    """Pages of whole rows. Those that are edited or missing are added to `faults`."""
    word, expected, last = table.columns[1].name, 1, 0
    older, newer = (2 + each.get(table.name, 0) for each in (schema.HASHED_IN_FORMAT_1, schema.HASHED))
    for page in pages(database, table, race_id, head.rows):
        for row in page:
            is_new = expected > head.migrated
            if row[0] != expected:
                faults.append(_missing(word, expected, row[0] - 1))
            elif row[1] != (digest(last, row[2:newer]) if is_new else digest_in_format_1(last, row[2:older])):
                faults.append(f"Stored {word} {expected} was edited: it does not match its hash.")
            expected, last = row[0] + 1, row[1]
        yield page
    if expected <= head.rows:
        faults.append(_missing(word, expected, head.rows))
    elif last != head.digest:
        faults.append(f"The {table.name} were rewritten: their last hash is not the recorded one.")


def count_extra(connection: sa.Connection, table: sa.Table, race_id: int, head: Head) -> int:
    """The number of rows that no driver wrote."""
    number = table.columns[1]
    query = sa.select(sa.func.count()).where(table.c.race_id == race_id)
    return sum(connection.scalar(query.where(outside)) or 0 for outside in (number < 1, number > head.rows))


def spans(numbers: Sequence[int]) -> list[list[int]]:
    """The first and last of each stretch of consecutive numbers."""
    if isinstance(numbers, range) and numbers.step == 1 and numbers:
        return [[numbers[0], numbers[-1]]]
    found: list[list[int]] = []
    for number in numbers:
        if found and number == found[-1][1] + 1:
            found[-1][1] = number
        else:
            found.append([number, number])
    return found


def _missing(word: str, first: int, last: int) -> str:
    return (
        f"Stored {word} {first} is missing."
        if first == last
        else f"Stored {word}s {first} to {last} are missing."
    )
