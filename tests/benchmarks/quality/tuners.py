"""frace's policies on a problem, driven without workers or a database."""

from dataclasses import replace

import numpy as np

from frace.options import Options
from frace.racing import search
from frace.racing.grid import GridRace
from frace.racing.judge import Judge
from frace.space import Categorical, Ordinal, Space
from tests.benchmarks.quality.problem import Pick, generator
from tests.racing.simulation import simulate


def _search(problem, budget, seed, lessons=(), slots=1, **given):
    given |= {"time_budget": budget} if problem.cutoff else {"budget": int(budget)}
    options = Options(**problem.options | given, seed=seed)
    options = options.model_copy(update={"width": search.default_width(problem.space, options, slots)})
    return options, simulate(search.Search(problem.space, options, list(lessons)), options, problem.cost)


def _pick(problem, history, winner):
    return Pick(history.candidates[winner - 1], history.spent if problem.cutoff else history.committed)


def tune(problem, budget, seed, **given):
    _, history = _search(problem, budget, seed, **given)
    return _pick(problem, history, history.leaders[0])


def race(problem, budget, seed, **given):
    """The race of the whole grid, which has no budget."""
    options = Options(**problem.options | given)
    history = simulate(GridRace(problem.space, options), options, problem.cost)
    survivors, blocks = list(history.survivors), range(1, history.observed.block.max() + 1)
    if history.leaders:
        return _pick(problem, history, history.leaders[0])
    if options.objective == "rank":
        scores = Judge(options).mean_ranks(history, survivors, blocks)
    else:
        scores = history.observed.cost[history.rows(survivors, blocks)].mean(axis=0)
    return _pick(problem, history, survivors[scores.argmin()])


def tune_on_quarter_of_race(problem, budget, seed, **given):
    return tune(problem, race(problem, budget, seed).used // 4, seed, **given)


def keep_default(problem, budget, seed, **given):
    return Pick(problem.space.start[0], 0)


def tune_from_mediocre(problem, budget, seed, **given):
    """The default is the median of eleven random candidates."""
    drawn = problem.space.decode(generator("default", seed).random((11, len(problem.space.parameters))))
    space = Space(problem.space.parameters, start=sorted(drawn, key=problem.judge)[5])
    return tune(replace(problem, space=space), budget, seed, **given)


def tune_after_widening(problem, budget, seed, **given):
    """The earlier race had twice the budget, half of one range, and one parameter fixed at a random value."""
    parameters, rng = dict(problem.space.parameters), generator("narrow", seed)
    plain = [name for name, each in parameters.items() if not each.when and not _is_parent(name, parameters)]
    ranged = [name for name in plain if not isinstance(parameters[name], Categorical)]
    if ranged:
        narrowed = str(rng.choice(ranged))
        parameters[narrowed] = _half(problem.space, narrowed, upper=rng.random() < 0.5)
        plain.remove(narrowed)
    added = str(rng.choice(plain))
    fixed = {added: _value_at(problem.space, added, rng.random())}
    del parameters[added]

    def cost(candidate, block):
        return problem.cost(candidate | fixed, block)

    earlier = replace(problem, space=Space(parameters), cost=cost)
    return tune(problem, budget, seed, lessons=_lessons(earlier, 2 * budget, seed, given), **given)


def tune_after_misleading(problem, budget, seed, **given):
    """In the earlier race, every parameter's effects lay half of its range away."""
    space, moved = problem.space, {}

    def cost(candidate, block):
        if (key := tuple(candidate.items())) not in moved:
            moved[key] = space.decode((space.encode([candidate]) + 0.5) % 1)[0]
        return problem.cost(moved[key], block)

    lessons = _lessons(replace(problem, cost=cost), budget, seed, given)
    return tune(problem, budget, seed, lessons=lessons, **given)


def _lessons(problem, budget, seed, given):
    return [search.lessons(problem.space, *_search(problem, budget, seed + 10**6, **given))]


def _is_parent(name, parameters):
    return any(f"{name} ==" in (each.when or "") for each in parameters.values())


def _value_at(space, name, unit):
    return space.decode(np.full((1, len(space.parameters)), unit))[0][name]


def _half(space, name, upper):
    parameter = space.parameters[name]
    if isinstance(parameter, Ordinal):
        count = (len(parameter.axis) + 1) // 2
        return Ordinal(parameter.axis[-count:] if upper else parameter.axis[:count])
    return replace(parameter, **{"low" if upper else "high": _value_at(space, name, 0.5)})
