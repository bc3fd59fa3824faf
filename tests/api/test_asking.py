"""Races whose runs the user makes."""

import math
import random

import pytest

import frace
from tests.support import SPACE, noisy, outcome

WIDE = {"x": frace.Real(0, 8), "mode": ["a", "b"]}


@pytest.mark.parametrize(
    ("space", "options"), [(SPACE, {"max_runs": 12}), (WIDE, {"budget": 60, "width": 6})]
)
def test_any_order_and_any_reopening_give_the_race_that_workers_give(db, instant, space, options):
    frace.race(noisy, space, name="workers", db=db, **options)
    chance, finished = random.Random(0), False
    while not finished:
        with frace.open_race(space, name="told", db=db, **options) as race:
            jobs = list(iter(race.ask, None))
            assert 0 < len(jobs) <= options.get("width", math.inf)
            for job in chance.sample(jobs, len(jobs))[: len(jobs) // 2 + 3]:
                race.tell(job, noisy(job))
            finished = race.finished
    assert outcome("told", db) == outcome("workers", db)
    assert frace.audit("told", db=db).faults == []
    assert frace.why("told", 2, db=db)["explanation"] == frace.why("workers", 2, db=db)["explanation"]


def test_a_job_can_be_told_later_by_its_number_but_only_once(db):
    with frace.open_race(SPACE, db=db) as race:
        first, second = race.ask(), race.ask()
    with frace.open_race(name=race.name, db=db) as later:
        later.tell(second.number, 2.5)
        later.tell(second, 2.5)
        assert later.ask() == first
        assert later.ask().number == 3
        for job, cost, words in [
            (second, 3, "told already, as 2.5"),
            (10**6, 1, "no job 1000000"),
            (first, "cheap", "not a number"),
            (first._replace(seed=1), 1, "another race"),
        ]:
            with pytest.raises(frace.InputError, match=words):
                later.tell(job, cost)
    assert [run["cost"] for run in frace.runs(race.name, db=db)] == [2.5]
    with pytest.raises(frace.InputError, match="is closed"):
        later.ask()
    with pytest.raises(frace.InputError, match="frace ask"):
        frace.resume(race.name, db=db)


def test_a_told_failure_is_stored_and_asked_for_again(db):
    with frace.open_race(SPACE, name="r", db=db) as race:
        job = race.ask()
        with pytest.raises(frace.RunFailedError, match="the oven broke"):
            race.tell(job, OSError("the oven broke"))
        assert race.ask() == job
    with frace.open_race(SPACE, name="r", db=db, on_error="worst") as race:
        assert race.ask().number == 2
        race.tell(2, math.nan)
    assert [run["status"] for run in frace.runs("r", db=db)] == ["failed", "failed"]


def test_a_race_without_a_target_is_reported_and_validated_with_one(db, instant):
    with frace.open_race({"x": [0, 4], "mode": ["a"]}, name="r", db=db, max_runs=11) as race:
        for job in iter(race.ask, None):
            race.tell(job, noisy(job))
    assert frace.races(db=db)[0]["status"] == "finished"
    assert frace.validate("r", db=db, target=noisy, runs=5)[0]["fresh_runs"] == 5
    assert "x=0" in frace.report("r", db=db).html()


def test_the_audit_shows_that_costs_were_told_to_a_race_with_a_target(db):
    frace.register(noisy, SPACE, name="r", db=db)
    with frace.open_race(name="r", db=db) as race:
        race.tell(race.ask(), 0)
    assert "costs to be told" in str(frace.audit("r", db=db))
