"""The driver's promises, with workers that finish in any order."""

import math
import random
import signal

import pytest

import frace
from tests.support import SPACE, Hooked, noisy, outcome

pytestmark = pytest.mark.usefixtures("instant")

watched = Hooked()
calls, hooks = watched.calls, watched.hooks


@pytest.fixture(autouse=True)
def _fresh():
    calls.clear()
    hooks.clear()


def fail_at(candidate, block, times=math.inf):
    def hook(job):
        if (job.candidate, job.block) == (candidate, block) and calls[candidate, block] <= times:
            raise ValueError("no good")

    hooks.append(hook)


def interrupt_at(count):
    hooks.append(lambda job: calls.total() == count and signal.raise_signal(signal.SIGINT))


@pytest.mark.parametrize("options", [{}, {"budget": 300}, {"eliminate": False, "max_runs": 9}])
@pytest.mark.parametrize("seed", range(3))
def test_workers_and_interruptions_change_nothing(db, instant, options, seed):
    frace.race(watched, SPACE, name="plain", db=db, seed=seed, **options)
    chance, total = random.Random(seed), calls.total()
    calls.clear()
    for count in chance.sample(range(1, total // 2), 3):
        interrupt_at(count)
    interruptions = 0
    while True:
        instant(slots=chance.choice([2, 5, 64]), seed=chance.random())
        try:
            frace.race(watched, SPACE, name="rough", db=db, seed=seed, **options)
            break
        except frace.Interrupted as interruption:
            assert "frace resume rough" in str(interruption)
            assert frace.audit("rough", db=db).faults == []
            interruptions += 1
    assert interruptions
    assert outcome("rough", db) == outcome("plain", db)
    assert frace.audit("rough", db=db).faults == []


def test_idle_workers_run_ahead_and_those_runs_are_counted_apart(db, instant):
    instant(slots=40, seed=1)
    result = frace.race(watched, SPACE, db=db)
    spare = [run for run in frace.runs(result.name, db=db) if not run["used"]]
    assert len(spare) == result.stored_runs - result.total_runs > 0
    assert len(result.to_frame()) == result.total_runs
    assert set(calls.values()) == {1}


@pytest.mark.parametrize(("slots", "options"), [(1, {}), (64, {"budget": 200})])
def test_no_run_is_wasted_by_a_lone_worker_or_under_a_budget(db, instant, slots, options):
    instant(slots=slots, seed=1)
    result = frace.race(watched, SPACE, db=db, **options)
    assert calls.total() == result.total_runs <= options.get("budget", math.inf)


def test_a_failure_stops_the_race_and_resuming_tries_it_again(db):
    frace.race(noisy, SPACE, name="plain", db=db)
    fail_at(3, 4, times=1)
    with pytest.raises(frace.RunFailedError) as raised:
        frace.race(watched, SPACE, name="r", db=db)
    (failed,) = (run for run in frace.runs("r", db=db) if run["status"] == "failed")
    for part in ("'x': 1", str(failed["seed"]), "ValueError: no good", "Traceback", "frace resume r"):
        assert part in str(raised.value)
    assert frace.load("r", db=db).status == "failed"
    frace.resume("r", db=db, target=watched)
    assert outcome("r", db) == outcome("plain", db)
    assert frace.load("r", db=db).stored_runs == frace.load("r", db=db).total_runs + 1
    assert frace.audit("r", db=db).faults == []


def test_the_failure_of_a_run_that_is_never_needed_does_not_matter(db, instant):
    instant(slots=400, seed=0)
    fail_at(12, 25)
    assert frace.race(watched, SPACE, db=db).status == "finished"
    assert calls[12, 25] == 1


@pytest.mark.parametrize("on_error", ["stop", "worst"])
def test_each_retry_is_a_new_row(db, on_error):
    fail_at(1, 2, times=2)
    frace.race(watched, SPACE, name="r", db=db, retries=2, on_error=on_error)
    attempts = [run["status"] for run in frace.runs("r", db=db, candidate=1) if run["block"] == 2]
    assert attempts == ["failed", "failed", "ok"]
    assert frace.audit("r", db=db).faults == []


@pytest.mark.parametrize("maximize", [False, True])
def test_failures_rank_last_in_either_direction_and_infinity_is_a_cost(db, maximize):
    def cost(job):
        return {"low": 1, "high": 2, "infinite": math.inf}[job.params["kind"]]

    space = {"kind": ["broken", "infinite", "low", "high"]}
    result = frace.race(cost, space, name="r", db=db, on_error="worst", retries=1, maximize=maximize)
    order = [each["params"]["kind"] for each in result.candidates()]
    assert order[:2] == (["infinite", "high"] if maximize else ["low", "high"])
    assert result.best.median == (math.inf if maximize else 1)
    assert len(list(frace.runs("r", db=db, candidate=1))) == 22
    assert "11 failed" in str(result)
    assert frace.audit("r", db=db).faults == []


def test_a_stuck_race_can_go_on_with_its_failure_ranked_last(db):
    fail_at(1, 13)
    frace.race(watched, SPACE, name="lenient", db=db, on_error="worst")
    with pytest.raises(frace.RunFailedError):
        frace.race(watched, SPACE, name="r", db=db)
    frace.resume("r", db=db, target=watched, on_error="Worst")
    assert outcome("r", db) == outcome("lenient", db)
    assert frace.audit("r", db=db).faults == []


@pytest.mark.parametrize("options", [{}, {"budget": 500}])
@pytest.mark.parametrize("instances", [[], ["a", "b", "a"]])
def test_a_deterministic_run_is_never_repeated(db, instances, options):
    result = frace.race(watched, SPACE, db=db, deterministic=True, instances=instances, **options)
    runs = [(run["candidate"], run["instance"]) for run in frace.runs(result.name, db=db)]
    assert len(runs) == len(set(runs)) <= 24
    assert all(each["p_value"] is None or options for each in result.comparisons())
