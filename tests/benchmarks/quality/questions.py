"""What the benchmark asks: each question sets one entrant against others on some scenarios."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tests.benchmarks.quality import irace_peer, live, optuna_peer, smac_peer, tuners
from tests.benchmarks.quality.scenarios import (
    ASLIB,
    BBOB,
    BEST_DEFAULT,
    GPU,
    GRIDS,
    LANDSCAPES,
    LIVE,
    MINISAT,
    REAL,
    SPHERE,
)


class Entrant(NamedTuple):
    name: str
    run: Callable  # (problem, budget, seed) -> Pick
    factor: float = 1  # on its budget
    is_peer: bool = False

    def budget(self, scenario):
        return scenario.budget * self.factor * (1 if self.is_peer else scenario.share)


class Question(NamedTuple):
    words: str
    scenarios: list
    ours: Entrant
    others: list


def _peer(name, run, factor=1):
    return Entrant(name, lambda problem, budget, seed: run(problem, int(budget), seed), factor, True)


TUNE = Entrant("tune", tuners.tune)
WITH_INSTANCES = [_peer("irace", irace_peer.plain), _peer("optuna", optuna_peer.pruned_tpe)]
WITHOUT_NOISE = [_peer("tpe", optuna_peer.tpe), _peer("gp", optuna_peer.gp, 1 / 2)]
FOR_TIME = [
    _peer("irace-capped", irace_peer.capped),
    _peer("irace-t-test", irace_peer.with_t_test),
    _peer("optuna", optuna_peer.pruned_tpe),
]
SEARCHED = REAL + LANDSCAPES

QUESTIONS = {
    "real": Question("Outside data, with an eighth of the peers' runs", REAL, TUNE, WITH_INSTANCES),
    "own": Question(
        "Our own scenarios, with a quarter of the runs", GRIDS + LANDSCAPES, TUNE, WITH_INSTANCES
    ),
    "bbob": Question("BBOB, with half of TPE's runs and as many as the GP", BBOB, TUNE, WITHOUT_NOISE),
    "gpu": Question("A GPU kernel, with half of TPE's runs and as many as the GP", GPU, TUNE, WITHOUT_NOISE),
    "aslib": Question("ASlib, with half of the solver's time", ASLIB, TUNE, FOR_TIME),
    "minisat": Question(
        "minisat's grid, with a quarter of the time",
        MINISAT,
        TUNE,
        [*FOR_TIME, _peer("smac", smac_peer.smac)],
    ),
    "live": Question(
        "The real minisat, for three minutes each",
        LIVE,
        Entrant("tune", live.tune),
        [_peer("irace-capped", irace_peer.capped), _peer("default", tuners.keep_default)],
    ),
    "grids": Question(
        "Grids, with a quarter of the F-race's runs",
        GRIDS,
        Entrant("tune-quarter", tuners.tune_on_quarter_of_race),
        [Entrant("race", tuners.race)],
    ),
    "capping": Question(
        "The race of a grid, with capping and without",
        ASLIB + MINISAT,
        Entrant("race", tuners.race),
        [Entrant("race-uncapped", partial(tuners.race, capping=False))],
    ),
    "twice": Question(
        "Twice the budget", SEARCHED + GRIDS + ASLIB + MINISAT, TUNE._replace(factor=2), [TUNE]
    ),
    "twice-exact": Question("Twice the budget, without noise", BBOB + GPU, TUNE._replace(factor=2), [TUNE]),
    "widened": Question(
        "Learning from a narrower race, with half of a cold start's runs",
        SEARCHED,
        Entrant("widened", tuners.tune_after_widening, 1 / 2),
        [TUNE],
    ),
    "misled": Question(
        "Learning from a misleading race", SEARCHED, Entrant("misled", tuners.tune_after_misleading), [TUNE]
    ),
    "best-default": Question(
        "The default is the optimum", BEST_DEFAULT, TUNE, [Entrant("default", tuners.keep_default)]
    ),
    "mediocre-default": Question(
        "A mediocre default", SEARCHED, Entrant("mediocre", tuners.tune_from_mediocre), [TUNE]
    ),
    **{
        f"slots-{slots}": Question(
            f"The width for {slots} slots, against that for one",
            scenarios,
            Entrant(f"slots-{slots}", partial(tuners.tune, slots=slots)),
            [TUNE],
        )
        for slots, scenarios in [(16, SPHERE[:1] + SEARCHED), (32, SPHERE[1:])]
    },
}
