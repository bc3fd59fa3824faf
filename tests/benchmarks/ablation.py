"""What an ablation costs beside trying every change on every block, and whether it finds those that matter.

python -m tests.benchmarks.ablation [REPEATS]
"""

import math
import random
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import frace
from frace.api.fresh import RUNS
from tests.support import InstantWorkers

NOISE = 0.3  # the deviation of a cost's logarithm
SCENES = {  # what each change multiplies the cost by
    "3 of 10 changes matter": [0.4, 0.55, 0.7] + [1] * 7,
    "3 of 20 changes matter": [0.4, 0.55, 0.7] + [1] * 17,
    "10 changes matter alike": [0.85] * 10,
}


def cost(factors, job):
    gain = math.prod(factor for name, factor in factors.items() if job.params[name])
    return gain * random.Random(f"{job.seed} {job.params}").lognormvariate(0, NOISE)


def ablated(gains, seed, folder):
    """Returns the ablation, and the changes that matter."""
    factors = {f"p{n}": gain for n, gain in enumerate(random.Random(seed).sample(gains, len(gains)))}
    space = frace.Space({name: [0, 1] for name in factors}, start=dict.fromkeys(factors, 0))
    db, winner = Path(folder, f"{seed}.db"), dict.fromkeys(factors, 1)
    # The winner is given: a race of just the two, in the whole space.
    with patch.object(frace.Space, "grid", lambda self: [*space.start, winner]):
        frace.race(partial(cost, factors), space, name="r", seed=seed, db=db)
    return frace.ablate("r", db=db), {name for name, gain in factors.items() if gain < 1}


def main(repeats):
    print(f"{'':26}{'runs':>7}{'every change':>14}{'steps named':>13}{'that matter':>13}")
    for scene, gains in SCENES.items():
        with tempfile.TemporaryDirectory() as folder:
            found = [ablated(gains, seed, folder) for seed in range(repeats)]
        full = RUNS * (1 + len(gains) * (len(gains) + 1) // 2)
        runs, named = mean(each.total_runs for each, _ in found), mean(each.enough for each, _ in found)
        right = mean(len(matter & each.fewest.keys()) for each, matter in found)
        print(f"{scene:26}{runs:7,.0f}{full:14,}{named:13.1f}{right:13.1f}", flush=True)


if __name__ == "__main__":
    with patch("frace.api.running.start", lambda target, *_: InstantWorkers(target)):
        main(int(sys.argv[1]) if sys.argv[1:] else 10)
