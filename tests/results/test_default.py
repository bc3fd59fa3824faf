import random

import pytest
from typer.testing import CliRunner

import frace
from frace.cli.app import app
from frace.driver.progress import _against_default
from tests.support import sql

pytestmark = pytest.mark.usefixtures("instant")

SPACE = {"x": [1, 2, 4]}


def scaled(job):
    return (
        job.params["x"]
        * 10 ** ((job.instance or 0) % 5)
        * random.Random(f"{job.seed} {job.params}").uniform(1, 1.2)
    )


def test_the_winner_is_set_against_the_default_on_fresh_runs_once_there_are_any(db):
    result = frace.race(scaled, SPACE, start=[{"x": 2}], instances=range(20), name="r", db=db)
    assert (result.default.params, result.default.fresh_runs) == ({"x": 2}, None)
    assert (result.verdict.kind, result.verdict.outcome, result.verdict.won) == ("own", "better", 11)
    assert result.verdict.low < 0.5 < result.verdict.high and result.verdict.sentence in str(result)
    assert "times the default's cost, ahead of the default on 11 of 11" in _against_default(result.verdict)

    sql(db, "UPDATE summaries SET findings = replace(findings, 'better\"', 'worse\"')")
    assert "findings" in frace.audit("r", db=db).faults[0]
    sql(db, "UPDATE summaries SET findings = '{}'")  # as in a race of format 1
    assert frace.load("r", db=db).verdict == result.verdict and frace.audit("r", db=db).ok

    printed = CliRunner().invoke(app, ["validate", "r", "--runs=20", f"--db={db}"]).stdout
    result = frace.load("r", db=db)
    assert (result.verdict.kind, result.verdict.blocks, result.default.fresh_runs) == ("fresh", 20, 20)
    assert printed.count(result.verdict.sentence) == 1
    assert [frace.compare("r", db=db, own=own).verdicts[0].kind for own in (False, True)] == ["fresh", "own"]


def test_a_default_that_wins_is_named_and_a_race_may_have_none(db):
    assert "The winner is the default itself." in str(frace.race(scaled, SPACE, start=[{"x": 1}], db=db))
    result = frace.race(scaled, SPACE, db=db)
    assert (result.default, result.verdict, result.better_mean) == (None, None, None)


def par10(job):
    return {"safe": 1.0, "risky": 100.0 if job.instance % 5 == 0 else 0.9}[job.params["mode"]]


def test_a_winner_by_rank_with_rare_disasters_is_shown_up(db):
    result = frace.race(par10, {"mode": ["safe", "risky"]}, instances=range(50), db=db)
    assert result.best.params == {"mode": "risky"}
    assert (result.better_mean.candidate, result.better_mean.mean) == (1, pytest.approx(1))
    assert "Candidate 1 has a clearly better mean" in str(result)


def test_a_large_instance_that_is_lost_narrowly_is_no_disaster(db):
    def cost(job):
        return 1000 * (1.1 if job.params["x"] == 1 else 1) if job.instance == 0 else 1 + job.params["x"] / 10

    result = frace.race(cost, {"x": [1, 2]}, instances=range(20), eliminate=False, max_runs=20, db=db)
    assert (result.best.params, result.better_mean) == ({"x": 1}, None)


def alike(job):
    return random.Random(f"{job.seed} {job.params}").random()


def test_only_those_that_a_test_held_are_level_with_the_winner(db):
    tested = frace.race(alike, SPACE, db=db, max_runs=11, confidence=0.9999)
    assert tested.wording.rivals.startswith("Level with it: 2 other")
    for untested in (
        frace.race(alike, SPACE, db=db, eliminate=False),
        frace.tune(alike, SPACE, db=db, budget=12),
    ):
        assert untested.wording.rivals.startswith("Not tested against it")


def test_runs_on_instances_that_the_race_has_since_used_are_no_longer_fresh(db):
    options = {"deterministic": True, "instances": range(20), "eliminate": False, "max_runs": 8}
    frace.race(scaled, SPACE, start=[{"x": 2}], name="r", db=db, **options)
    frace.validate("r", db=db)
    result = frace.resume("r", db=db, max_runs=12)
    assert (result.verdict.kind, result.best.fresh_runs, frace.validation("r", db=db)) == ("own", None, [])
    assert [row["fresh_runs"] for row in frace.validate("r", db=db)] == [8, 8]
