import heapq
import json
import math
import random
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from frace import Integer, Real, Space
from frace.errors import InputError
from frace.options import Options
from frace.racing.history import History
from frace.racing.judge import Judge
from frace.racing.objectives import Objective
from frace.racing.records import Answer, Step, Trial
from frace.racing.search import Search, default_width, lessons
from tests.racing.simulation import simulate

PLANE = {"x": Real(0, 1), "y": Real(0, 1)}
SPACES = [
    Space(PLANE),
    Space(PLANE, start={"x": 0.2, "y": 0.9}),
    Space({"x": [0.5]}),
    Space({}),
    Space({"x": [0.1, 0.3, 0.9]}, start=[{"x": 0.9}, {"x": 0.1}]),
    Space({"x": Integer(0, 5), "y": Integer(0, 5, when="x > 2")}, forbidden="x == 1"),
]


def bowl(params):
    return sum((value - 0.3) ** 2 for value in params.values())


def chance(params, block):
    return random.Random(f"{block} {params}")


def noisy(params, block):
    return (0.1 + bowl(params)) * chance(params, block).lognormvariate(0, 0.3)


def troubled(params, block):
    return chance(params, block).choices([noisy(params, block), math.inf, math.nan, 0.0], [20, 3, 1, 3])[0]


COSTS = [noisy, troubled, lambda params, _: bowl(params), lambda *_: 0.0, lambda *_: math.inf]


class Checked:
    """A search whose every step is held to what the driver and the audit rely on."""

    def __init__(self, space, options, earlier=()):
        self.space, self.options, self.earlier = space, options, earlier
        self.search = Search(space, options, earlier)

    def step(self, history):
        step, options = self.search.step(history), self.options
        if history.steps % 5 == 2:
            assert step == Search(self.space, options, self.earlier).step(history)
        json.dumps([step.memo, step.leaders, step.trials, step.due], allow_nan=False)
        assert history.committed + len(step.trials) <= (options.budget or math.inf)
        assert all(self.space.checked(each) == each for each in step.candidates)
        assert not any(each in history.candidates for each in step.candidates)
        self.check_trials(history, step.trials)
        self.check_comparisons(history, step)
        if step.stop_reason:
            assert not step.trials and not len(history.open().number)
        else:
            assert history.taken < step.due <= history.trial_count + len(step.trials)
        return step

    def check_trials(self, history, trials):
        options, observed, waiting = self.options, history.observed, history.open()
        cells = [*zip(waiting.candidate, waiting.block, strict=True), *(each[:2] for each in trials)]
        assert len(set(cells)) == len(cells)
        for candidate, block, limit in trials:
            assert 1 <= block <= options.block_limit
            if options.objective != "time" or (options.cutoff and not options.capping):
                assert limit == options.cutoff
            assert 0 < (limit or math.inf) <= (options.cutoff or math.inf)
            if limit and options.cutoff_digits is not None:
                assert round(limit, options.cutoff_digits) == limit
            if (row := history.rows([candidate], [block]).item()) >= 0:
                assert observed.having("capped")[row] and (limit or math.inf) > observed.cost[row]
        if options.objective == "time" and options.time_budget:
            promised = waiting.limit.sum() + sum(each.limit for each in trials)
            assert history.spent + promised <= options.time_budget

    def check_comparisons(self, history, step):
        leaving = {each for made in step.comparisons for each in made.eliminated}
        assert set(history.survivors) - leaving <= set(step.leaders)
        assert not leaving & set(step.leaders)
        for made in step.comparisons:
            assert not np.isnan(made.scores).any()
            if again := Judge(self.options).again(history, made):
                assert set(made.eliminated) <= set(again.eliminated)
                assert asdict(replace(again, eliminated=made.eliminated)) == asdict(made)
            elif made.test == "screening":
                assert made.scores == sorted(made.scores)


def tune(space, cost, history=None, steps=2_000, earlier=(), search=Search, **given):
    options = Options(**given)
    return simulate(search(space, options, earlier), options, cost, history, steps)


def winner(race):
    return race.candidates[race.leaders[0] - 1]


@st.composite
def any_options(draw):
    def maybe(*values):
        return draw(st.sampled_from(values))

    given = {
        "seed": draw(st.integers(0, 99)),
        "objective": maybe("rank", "mean", "time", "time"),
        "instances": list(range(maybe(0, 0, 3, 20))),
        "deterministic": maybe(False, False, True),
        "width": maybe(None, 1, 30),
        "min_runs": maybe(2, 11),
        "max_runs": maybe(None, None, 12),
    }
    if given["objective"] == "time":
        given |= {"cutoff": maybe(0.5, 30, None), "capping": maybe(True, True, False)}
        given["cutoff_digits"] = maybe(None, 1)
    budgets = [{"budget": 4}, {"budget": 13}, {"budget": 70}, {"wall_time": 50}, {"wall_time": 1}]
    return given | maybe(*budgets, {"time_budget": 10, "budget": 90}, {"time_budget": 0.3, "budget": 50})


