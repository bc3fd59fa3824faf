import functools
from pathlib import Path

import numpy as np
import pytest

import frace
from frace_storage import Database, locks
from tests.support import SPACE, noisy, outcome, sql


def scaled(job, factor=1):
    return factor * noisy(job)


def test_a_race_on_real_workers_is_the_same_with_one_or_two(db):
    results = [
        frace.race(lambda job: noisy(job), SPACE, name=f"r{jobs}", db=db, jobs=jobs) for jobs in (1, 2)
    ]
    assert results[0].best.params["x"] == 0
    assert results[0].total_runs < results[0].full_factorial == 600
    assert outcome("r1", db) == outcome("r2", db)
    assert [path.name for path in db.parent.iterdir()] == [db.name]


def test_the_same_call_again_changes_nothing(db, instant):
    first = frace.race(noisy, SPACE, db=db)
    before = db.read_bytes()
    assert frace.race(noisy, SPACE, db=db) == first == frace.resume(first.name.upper(), db=db)
    assert db.read_bytes() == before
    assert first.name.startswith("noisy-")
    assert frace.race(noisy, SPACE, db=db, seed=1).name != first.name


def test_extending_gives_the_longer_race_and_reruns_nothing(db, instant):
    frace.race(noisy, SPACE, name="whole", db=db, max_runs=60)
    frace.race(noisy, SPACE, name="parts", db=db, max_runs=12)
    frace.resume("parts", db=db, max_runs=30)
    result = frace.race(noisy, SPACE, name="parts", db=db, max_runs=60)
    assert outcome("parts", db) == outcome("whole", db)
    assert result.stored_runs == result.total_runs
    assert frace.race(noisy, SPACE, name="parts", db=db, max_runs=12) == result
    assert len(frace.audit("parts", db=db).changes) == 2


def test_a_budget_is_a_total_and_raising_it_continues(db, instant):
    space = {"x": frace.Real(0, 8), "mode": ["a", "b"]}
    first = frace.tune(noisy, space, budget=200, db=db)
    earlier = list(frace.runs(first.name, db=db))
    second = frace.tune(noisy, space, budget=500, db=db)
    assert first.stored_runs <= 200 < second.stored_runs <= 500
    assert list(frace.runs(second.name, db=db, limit=len(earlier))) == earlier
    assert frace.audit(first.name, db=db).faults == []
    assert all(
        frace.why(first.name, each["candidate"], db=db)["comparison"] for each in second.candidates()[-20:]
    )
    with pytest.raises(frace.InputError, match="budget was 500, now 300"):
        frace.tune(noisy, space, budget=300, db=db)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "seed was 0, now 1"),
        ({"confidence": 0.9}, "confidence was 0.95, now 0.9"),
        ({"max_runs": 11}, "max_runs was 12, now 11"),
        ({"instances": ["a"]}, "instances was"),
        ({"space": SPACE | {"x": [0, 1, 2, 3, 4, 6]}}, r"\[x\] values was .*5\], now .*6\]"),
        ({"target": scaled}, "fingerprint"),
    ],
)
def test_a_changed_definition_is_refused_by_name(db, instant, change, named):
    call = {"target": noisy, "space": SPACE, "name": "r", "db": db, "max_runs": 12}
    frace.race(**call)
    before = db.read_bytes()
    with pytest.raises(frace.InputError, match=named):
        frace.race(**call | change)
    assert db.read_bytes() == before


def test_an_accepted_target_is_recorded_and_stays_accepted(db, instant):
    frace.race(noisy, SPACE, name="r", db=db, max_runs=12)
    fixed = functools.partial(scaled, factor=1)
    frace.resume("r", db=db, target=fixed, max_runs=14, accept_changed_target=True)
    assert frace.resume("r", db=db, target=fixed, max_runs=16).blocks == 16
    assert "changed target was accepted" in str(frace.audit("r", db=db))
    assert "The first 1" in str(frace.resume("r", db=db, max_runs=20))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"min_runs": 60}, r"min-runs \(60\) is above max-runs \(50\)"),
        ({"confidence": 95}, "confidence cannot be 95"),
        ({"max_run": 5}, "Did you mean 'max_runs'"),
        ({"jobs": 0}, "jobs cannot be 0"),
        ({"on_error": "skip"}, "stop, worst"),
        ({"name": "a\nb"}, "printable"),
        ({"space": {"x": []}}, "'x'"),
        ({"space": {"x": frace.Real(0, 1)}}, "tune"),
        ({"target": "solver"}, "frace.Command"),
        ({"target": lambda a, b: 0}, "one argument"),
        ({"instances": [object()]}, "JSON"),
        ({"instances": {"a", "b"}}, "come from a list"),
    ],
)
def test_bad_input_names_its_cause_and_creates_nothing(db, change, message):
    with pytest.raises(frace.InputError, match=message):
        frace.race(**{"target": noisy, "space": SPACE, "db": db} | change)
    assert not list(db.parent.iterdir())


def test_instances_may_be_paths_and_numpy_values(db, instant):
    result = frace.race(noisy, SPACE, db=db, instances=[Path("a b"), np.int64(3)], seed=np.int64(4))
    assert set(result.to_frame()["instance"]) == {str(Path.cwd() / "a b"), 3}


def test_a_running_race_can_be_read_but_not_resumed_or_deleted(db):
    frace.register(noisy, SPACE, name="r", db=db)
    with Database(db) as database, locks.hold(database, "r"):
        assert frace.races(db=db)[0]["status"] == "running"
        for change in (frace.resume, frace.delete):
            with pytest.raises(frace.InputError, match="already running"):
                change("r", db=db)
    assert frace.races(db=db)[0]["status"] == "interrupted"
    assert frace.audit("r", db=db).ok


def test_a_race_whose_runs_no_longer_give_its_decisions_does_not_go_on(db, instant):
    frace.race(noisy, SPACE, name="r", db=db, max_runs=12)
    sql(db, "UPDATE runs SET cost = -1 WHERE candidate = 12")
    with pytest.raises(frace.FraceError, match="cannot go on"):
        frace.resume("r", db=db, max_runs=20)


def test_check_makes_one_run_and_stores_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check = frace.check(noisy, SPACE)
    assert check.cost == noisy(check.job)
    assert "12 candidates, 132 to 600 runs" in str(check)
    assert not list(tmp_path.iterdir())
