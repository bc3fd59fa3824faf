"""Results, listings and explanations."""

import numpy as np
import pytest

import frace
from tests.support import SPACE, noisy

pytestmark = pytest.mark.usefixtures("instant")


def by_x(job):
    return job.params["x"] // 2 + job.block % 3


def test_standings_hold_each_candidates_own_figures(db):
    result = frace.race(noisy, SPACE, db=db, maximize=True)
    costs = result.to_frame().groupby("candidate")["cost"]
    for each in result.candidates():
        own = costs.get_group(each["candidate"])
        assert (each["runs"], each["median"], each["mean"]) == pytest.approx(
            (len(own), own.median(), own.mean())
        )
    assert result.best.params["x"] == 5
    assert np.mean([each.mean_rank for each in result.survivors]) == (len(result.survivors) + 1) / 2


def test_the_result_says_who_is_level_why_it_stopped_and_what_it_saved(db):
    text = str(frace.race(by_x, {"x": [0, 1, 2, 3]}, db=db))
    assert "1 other candidate, 1 with identical costs" in text
    assert "limit of 50 runs" in text
    assert "saved 78 (39%) of the full factorial's 200" in text


def test_no_winner_is_praised_when_all_costs_tie(db):
    result = frace.race(lambda job: job.block, SPACE, db=db, max_runs=12)
    assert "cannot tell them apart" in str(result)
    assert "Winner" not in str(result)
    assert "could not tell" in frace.why(result.name, 1, db=db)["explanation"]


def test_why_names_the_comparison_the_rival_and_the_margin(db):
    frace.race(by_x, {"x": [4, 0, 2]}, name="r", db=db)
    answer = frace.why("r", 1, db=db)
    assert (answer["comparison"], answer["block"], answer["against"], answer["margin"]) == (1, 11, 2, 22)
    assert "rank sum was 33, against 11 for the best, candidate 2 (x=0)" in answer["explanation"]
    assert "won after 11 runs" in frace.why("r", 2, db=db)["explanation"]
    with pytest.raises(frace.InputError, match="candidates 1 to 3"):
        frace.why("r", 4, db=db)


def test_why_explains_a_pair(db):
    frace.race(by_x, {"x": [2, 0]}, name="r", db=db)
    assert "signed-rank test on 11 blocks" in frace.why("r", 1, db=db)["explanation"]


def test_best_across_races_lists_winners_by_median_within_a_problem(db):
    for name, values in {"worse": [4, 6], "better": [2, 8]}.items():
        frace.race(by_x, {"x": values}, name=name, db=db)
    frace.race(noisy, SPACE, name="other", db=db, max_runs=11)
    frace.register(noisy, SPACE, name="unstarted", db=db)
    assert [each["race"] for each in frace.best(db=db)] == ["better", "worse", "other"]
    assert [each["race"] for each in frace.best(db=db, problem="BY_X", top=1)] == ["better"]
    assert frace.best(db=db, selection="dmab") == []
    with pytest.raises(frace.InputError, match="Did you mean 'dmab'"):
        frace.best(db=db, selection="dmap")


def test_runs_can_be_paged_and_filtered(db, monkeypatch):
    frace.race(noisy, SPACE, name="r", db=db, max_runs=11)
    everything = list(frace.runs("r", db=db))
    monkeypatch.setattr("frace_storage.queries._Lookup.STRETCH", 4)
    assert list(frace.runs("r", db=db)) == everything
    assert list(frace.runs("r", db=db, after=10, limit=5)) == everything[10:15]
    assert list(frace.runs("r", db=db, candidate=2)) == [run for run in everything if run["candidate"] == 2]


def test_the_frame_keeps_parameters_and_details_apart_from_its_own_columns(db):
    def cost(job):
        return frace.Outcome(job.params["cost"] + 1, {"twice": 2 * job.params["cost"]})

    frame = frace.race(cost, {"cost": [5, 7]}, db=db).to_frame()
    assert frame[["params.cost", "cost", "details.twice"]][:2].to_numpy().tolist() == [[5, 6, 10], [7, 8, 14]]


def test_a_race_without_runs_can_be_read(db):
    result = frace.load(frace.register(noisy, SPACE, db=db), db=db)
    assert result.to_frame().empty
    assert "no winner" in str(result)
    assert "still in the race" in frace.why(result.name, 1, db=db)["explanation"]
