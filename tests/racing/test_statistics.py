import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from frace.racing.statistics import compare, differences, ranks, wilcoxon
from tests.support import ROOT

small_costs = st.integers(-4, 4).map(float)


def check_steps(path):
    cases = json.loads(path.read_text())["cases"]
    for case in cases:
        verdict = compare(np.array(case["costs"], dtype=float), case["confidence"])
        assert (~verdict.leaving).tolist() == case["alive"], case["name"]
        assert verdict.best == case["best"], case["name"]
        assert verdict.scores.tolist() == case["rank_sums"], case["name"]
        p_value = case["p_value"] and pytest.approx(case["p_value"], rel=1e-9, abs=0)
        assert verdict.p_value == p_value, case["name"]
        if case["statistic"] is not None:
            assert verdict.statistic == pytest.approx(case["statistic"], rel=1e-9), case["name"]
    return len(cases)


def test_steps_match_irace():
    assert check_steps(ROOT / "tests/data/friedman-steps.json") > 40


def test_all_reference_steps_match_irace(shared):
    assert check_steps(shared / "data/friedman/steps.json") == 150


@given(arrays(float, (4, 6), elements=small_costs | st.sampled_from([math.inf, -math.inf])))
def test_ranks_are_scipys(costs):
    assert (ranks(costs) == stats.rankdata(costs, axis=1)).all()


@given(arrays(float, st.tuples(st.integers(1, 12), st.just(2)), elements=small_costs))
def test_the_pseudo_median_picks_the_better_of_a_pair(costs):
    nonzero = [first - second for first, second in costs if first != second]
    walsh = [(a + b) / 2 for i, a in enumerate(nonzero) for b in nonzero[i:]]
    assert wilcoxon(costs, 0.95).best == int(bool(walsh) and np.median(walsh) > 0)


def test_one_loss_among_ten_ties_eliminates_nobody():
    assert not compare(np.array([[1.0, 1.0]] * 10 + [[1.0, 2.0]]), 0.95).leaving.any()


def test_infinite_costs_tie_with_each_other_and_outweigh_all_else():
    found = differences(np.array([math.inf, math.inf, 1e9, 3.0]), np.array([math.inf, 0.0, 0.0, math.inf]))
    assert found[0] == 0
    assert math.inf > found[1] > found[2]
    assert found[3] == -found[1]
