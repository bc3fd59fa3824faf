"""frace's policies on a problem, driven directly. Each returns its pick and the runs that it used."""

from frace.racing.full import FRace
from frace.racing.tuning.tuner import Tuner


def drive(policy, problem):
    total = 0
    while runs := policy.ask():
        numbers, blocks = zip(*runs, strict=True)
        policy.tell(problem.costs([policy.candidates[number - 1] for number in numbers], blocks))
        total += len(runs)
    return policy.candidates[policy.ranking()[0].candidate - 1], total


def tune(problem, budget, seed):
    options = {"min_runs": 11, "max_runs": problem.blocks, "confidence": 0.95, "blocks": None}
    return drive(Tuner(problem.space, budget=budget, seed=seed, **options), problem)


def full_race(problem):
    return drive(FRace(problem.space.grid(), min_runs=11, max_runs=50, confidence=0.95), problem)
