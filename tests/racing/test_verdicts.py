import itertools
import math

import numpy as np
import pytest
from scipy import stats

from frace.options import Options
from frace.racing import estimates
from frace.racing.verdicts import Costs, Verdict, judged

BLANK = Verdict("The winner", "the default", "fresh")
SCALES = 10.0 ** np.linspace(-2, 4, 30)
NOISE = np.random.default_rng(1).uniform(0.9, 1.1, 30)


def verdict(own, other, own_capped=(), other_capped=(), chances=1, **options):
    sign = -1 if options.get("maximize") else 1
    costs = (
        Costs(sign * np.array(each, float), np.isin(range(len(each)), capped))
        for each, capped in ((own, own_capped), (other, other_capped))
    )
    return judged(BLANK, *costs, Options(**options), chances)


@pytest.mark.parametrize("objective", ["rank", "mean"])
def test_a_gain_shows_whatever_the_scales_of_the_instances(objective):
    found = verdict(0.6 * SCALES * NOISE, SCALES, objective=objective)
    assert (found.outcome, found.measure, found.won, found.lost) == ("better", "ratio", 30, 0)
    assert 0.54 < found.low < 0.6 < found.high < 0.66
    assert verdict(0.6 * SCALES * NOISE, SCALES, objective=objective, maximize=True).outcome == "worse"


def test_the_figure_follows_the_objective():
    own, other = [0.5] * 27 + [100] * 3, [1] * 30
    assert (verdict(own, other).value, verdict(own, other).outcome) == (0.5, "better")
    by_mean = verdict(own, other, objective="mean")
    assert (by_mean.value, by_mean.outcome) == (pytest.approx(10.45), "undecided")
    assert verdict([0.5] * 29 + [math.inf], other, objective="mean").outcome == "undecided"


def test_the_sentences():
    assert str(verdict([1] * 20, [2] * 20)) == (
        "The winner is better than the default: of 20 fresh blocks it won 20 and lost 0, and its typical "
        "cost is 0.5 times that of the default (95% interval 0.5 to 0.5)."
    )
    assert "mean cost is 3 below that of the default" in str(verdict([-4] * 9, [-1] * 9, objective="mean"))
    assert "1.0002 times" in str(verdict([10_002] * 9, [10_000] * 9))
    assert "same costs on 9" in str(verdict([0] * 9, [0] * 9, objective="mean"))
    assert "no block in common" in str(verdict([], []))


@pytest.mark.parametrize("objective", ["rank", "mean"])
def test_no_claim_is_made_that_one_of_many_rivals_could_get_by_luck(objective):
    own, other = [1] * 11, [2] * 11
    assert verdict(own, other, chances=20, objective=objective).outcome == "better"
    among_many = verdict(own, other, chances=500, objective=objective)
    assert (among_many.outcome, among_many.high) == ("undecided", None)


def test_ties_do_not_hide_a_gain():
    assert verdict([0] * 40 + [1] * 2, [1] * 15 + [0] * 27).outcome == "better"


def test_a_capped_run_is_a_bound_and_never_a_cost():
    own, other = 0.5 * NOISE, np.ones(30)
    found = verdict(own, other, other_capped=[0], objective="time")
    assert (found.outcome, found.bound, found.low) == ("better", "at most", None)
    found = verdict(own, other, own_capped=[0], objective="time")
    assert (found.outcome, found.bound, found.high, found.won) == ("undecided", "at least", None, 29)
    assert verdict(own, other, [0], [1], objective="time").value is None


def test_the_interval_of_means_is_that_of_every_choice_of_signs():
    own, other = np.random.default_rng(0).lognormal(size=(2, 14))
    subsets = np.array(list(itertools.product([0, 1], repeat=14))[1:])
    ratios, shifts = subsets @ own / (subsets @ other), subsets @ (own - other) / subsets.sum(axis=1)
    for found, values in (
        (estimates.mean_ratio(own, other, 0.95), ratios),
        (estimates.mean_shift(own, other, 0.95), shifts),
    ):
        assert [(values < found.low).mean(), (values > found.high).mean()] == pytest.approx(
            [0.022] * 2, abs=0.007
        )


def test_the_signed_rank_chance_is_scipys_far_into_the_tail():
    for shift in (0.5, 1.2):
        gaps = np.random.default_rng(0).normal(shift, 1, 30)
        exact = stats.wilcoxon(gaps, alternative="greater", method="exact").pvalue
        assert estimates.signed_rank_chance(gaps) == pytest.approx(exact, rel=0.1)
