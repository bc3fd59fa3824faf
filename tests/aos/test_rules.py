"""Credit schemes and selection rules, by hand-worked sequences and against their formulas."""

import math
import random
from collections import Counter

import pytest
from scipy.stats import chisquare

import aos
from aos.credit import Windowed
from aos.randomness import Random
from aos.rules import AdaptivePursuit, Bandit, DynamicBandit, ProbabilityMatching

GAINS = [(0, 4), (1, 2), (0, 0), (0, 1), (1, 0), (0, 0), (1, 3)]


@pytest.mark.parametrize(
    ("scheme", "rewards"),
    [
        ("xabs", [4, 2, 4, 1, 2, 1, 3]),
        ("avgabs", [4, 2, 2, 0.5, 1, 0.5, 1.5]),
        ("xnorm", [1, 0.5, 1, 1, 0.5, 1, 1]),  # instant values: 1, 0.5, 0, 1, 0, 0, 1
        ("avgnorm", [1, 0.5, 0.5, 0.5, 0.25, 0.5, 0.5]),
    ],
)
def test_hand_worked_rewards(scheme, rewards):
    credit = Windowed(2, scheme, window=2)
    assert [credit.reward(*each) for each in GAINS] == rewards


@pytest.mark.parametrize("window", [1, 3, 50, 512])
@pytest.mark.parametrize("scheme", aos.CREDITS)
def test_rewards_follow_their_definition(scheme, window):
    credit, chance, gains, values = Windowed(3, scheme, window), random.Random(0), [], [[], [], []]
    for step in range(4000):
        operator = chance.randrange(3)
        gains.append(chance.expovariate(0.1) * (chance.random() < 0.2) * (step % 2000 < 900))
        norm = max(gains[-window:]) if "norm" in scheme and gains[-1] else 1
        values[operator].append(gains[-1] / norm)
        last = values[operator][-window:]
        expected = max(last) if scheme.startswith("x") else sum(last) / len(last)
        assert credit.reward(operator, gains[-1]) == pytest.approx(expected, rel=1e-12, abs=0)


def assert_draws(rule, probabilities):
    draws = Random(1)
    counts = Counter(rule.select(draws) for _ in range(20_000))
    possible = [j for j, p in enumerate(probabilities) if p]
    assert set(counts) == set(possible)
    if len(possible) > 1:
        expected = [20_000 * probabilities[j] for j in possible]
        assert chisquare([counts[j] for j in possible], expected).pvalue > 1e-4


def taught(rule, *rewards):
    draws = Random(2)
    for operator, reward in rewards:
        rule.update(operator, reward, draws)
    return rule


def test_probability_matching():
    rule = ProbabilityMatching(3, p_min=0.1, alpha=0.5)
    assert_draws(rule, [1 / 3] * 3)
    assert taught(rule, (0, 6), (1, 0)).quality == [3.5, 0.5, 1]
    assert_draws(rule, [0.1 + 0.7 * 0.7, 0.1 + 0.7 * 0.1, 0.1 + 0.7 * 0.2])


def test_tiny_qualities_become_zero_and_then_the_choice_is_uniform():
    rule = taught(ProbabilityMatching(2, p_min=0, alpha=0.9), *[(0, 0)] * 305)
    assert rule.quality == [0, 1]
    assert_draws(rule, [0, 1])
    assert_draws(taught(rule, *[(1, 0)] * 305), [0.5, 0.5])


def test_adaptive_pursuit():
    rule = AdaptivePursuit(4, p_min=0.1, alpha=0.5, beta=0.5)
    assert_draws(taught(rule, (2, 3)), [0.175, 0.175, 0.475, 0.175])
    assert_draws(taught(rule, (0, 9)), [0.4375, 0.1375, 0.2875, 0.1375])
    assert_draws(taught(AdaptivePursuit(3, 0, 0.5, 0.9), *[(1, 5)] * 400), [0, 1, 0])


def test_pursuit_breaks_ties_uniformly():
    rule, draws, counts = taught(AdaptivePursuit(3, 0, 1, 1), (1, 0)), Random(3), Counter()
    for _ in range(4000):
        rule.update(1, 0, draws)
        counts[rule.select(draws)] += 1
    assert set(counts) == {0, 2}
    assert chisquare(list(counts.values())).pvalue > 1e-4


def test_a_bandit_tries_every_operator_first_then_breaks_ties_uniformly():
    rule = Bandit(3, scaling=1)
    assert_draws(rule, [1 / 3] * 3)
    assert_draws(taught(rule, (1, 100)), [0.5, 0, 0.5])
    assert_draws(taught(rule, (0, 100), (2, 0)), [0.5, 0.5, 0])


@pytest.mark.parametrize(("scaling", "chosen"), [(2.0, 0), (2.1, 1)])
def test_hand_worked_bandit(scaling, chosen):
    # Means 2 and 1, counts 3 and 1: the bonuses differ by C √(ln 4) (1 − 1/√3) = 0.498 C.
    rule = taught(Bandit(2, scaling), (0, 1), (0, 2), (0, 3), (1, 1))
    assert rule.select(Random(0)) == chosen


@pytest.mark.parametrize(("gamma", "restarts"), [(0.29, True), (0.31, False)])
def test_hand_worked_page_hinkley_test(gamma, restarts):
    # m goes 0.15, 0.3, then 0.3 + (0.325 − 0.775) + 0.15 = 0, which is 0.3 below its peak.
    rule = taught(DynamicBandit(2, 0, gamma), (1, 0), (0, 1), (0, 1), (0, 0.325))
    assert_draws(rule, [0.5, 0.5] if restarts else [1, 0])


@pytest.mark.parametrize("gamma", [math.inf, 3.0])
def test_bandits_follow_their_formulas(gamma):
    rule, draws, chance, restarts = DynamicBandit(4, 0.7, gamma), Random(0), random.Random(0), 0
    n, q, m, peak = ([0.0] * 4 for _ in range(4))
    for step in range(12_000):
        i = rule.select(draws)
        if 0 in n:
            assert n[i] == 0
        else:
            scores = [q[j] + 0.7 * math.sqrt(math.log(sum(n)) / n[j]) for j in range(4)]
            assert scores[i] == pytest.approx(max(scores), rel=1e-12)
        reward = chance.random() * (1 + 3 * (i == step // 3000))
        rule.update(i, reward, draws)
        n[i] += 1
        q[i] += (reward - q[i]) / n[i]
        m[i] += reward - q[i] + 0.15
        peak[i] = max(peak[i], abs(m[i]))
        if peak[i] - abs(m[i]) > gamma:
            n, q, m, peak = ([0.0] * 4 for _ in range(4))
            restarts += 1
    assert bool(restarts) == (gamma < math.inf)


@pytest.mark.parametrize("selection", aos.RULES)
@pytest.mark.parametrize("operators", [1, 2, 70])
def test_a_selector_learns_which_operator_gains(selection, operators):
    values = {"window": 20, "p_min": 0.001, "alpha": 0.3, "beta": 0.3, "scaling": 0.1, "gamma": 100}
    selector = aos.Selector(
        operators, selection, "xabs", 1, **{key: values[key] for key in aos.grid(selection)}
    )
    chosen = []
    for _ in range(3000):
        chosen.append(selector.select())
        selector.update(chosen[-1], 1 if chosen[-1] == operators - 1 else -1)
    assert chosen[-500:].count(operators - 1) > 400
