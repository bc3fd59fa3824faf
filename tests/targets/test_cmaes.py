import itertools
import json
import math
import pickle
import random
import sys

import numpy as np
import pytest

from frace.errors import InputError
from frace.targets import Job, restore
from frace.targets.cmaes import MODULES, PLAIN, PRECISION, CmaesTarget, run_cost

pytest.importorskip("modcma")

from frace.targets.cmaes import optimiser

ALL = [dict(zip(MODULES, levels, strict=True)) for levels in itertools.product(*MODULES.values())]


def visited(params, function=3, dimension=2, budget=2000, seed=1):
    problem, points = optimiser.bbob_problem(function, dimension, seed), []

    def watched(point):
        points.append(np.array(point))
        return problem(point)

    search = optimiser.configure(PLAIN | params, dimension, budget, seed)
    record = optimiser.minimise(search, watched, problem.optimum.y, budget, PRECISION)
    return np.array(points), record


def assert_repeats_within_budget(target, configurations):
    functions = itertools.cycle(target.instances())
    jobs = [Job(params, next(functions), seed, 1) for seed, params in enumerate(configurations, 1)]
    outcomes = {job.seed: target(job) for job in jobs}
    random.Random(0).shuffle(jobs)
    for job in jobs:
        cost, details, *_ = outcome = target(job)
        assert outcome == outcomes[job.seed], job
        assert details["evaluations"] == (details["first_hit"] or target.budget) <= target.budget
        assert 0 < cost <= 2


def test_the_space_has_4608_configurations():
    assert math.prod(map(len, CmaesTarget().space().values())) == 4608


def test_a_sample_of_configurations_repeats_within_budget():
    assert_repeats_within_budget(CmaesTarget(dimension=2, evaluations=700), random.Random(1).sample(ALL, 150))


def test_modules_that_read_unfilled_members_repeat():
    risky = [params for params in ALL if params["active"] and params["sequential"]]
    risky = [params for params in risky if params["base_sampler"] == "gaussian"]
    assert_repeats_within_budget(CmaesTarget(dimension=3, evaluations=100), risky)


@pytest.mark.long
@pytest.mark.parametrize("dimension", [2, 3, 5])
def test_every_configuration_repeats_within_budget(dimension):
    assert_repeats_within_budget(CmaesTarget(dimension=dimension), ALL)


@pytest.mark.parametrize("module", MODULES)
def test_each_level_of_a_module_changes_the_search(module):
    paths = {visited({module: level})[0].tobytes() for level in MODULES[module]}
    assert len(paths) == len(MODULES[module])


@pytest.mark.parametrize("dimension", [2, 3])  # an even and an odd number of offspring
def test_pairwise_and_mirrored_switch_apart(dimension):
    paths = set()
    for mirrored, pairwise in itertools.product([False, True], repeat=2):
        points, _ = visited({"mirrored": mirrored, "pairwise": pairwise}, dimension=dimension)
        assert np.allclose(points[0] + points[1], points[2] + points[3]) == mirrored
        paths.add(points.tobytes())
    assert len(paths) == 4


@pytest.mark.parametrize("budget", [1, 7, 333])
def test_the_function_is_called_exactly_as_often_as_recorded(budget):
    points, record = visited({"tpa": True, "ipop": "ipop"}, function=24, budget=budget)
    assert len(points) == record.evaluations == budget


def test_the_record_holds_the_first_hit_and_the_best_error():
    points, record = visited({}, function=1)
    problem = optimiser.bbob_problem(1, 2, 1)
    errors = np.array(problem(points)) - problem.optimum.y
    assert record.first_hit == 1 + np.flatnonzero(errors <= 1e-8)[0]
    assert record.best_error == errors.min()


def test_nan_neither_stops_the_search_nor_becomes_the_best():
    def holed(point):
        return math.nan if point[0] > 1 else float(point @ point)

    for params in random.Random(2).sample(ALL, 20):
        nothing = optimiser.minimise(optimiser.configure(params, 2, 300, 1), lambda _: math.nan, 0, 300, 1e-8)
        assert nothing == (300, None, None)
    record = optimiser.minimise(optimiser.configure(PLAIN, 2, 2000, 1), holed, 0, 2000, 1e-8)
    assert record.first_hit is not None


def test_the_cost_ranks_hits_by_speed_and_misses_by_error():
    assert run_cost(250, 1e-9, 1000) == 0.25
    assert run_cost(None, 100.0, 1000) == pytest.approx(1.5)
    assert run_cost(1000, 0.0, 1000) < run_cost(None, 2e-8, 1000)
    assert run_cost(None, 1e300, 1000) == run_cost(None, None, 1000) == 2


def test_a_stored_or_pickled_target_gives_the_same_outcome():
    target, job = CmaesTarget([10, 1], dimension=2), Job({"active": True}, 10, 5, 1)
    stored = json.loads(json.dumps({"kind": target.kind, **target.spec()}))
    assert restore(stored)(job) == pickle.loads(pickle.dumps(target))(job) == target(job)
    assert "modcma 1.2.0" in target.fingerprint()["version"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"functions": [25]}, "from 1 to 24"),
        ({"functions": []}, "No function"),
        ({"dimension": 1}, "dimension cannot be 1"),
        ({"dimension": 2.5}, "whole number"),
        ({"evaluations": 0}, "evaluations cannot be 0"),
    ],
)
def test_bad_settings_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        CmaesTarget(**arguments)


def test_bad_jobs_are_refused():
    target = CmaesTarget([1, 2])
    with pytest.raises(InputError, match="Did you mean 'elitism'"):
        target.check({"elitist": True})
    with pytest.raises(InputError, match="sobol"):
        target.check({"base_sampler": 1})
    with pytest.raises(InputError, match=r"instances=target.instances\(\)"):
        target(Job({}, None, 1, 1))


def test_a_missing_extra_gets_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "modcma", None)
    with pytest.raises(InputError, match=r"pip install '.\[cmaes\]'"):
        CmaesTarget()


def test_when_tuning_for_time_the_effort_is_evaluations():
    target = CmaesTarget([1], dimension=2)
    job = Job({"threshold": True}, 1, 1, 1)
    needed = target(job).details["first_hit"]
    assert target.default_options({"objective": "time"})["cutoff"] == 2000
    assert target(job._replace(cutoff=needed + 0.5)).cost == needed
    assert target(job._replace(cutoff=needed - 9.5)).cost == needed - 9
    with pytest.raises(InputError, match="Raise evaluations"):
        target.check_cutoff([], 2001)
