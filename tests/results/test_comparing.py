import json
import math
import random

import numpy as np
import pytest
from scipy import stats

import frace
from frace.racing import estimates
from frace.results import contrasts
from tests.support import cli

pytestmark = pytest.mark.usefixtures("instant")


def cost(job):
    value = job.params["x"] / 2 + random.Random(f"{job.seed} {job.params}").gauss(0, 1)
    return frace.Outcome(min(value, 2), {"solved": value < 2})


def other_problem(job):
    return job.params["x"]


def race(name, values, db, target=cost, **options):
    return frace.race(target, {"x": values}, name=name, db=db, eliminate=False, max_runs=40, **options)


def costs(name, db):
    return np.array([run["cost"] for run in sorted(frace.runs(name, db=db), key=lambda run: run["block"])])


def test_the_tests_are_scipys_and_capped_runs_are_counted(db):
    for name, x in {"a": 0, "b": 0.1, "c": 3}.items():
        race(name, [x], db)
    compared = frace.compare("a", "b", "c", db=db)
    assert [pair["better"] for pair in compared.pairs] == [None, "a", "b"]
    for pair in compared.pairs:
        first, second = costs(pair["first"], db), costs(pair["second"], db)
        assert (pair["test"], pair["shared_blocks"]) == ("signed-rank", 40)
        assert pair["p_signed_rank"] == pytest.approx(stats.wilcoxon(first, second, correction=True).pvalue)
        assert pair["p_rank_sum"] == pytest.approx(stats.mannwhitneyu(first, second).pvalue)
        assert pair["p_ks"] == pytest.approx(stats.ks_2samp(first, second).pvalue)
        assert pair["superiority"] == pytest.approx(stats.mannwhitneyu(second, first).statistic / 1600)
        assert pair["second_capped"] == (second == 2).sum()
    assert min(pair["p_holm"] for pair in compared.pairs) == 3 * min(pair["p"] for pair in compared.pairs)
    assert compared.entrants[2]["capped"] > 0


def test_races_with_other_seeds_are_compared_unpaired_and_in_their_direction(db):
    race("low", [0], db, maximize=True)
    race("high", [3], db, maximize=True, seed=1)
    (pair,) = frace.compare("low", "high", db=db).pairs
    assert (pair["test"], pair["p_signed_rank"], pair["better"]) == ("rank-sum", None, "high")
    assert pair["superiority_high"] < 0.5


def test_fresh_runs_are_used_once_every_winner_has_them(db):
    race("a", [0, 1], db)
    race("b", [2, 3], db)
    frace.validate("a", db=db, top=2)
    assert frace.compare("a", "b", db=db).kind == "own"
    assert frace.compare("a", db=db).kind == "fresh"
    assert "frace validate b" in frace.compare("a/1", "b", db=db).notes[1]
    frace.validate("b", db=db)
    assert [frace.compare("a", "b", db=db, own=own).kind for own in (False, True)] == ["fresh", "own"]
    assert json.loads(cli("compare", "a", "b", "--db", db, "--format", "json").stdout)["kind"] == "fresh"
    assert "Holm" in cli("compare", "a", "--db", db).stdout


def test_races_that_cannot_be_compared_are_refused(db):
    race("a", [0], db, instances=["i"])
    race("problem", [0], db, other_problem, instances=["i"])
    race("direction", [0], db, instances=["i"], maximize=True)
    race("instance", [0], db, instances=["j"])
    for other in ("problem", "direction", "instance"):
        with pytest.raises(frace.InputError, match=rf"(one|no) {other}"):
            frace.compare("a", other, db=db)


def test_holms_correction():
    corrected = estimates.holm(np.array([0.04, np.nan, 0.01, 0.03, 0.5]))
    assert list(corrected) == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.5], nan_ok=True)


def test_the_intervals_cover_the_truth_about_as_often_as_they_say():
    chance, covered = np.random.default_rng(0), []
    for _ in range(600):
        first, second = chance.normal(0, 1, 30), chance.normal(0.7, 1, 30)
        found = [
            (contrasts.superiority(first, second, 0.95), stats.norm.cdf(0.7 / math.sqrt(2))),
            (estimates.paired_shift(first, second, 0.95), -0.7),
            (estimates.unpaired_shift(first, second, 0.95), -0.7),
        ]
        covered.append([estimate.low <= truth <= estimate.high for estimate, truth in found])
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.03)


def test_ties_and_infinite_costs_give_figures():
    ties, worst = np.ones(20), np.full(20, np.inf)
    assert contrasts.unpaired_tests(worst, worst) == (1, 1)
    assert estimates.paired_shift(worst, worst, 0.95) == (0, 0, 0)
    assert estimates.unpaired_shift(ties, worst, 0.95).value == -math.inf
    value, low, high = contrasts.superiority(ties, ties, 0.95)
    assert 0 < low < value == 0.5 < high < 1
