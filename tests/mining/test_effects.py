import numpy as np
import pandas as pd
import pytest
from scipy import stats

import frace
from frace.mining.quality import quality, quality_of_runs
from tests.mining.tables import factorial, modules, stacked


def test_every_interaction_and_p_value_matches_the_plain_way():
    table = modules().sample(110, random_state=1).round(1)  # unbalanced, with ties
    for row in frace.mine(table, trees=1).interactions.itertuples():
        both = (table[row.first] > 0) & (table[row.second] > 0)
        inside, outside = table.cost[both], table.cost[~both]
        assert row.interaction == pytest.approx(outside.mean() - inside.mean())
        assert row.p == pytest.approx(
            stats.mannwhitneyu(inside, outside, method="asymptotic").pvalue, rel=1e-9, abs=0
        )


def test_the_contrast_finds_the_one_true_pair():
    pairs = frace.mine(modules(noise=0), trees=1).pairs
    assert (pairs["first"][0], pairs["second"][0], pairs.contrast[0]) == ("a", "b", pytest.approx(-1))
    assert list(pairs.contrast_p_corrected < 0.05) == [True] + [False] * 14
    assert pairs.contrast[1:].abs().max() < 1e-9
    assert (pairs.p_corrected < 0.05).sum() > 4  # the published measure is misled by the main effects


def test_levels_and_pairs_get_the_f_tests_of_an_analysis_of_variance():
    table = modules(noise=2)
    mining, mains = frace.mine(table, trees=1), list("abcdef")

    def fit(factors):
        dummies = pd.get_dummies(table.assign(pair=table.a * 10 + table.c)[factors].astype(str)).to_numpy(
            float
        )
        weights, _, rank, _ = np.linalg.lstsq(dummies, table.cost)
        return np.sum((table.cost - dummies @ weights) ** 2), len(table) - rank

    def f_test(without, with_it):
        (before, more), (after, fewer) = fit(without), fit(with_it)
        return stats.f.sf((before - after) / (more - fewer) / (after / fewer), more - fewer, fewer)

    pair = mining.pairs.set_index(["first", "second"]).loc["a", "c"]
    assert pair.contrast_p == pytest.approx(f_test(mains, [*mains, "pair"]))
    assert mining.parameters.p_levels[0] == pytest.approx(6 * f_test(mains[1:], mains), rel=1e-4, abs=0)


@pytest.mark.parametrize("third", ["other", "seed"])
def test_an_interaction_that_cancels_over_three_levels_is_found(third):
    table = factorial(a=[0, 1], b=["x", "y", "z"], **{third: range(4)})
    signal = table.a + table.a * table.b.map({"x": 0, "y": -0.02, "z": 0.02}) + table.get("other", 0)
    table["cost"] = signal + np.random.default_rng(0).normal(0, 0.002, len(table))
    pairs = frace.mine(table, trees=1).pairs
    assert (pairs["first"][0], pairs["second"][0], pairs.first_level[0]) == ("a", "b", "1")
    assert pairs.contrast[0] == pytest.approx({"y": -0.03, "z": 0.03}[pairs.second_level[0]], abs=0.005)
    assert list(pairs.contrast_p_corrected < 1e-4) == [True] + [False] * (len(pairs) - 1)


def test_only_a_parameter_with_an_effect_has_a_best_level():
    best = frace.mine(modules(), trees=1).parameters.best_level
    assert list(best.fillna("")) == ["1", "0", "1", "", "", ""]


def test_levels_show_what_pooling_hides():
    mining = frace.mine(modules(noise=0), trees=1)
    assert mining.impact == pytest.approx({"a": 2.5, "b": -0.5, "c": 0, "d": 0, "e": 0, "f": 0})
    assert list(mining.levels.query("parameter == 'c'").effect) == pytest.approx([0, -0.5, 0.5])
    assert mining.parameters.best_level[2] == "1"


def test_corrections_count_each_distinct_test_once():
    table = frace.mine(stacked([modules(1), modules(2)]), by="problem", trees=1).interactions
    for same, tests in ((True, 2 * 6), (False, 2 * 15)):
        family = table[(table["first"] == table["second"]) == same]
        assert family.p_corrected.min() / family.p.min() == pytest.approx(tests)


def test_a_repeated_experiment_is_no_new_evidence():
    once = frace.mine(modules(noise=1), trees=1).parameters
    thrice = frace.mine(stacked([modules(noise=1)] * 3), by="problem", trees=1).parameters
    assert list(thrice.p) == pytest.approx(list(once.p))
    assert (thrice.helps[0], thrice.hurts[0]) == (3, 0)


def test_importance_follows_the_variance_explained():
    mining = frace.mine(modules())
    shares = np.array([1.25**2, 0.25**2, 1 / 6]) + np.array(
        [0, 0.25**2, 0]
    )  # the pair's part goes to the later split
    assert list(mining.importance.values()) == pytest.approx([*shares / shares.sum(), 0, 0, 0], abs=0.02)
    assert mining.experiments.r2[0] > 0.95
    assert mining.experiments.trees[0] < 250
    assert frace.mine(modules(), trees=30).experiments.trees[0] == 30


def test_the_fit_exposes_noise():
    assert "poor fit" in frace.mine(modules(noise=1000), trees=5).fit()


@pytest.mark.parametrize("scale", [1e-20, 1e20, 1e200])
def test_the_scale_of_the_costs_changes_nothing(scale):
    plain, scaled = (frace.mine(modules().eval(f"cost = cost * {by}"), trees=3) for by in (1, scale))
    assert scaled.importance == pytest.approx(plain.importance, abs=0.01)
    assert list(scaled.pairs.contrast_p) == pytest.approx(list(plain.pairs.contrast_p))


def test_quality_follows_the_published_formula():
    ert, fce = pd.Series([500, np.nan, np.inf, np.nan]), pd.Series([1e-9, 1e-4, 1.0, np.inf])
    assert list(quality(ert, fce, 32_000)) == pytest.approx([500 / 32_000, 1.5, 2, 2])


def test_ert_is_formed_from_sums():
    rows = [(1, 40, 40, 0), (1, 100, None, 2e-4), (2, 100, None, 1e-4), (2, 100, None, 1e-4)]
    rows += [(3, None, None, None), (3, 100, None, 1.0)]
    runs = pd.DataFrame(rows, columns=["candidate", "evaluations", "first_hit", "best_error"])
    found = quality_of_runs(runs, budget=100)
    assert list(found.ert) == pytest.approx([140, np.nan, np.nan], nan_ok=True)
    assert list(found.fce) == pytest.approx([1e-4, 1e-4, 1])
    assert list(found.cost) == pytest.approx([0.7, 1.5, 2])
