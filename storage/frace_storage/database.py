"""Opening a database, and transactions on it."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from frace_storage import schema
from frace_storage.errors import RefusedError, StorageError
from frace_storage.location import Location, label, to_url

BUSY_SECONDS = 1.0  # Ctrl-C is not seen inside one of SQLite's own waits
READ_PATIENCE = 30.0
SET_UP_LOCK = 0x66726163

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
        self.engine = self._sqlite_engine(self.path, create) if self.path else self._server_engine()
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
        # With the whole lock taken first, nothing later in the transaction can find the file busy.
        begin = ["PRAGMA synchronous=FULL", "PRAGMA foreign_keys=ON", "BEGIN EXCLUSIVE"]
        return self._transaction(begin if self.path else [], give_up)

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

    def _sqlite_engine(self, path: Path, create: bool) -> sa.Engine:
        if path.is_dir():
            raise RefusedError(f"{self.label} is a folder. Name a database file with --db.")
        if not create and not path.exists():
            raise RefusedError(f"There is no database at {self.label}. Start a race, or name one with --db.")
        if not path.parent.is_dir():
            raise RefusedError(f"The folder of {self.label} does not exist. Create it first.")
        # "rw" lets a reader roll back a crashed commit; SQLite falls back to reading where it must.
        uri = f"{path.as_uri()}?mode={'rwc' if create else 'rw'}"
        return sa.create_engine(
            self.url,
            creator=lambda: sqlite3.connect(
                uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            ),
        )

    def _server_engine(self) -> sa.Engine:
        try:
            return sa.create_engine(self.url, pool_pre_ping=True)
        except ModuleNotFoundError:
            raise RefusedError(
                "PostgreSQL needs psycopg. Install it from frace's folder with: pip install '.[cluster]'"
            ) from None

    def _check_version(self, create: bool) -> None:
        with self.read() as connection:
            if self._stored_version(connection, create) == schema.VERSION:
                return
        with self.write() as connection:
            if not self.path:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(SET_UP_LOCK)))
            stored = self._stored_version(connection, create)  # another process may have been first
            if stored is None:
                # Importing alembic takes longer than a small race. A test keeps both ways equal.
                schema.metadata.create_all(connection, checkfirst=False)
                schema.create_views(connection)
                schema.version.create(connection)
                connection.execute(schema.version.insert().values(version_num=str(schema.VERSION)))
            elif stored < schema.VERSION:
                from frace_storage.migrations import upgrade

                upgrade(connection)

    def _stored_version(self, connection: sa.Connection, create: bool) -> int | None:
        tables = set(sa.inspect(connection).get_table_names())
        if schema.VERSION_TABLE not in tables:
            # A server's database may be shared with other programs; a file is ours alone.
            if tables if self.path else tables & set(schema.metadata.tables):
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
