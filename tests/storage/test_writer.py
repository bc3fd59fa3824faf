"""Ledgers, locks and queries, on SQLite and on PostgreSQL."""

import json
import math

import pytest

import frace
from frace_storage import Database, RefusedError, StorageError, ledger, locks, queries, schema, writer
from tests.support import SPACE, noisy, outcome, sql

RUNS = [
    (1, 1, "ok", 1.0, 0.5, None, None),
    (1, 2, "ok", math.inf, 1e-300, None, '{"a":1}'),
    (2, 1, "ok", -math.inf, 0.1 + 0.2, None, None),
    (2, 2, "failed", None, 2.0, "it's 100%s wrong'); DROP TABLE runs; -- é😀", None),
]
RUNS = [(*row, trial, None) for trial, row in enumerate(RUNS, 1)]


@pytest.fixture
def database(any_db):
    frace.register(noisy, SPACE, name="r", db=any_db)
    with Database(any_db) as opened:
        yield opened


def commit(to, rows):
    changes = writer.Changes()
    changes.rows["runs"] += rows
    to.commit(changes)


def read_back(database, head):
    faults = []
    return [
        row[2:-1] for page in ledger.verified(database, schema.runs, 1, head, faults) for row in page
    ], faults


def test_rows_come_back_as_written_across_commits_and_pages(database, monkeypatch):
    monkeypatch.setattr(ledger, "PAGE", 3)
    commit(writer.Writer(database, 1), RUNS[:1])
    second = writer.Writer(database, 1)
    commit(second, RUNS[1:])
    assert read_back(database, second.heads["runs"]) == (RUNS, [])


def test_an_earlier_writer_is_shut_out(database):
    stale, current = writer.Writer(database, 1), writer.Writer(database, 1)
    with pytest.raises(StorageError, match="Another driver"):
        commit(stale, RUNS)
    commit(current, RUNS[:2])
    assert read_back(database, current.heads["runs"]) == (RUNS[:2], [])


def test_a_lock_refuses_a_second_driver_of_that_race_only(database, any_db):
    with Database(any_db) as other:
        with locks.hold(database, "r"), locks.hold(other, "s"):
            assert locks.is_held(other, "r")
            with pytest.raises(RefusedError, match="already running"), locks.hold(other, "R"):
                pass
        with locks.hold(other, "r"):
            assert locks.is_held(database, "r")
        assert not locks.is_held(other, "never")


def test_a_race_is_the_same_on_every_database(any_db, tmp_path, instant):
    for db in (any_db, tmp_path / "plain.db"):
        frace.race(noisy, SPACE, name="r", db=db, max_runs=20, instances=["a", {"n": 1}])
        frace.resume("r", db=db, max_runs=30)
        frace.validate("r", db=db, runs=8)
    assert outcome("r", any_db) == outcome("r", tmp_path / "plain.db")
    assert frace.why("r", 12, db=any_db) == frace.why("r", 12, db=tmp_path / "plain.db")
    assert frace.audit("r", db=any_db).faults == []


def test_the_views_answer_in_plain_sql(any_db, instant):
    result = frace.race(noisy, SPACE, name="r", db=any_db)
    ((params, median),) = sql(
        any_db, "SELECT params, median FROM best_candidates WHERE race = 'r' AND place = 1"
    )
    assert (json.loads(params), median) == (result.best.params, result.best.median)
    assert sql(any_db, "SELECT count(*) FROM all_runs WHERE race = 'r' AND used") == [(result.total_runs,)]


def test_deleting_removes_a_race_and_its_validations_and_no_other(any_db, instant):
    for name in ("keep", "drop"):
        frace.race(noisy, SPACE, name=name, db=any_db, max_runs=12)
    frace.validate("drop", db=any_db, runs=3)
    frace.delete("DROP", db=any_db)
    for table in schema.metadata.tables.keys() - {"races"}:
        assert set(sql(any_db, f"SELECT race_id FROM {table}")) <= {(1,)}
    with Database(any_db) as database, database.read() as connection:
        assert queries.race_names(connection) == ["keep"]
    assert frace.audit("keep", db=any_db).ok
