"""Opening a database, and transactions on it."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from frace_storage import engines, schema
from frace_storage.errors import RefusedError, StorageError
from frace_storage.location import Location, label, to_url

READ_PATIENCE = 30.0
SET_UP_LOCK = 0x66726163
# EXTRA also syncs the folder once the journal is gone, and macOS syncs to the disk itself only if asked.
BEGIN_WRITING = [
    "PRAGMA synchronous=EXTRA",
    "PRAGMA fullfsync=ON",
    "PRAGMA foreign_keys=ON",
    "BEGIN EXCLUSIVE",  # with the whole lock taken first, nothing later can find the file busy
]

log = logging.getLogger("frace")

# SQLite lets a thread join its process's read lock even while a writer waits,
# so overlapping readers in one process could keep a driver out for ever.
_one_reader = threading.RLock()


class Database:
    """A SQLite file or a SQLAlchemy URL; by default $FRACE_DB, or else frace.db."""

    def __init__(self, location: Location = None, *, create: bool = False):
        self.url = to_url(location)
        self.path = (
            Path(self.url.database or "").expanduser().resolve()
            if self.url.get_backend_name() == "sqlite"
            else None
        )
        self.label = label(location)
        self.engine = engines.file(self.path, self.label, create) if self.path else engines.server(self.url)
        self._unwritable: StorageError | None = None
        try:
            self._check_version(create)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """One snapshot. Keep it short: on SQLite it delays every driver."""
        deadline = time.monotonic() + READ_PATIENCE
        if self.path:
            begin = ["BEGIN", "PRAGMA schema_version"]  # the second takes the read lock
        else:
            begin = ["SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"]
        turn: AbstractContextManager = _one_reader if self.path else nullcontext()
        with turn, self._transaction(begin, lambda: time.monotonic() > deadline) as connection:
            yield connection

    def write(self, give_up: Callable[[], bool] = lambda: False) -> AbstractContextManager[sa.Connection]:
        """One durable transaction. It waits for other programs until `give_up` says otherwise."""
        if self._unwritable:
            raise self._unwritable
        return self._transaction(BEGIN_WRITING if self.path else [], give_up)

    def storable(self, text: str) -> str:
        """The text, with what the server's encoding lacks spelt out."""
        return text if text.isascii() else text.encode(self._codec, "backslashreplace").decode(self._codec)

    @cached_property
    def _codec(self) -> str:
        if self.path:
            return "utf-8"
        with self.read() as connection:
            encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        return "utf-8" if encoding in ("UTF8", "SQL_ASCII") else "ascii"

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the database library's errors into ours."""
        try:
            yield
        except sa.exc.DBAPIError as error:
            raise self._explain(error) from None

    @contextmanager
    def _transaction(self, begin: list[str], give_up: Callable[[], bool]) -> Iterator[sa.Connection]:
        with self.explained(), self.engine.connect() as connection:
            waits = 0
            while not _began(connection, begin):
                if give_up():
                    raise StorageError(f"Another program holds {self.label}. Close it, then try again.")
                if (waits := waits + 1) == 2:
                    log.warning("Another program holds %s. Waiting for it to let go.", self.label)
            yield connection
            connection.commit()

    def _check_version(self, create: bool) -> None:
        with self.read() as connection:
            stored = self._stored_version(connection, create)
        if stored == schema.VERSION:
            return
        try:
            if stored:
                self._refuse_older_driver()
            self._set_up(create)
        except StorageError as error:
            if not (self.path and stored):
                raise
            # A file that cannot be upgraded is read through an upgraded copy.
            with self.read() as connection:
                self.engine, original = engines.copy_in_memory(connection), self.engine
            original.dispose()
            self._set_up(create)
            self._unwritable = error

    def _refuse_older_driver(self) -> None:
        from frace_storage.locks import is_held

        with self.read() as connection:
            names = list(connection.scalars(sa.select(schema.races.c.name)))
        for name in (name for name in names if is_held(self, name)):
            with self.read() as connection:
                if self._stored_version(connection, False) == schema.VERSION:
                    return  # one of this version has upgraded it meanwhile
            raise RefusedError(
                f"An older version of frace is running {name!r} in {self.label}. Wait for it, or stop it."
            )

    def _set_up(self, create: bool) -> None:
        with self.write() as connection:
            if not self.path:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(SET_UP_LOCK)))
            stored = self._stored_version(connection, create)  # another process may have been first
            if stored == schema.VERSION:
                return
            if not self.path:
                engines.avoid_clashes(connection, stored)
            if stored is None:
                # Importing alembic takes longer than a small race. A test keeps both ways equal.
                schema.metadata.create_all(connection, checkfirst=False)
                schema.create_views(connection)
                schema.version.create(connection)
                connection.execute(schema.version.insert().values(version_num=str(schema.VERSION)))
            else:
                from frace_storage.migrations import upgrade

                upgrade(connection)

    def _stored_version(self, connection: sa.Connection, create: bool) -> int | None:
        tables = set(sa.inspect(connection).get_table_names())
        if schema.VERSION_TABLE not in tables:
            if tables and self.path:  # a server's database may be shared with other programs; a file not
                raise self._foreign()
            if not create:
                raise RefusedError(f"{self.label} holds no races. Start one, or name another with --db.")
            return None
        stored = connection.scalar(sa.select(schema.version.c.version_num)) or "0"
        if not stored.isdecimal() or int(stored) > schema.VERSION:
            raise RefusedError(
                f"{self.label} is from a newer version of frace (schema {stored!r}; this one reads up to "
                f"{schema.VERSION}). Upgrade frace."
            )
        return int(stored)

    def _foreign(self) -> RefusedError:
        return RefusedError(f"{self.label} is not a frace database. Name another with --db.")

    def _explain(self, error: sa.exc.DBAPIError) -> StorageError:
        code = _sqlite_code(error)
        if code == "SQLITE_NOTADB":
            return self._foreign()
        if code == "SQLITE_READONLY_ROLLBACK":
            fix = "A crash left a journal beside it. Copy both files to a folder where you may write."
        elif code.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
            fix = "Check the permissions of the file and its folder."
        elif code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            fix = "The disk may be full. What was stored is safe; free some space, then try again."
        elif code.startswith("SQLITE_CORRUPT"):
            fix = "The file is damaged or cut short. Restore it from a copy."
        elif getattr(error.orig, "sqlstate", None) == "22P05":
            fix = "Use a name that its encoding can hold, or a database in UTF8."
        else:
            fix = "What was stored is safe; try again once the database is in order."
        cause = str(error.orig).strip().partition("\n")[0]
        return StorageError(f"Cannot use {self.label}: {cause}. {fix}")


def _began(connection: sa.Connection, statements: list[str]) -> bool:
    try:
        for statement in statements:
            connection.exec_driver_sql(statement)
    except sa.exc.OperationalError as error:
        if not _sqlite_code(error).startswith("SQLITE_BUSY"):
            raise
        connection.rollback()
        return False
    return True


def _sqlite_code(error: sa.exc.DBAPIError) -> str:
    return getattr(error.orig, "sqlite_errorname", "")
