"""One driver per race, by a lock that dies with its holder."""

import fcntl
import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from frace_storage.database import Database
from frace_storage.errors import RefusedError, StorageError

# Long enough to outlast a reader's probe or a killed driver's last moments.
PATIENCE = 0.5


class RunningError(RefusedError):
    def __init__(self, name: str):
        super().__init__(f"The race {name!r} is already running. Wait for it, or stop it first.")
        self.name = name


@contextmanager
def hold(database: Database, name: str, patience: float = PATIENCE) -> Iterator[Callable[[], object]]:
    """Hold a race's lock. Yields a check that raises if the lock has been lost."""
    with (_file_lock if database.path else _advisory_lock)(database, name, patience) as check:
        yield check


def is_held(database: Database, name: str) -> bool:
    """Whether a driver is alive. Creates nothing."""
    if not database.path:
        with database.read() as connection:
            return not connection.scalar(sa.select(sa.func.pg_try_advisory_xact_lock_shared(_key(name))))
    try:
        with _lock_file(database, name).open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@contextmanager
def _file_lock(database: Database, name: str, patience: float) -> Iterator[Callable[[], object]]:
    import filelock

    path = _lock_file(database, name)
    lock = filelock.FileLock(path, fallback_to_soft=False)
    try:
        lock.acquire(timeout=patience)
    except filelock.Timeout:
        raise RunningError(name) from None
    except OSError as error:
        raise StorageError(
            f"Cannot lock the race beside {database.label}: {error.strerror}. "
            "Put the database in a writable folder that supports file locks."
        ) from None
    try:
        yield lambda: None
    finally:
        # Removed while held: filelock notices, and starts over, if it then locks a removed file.
        path.unlink(missing_ok=True)
        lock.release()


@contextmanager
def _advisory_lock(database: Database, name: str, patience: float) -> Iterator[Callable[[], object]]:
    connection = _locked_connection(database, name, patience)

    def check() -> None:
        nonlocal connection
        try:
            connection.scalar(sa.select(sa.true()))
        except sa.exc.SQLAlchemyError:  # the server has restarted. A driver in between has raised the epoch
            _let_go(connection)
            connection = _locked_connection(database, name, patience)

    try:
        yield check
    finally:
        _let_go(connection)


def _locked_connection(database: Database, name: str, patience: float) -> sa.Connection:
    deadline = time.monotonic() + patience
    with database.explained():
        connection = database.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        while not connection.scalar(sa.select(sa.func.pg_try_advisory_lock(_key(name)))):
            if time.monotonic() > deadline:
                connection.close()
                raise RunningError(name)
            time.sleep(0.02)
    return connection


def _let_go(connection: sa.Connection) -> None:
    if not connection.closed:
        connection.invalidate()  # back in the pool, it would keep the lock
        connection.close()


def _key(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.casefold().encode(), digest_size=7).digest(), "big")


def _lock_file(database: Database, name: str) -> Path:
    return Path(f"{database.path}-{_key(name):014x}.lock")
