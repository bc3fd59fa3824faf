"""The scenarios. Their halves were fixed before the search was written: change it on development alone."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tests.benchmarks.quality import landscapes, live, outside, own

DEVELOPMENT, HELD_OUT = "development", "held-out"


class Scenario(NamedTuple):
    name: str
    problem: Callable  # (the data folder, repeat) -> Problem
    half: str
    budget: int  # the peers', in runs or in the solver's seconds
    share: float  # of that budget, which frace gets


def _table(name, half, budget, share):
    return Scenario(name, partial(outside.table, name), half, budget, share)


def _stored(name, half, budget):
    return Scenario(name, partial(own.stored_runs, f"{name}-xabs"), half, budget, 1 / 4)


def _made_up(landscape, half, budget, **shape):
    name = landscape.__name__.replace("_", "-")
    return Scenario(name, partial(own.made_up, landscape, **shape), half, budget, 1 / 4)


REAL = [
    _table("hpobench-mlp", DEVELOPMENT, 1000, 1 / 8),
    Scenario("yahpo-rbv2_super", outside.yahpo, DEVELOPMENT, 1000, 1 / 8),
    _table("modcma", HELD_OUT, 1000, 1 / 8),
]
GRIDS = [
    _stored("long-k-path-dmab", DEVELOPMENT, 1000),
    _made_up(landscapes.small_grid, DEVELOPMENT, 500, noise=0.4, blocks=50),
    _stored("long-k-path-mab", HELD_OUT, 500),
    _stored("royal-road-mab", HELD_OUT, 500),
]
LANDSCAPES = [
    _made_up(landscapes.valley, DEVELOPMENT, 1000, noise=0.25),
    _made_up(landscapes.peaks, DEVELOPMENT, 1000, noise=0.15),
    _made_up(landscapes.cliff, DEVELOPMENT, 1000, noise=0.7, cap=6),
    _made_up(landscapes.branches, DEVELOPMENT, 1000, noise=0.15),
    _made_up(landscapes.sparse, DEVELOPMENT, 2000, noise=0.15),
    _made_up(landscapes.ellipse, HELD_OUT, 1000, noise=0.03),
    Scenario("support-vectors", own.support_vectors, HELD_OUT, 600, 1 / 4),
    _made_up(landscapes.ridge, HELD_OUT, 1000, noise=0.1),
    _made_up(landscapes.nested, HELD_OUT, 2000, noise=0.3),
    _made_up(landscapes.switches, HELD_OUT, 1000, noise=0.1),
]
# Each of BBOB's five groups of functions is divided between the halves.
_FUNCTIONS = {
    DEVELOPMENT: (1, 3, 5, 7, 8, 10, 13, 15, 17, 19, 21, 23),
    HELD_OUT: (2, 4, 6, 9, 11, 12, 14, 16, 18, 20, 22, 24),
}
_GPUS = {DEVELOPMENT: ("A100", "A4000", "W6600"), HELD_OUT: ("A6000", "MI250X", "W7800")}
BBOB = [
    Scenario(f"bbob-f{function}", partial(outside.bbob, function), half, 200, 1 / 2)
    for half, functions in _FUNCTIONS.items()
    for function in functions
]
GPU = [
    Scenario(f"gpu-{gpu}", partial(outside.convolution, gpu), half, 200, 1 / 2)
    for half, gpus in _GPUS.items()
    for gpu in gpus
]
# These budgets are the seconds of about 500 runs of random candidates.
ASLIB = [
    _table("asp-potassco", DEVELOPMENT, 78_000, 1 / 2),
    _table("maxsat15", HELD_OUT, 470_000, 1 / 2),
    _table("sat12-hand", HELD_OUT, 430_000, 1 / 2),
]
MINISAT = [_table("minisat-grid", DEVELOPMENT, 20, 1 / 4)]
LIVE = [Scenario("minisat-live", live.minisat, HELD_OUT, 180, 1)]
BEST_DEFAULT = [Scenario("default-is-best", own.best_default, DEVELOPMENT, 700, 1)]
SPHERE = [Scenario(f"noisy-sphere-{runs}", own.noisy_sphere, DEVELOPMENT, runs, 1) for runs in (500, 2000)]
