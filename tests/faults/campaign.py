"""Killing real frace processes at seeded random moments, and checking what they leave."""

import os
import random
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from itertools import count

import psutil

import frace
from tests.support import FRACE, outcome, wait_until

TARGET = """
import random, time

def cost(job):
    time.sleep({seconds})
    return job.params["x"] / 20 + random.Random(f"{{job.seed}} {{job.params}}").random()
"""
RACE = """
name = "r"
max_runs = 30
[target]
function = "solver.py:cost"
[parameters]
x = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
"""
# It asks for several jobs before it tells any, and tells the latest first.
ASKING = """
import argparse, itertools, frace, solver

parser = argparse.ArgumentParser()
parser.add_argument("--db")
try:
    with frace.open_race({"x": range(10)}, budget=100, name="r", db=parser.parse_known_args()[0].db) as race:
        while jobs := list(itertools.islice(iter(race.ask, None), 3)):
            for job in reversed(jobs):
                race.tell(job, solver.cost(job))
except KeyboardInterrupt:
    raise SystemExit(130)
"""
STUDY = "study --problem long-k-path --selection pm --credit xabs --cap 1500 --fresh-runs 20".split()  # noqa: SIM905
PYTHON_START = ("Fatal Python error", "Could not import runpy")


def write_race(folder, source=None, seconds=0.004):
    (folder / "solver.py").write_text(source or TARGET.format(seconds=seconds))
    (folder / "race.toml").write_text(RACE)
    return folder / "race.toml"


class Driver(subprocess.Popen):
    """A frace command whose descendants can be found after it has gone."""

    def __init__(self, *arguments, **options):
        self._mark = uuid.uuid4().hex
        super().__init__(
            [*([sys.executable] if str(arguments[0]).endswith(".py") else FRACE), *map(str, arguments)],
            env=os.environ | {"FRACE_TEST_MARK": self._mark},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            restore_signals=True,
            **options,
        )

    def family(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("FRACE_TEST_MARK") == self._mark:
                    found.append(process)
        return found

    def finish(self):
        """Its stderr, once it and all that it started have ended."""
        try:
            stderr = self.communicate(timeout=120)[1]
            wait_until(lambda: not self.family(), 20)
        finally:
            for process in self.family():
                process.kill()
        return stderr


def names(db):
    try:
        return [race["name"] for race in frace.races(db=db, validations=True)]
    except frace.InputError:  # killed before the first commit
        return []


def all_runs(db):
    return {name: list(frace.runs(name, db=db)) for name in names(db)}


def campaign(kind, folder, kills, seed):
    """Kill `kind` that many times, over as many fresh databases as it takes."""
    chance, race = random.Random(f"{kind} {seed}"), write_race(folder)
    (folder / "asking.py").write_text(ASKING)
    command = {
        "ask": [folder / "asking.py"],
        "race": ["run", "file", race],
        "tune": ["run", "file", race, "--budget", 250],
        "validate": ["validate", "r", "--top", 2, "--runs", 80],
        "study": [*STUDY, "--out", folder / "study"],
    }[kind]

    def new_database(name):
        if kind == "validate":
            Driver("run", "file", race, "--max-runs", 11, "--db", folder / name).finish()
        return folder / name

    def complete(db):
        driver = Driver(*command, "--db", db, "--jobs", 1)
        stderr = driver.finish()
        assert driver.returncode == 0, stderr
        return {name: outcome(name, db) for name in names(db)}

    expected = complete(new_database("whole.db"))
    for number in count():
        db = new_database(f"{number}.db")
        while kills and _kill_once(command, db, chance):
            kills -= 1
        assert complete(db) == expected
        assert [fault for name in expected for fault in frace.audit(name, db=db).faults] == []
        if not kills:
            return


def _kill_once(command, db, chance):
    before = all_runs(db)
    total = sum(map(len, before.values()))
    driver = Driver(*command, "--db", db, "--jobs", chance.choice([1, 2, 3]))
    if chance.random() < 0.25:
        time.sleep(chance.uniform(0, 0.8))  # anywhere in its start-up
    else:
        wait_until(lambda: driver.poll() is not None or sum(map(len, all_runs(db).values())) > total)
        time.sleep(chance.uniform(0, 0.15))
    sent = chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
    with suppress(ProcessLookupError):
        chance.choice([os.kill, os.killpg])(driver.pid, sent)
    stderr = driver.finish()
    assert driver.returncode in (0, 130, -sent, 1), stderr
    # Python itself may be hit before frace's first line.
    assert driver.returncode != 1 or any(words in stderr for words in PYTHON_START), stderr
    after = all_runs(db)
    for name, runs in before.items():
        assert [run | {"used": None} for run in after[name][: len(runs)]] == [
            run | {"used": None} for run in runs
        ]
    assert [fault for name in after for fault in frace.audit(name, db=db).faults] == []
    return driver.returncode != 0
