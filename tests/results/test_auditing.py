import os
import time
from dataclasses import replace

import pytest

import frace
from frace.racing.judge import Judge
from frace_storage import Database, writer
from tests.support import SPACE, noisy, sql

COPY = (
    "INSERT INTO runs SELECT race_id, {}, digest, candidate, block, status, cost, seconds, message, details, "
    "trial, cutoff, used"
)
EDITS = {
    "UPDATE runs SET cost = cost + 1e-12 WHERE run = 5": "run 5 was edited",
    "UPDATE runs SET seconds = 1 WHERE run = 6": "run 6 was edited",
    "UPDATE runs SET cost = 'cheap' WHERE run = 6": "run 6 was edited",
    "DELETE FROM runs WHERE run = 7": "run 7 is missing",
    "DELETE FROM runs WHERE run = (SELECT max(run) FROM runs)": "is missing",
    COPY.format(9999) + " FROM runs WHERE run = 1": "runs have 1 extra row",
    COPY.format(0) + " FROM runs WHERE run = 1": "runs have 1 extra row",
    "UPDATE comparisons SET eliminated = '[]' WHERE comparison = 1": "Comparison 1 has eliminated",
    "UPDATE comparisons SET p_value = 0.5 WHERE comparison = 2": "Comparison 2 has p_value",
    "DELETE FROM comparisons WHERE comparison = 2": "comparison 2 is missing",
    "INSERT INTO comparisons VALUES (1, 99, 0, 1, '', 1, 0, 0, 0, '', '', '', '', '')": "1 extra row",
    "UPDATE runs SET used = false WHERE run = 9": "run 9 was edited",
    "UPDATE trials SET blocks = replace(blocks, '[1,', '[2,')": "batch 1 was edited",
    "UPDATE steps SET withdrawn = '[1]' WHERE step = 1": "step 1 was edited",
    "DELETE FROM steps WHERE step = 3": "step 3 is missing",
    "UPDATE candidates SET params = '{}' WHERE candidate = 3": "Candidate 3 is stored as",
    "UPDATE blocks SET seed = 1 WHERE block = 2": "block 2 was edited",
    "UPDATE races SET options = replace(options, '0.95', '0.9')": "definition was edited",
    "UPDATE races SET space = 'none'": "definition was edited",
    "UPDATE races SET status = 'unfinished'": "stored as unfinished",
    "UPDATE standings SET median = 0 WHERE candidate = 4": "standing of candidate 4",
    "UPDATE summaries SET total_runs = 1": "total_runs 1",
    "DELETE FROM events": "event 1 is missing",
}


def drifting(job):
    return noisy(job) + float(os.environ.get("DRIFT", 0))


@pytest.fixture
def raced(db, instant):
    frace.race(noisy, SPACE, name="r", db=db, max_runs=14)
    assert frace.audit("r", db=db).faults == []
    return db


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_fails_the_audit(raced, edit):
    sql(raced, edit)
    report = frace.audit("r", db=raced)
    assert not report
    assert EDITS[edit] in str(report)


def test_a_doubled_run_fails_even_with_a_good_hash(raced):
    changes = writer.Changes()
    changes.rows["runs"].append((1, 1, "ok", 0.5, 0.1, None, None, 1, None))
    with Database(raced) as database:
        writer.Writer(database, 1).commit(changes)
    assert "extra run of candidate 1 on block 1" in str(frace.audit("r", db=raced))


def test_reruns_confirm_true_costs(raced):
    report = frace.audit("r", db=raced, rerun=20, jobs=1)
    assert (report.faults, report.reruns) == ([], 20)


def test_reruns_expose_costs_that_the_target_does_not_give(db, instant, monkeypatch):
    frace.race(drifting, SPACE, name="r", db=db, max_runs=11)
    monkeypatch.setenv("DRIFT", "1")
    assert frace.audit("r", db=db).ok
    faults = frace.audit("r", db=db, rerun=3, jobs=1).faults
    assert len(faults) == 3
    assert "but now gives" in faults[0]


def test_a_measured_time_is_said_not_to_repeat(db, instant):
    frace.race(lambda job: time.perf_counter(), SPACE, name="r", db=db, max_runs=11)
    report = frace.audit("r", db=db, rerun=3)
    assert report.ok
    assert "does not repeat" in str(report)


@pytest.mark.parametrize("objective", ["rank", "mean"])
def test_a_wrong_decision_fails_even_with_a_good_hash(db, instant, monkeypatch, objective):
    test = Judge.test
    with monkeypatch.context() as patch:
        patch.setattr(Judge, "test", lambda *given: replace(made := test(*given), eliminated=[made.best]))
        frace.race(noisy, SPACE, name="r", db=db, max_runs=11, objective=objective)
    assert "Comparison 1 has eliminated" in str(frace.audit("r", db=db))
