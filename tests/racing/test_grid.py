import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from frace import Space
from frace.options import Options
from frace.racing.grid import GridRace
from frace.racing.judge import Judge
from tests.racing.simulation import simulate
from tests.support import ROOT


def play(costs, history=None, steps=math.inf, start=(), **options):
    """`costs` is blocks × candidates."""
    options, space = Options(**options), Space({"x": list(range(len(costs[0])))}, start=start)

    def cost(params, block):
        return float(costs[block - 1][params["x"]])

    return simulate(GridRace(space, options), options, cost, history, steps)


def check_races(path):
    cases = json.loads(path.read_text())["cases"]
    for case in cases:
        race = play(case["costs"], min_runs=case["first_test"], confidence=case["confidence"])
        left = {candidate: made.blocks[-1] for made in race.comparisons for candidate in made.eliminated}
        assert [left.get(n + 1) for n in range(len(race.candidates))] == case["eliminated_at"], case["name"]
        assert (race.committed, race.observed.block[-1]) == (case["total_runs"], case["blocks_used"])
        ranks = Judge(Options()).mean_ranks(race, list(race.survivors), range(1, case["blocks_used"] + 1))
        assert list(race.survivors)[ranks.argmin()] == case["winner"] + 1, case["name"]
    return len(cases)


def test_races_match_irace():
    assert check_races(ROOT / "tests/data/friedman-races.json") > 4


def test_all_reference_races_match_irace(shared):
    assert check_races(shared / "data/friedman/races.json") == 24


@given(
    arrays(float, (14, 6), elements=st.integers(0, 3).map(float) | st.just(math.inf)),
    st.integers(0, 2),
    st.sampled_from(["rank", "mean"]),
)
def test_each_comparison_is_the_test_made_afresh_on_its_survivors(noise, slope, objective):
    race = play(noise + slope * np.arange(6), min_runs=3, max_runs=14, objective=objective)
    survivors = list(range(1, 7))
    for done, made in enumerate(race.comparisons, 3):
        assert made == Judge(Options(objective=objective)).test(race, survivors, range(1, done + 1))
        survivors = [each for each in survivors if each not in made.eliminated]
    assert list(race.survivors) == survivors != []
    assert race.repeats == 0


def test_without_elimination_every_run_is_made_and_certain():
    assert play([[3, 1, 2]] * 20, steps=0, max_runs=20, eliminate=False).last.certain == 60
    race = play([[3, 1, 2]] * 20, max_runs=20, eliminate=False)
    assert (race.committed, race.comparisons) == (60, [])


def test_only_blocks_before_the_first_test_are_certain():
    race = play([[3, 1, 2]], steps=0)
    assert (race.last.due, race.last.certain, race.trial_count) == (3, 33, 150)


def test_a_rejected_candidate_leaves_at_once():
    race = play([[1, math.nan, 2]] * 50)
    assert (race.comparisons[0].test, race.comparisons[0].eliminated) == ("rejected", [2])
    assert race.observed.block[race.observed.candidate == 2].tolist() == [1]


def test_a_race_can_lose_every_candidate():
    race = play([[math.nan, math.nan]])
    assert "rejected every" in race.last.stop_reason
    assert not race.survivors


def test_a_raised_limit_gives_the_longer_race():
    costs = np.random.default_rng(0).random((50, 8)) + np.arange(8) / 30
    assert play(costs, play(costs, max_runs=15)).comparisons == play(costs).comparisons


@pytest.mark.parametrize(("objective", "winner"), [("rank", 2), ("mean", 1)])
def test_rare_disasters_count_under_the_mean_even_if_they_come_late(objective, winner):
    costs = [[1.0, 100 if block > 20 and block % 5 == 0 else 0.9, 2.0] for block in range(1, 51)]
    assert list(play(costs, start={"x": 0}, objective=objective).survivors) == [winner]
