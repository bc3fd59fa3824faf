"""Stored trials: the search can be replaced, limits are kept, and results follow the width alone."""

import random
import signal
import time

import pytest

import frace
from frace.racing import search
from frace.racing.records import Step, Trial
from tests.support import Hooked, noisy, outcome, sql

pytestmark = pytest.mark.usefixtures("instant")

SPACE = {"x": frace.Real(0, 8), "mode": ["a", "b"]}
hooked = Hooked()
hooks = hooked.hooks


@pytest.fixture(autouse=True)
def _no_hooks():
    hooks.clear()


def effort(job):
    return min((1 + job.params["x"]) * random.Random(job.seed).expovariate(1), job.cutoff)


class FirstCandidateOnly:
    """Another search: it spends what is left on candidate 1."""

    def __init__(self, space, options, lessons=()):
        self.budget = options.budget

    def step(self, history):
        assert not history.last.memo
        first = int(history.trials.block.max()) + 1
        trials = [Trial(1, first + n) for n in range(self.budget - history.committed)]
        due = history.trial_count + len(trials)
        return Step(
            trials=trials, leaders=[1], due=due, stop_reason=None if due > history.taken else "it is done"
        )


def test_another_search_audits_and_resumes_a_race_begun_under_the_real_one(db, monkeypatch):
    hooks.append(lambda job: job.number == 70 and signal.raise_signal(signal.SIGINT))
    with pytest.raises(frace.Interrupted):
        frace.tune(hooked, SPACE, budget=200, name="r", db=db)
    hooks.clear()
    earlier = [run["cost"] for run in frace.runs("r", db=db)]
    monkeypatch.setattr(search, "VERSION", "other")
    monkeypatch.setattr(search, "Search", None)
    assert frace.audit("r", db=db).faults == []
    assert frace.why("r", 2, db=db)["explanation"]
    monkeypatch.setattr(search, "Search", FirstCandidateOnly)
    result = frace.resume("r", db=db)
    assert (result.best.candidate, result.total_runs, result.stored_runs) == (1, 200, 200)
    assert [run["cost"] for run in frace.runs("r", db=db)][: len(earlier)] == earlier
    assert "another release's search" in str(frace.audit("r", db=db))


@pytest.mark.parametrize(("space", "options"), [({"x": [0, 1, 2]}, {}), (SPACE, {"budget": 60})])
def test_a_trial_is_stored_before_it_is_run(db, space, options):
    def check(job):
        at = f"format('$[%d]', {job.number} - first_trial)"
        query = f"SELECT json_extract(candidates, {at}), json_extract(blocks, {at}) FROM trials"
        assert sql(db, f"{query} WHERE first_trial <= {job.number}")[-1] == (job.candidate, job.block)

    hooks.append(check)
    assert frace.race(hooked, space, db=db, **options).total_runs > 30


def test_no_more_than_the_width_is_open_whatever_the_workers(db, instant):
    frace.tune(noisy, SPACE, budget=80, width=5, name="one", db=db)
    instant(slots=30, seed=1)
    made = {0}

    def check(job):
        assert set(range(job.number - 4)) <= made
        made.add(job.number)

    hooks.append(check)
    frace.tune(hooked, SPACE, budget=80, width=5, name="many", db=db)
    assert outcome("many", db) == outcome("one", db)


@pytest.mark.parametrize("options", [{"time_budget": 400}, {"max_runs": 20}])
def test_capped_runs_are_bounds_and_the_time_budget_is_kept(db, instant, options):
    call = {"space": {"x": [0, 1, 4, 9, 30, 90]}, "db": db, "objective": "time", "cutoff": 50} | options
    result = frace.race(effort, name="r", **call)
    capped = [run for run in frace.runs("r", db=db) if run["status"] == "capped"]
    assert capped and all(run["cost"] is None and run["cutoff"] < 50 for run in capped)
    assert result.best.params == {"x": 0} and result.spent <= options.get("time_budget", 1e9)
    cut_short = [each for each in result.candidates() if each["capped"]]
    assert {each["mean"] for each in cut_short} == {None}
    assert "were capped" in frace.why("r", cut_short[-1]["candidate"], db=db)["explanation"]
    assert frace.validate("r", db=db, top=3, runs=10)[-1]["fresh_mean"] > 0
    assert frace.audit("r", db=db).faults == []
    instant(slots=7, seed=2)
    frace.race(effort, name="rough", **call)
    assert outcome("rough", db)["comparisons"] == result.comparisons()


def test_a_race_ends_at_its_wall_time_and_can_be_given_more(db, monkeypatch):
    now = [time.monotonic()]
    monkeypatch.setattr("frace.driver.race.monotonic", lambda: now[0])
    monkeypatch.setattr("frace.driver.dispatcher.LARGEST_BATCH", 1)
    hooks.append(lambda job: now.append(now.pop() + 1))
    result = frace.tune(hooked, SPACE, wall_time="2m", name="r", db=db)
    assert 110 <= result.stored_runs <= 126
    assert result.comparisons()[-1]["test"] in ("friedman", "wilcoxon")
    assert 220 <= frace.resume("r", db=db, wall_time=240).stored_runs <= 252
    assert frace.audit("r", db=db).faults == []


def test_there_is_no_winner_without_a_finished_run(db):
    result = frace.race(lambda job: 1 / 0, {"x": [1, 2]}, db=db, on_error="worst", max_runs=11)
    assert "no winner: no run has finished" in str(result) and "22 failed" in str(result)
    with pytest.raises(frace.FraceError, match="no winner"):
        _ = result.best
    assert frace.best(db=db) == []