@settings(max_examples=30, deadline=None)
@given(st.sampled_from(SPACES), st.sampled_from(COSTS), any_options())
def test_every_race_keeps_the_rules_and_ends(space, cost, options):
    assume(options.get("capping", True) or (options["cutoff"] or 0) < options.get("time_budget", math.inf))
    race = tune(space, cost, search=Checked, **options)
    assert race.last.stop_reason
    assert set(race.leaders) == set(race.survivors)
    observed = race.observed
    assert not set(observed.candidate[observed.having("rejected")]) & set(race.survivors)


def busy_share(slots, budget, seed):
    """Drives a race as the driver does, on a simulated clock, with runs that take from 0.03 to 3 seconds."""
    space = Space(PLANE)
    options = Options(budget=budget, seed=seed, width=default_width(space, Options(budget=budget), slots))
    search, history, rng = Search(space, options), History(), random.Random(seed)
    free, ends, now, work = [0.0] * slots, [], 0.0, 0.0
    history.apply(search.step(history))
    while not history.last.stop_reason:
        while len(ends) < history.trial_count:
            begin = max(heapq.heappop(free), now, *ends[: max(len(ends) + 1 - options.width, 0)][-200:])
            work += (seconds := 0.03 * 100 ** rng.random())
            ends.append(begin + seconds)
            heapq.heappush(free, ends[-1])
        due, trials = history.last.due, history.open(history.last.due)
        now = max(ends[:due])
        costs = map(noisy, (history.candidates[each - 1] for each in trials.candidate), trials.block)
        history.take(due, Objective.of(options).observe(Answer("ok", cost, 1.0, None) for cost in costs))
        history.apply(search.step(history))
    return work / (slots * now)


@pytest.mark.parametrize(
    ("slots", "budget", "least"), [(16, 500, 0.75), pytest.param(32, 2_000, 0.85, marks=pytest.mark.long)]
)
def test_many_slots_stay_busy(slots, budget, least):
    assert busy_share(slots, budget, seed=0) >= least


def test_the_width_is_the_same_for_a_few_slots():
    widths = [default_width(SPACES[0], Options(budget=500), slots) for slots in (1, 4, 5)]
    assert widths[0] == widths[1] < widths[2]


@pytest.mark.parametrize(
    "options", [{"budget": 3}, {"objective": "time", "time_budget": 5, "cutoff": 9, "capping": False}]
)
def test_a_budget_that_buys_nothing_is_refused(options):
    with pytest.raises(InputError, match="too small"):
        Search(SPACES[0], Options(**options))


def test_a_space_without_allowed_candidates_is_refused(monkeypatch):
    monkeypatch.setattr("frace.racing.search.proposals.MOST_DRAWN", 100)
    with pytest.raises(InputError, match="No allowed candidate"):
        tune(Space(PLANE, forbidden="x * y < 2"), noisy, budget=20)


def test_a_huge_budget_begins_with_small_steps():
    assert tune(SPACES[0], noisy, budget=10**9, steps=3).trial_count < 200


@pytest.mark.parametrize("options", [{}, {"max_runs": 20}, {"width": 30}])
def test_a_noisy_race_ends_with_a_test_of_the_winner_and_the_default(options):
    race = tune(SPACES[1], noisy, budget=200, **options)
    last = race.comparisons[-1]
    assert bowl(winner(race)) < 0.03
    assert last.test != "screening" and len(last.blocks) >= 11
    assert race.committed > 195
    assert {1, race.leaders[0]} <= set(last.candidates)


def test_luck_does_not_win_where_the_first_candidates_ignore_the_seed():
    def cost(params, block):
        lottery = abs(params["x"] - 0.3) < 0.03
        return bowl(params) + (chance(params, block).gauss(0.05, 0.1) if lottery else 0)

    races = [tune(Space(PLANE), cost, search=Checked, budget=200, seed=seed) for seed in range(6)]
    assert all(race.last.memo["seeds_matter"] for race in races)
    assert sum(abs(winner(race)["x"] - 0.3) < 0.03 for race in races) <= 1


def test_it_notices_that_the_seed_changes_nothing_and_refines():
    race = tune(SPACES[0], lambda params, _: bowl(params), budget=80)
    assert len(race.candidates) >= 70
    assert bowl(winner(race)) < 1e-8


def test_costs_that_repeat_by_chance_do_not_hide_the_noise():
    race = tune(SPACES[0], lambda *run: float(chance(*run).random() < bowl(run[0])), budget=100)
    assert race.observed.block[-1] > 11


