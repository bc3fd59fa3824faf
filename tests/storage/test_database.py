"""Tests that take `any_db` run on SQLite and on PostgreSQL."""

import sqlite3
import threading
import time
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import frace
from frace_storage import Database, RefusedError, StorageError, queries, schema
from frace_storage.location import label
from tests.postgres import PASSWORD
from tests.support import SPACE, noisy, sql


def test_reading_creates_nothing(db):
    with pytest.raises(RefusedError, match="no database at"):
        Database(db)
    assert not list(db.parent.iterdir())


def test_reading_an_empty_server_database_creates_nothing(postgres_db):
    for _ in range(2):
        with pytest.raises(RefusedError, match="holds no races"):
            Database(postgres_db)


def test_the_migrations_build_the_declared_schema(any_db):
    with Database(any_db, create=True) as database, database.write() as connection:
        for view in schema.VIEWS:
            connection.exec_driver_sql(f"DROP VIEW {view}")
        schema.metadata.drop_all(connection)
        connection.execute(schema.version.delete())
    with Database(any_db) as database, database.read() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": schema.VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == str(schema.VERSION)
        assert set(sa.inspect(connection).get_view_names()) == set(schema.VIEWS)


def test_a_newer_schema_is_refused(any_db):
    Database(any_db, create=True).close()
    sql(any_db, "UPDATE frace_version SET version_num = '99'")
    with pytest.raises(RefusedError, match=r"newer version.*Upgrade frace"):
        Database(any_db, create=True)


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "notes").write_text("Some notes, long enough to pass for a header. " * 5)
    with closing(sqlite3.connect(tmp_path / "other")) as other:
        other.execute("CREATE TABLE trials (x)")
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(RefusedError, match="not a frace database"):
            Database(path, create=True)
        assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["a?b#c %41 é.db", "file:x.db"])
def test_a_path_is_only_a_path(tmp_path, name):
    Database(tmp_path / name, create=True).close()
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("location", [":memory:", "sqlite://", "mysql://host/name", "postgresql://a:b@c@d/e"])
def test_locations_that_cannot_keep_a_race_are_refused(location):
    with pytest.raises(RefusedError):
        Database(location, create=True)


def test_sqlite_is_durable_and_keeps_a_rollback_journal(db):
    with Database(db, create=True) as database, database.write() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "delete"
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 3


def test_many_can_create_one_database_at_once(any_db):
    names = []

    def create():
        with Database(any_db, create=True) as database, database.read() as connection:
            names.append(queries.race_names(connection))

    threads = [threading.Thread(target=create) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert names == [[]] * 6


def test_a_failed_transaction_leaves_nothing(any_db):
    with Database(any_db, create=True) as database:
        with pytest.raises(StorageError), database.write() as connection:
            connection.execute(schema.version.insert().values(version_num="x"))
            connection.exec_driver_sql("SELECT * FROM nowhere")
        with database.read() as connection:
            assert len(connection.execute(schema.version.select()).all()) == 1


def test_a_password_is_never_shown(postgres_db):
    assert PASSWORD not in label(postgres_db)
    assert "hush" not in label("postgresql://host/name?password=hush&sslmode=require")
    with pytest.raises(StorageError, match="authentication failed") as raised:
        Database(postgres_db.replace(PASSWORD, "wrong-word"))
    assert "wrong-word" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_servers_settings_and_other_tables_change_nothing(postgres_server, instant, encoding):
    def cost(job):
        if job.number == 1:
            time.sleep(0.3)
            raise ValueError("é 😀")
        return noisy(job)

    url = postgres_server.new_database(
        encoding,
        "CREATE TABLE events (theirs integer)",
        "ALTER DATABASE {} SET extra_float_digits = 0",
        "ALTER DATABASE {} SET idle_session_timeout = 200",
    )
    frace.race(cost, SPACE, name="é", db=url, max_runs=11, on_error="worst")
    assert frace.audit("é", db=url).faults == []
    assert "ValueError" in next(run for run in frace.runs("é", db=url) if run["trial"] == 1)["message"]
    assert sql(url, "SELECT theirs FROM public.events") == []


def test_a_race_outlasts_losing_its_connections_during_a_run(postgres_db, instant):
    def cost(job):
        if job.number == 20:
            others = "pg_stat_activity WHERE pid <> pg_backend_pid() AND datname = current_database()"
            assert len(sql(postgres_db, f"SELECT pg_terminate_backend(pid, 5000) FROM {others}")) >= 2
        return noisy(job)

    assert frace.race(cost, SPACE, name="r", db=postgres_db, max_runs=11).status == "finished"
