"""The tuning policy, driven directly."""

import math
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import frace
from frace import Integer, Real, Space
from frace.racing import tuning
from frace.racing.tuning.tuner import Tuner

SPACES = [
    Space({}),
    Space({"x": [1]}),
    Space({"x": [1, 2]}),
    Space(
        {"x": [1, 2, 3], "mode": ["a", "b"]}, forbidden="x == 3 and mode == 'b'", start={"x": 2, "mode": "a"}
    ),
    Space({"x": Real(1e-3, 10, log=True)}),
    Space({"x": Integer(1, 9), "mode": ["a", "b"], "y": Integer("x", 9, when="mode == 'b'")}),
]
BOWL = Space({"x": Real(0, 1), "y": Real(0, 1), "n": Integer(1, 50), "mode": ["a", "b", "c"]})


def tuner(space, budget, seed=0, **options):
    defaults = {"min_runs": 11, "max_runs": None, "confidence": 0.95, "blocks": None}
    return Tuner(space, budget=budget, seed=seed, **defaults | options)


def loss(params):
    bowl = (params["x"] - 0.3) ** 2 + (params["y"] - 0.6) ** 2 + (params["n"] / 50 - 0.4) ** 2
    return bowl + (params["mode"] != "b") / 10


def noisy_bowl(params, block):
    return loss(params) + random.Random(f"{params} {block}").gauss(0, 0.05)


def drive(policy, cost, steps=math.inf):
    made, comparisons = [], []
    while steps > 0 and (runs := policy.ask()):
        assert len(runs) <= policy.runs_left()
        comparisons += policy.tell(np.array([cost(policy.candidates[c - 1], b) for c, b in runs], float))
        made, steps = made + runs, steps - 1
    return made, comparisons


def winner(policy):
    return policy.candidates[policy.ranking()[0].candidate - 1]


@settings(max_examples=120)
@given(
    space=st.sampled_from(SPACES),
    budget=st.integers(4, 130),
    seed=st.integers(0, 1000),
    max_runs=st.none() | st.integers(3, 20),
    blocks=st.none() | st.integers(1, 6),
    odd=st.sampled_from([0.5, math.inf, -math.inf, math.nan]),
    odd_share=st.sampled_from([0, 0.05, 0.5, 1]),
    raise_after=st.integers(0, 20),
    more=st.integers(0, 60),
)
def test_any_small_race_keeps_the_rules(
    space, budget, seed, max_runs, blocks, odd, odd_share, raise_after, more
):
    policy, chance = (
        tuner(space, budget, seed, min_runs=3, max_runs=max_runs, blocks=blocks),
        random.Random(seed),
    )

    def cost(params, block):
        return odd if chance.random() < odd_share else params.get("x", 0) + chance.random()

    first, early = drive(policy, cost, raise_after)
    assert len(first) <= budget
    policy.set_limits(max_runs=max_runs, budget=budget + more)
    rest, late = drive(policy, cost)
    runs, ranking = first + rest, policy.ranking()
    assert len(runs) == len(set(runs)) <= budget + more
    assert max(block for _, block in runs) <= min(max_runs or math.inf, blocks or math.inf)
    assert sorted(placing.candidate for placing in ranking) == sorted({candidate for candidate, _ in runs})
    assert len({tuple(each.items()) for each in policy.candidates}) == len(ranking)
    assert all(space.checked(each) == each for each in policy.candidates)
    assert policy.candidates[: len(space.start)] == space.start
    explained = {candidate for each in early + late for candidate in each.eliminated}
    assert {placing.candidate for placing in ranking if not placing.survivor} <= explained
    rejected = {
        candidate for each in early + late if each.test == "rejected" for candidate in each.eliminated
    }
    assert ranking[0].survivor == (len(rejected) < len(ranking))
    assert not any(placing.survivor for placing in ranking if placing.candidate in rejected)
    if "limit" in policy.stop_reason():
        assert max_runs or blocks


def test_it_learns_where_to_look_and_ends_among_the_best():
    policy = tuner(BOWL, 600)
    runs, comparisons = drive(policy, noisy_bowl)
    sampled = BOWL.decode(np.random.default_rng(0).random((600, 4)))
    assert loss(winner(policy)) < np.quantile([loss(each) for each in sampled], 0.01)
    assert 592 < len(runs) <= 600
    assert (comparisons[-1].test, len(comparisons[-1].candidates)) == ("friedman", 8)
    assert {candidate for candidate, _ in runs[-100:]} == set(comparisons[-1].candidates)
    assert policy.stop_reason() == "the budget of 600 runs was spent"


def test_only_the_order_of_costs_within_a_block_matters():
    plain, _ = drive(tuner(BOWL, 150), noisy_bowl)
    assert (
        drive(tuner(BOWL, 150), lambda params, block: block * math.exp(noisy_bowl(params, block)))[0] == plain
    )


@pytest.mark.parametrize("steps", [3, "final", math.inf])
def test_a_raised_budget_is_spent_whenever_it_comes(steps):
    if steps == "final":
        counted, steps = tuner(BOWL, 100), -1
        while drive(counted, noisy_bowl, 1)[0]:
            steps += 1
    policy = tuner(BOWL, 100)
    first, _ = drive(policy, noisy_bowl, steps)
    policy.set_limits(max_runs=None, budget=300)
    assert 292 < len(first) + len(drive(policy, noisy_bowl)[0]) <= 300


def test_a_small_deterministic_grid_is_settled_exactly_and_leaves_the_rest_of_the_budget():
    policy = tuner(Space({"x": range(12)}), 1000, blocks=3)
    runs, _ = drive(policy, lambda params, block: abs(params["x"] - 6 - block))
    assert (winner(policy), set(Counter(runs).values())) == ({"x": 8}, {1})
    assert policy.stop_reason() == "the best candidates had run on every block, and the limit is 3"


def test_a_budget_that_is_too_small_names_the_least():
    with pytest.raises(frace.InputError, match="at least 4 runs"):
        tuner(BOWL, 3)
    policy = tuner(BOWL, 100)
    with pytest.raises(frace.InputError, match=f"at least {len(policy.ask())}"):
        policy.set_limits(max_runs=None, budget=5)


def test_this_version_makes_this_race():
    """If this fails, stored races no longer replay: see docs/architecture.md on stored formats."""
    policy = tuner(BOWL, 300)
    drive(policy, noisy_bowl)
    assert (tuning.VERSION, len(policy.candidates), winner(policy)) == (
        "1",
        163,
        {"x": 0.32391493, "y": 0.62715253, "n": 20, "mode": "b"},
    )
