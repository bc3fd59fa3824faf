"""Both fitness functions against literal constructions, and compiled runs against plain Python."""

import random
from fractions import Fraction

import numpy as np
import pytest

import aos
from aos.path import LongPath, points
from aos.randomness import Random
from aos.road import RoyalRoad
from aos.running import evolution_for

DMAB = {"selection": "dmab", "credit": "xnorm", "window": 50, "scaling": 0.5, "gamma": 0.1}
PM = {"selection": "pm", "credit": "avgabs", "window": 7, "p_min": 0.05, "alpha": 0.3}
AP = {"selection": "ap", "credit": "xabs", "window": 50, "p_min": 0, "alpha": 0.9, "beta": 0.6}
MAB = {"selection": "mab", "credit": "avgnorm", "window": 500, "scaling": 0.01}


def literal_path(k, length):
    if length == 1:
        return ["0", "1"]
    inner = literal_path(k, length - k)
    bridge = [inner[-1] + "0" * (k - ones) + "1" * ones for ones in range(1, k)]
    return [each + "0" * k for each in inner] + bridge + [each + "1" * k for each in reversed(inner)]


def as_int(text):
    return int(text[::-1], 2)


@pytest.mark.parametrize(("k", "length"), [(1, 7), (2, 11), (3, 13), (4, 13), (12, 13)])
def test_every_string_has_the_fitness_of_the_literal_path(k, length):
    path, problem = literal_path(k, length), LongPath(k, length)
    fitness = {as_int(point): length + place for place, point in enumerate(path)}
    assert (len(path), problem.optimum) == (points(k, length), length + len(path) - 1)
    for string in range(2**length):
        assert problem.score(string, 1) == fitness.get(string, length - string.bit_count())


@pytest.mark.parametrize(("k", "length"), [(3, 49), (9, 82)])
def test_long_paths_and_their_neighbours(k, length):
    path, problem, chance = literal_path(k, length), LongPath(k, length), random.Random(0)
    fitness = {as_int(point): length + place for place, point in enumerate(path)}
    for point in chance.sample(list(fitness), 300):
        for string in [point, *(point ^ 1 << place for place in range(length))]:
            assert problem.score(string, 1) == fitness.get(string, length - string.bit_count())


def literal_road(ones, k, b, g, m, v, u_star, u, part):
    v, u_star, u = (Fraction(str(each)) for each in (v, u_star, u))
    total = sum(
        0 if z == b else z * v if z <= m else (b - z) * v if part == "printed" else -(z - m) * v for z in ones
    )
    for level in range(k + 1):
        size = 2**level
        complete = sum(ones[start : start + size] == [b] * size for start in range(0, 2**k, size))
        total += u_star + (complete - 1) * u if complete else 0
    return total


@pytest.mark.parametrize(
    "sizes",
    [
        {},
        {"part": "printed"},
        {"m": 1},
        {"m": 7},
        {"k": 5},
        {"k": 2, "b": 12, "m": 6},
        {"k": 3, "u": 0.12345},
    ],
)
def test_the_road_has_hollands_fitness(sizes):
    sizes = aos.problem_settings("royal-road", **sizes)
    road, chance, b = RoyalRoad(**sizes), random.Random(0), sizes["b"]
    road.start(Random(0))
    for _ in range(400):
        complete = chance.random()
        ones = [b if chance.random() < complete else chance.randrange(b) for _ in range(2 ** sizes["k"])]
        string = sum(
            1 << block * road.full.block_width + place
            for block, count in enumerate(ones)
            for place in chance.sample(range(b), count)
        )
        assert Fraction(road.score(string), road.scale) == literal_road(ones, **sizes)
    assert road.score(road.full) == road.optimum


def test_the_default_optima():
    naive = {"selection": "naive", "seed": 1, "cap": 10**6}
    assert aos.run(problem="long-k-path", **naive).best_fitness == 49 + 262_141
    assert aos.run(problem="royal-road", **naive).best_fitness == 12.8


@pytest.mark.parametrize(
    "given",
    [
        *({"problem": "long-k-path", **rule} for rule in (DMAB, PM, AP, MAB)),
        pytest.param(
            {"problem": "long-k-path", "selection": "naive", "k": 5, "length": 131}, marks=pytest.mark.long
        ),
        {"problem": "royal-road", **DMAB},
        pytest.param(
            {"problem": "royal-road", "selection": "naive", "k": 5, "b": 12, "m": 6}, marks=pytest.mark.long
        ),
    ],
    ids=lambda given: f"{given['problem']}-{given['selection']}",
)
def test_compiled_code_does_what_its_python_source_does(given):
    settings = aos.settings(**given, cap=70)
    evolution, log = evolution_for(settings, 5), np.zeros((70, 6), int)
    problem, (generations, best, _) = evolution.problem, evolution.advance(70, log)
    trace = aos.trace(**settings, seed=5)
    assert (trace.generations, trace.best_fitness) == (generations, best / problem.scale)
    assert trace.uses.cumsum(axis=0).tolist() == log[:generations, 1:].tolist()
    assert trace.fitness[:-1].tolist() == (log[1:generations, 0] / problem.scale).tolist()


@pytest.mark.parametrize("problem", aos.PROBLEMS)
def test_a_trace_is_the_run(problem):
    trace, result = (make(problem=problem, **DMAB, seed=3, cap=6000) for make in (aos.trace, aos.run))
    assert (trace.generations, trace.solved, trace.best_fitness) == tuple(vars(result).values())
    assert (np.diff(trace.fitness) >= 0).all()
    offspring = trace.uses @ ([1] * 5 if problem == "long-k-path" else [2, 2, 2, 2, 1])
    assert set(offspring) <= ({50} if problem == "long-k-path" else {100, 101})
