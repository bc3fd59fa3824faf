import numpy as np
import pytest
from scipy import stats

import frace
from frace.racing.estimates import mean_interval, median_interval
from tests.support import SPACE, noisy, outcome, sql

pytestmark = pytest.mark.usefixtures("instant")


def column(name, key, db):
    return [run[key] for run in frace.runs(name, db=db)]


def test_validation_uses_fresh_seeds_and_held_out_instances(db):
    result = frace.race(noisy, SPACE, name="r", db=db, instances=["a", "b"], test_instances=["c"])
    before = outcome("r", db)
    first, second = frace.validate("r", db=db, top=2, runs=20)
    assert (first["candidate"], first["own_median"]) == (result.best.candidate, result.best.median)
    assert first["fresh_median"] == np.median(column(first["validation"], "cost", db))
    assert set(column(first["validation"], "instance", db)) == {"c"}
    seeds = set(column(first["validation"], "seed", db))
    assert seeds == set(column(second["validation"], "seed", db))
    assert not seeds & set(column("r", "seed", db))
    assert outcome("r", db)["runs"] == before["runs"]
    assert "On 20 fresh runs" in str(frace.load("r", db=db))
    assert [race["name"] for race in frace.races(db=db)] == ["r"]


def test_the_number_of_fresh_runs_is_a_total(db):
    frace.race(noisy, SPACE, name="r", db=db, max_runs=11)
    counts = [frace.validate("r", db=db, runs=runs)[0]["fresh_runs"] for runs in (10, 30, 20)]
    assert counts == [10, 30, 30]
    assert len(column(frace.validation("r", db=db)[0]["validation"], "run", db)) == 30


def test_the_audit_covers_validations(db):
    frace.race(noisy, SPACE, name="r", db=db, max_runs=11)
    (row,) = frace.validate("r", db=db, runs=5)
    sql(db, "UPDATE runs SET cost = 0 WHERE race_id = 2 AND run = 3")
    assert frace.audit("r", db=db).faults[0].startswith(f"{row['validation']}: Stored run 3 was edited")


def test_a_deterministic_target_is_validated_on_instances_that_the_race_never_saw(db):
    options = {"db": db, "deterministic": True, "max_runs": 11}
    frace.race(noisy, SPACE, name="some", instances=range(15), **options)
    (row,) = frace.validate("some", db=db)
    fresh = column(row["validation"], "instance", db)
    assert sorted([*fresh, *set(column("some", "instance", db))]) == list(range(15))
    frace.race(noisy, SPACE, name="all", instances=range(5), **options)
    with pytest.raises(frace.InputError, match="nothing fresh"):
        frace.validate("all", db=db)


def test_an_unfinished_race_is_not_validated(db):
    frace.register(noisy, SPACE, name="r", db=db)
    with pytest.raises(frace.InputError, match="frace resume r"):
        frace.validate("r", db=db)


@pytest.mark.parametrize("count", [6, 11, 50])
def test_the_intervals_are_scipys(count):
    costs = np.random.default_rng(count).exponential(size=count)
    assert median_interval(costs, 0.95) == tuple(stats.quantile_test(costs).confidence_interval())
    assert mean_interval(costs, 0.95) == pytest.approx(
        tuple(stats.ttest_1samp(costs, 0).confidence_interval())
    )
