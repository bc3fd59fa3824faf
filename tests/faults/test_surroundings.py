"""A race among things that go wrong around it."""

import resource
import signal
import sqlite3
import threading
from contextlib import closing

import pytest

import frace
from frace.files.racefile import read_race_file
from tests.faults.campaign import TARGET, Driver, write_race
from tests.postgres import PASSWORD
from tests.support import SPACE, noisy, outcome, sql, stored_runs, wait_until

pytestmark = pytest.mark.slow

MORTAL = """
import os, signal
from pathlib import Path
honest = cost

def cost(job):
    mark = Path(__file__).with_name(f"died-{job.block}")
    if job.candidate == 1 and job.block in (2, 12) and not mark.exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return honest(job)
"""


@pytest.fixture
def expected(tmp_path, instant):
    (tmp_path / "plain").mkdir()
    setup = read_race_file(write_race(tmp_path / "plain", seconds=0))
    frace.race(setup.target, setup.space, db=tmp_path / "plain.db", **setup.options)
    return outcome("r", tmp_path / "plain.db")


def assert_ends_well(db, expected):
    frace.resume("r", db=db)
    assert outcome("r", db) == expected
    assert frace.audit("r", db=db).faults == []


def test_dead_workers_are_replaced(tmp_path, db, expected):
    race = write_race(tmp_path, TARGET.format(seconds=0) + MORTAL)
    driver = Driver("run", "file", race, "--db", db, "--retries", 1)
    driver.finish()
    assert driver.returncode == 0
    assert ["SIGKILL" in run["message"] for run in frace.runs("r", db=db) if run["message"]] == [True, True]
    assert_ends_well(db, expected)


def test_a_full_disk_stops_the_race_cleanly(tmp_path, db, expected):
    race = write_race(tmp_path)
    setup = read_race_file(race)
    frace.register(setup.target, setup.space, db=tmp_path / "empty.db", **setup.options)
    room = (tmp_path / "empty.db").stat().st_size + 4096

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    driver = Driver("run", "file", race, "--db", db, preexec_fn=limit_file_size)
    stderr = driver.finish()
    assert (driver.returncode, "disk may be full" in stderr, "Traceback" in stderr) == (1, True, False)
    assert stored_runs("r", db) > 0
    assert_ends_well(db, expected)


@pytest.mark.parametrize("begin", ["BEGIN", "BEGIN EXCLUSIVE"])
def test_the_driver_waits_for_another_program(tmp_path, db, expected, begin):
    driver = Driver("run", "file", write_race(tmp_path, seconds=0.01), "--db", db, "--jobs", 1)
    wait_until(lambda: stored_runs("r", db))
    with closing(sqlite3.connect(db, isolation_level=None, timeout=30)) as other:
        other.execute(begin)
        other.execute("SELECT * FROM runs").fetchall()
        assert any("Another program holds" in line for line in driver.stderr)
    driver.finish()
    assert driver.returncode == 0
    assert_ends_well(db, expected)


def test_ctrl_c_ends_that_wait(tmp_path, db, expected):
    driver = Driver("run", "file", write_race(tmp_path, seconds=0.01), "--db", db, "--jobs", 1)
    wait_until(lambda: stored_runs("r", db))
    with closing(sqlite3.connect(db, isolation_level=None, timeout=30)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert any("Another program holds" in line for line in driver.stderr)
        driver.send_signal(signal.SIGINT)
        stderr = driver.finish()
    assert (driver.returncode, "frace resume r" in stderr) == (130, True), stderr
    assert_ends_well(db, expected)


def test_eight_races_share_one_file_with_a_reader(tmp_path, db, expected):
    race = write_race(tmp_path, seconds=0.001)
    drivers = [Driver("run", "file", race, "--db", db, "--name", f"r{n}", "--jobs", 1) for n in range(8)]
    wait_until(lambda: stored_runs("r0", db))
    assert frace.audit("r0", db=db).faults == []
    for number, driver in enumerate(drivers):
        stderr = driver.finish()
        assert driver.returncode == 0, stderr
        assert outcome(f"r{number}", db) == expected
        assert frace.audit(f"r{number}", db=db).faults == []


def test_a_postgres_crash_in_mid_race_loses_nothing(tmp_path, postgres_server, postgres_db, expected):
    driver = Driver("run", "file", write_race(tmp_path, seconds=0.02), "--db", postgres_db, "--jobs", 1)
    stored = wait_until(lambda: stored_runs("r", postgres_db))
    postgres_server.stop()
    stderr = driver.finish()
    postgres_server.start()
    assert (driver.returncode, "Traceback" in stderr, PASSWORD in stderr) == (1, False, False)
    assert stored_runs("r", postgres_db) >= stored
    assert_ends_well(postgres_db, expected)
    assert PASSWORD not in str([sql(postgres_db, f"SELECT * FROM {table}") for table in ("races", "events")])


def test_postgres_frees_the_lock_of_a_killed_driver(tmp_path, postgres_db, expected):
    driver = Driver("run", "file", write_race(tmp_path, seconds=0.01), "--db", postgres_db, "--jobs", 1)
    wait_until(lambda: stored_runs("r", postgres_db))
    driver.kill()
    driver.finish()
    assert_ends_well(postgres_db, expected)


def test_a_race_runs_outside_the_main_thread(db, instant):
    thread = threading.Thread(target=lambda: frace.race(noisy, SPACE, name="r", db=db))
    thread.start()
    thread.join()
    assert frace.load("r", db=db).status == "finished"
