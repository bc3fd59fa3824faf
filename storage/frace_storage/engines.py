"""Connections to SQLite and PostgreSQL, set up so that their surroundings change nothing."""

import sqlite3
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from frace_storage import schema
from frace_storage.errors import RefusedError

BUSY_SECONDS = 1.0  # Ctrl-C is not seen inside one of SQLite's own waits
OWN_SCHEMA = "frace"
ADDED_IN_FORMAT_2 = {"trials", "steps"}

SESSION = {
    "extra_float_digits": "3",  # costs come back to the last bit
    "idle_session_timeout": "0",  # the connection that holds a race's lock is idle during a long run
    # The server frees the lock of a host that has vanished within a minute, not two hours.
    "tcp_keepalives_idle": "30",
    "tcp_keepalives_interval": "10",
    "tcp_keepalives_count": "3",
}


def file(path: Path, label: str, create: bool) -> sa.Engine:
    if path.is_dir():
        raise RefusedError(f"{label} is a folder. Name a database file with --db.")
    if not create and not path.exists():
        raise RefusedError(f"There is no database at {label}. Start a race, or name one with --db.")
    if not path.parent.is_dir():
        raise RefusedError(f"The folder of {label} does not exist. Create it first.")
    # "rw" lets a reader roll back a crashed commit; SQLite falls back to reading where it must.
    uri = f"{path.as_uri()}?mode={'rwc' if create else 'rw'}"
    return sa.create_engine("sqlite://", creator=lambda: _sqlite(uri), poolclass=sa.QueuePool)


def copy_in_memory(connection: sa.Connection) -> sa.Engine:
    copy, original = _sqlite(":memory:"), connection.connection.driver_connection
    assert original is not None
    original.backup(copy)
    return sa.create_engine("sqlite://", creator=lambda: copy, poolclass=sa.StaticPool)


def _sqlite(uri: str) -> sqlite3.Connection:
    return sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)


def server(url: sa.URL) -> sa.Engine:
    try:
        engine = sa.create_engine(url, pool_pre_ping=True, client_encoding="utf8")
    except ModuleNotFoundError:
        raise RefusedError(
            "PostgreSQL needs psycopg. Install it from frace's folder with: pip install '.[cluster]'"
        ) from None
    sa.event.listen(engine, "connect", _start_session)
    return engine


def _start_session(connection: Any, _: object) -> None:
    known = "SELECT set_config(name, %s, false) FROM pg_settings WHERE name = %s"  # old servers lack one
    for name, value in SESSION.items():
        connection.execute(known, (value, name))
    # Where there is no such schema, the server passes over it.
    path = "SELECT set_config('search_path', %s || current_setting('search_path'), false)"
    connection.execute(path, (f"{OWN_SCHEMA}, ",))
    connection.commit()


def avoid_clashes(connection: sa.Connection, stored: int | None) -> None:
    """Use a schema of our own on a server, if another program's table has one of our names."""
    inspector, ours = sa.inspect(connection), {*schema.metadata.tables, *schema.VIEWS, schema.VERSION_TABLE}
    present = {*inspector.get_table_names(), *inspector.get_view_names()}
    new = ours if stored is None else ADDED_IN_FORMAT_2
    if present & new:
        connection.exec_driver_sql(f"CREATE SCHEMA IF NOT EXISTS {OWN_SCHEMA}")
        for name in present & ours - new:
            connection.exec_driver_sql(f"ALTER TABLE {name} SET SCHEMA {OWN_SCHEMA}")
