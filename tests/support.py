"""Targets and helpers that many tests share."""

import random
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import sqlalchemy as sa

import frace
from frace.targets import Target
from frace.workers.execution import make
from frace_storage import Database

ROOT = Path(__file__).parents[1]
FRACE = [sys.executable, "-m", "frace"]
SPACE = {"x": [0, 1, 2, 3, 4, 5], "mode": ["a", "b"]}


def noisy(job):
    """The cost grows with x. The mode changes only the noise."""
    return job.params["x"] / 8 + random.Random(f"{job.seed} {job.params}").random()


@dataclass
class Hooked(Target):
    """`noisy`, after some hooks. They stand for its surroundings, so the fingerprint leaves them out."""

    kind = "hooked"

    def __post_init__(self):
        self.hooks, self.calls = [], Counter()

    def __call__(self, job):
        self.calls[job.candidate, job.block] += 1
        for hook in self.hooks:
            hook(job)
        return noisy(job)

    def fingerprint(self):
        return {}

    def title(self):
        return "hooked"


def cli(*arguments, **options):
    return subprocess.run(
        [*FRACE, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )


def outcome(name, db):
    """All of a race that must not depend on how it was run."""
    result = frace.load(name, db=db)
    used = [run for run in frace.runs(name, db=db) if run["used"] and run["status"] != "failed"]
    return {
        "ending": (result.status, result.stop_reason, result.total_runs),
        "candidates": [each | {"race": None} for each in result.candidates()],
        "comparisons": result.comparisons(),
        "runs": sorted(
            (run["block"], run["candidate"], run["cutoff"] or 0, run["seed"], run["cost"]) for run in used
        ),
    }


def sql(db, statement):
    with Database(db) as database, database.write() as connection:
        result = connection.execute(sa.text(statement))
        return result.all() if result.returns_rows else None


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def stored_runs(name, db):
    try:
        return frace.load(name, db=db).stored_runs
    except frace.InputError:
        return 0


def alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


class InstantWorkers:
    """Workers within this process. Given a seed, they finish in random order and hand some tasks back."""

    batch_seconds = 0.02
    spare = 1

    def __init__(self, target, slots=1, seed=None):
        self._target, self._slots = target, slots
        self._random = None if seed is None else random.Random(seed)
        self._pending = []

    def slots(self):
        if self._pending:
            self._finish(*self._pending.pop(self._random.randrange(len(self._pending))))
        return self._slots

    def expected_slots(self):
        return 1

    def submit(self, batch):
        future = Future()
        self._pending.append((future, batch))
        if not self._random or self._random.random() < 0.5:
            self._finish(*self._pending.pop())
        return future

    def close(self):
        pass

    def _finish(self, future, batch):
        done = self._random.randint(1, len(batch)) if self._random else len(batch)
        reports = [self._attempt(job) for job in batch[:done]]
        future.set_result(reports + [None] * (len(batch) - done))

    def _attempt(self, job):
        seconds = self._random.choice([1e-5, 1e-3]) if self._random else 1e-5
        attempt = make(self._target, job)
        return (
            attempt if attempt.seconds >= 1 else attempt._replace(seconds=seconds)
        )  # unless the target's own