def test_a_narrow_optimum_beside_a_wide_one_is_found():
    def cost(params, _):
        return min(0.1 + bowl(params), 8 * ((params["x"] - 0.85) ** 2 + (params["y"] - 0.8) ** 2))

    assert cost(winner(tune(SPACES[0], cost, budget=100)), 1) < 0.01


def test_with_every_instance_known_the_best_mean_wins():
    def cost(params, block):
        return bowl(params) + chance(params, block).gauss(0, 0.1)

    race = tune(SPACES[0], cost, budget=115, objective="mean", instances=list(range(5)), deterministic=True)
    observed = race.observed
    complete = np.flatnonzero(np.bincount(observed.candidate) == 5)
    assert race.leaders[0] == complete[np.bincount(observed.candidate, observed.cost)[complete].argmin()]


def test_rare_disasters_count_under_the_mean():
    def cost(params, block):
        return {"default": 1.0, "slow": 2.0, "risky": 0.9 if block % 5 else 100.0}[params["mode"]]

    space = Space({"mode": ["risky", "slow", "default"]}, start={"mode": "default"})
    options = {"budget": 100, "instances": list(range(50)), "shuffle": False}
    assert winner(tune(space, cost, objective="mean", **options))["mode"] == "default"
    assert winner(tune(space, cost, **options))["mode"] == "risky"


def test_a_default_that_is_best_is_kept():
    space = Space(dict.fromkeys("abcdef", Real(0, 1)), start=dict.fromkeys("abcdef", 0.3))
    winners = [
        tune(space, lambda params, block, turn=turn: noisy(params, block + 1000 * turn), budget=80).leaders[0]
        for turn in range(5)
    ]
    assert winners.count(1) >= 3


def test_the_one_switch_that_helps_the_default_is_found_and_capping_pays():
    def effort(params, block):
        slowdown = 3 ** sum(params[name] for name in "abcdefg") / (2 if params["h"] else 1)
        return slowdown * chance(params, block).lognormvariate(0, 0.3)

    space = Space({name: [0, 1] for name in "abcdefgh"}, start=dict.fromkeys("abcdefgh", 0))
    race = tune(space, effort, objective="time", cutoff=100, time_budget=500)
    assert winner(race) == space.start[0] | {"h": 1}
    assert race.committed > 100  # a typical candidate takes 30
    observed, rows = race.observed, race.standing_rows()
    assert not {1, race.leaders[0]} & set(observed.candidate[rows][observed.having("capped")[rows]])


def test_a_wall_time_is_met():
    race = tune(SPACES[0], noisy, wall_time=200)
    assert 190 <= race.clock <= 202
    assert race.comparisons[-1].test != "screening"


@pytest.mark.parametrize("steps", [0, 4])
def test_it_concludes_at_once_when_the_wall_time_has_passed(steps):
    race = tune(SPACES[1], noisy, wall_time=100, steps=steps)
    race.apply(Step(withdrawn=race.open().number.tolist(), memo=race.last.memo))
    race.taken, race.clock = race.trial_count, 104.0
    step = Checked(SPACES[1], Options(wall_time=100)).step(race)
    assert "wall time" in step.stop_reason
    assert step.leaders


def test_a_raised_budget_is_used():
    race = tune(SPACES[1], noisy, budget=40)
    tried = len(race.candidates)
    assert tune(SPACES[1], noisy, race, search=Checked, budget=100).committed > 95
    assert len(race.candidates) > tried


def test_it_goes_on_from_another_search():
    race, candidates = History(), [*SPACES[1].start, {"x": 0.3, "y": 0.3}, {"x": 1.0, "y": 0.0}]
    race.apply(Step(candidates, [Trial(3, 7), Trial(3, 2), Trial(2, 2)], due=2))
    tune(SPACES[1], noisy, race, search=Checked, budget=60)
    assert 1 in race.comparisons[-1].candidates
    assert race.committed > 55


def test_an_earlier_race_in_another_space_gives_a_head_start():
    old = Space({"x": Real(0.2, 2), "y": Real(0, 0.6), "gone": [0.3], "z": Real(0, 1)})
    earlier = lessons(old, Options(budget=100), tune(old, noisy, budget=100))
    new = Space({"x": Real(0, 1), "y": Real(-4, 1), "z": Real(0, 1), "added": Real(0.25, 0.35)})
    hinted, cold = (
        [
            bowl(winner(tune(new, noisy, earlier=hints, search=Checked, budget=24, seed=seed)))
            for seed in range(4)
        ]
        for hints in ([earlier, []], [])
    )
    assert sum(hinted) < sum(cold) / 2


def test_blocks_on_which_all_tie_do_not_drown_the_others():
    race = tune(SPACES[0], lambda params, block: 1.0 if block % 3 else noisy(params, block), budget=180)
    noise = race.last.memo["variances"][-1]
    assert noise > 0.1  # of scores whose variance is about 1
