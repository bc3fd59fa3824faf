import json
import math
import random

import numpy as np
import pytest
from scipy import stats
from typer.testing import CliRunner

import frace
from frace.cli.app import app
from frace.racing import estimates
from frace.results import contrasts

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
    shown = CliRunner().invoke(app, ["compare", "a", "b", f"--db={db}", "--format=json"]).stdout
    assert json.loads(shown)["kind"] == "fresh"
    assert "Holm" in CliRunner().invoke(app, ["compare", "a", f"--db={db}"]).stdout


def test_races_that_cannot_be_compared_are_refused(db):
    race("a", [0], db, instances=["i"])
    race("problem", [0], db, other_problem, instances=["i"])
    race("direction", [0], db, instances=["i"], maximize=True)
    race("instance", [0], db, instances=["j"])
    for other in ("problem", "direction", "instance"):
        with pytest.raises(frace.InputError, match=rf"(one|no) {other}"):
            frace.compare("a", other, db=db)


def on_mixed_scales(job):
    return job.params["x"] * 10.0**job.instance * random.Random(f"{job.seed} {job.params}").uniform(1, 1.3)


def test_a_races_own_candidates_are_compared_block_by_block(db):
    race("r", [1, 1.2, 3], db, on_mixed_scales, instances=range(8), start=[{"x": 1.2}])
    compared = frace.compare("r", "r/default", db=db)
    (pair,) = compared.pairs
    assert (pair["better"], pair["won"] + pair["lost"]) == ("r", 40) and pair["won"] > 34
    assert pair["ratio_low"] < 1 / 1.2 < pair["ratio_high"] < 1 and pair["superiority"] < 0.6
    assert compared.verdicts[0].sentence.startswith("The winner of r is better than the default")
    assert frace.compare("r/2", "r/3", db=db).pairs[0]["won"] == 40
    assert [each["name"] for each in frace.compare("r", db=db).entrants] == ["r/2", "r/1", "r/3"]
    with pytest.raises(frace.InputError, match="no 9"):
        frace.compare("r", "r/9", db=db)


def test_races_on_a_target_that_changed_are_not_taken_for_one_problem(db):
    def with_offset(offset):
        return lambda job: offset + job.params["x"]

    race("a", [0], db, with_offset(0))
    race("b", [1], db, with_offset(5))
    with pytest.raises(frace.InputError, match="targets differ"):
        frace.compare("a", "b", db=db)
    assert "although" in frace.compare("a", "b", db=db, accept_changed_target=True).notes[1]
    race("a", [0], db, with_offset(5), accept_changed_target=True)
    assert frace.compare("a", "b", db=db).pairs[0]["better"] == "a"
    with pytest.raises(frace.InputError, match="set aside"):
        frace.compare("a~1", "b", db=db)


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
