"""How often a race's own runs call its winner better than the default, when it is not, and when it is.

python -m tests.benchmarks.false_claims
"""

import argparse
import math
import random
import sys
import time
from collections import Counter
from typing import NamedTuple

from scipy.special import bdtrc

import frace
from frace.options import Options
from frace.racing.findings import findings
from frace.racing.policy import default_width, policy
from frace.racing.standings import summarise
from tests.racing.simulation import simulate

MOST_FALSE = 0.05
OBJECTIVES = {"rank": {}, "mean": {}, "time": {"cutoff": 2_000}}

# A cost, from a generator of the run's own and one that all runs on its block share.
NOISES = {
    "normal": lambda run, block: run.gauss(10, 2),
    "mixed scales": lambda run, block: block.lognormvariate(0, 2) * run.lognormvariate(0, 0.6),
    "ties": lambda run, block: run.choice([1.0, 2.0]),
    "rare disasters": lambda run, block: 3_000 if run.random() < 0.05 else run.lognormvariate(0, 0.3),
}


class Scene(NamedTuple):
    name: str
    space: frace.Space
    options: dict
    races: int


def grid(size):
    return frace.Space({"x": list(range(size))}, start={"x": 0})


RANGES = frace.Space({name: frace.Real(0, 1, digits=2) for name in "xyz"}, start=dict.fromkeys("xyz", 0))
SCENES = [
    Scene("grid of 2", grid(2), {}, 480),
    Scene("grid of 2, 300 blocks", grid(2), {"max_runs": 300}, 60),
    Scene("grid of 20", grid(20), {}, 140),
    Scene("tune, 200 runs", RANGES, {"budget": 200}, 48),
]


def claims(scene, objective, seed, noise, factor):
    """Every other candidate costs `factor` times as much as the default."""
    options = Options(seed=seed, objective=objective, **OBJECTIVES[objective], **scene.options)
    options = options.model_copy(update={"width": default_width(scene.space, options)})

    def cost(params, block):
        drawn = NOISES[noise](random.Random(f"{seed} {block} {params}"), random.Random(f"{seed} {block}"))
        return max(drawn, 1e-9) * (1 if params == scene.space.start[0] else factor)

    history = simulate(policy(scene.space, options), options, cost)
    verdict = findings(history, options, summarise(history, options)[1][0], scene.space).verdict
    return verdict.outcome == "better"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of races")
    scale, noises, too_many, total = parser.parse_args().scale, list(NOISES), False, Counter()
    print(f"{'':24}{'objective':10}{'races':>6}{'false claims':>14}{'found at half the cost':>24}")
    for scene in SCENES:
        for objective in OBJECTIVES:
            count = math.ceil(scene.races * scale)
            seeds = [(seed, noises[seed % len(noises)]) for seed in range(count)]
            false = Counter(noise for seed, noise in seeds if claims(scene, objective, seed, noise, 1))
            some = seeds[: max(count // 5, 1)]
            found = sum(claims(scene, objective, *each, 0.5) for each in some) / len(some)
            print(
                f"{scene.name:24}{objective:10}{count:6}{false.total() / count:14.1%}{found:24.0%}",
                flush=True,
            )
            total += false
            too_many |= bdtrc(false.total() - 1, count, MOST_FALSE) < 0.05  # more than chance explains
    each = len(OBJECTIVES) * sum(math.ceil(scene.races * scale) for scene in SCENES) / len(noises)
    print("By noise:", ", ".join(f"{noise} {total[noise] / each:.1%}" for noise in noises))
    print(f"In all {total.total() / each / len(noises):.1%}, in {time.process_time():.0f} CPU s.")
    return int(too_many or total.total() > MOST_FALSE * each * len(noises))


if __name__ == "__main__":
    sys.exit(main())
