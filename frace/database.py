"""The storage library as frace sees it: with frace's errors, and races found by name."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from frace.errors import FraceError, InputError, choose
from frace_storage import Database, RefusedError, StorageError, queries
from frace_storage.location import DEFAULT, Location
from frace_storage.queries import Record


@contextmanager
def opened(db: Location, *, create: bool = False) -> Iterator[Database]:
    try:
        with Database(db, create=create) as database:
            yield database
    except RefusedError as error:
        raise InputError(str(error)) from None
    except StorageError as error:
        raise FraceError(str(error)) from None


def find(database: Database, name: str) -> Record:
    """The race of that name, in any letter case."""
    with database.read() as connection:
        race = queries.race(connection, choose("race", name, queries.race_names(connection)))
    assert race is not None
    return race


def exists(database: Database, name: str) -> bool:
    with database.read() as connection:
        return name.casefold() in map(str.casefold, queries.race_names(connection))


def command_line(database: Database, *words: str) -> str:
    """A frace command on this database, ready to paste."""
    return shlex.join(["frace", *words, *([] if database.label == DEFAULT else ["--db", database.label])])
