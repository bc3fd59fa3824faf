import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from frace.errors import InputError
from frace.racing.full import FRace
from frace.racing.statistics import compare
from tests.support import ROOT


def new_race(count, **options):
    defaults = {"min_runs": 11, "max_runs": 50, "confidence": 0.95}
    return FRace([{"x": x} for x in range(count)], **defaults | options)


def play(race, costs):
    """Race to the end. Returns the runs asked for, and the comparisons."""
    asked, comparisons = [], []
    while runs := race.ask():
        asked += runs
        comparisons += race.tell(
            np.array([costs[block - 1][candidate - 1] for candidate, block in runs], float)
        )
    return asked, comparisons


def check_races(path):
    cases = json.loads(path.read_text())["cases"]
    for case in cases:
        count = len(case["costs"][0])
        race = new_race(count, min_runs=case["first_test"], confidence=case["confidence"])
        asked, comparisons = play(race, case["costs"])
        left = {candidate: made.block for made in comparisons for candidate in made.eliminated}
        assert [left.get(number) for number in range(1, count + 1)] == case["eliminated_at"], case["name"]
        assert (len(asked), asked[-1][1]) == (case["total_runs"], case["blocks_used"]), case["name"]
        assert race.ranking()[0].candidate == case["winner"] + 1, case["name"]
    return len(cases)


def test_races_match_irace():
    assert check_races(ROOT / "tests/data/friedman-races.json") > 4


def test_all_reference_races_match_irace(shared):
    assert check_races(shared / "data/friedman/races.json") == 24


@given(arrays(float, (14, 6), elements=st.integers(0, 3).map(float) | st.just(math.inf)), st.integers(0, 2))
def test_each_comparison_is_the_test_made_afresh_on_its_survivors(noise, slope):
    costs = noise + slope * np.arange(6)
    race = new_race(6, min_runs=3, max_runs=14)
    most = race.runs_left()
    asked, comparisons = play(race, costs)
    survivors = list(range(1, 7))
    for made in comparisons:
        afresh = compare(costs[: made.block, np.array(survivors) - 1], 0.95)
        assert made == afresh.comparison(made.block, np.array(survivors))
        survivors = [each for each in survivors if each not in made.eliminated]
    ranking = race.ranking()
    assert sorted(each.candidate for each in ranking if each.survivor) == survivors != []
    left = {candidate: made.block for made in comparisons for candidate in made.eliminated}
    blocks = [left.get(each.candidate, math.inf) for each in ranking]
    assert blocks == sorted(blocks, reverse=True)
    assert len(set(asked)) == len(asked) <= most


def test_without_elimination_every_run_is_made_and_certain():
    race = new_race(3, max_runs=20, eliminate=False)
    assert len(list(race.ahead(certain=True))) == 57
    asked, comparisons = play(race, [[3, 1, 2]] * 20)
    assert (len(asked), comparisons) == (60, [])
    assert [each.candidate for each in race.ranking()] == [2, 3, 1]


def test_only_blocks_before_the_first_test_are_certain():
    assert max(block for _, block in new_race(3).ahead(certain=True)) == 11
    assert max(block for _, block in new_race(3).ahead(certain=False)) == 50


def test_a_rejected_candidate_leaves_at_once():
    race = new_race(3)
    asked, comparisons = play(race, [[1, math.nan, 2]] * 50)
    assert (comparisons[0].test, comparisons[0].eliminated) == ("rejected", [2])
    assert [run for run in asked if run[0] == 2] == [(2, 1)]


def test_a_race_can_lose_every_candidate():
    race = new_race(2)
    play(race, [[math.nan, math.nan]])
    assert "rejected every" in race.stop_reason()
    assert not any(each.survivor for each in race.ranking())


def test_a_raised_limit_gives_the_longer_race():
    costs = np.random.default_rng(0).random((50, 8)) + np.arange(8) / 30
    whole, parts = new_race(8), new_race(8, max_runs=15)
    first = play(parts, costs)[1]
    with pytest.raises(InputError, match="reached block 15"):
        parts.set_limits(max_runs=14, budget=None)
    parts.set_limits(max_runs=50, budget=None)
    assert first + play(parts, costs)[1] == play(whole, costs)[1]
