import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from frace import Space
from frace.options import Options
from frace.racing.grid import GridRace
from frace.racing.judge import Judge
from tests.racing.simulation import simulate
from tests.racing.test_grid import play


def efforts(speeds, blocks=50, seed=0):
    """Blocks × candidates, on instances that differ tenfold."""
    rng = np.random.default_rng(seed)
    return rng.lognormal(0, 0.3, (blocks, len(speeds))) * 10 ** rng.random((blocks, 1)) * speeds


def timed(costs, *more, **options):
    return play(costs, *more, objective="time", **options)


def assert_exact(race, candidates):
    rows = race.rows(
        candidates, range(1, race.observed.block[np.isin(race.observed.candidate, candidates)].max() + 1)
    )
    assert (rows >= 0).all()
    assert not race.observed.having("capped")[rows].any()


@settings(max_examples=60)
@given(
    st.integers(0, 10**6),
    st.integers(1, 12),
    st.sampled_from([1, 2, 5, 14]),
    st.sampled_from([None, 0.5, 20, 10_000]),
    st.booleans(),
)
def test_any_race_ends_exact_passes_its_audit_and_resumes(seed, count, blocks, cutoff, has_default):
    rng = np.random.default_rng(seed)
    costs = np.floor(efforts(rng.lognormal(0, 2, count), blocks, seed))
    costs[rng.random(costs.shape) < rng.choice([0, 0.1, 0.8])] = math.inf
    costs[rng.random(costs.shape) < 0.01] = math.nan
    space = Space({"x": list(range(count))}, start={"x": 0} if has_default else ())
    options = Options(objective="time", cutoff=cutoff, min_runs=4, instances=[0] * blocks, deterministic=True)

    def cost(params, block):
        return float(costs[block - 1, params["x"]])

    race = simulate(GridRace(space, options), options, cost, steps=5000)
    assert race.last.stop_reason
    assert not len(race.open().number)
    if race.survivors:
        assert_exact(race, list(race.survivors))
    if has_default:
        assert not race.observed.having("capped")[race.observed.candidate == 1].any()
    assert (race.trials.limit <= (cutoff or math.inf)).all()
    if cutoff != 0.5:
        assert (np.ceil(race.trials.limit) == race.trials.limit).all()

    def forgetful(history):
        step = GridRace(space, options).step(history)
        for made in step.comparisons:
            if again := Judge(options).again(history, made):
                assert set(made.eliminated) <= set(again.eliminated)
        return step

    resumed = simulate(SimpleNamespace(step=forgetful), options, cost)
    assert np.array_equal(resumed.trials, race.trials)
    assert resumed.survivors == race.survivors


@pytest.mark.parametrize("cutoff", [None, 3600])
def test_slow_candidates_cost_a_fraction_of_their_time(cutoff):
    costs = efforts(np.geomspace(300, 1, 30))
    capped, full = timed(costs, cutoff=cutoff), timed(costs, cutoff=cutoff, capping=False)
    assert 30 in capped.survivors
    assert capped.spent < full.spent / 8


@pytest.mark.parametrize("options", [{"capping": False}, {"eliminate": False}])
def test_without_capping_every_run_gets_the_cutoff(options):
    assert set(timed(efforts([1, 2, 50]), cutoff=100, **options).trials.limit) == {100}


@pytest.mark.parametrize("block", [0, 3, 12, 49])
def test_one_long_run_does_not_remove_a_good_candidate(block):
    costs = efforts([1]) * np.array([1.02] * 7 + [1])
    costs[block, -1] = math.inf
    assert 8 in timed(costs, cutoff=1000).survivors


def test_only_pilots_and_the_last_survivors_run_a_block_that_nobody_finishes():
    costs = efforts([1, 1] + [3] * 28)
    costs[:4] = math.inf
    race = timed(costs, cutoff=100)
    assert len(set(race.observed.candidate[race.observed.block == 2])) < 10
    assert_exact(race, list(race.survivors))


def test_a_candidate_that_never_finishes_leaves_without_a_cutoff():
    costs = efforts([1, 1])
    costs[7, 1] = math.inf
    race = timed(costs)
    assert list(race.survivors) == [1]
    assert race.spent < 10 * costs[:, 0].sum()


def test_efforts_may_all_be_zero():
    race = timed(np.zeros((50, 7)), cutoff=10)
    assert (len(race.survivors), race.committed) == (7, 350)


def test_a_slow_default_runs_every_block_before_it_leaves():
    race = timed(efforts([30, 1, 2]), cutoff=1000, start={"x": 0})
    assert list(race.survivors) == [2]
    assert race.observed.block[race.observed.candidate == 1].size == 50


@pytest.mark.parametrize(("before", "after"), [(12, 30), (50, 12)])
@pytest.mark.parametrize("steps", [3, math.inf])
def test_the_limit_of_runs_may_change_at_any_step(before, after, steps):
    costs = efforts([1] * 8)
    race = timed(costs, None, steps, cutoff=1000, max_runs=before)
    options = Options(objective="time", cutoff=1000, max_runs=after)
    race.apply(GridRace(Space({"x": list(range(8))}), options).step(race))
    race = timed(costs, race, cutoff=1000, max_runs=after)
    assert race.observed.block.max() == (max(before, after) if steps == math.inf else after)
    assert_exact(race, list(race.survivors))


def test_trials_stay_open_across_steps():
    race, waiting = timed(efforts([1] * 20), None, 8, cutoff=1000), []
    for _ in range(20):
        waiting.append(np.count_nonzero(race.open().number > race.last.due))
        timed(efforts([1] * 20), race, 1, cutoff=1000)
    assert np.median(waiting) >= 20


def test_limits_have_no_more_digits_than_the_target_takes():
    limits = set(timed(efforts([0.1, 0.2, 3]), cutoff=60.5, cutoff_digits=0).trials.limit) - {60.5}
    assert limits
    assert all(limit.is_integer() for limit in limits)
