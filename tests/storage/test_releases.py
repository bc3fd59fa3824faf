"""A database written by each release must open, pass its audit and resume in every later one."""

import math
import os
import shutil
import signal
import sqlite3
from contextlib import closing
from functools import partial

import pytest
import sqlalchemy as sa

import frace
from frace_storage import Database, locks, migrations, schema
from frace_storage.location import to_url
from frace_storage.migrations import format_1
from tests.support import ROOT, SPACE, noisy, outcome, sql

pytestmark = pytest.mark.usefixtures("instant")

# Killed while its standings trailed its runs: a tuned race without a name, and a grid with runs made ahead.
INTERRUPTED = ROOT / "tests/data/release-0.1.0-interrupted.db"
TUNED = "noisy-35c14a"


@pytest.fixture
def released(tmp_path):
    return shutil.copy(ROOT / "tests/data/release-0.1.0.db", tmp_path)


@pytest.fixture
def interrupted(tmp_path):
    return shutil.copy(INTERRUPTED, tmp_path)


def copy_to_server(url):
    engine = sa.create_engine(to_url(url))
    with (
        engine.begin() as server,
        closing(sqlite3.connect(f"{INTERRUPTED.as_uri()}?mode=ro", uri=True)) as file,
    ):
        migrations.upgrade(server, "1")
        tables = sa.MetaData()
        tables.reflect(server)
        for table in tables.sorted_tables:
            rows = file.execute(f"SELECT * FROM {table.name}").fetchall()
            if rows and table.name != schema.VERSION_TABLE:
                server.execute(
                    table.insert(), [dict(zip(table.columns.keys(), row, strict=True)) for row in rows]
                )
        server.exec_driver_sql("SELECT setval('races_id_seq', max(id)) FROM races")
        server.exec_driver_sql("CREATE TABLE trials (of_another_program integer)")
    engine.dispose()
    return url


def stored_version(path):
    with closing(sqlite3.connect(path)) as file:
        return file.execute("SELECT * FROM frace_version").fetchone()[0]


def test_it_opens_whole_and_passes_its_audit(released):
    found = {each["name"]: (each["status"], each["stored_runs"]) for each in frace.races(db=released)}
    assert found == {
        "extended": ("finished", 52),
        "tuned": ("finished", 199),
        "interrupted": ("interrupted", 325),
    }
    for name, (_, runs) in found.items():
        assert len(list(frace.runs(name, db=released))) == runs
        assert frace.audit(name, db=released).faults == []
    assert [row["fresh_runs"] for row in frace.validation("extended", db=released)] == [10, 10, 10]
    assert "max_runs was set to 14" in str(frace.audit("extended", db=released))


@pytest.mark.parametrize("same_call", [False, True])
def test_its_interrupted_race_ends_as_an_unbroken_one(released, db, same_call):
    target = frace.AosTarget("long-k-path", "mab", "xabs", length=37)
    race = partial(frace.race, target, target.space(), name="interrupted", max_runs=20)
    race(db=db)
    if same_call:
        race(db=released)
    else:
        frace.resume("interrupted", db=released)
    assert outcome("interrupted", released) == outcome("interrupted", db)


def test_its_finished_races_can_be_extended(released):
    assert frace.resume("extended", db=released, max_runs=16).blocks == 16
    assert 200 < frace.resume("tuned", db=released, budget=260).total_runs <= 260
    assert frace.audit("extended", db=released) and frace.audit("tuned", db=released)


@pytest.mark.parametrize("server", [False, True])
def test_killed_races_pass_their_audits_and_go_on_by_the_same_call(request, interrupted, db, server):
    old = copy_to_server(request.getfixturevalue("postgres_db")) if server else interrupted
    names = [each["name"] for each in frace.races(db=old)]
    assert [frace.audit(name, db=old).faults for name in names] == [[]] * 4
    assert frace.load("wrapped", db=old).best.fresh_runs == 6
    earlier = [run["cost"] for run in frace.runs(TUNED, db=old)]
    tuned = frace.tune(noisy, {"x": frace.Real(0, 8), "mode": ["a", "b"]}, budget=300, db=old)
    assert (tuned.name, tuned.status) == (TUNED, "finished")
    assert [run["cost"] for run in frace.runs(TUNED, db=old)][:182] == earlier
    assert tuned.stored_runs <= 300 and tuned.best.params["x"] < 2
    for each in (db, old):
        frace.race(noisy, SPACE, name="killed", min_runs=4, max_runs=30, db=each)
    assert outcome("killed", old) == outcome("killed", db)
    frace.resume("wrapped", db=old, target=noisy, budget=120, max_runs=12)
    assert [frace.audit(name, db=old).faults for name in names] == [[]] * 4
    sql(old, "UPDATE runs SET seconds = 9 WHERE run = 2")
    assert "run 2 was edited" in str(frace.audit(TUNED, db=old))


def test_the_spot_check_vouches_for_its_races_or_refuses_them(interrupted):
    with pytest.raises(frace.InputError, match="but now gives"):
        frace.resume("killed", db=interrupted, target=lambda job: noisy(job) + 1)


def test_a_race_that_ranked_infinity_last_when_maximising_stays_as_decided(interrupted):
    result = frace.resume(
        "infinite", db=interrupted, target=lambda job: job.params["x"] or math.inf, max_runs=60
    )
    assert result.best.params == {"x": 2}
    assert frace.audit("infinite", db=interrupted).faults == []


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_during_the_migration_loses_nothing(interrupted):
    if not (child := os.fork()):
        convert = format_1._Race.convert
        format_1._Race.convert = lambda race: (convert(race), os.kill(os.getpid(), signal.SIGKILL))
        try:
            Database(interrupted)
        finally:
            os._exit(0)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
    assert stored_version(interrupted) == "1"
    assert frace.audit(TUNED, db=interrupted).runs == 182


@pytest.mark.parametrize("hindrance", ["read-only", "an older driver"])
def test_a_file_that_cannot_be_upgraded_is_queried_as_it_is(interrupted, monkeypatch, hindrance):
    if hindrance == "read-only":  # root may write anywhere, so permissions would not do
        connect = sqlite3.connect
        monkeypatch.setattr(
            sqlite3, "connect", lambda at, **k: connect(at.replace("=rwc", "=rw").replace("=rw", "=ro"), **k)
        )
    else:
        monkeypatch.setattr(locks, "is_held", lambda database, name: name == "killed")
    assert frace.best("wrapped", db=interrupted)[0]["fresh_runs"] == 6
    assert frace.audit("killed", db=interrupted).ok
    with pytest.raises(frace.FraceError, match=r"permissions|older version"):
        frace.resume("killed", db=interrupted, target=noisy)
    assert stored_version(interrupted) == "1"


def test_a_database_of_format_2_opens_passes_its_audits_and_goes_on(tmp_path):
    db = shutil.copy(ROOT / "tests/data/release-0.2.0.db", tmp_path)
    found = {each["name"]: each["status"] for each in frace.races(db=db)}
    assert found == {"combo": "finished", "capped": "finished", "told": "interrupted"}
    assert frace.load("combo", db=db).verdict.kind == "fresh"
    assert frace.ablation("combo", db=db).steps
    assert frace.load("capped", db=db).capped > 0
    with frace.open_race(name="told", db=db) as race:
        for job in iter(race.ask, None):
            race.tell(job, noisy(job))
    assert frace.resume("combo", db=db, max_runs=14).blocks == 14
    assert [frace.audit(name, db=db).faults for name in found] == [[]] * 3
