import json
import math
import random
from dataclasses import asdict, replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from frace import Integer, Real, Space
from frace.options import Options
from frace.racing.judge import Judge
from frace.racing.search import Search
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
    budgets = [{"budget": 4}, {"budget": 13}, {"budget": 70}, {"wall_time": 50}, {"wall_time": 1}]
    return given | maybe(*budgets, {"time_budget": 10, "budget": 90}, {"time_budget": 0.3, "budget": 50})


@settings(max_examples=40, deadline=None)
@given(st.sampled_from(SPACES), st.sampled_from(COSTS), any_options())
def test_every_race_keeps_the_rules_and_ends(space, cost, options):
    race = tune(space, cost, search=Checked, **options)
    assert race.last.stop_reason
    assert set(race.leaders) == set(race.survivors)
    observed = race.observed
    assert not set(observed.candidate[observed.having("rejected")]) & set(race.survivors)
