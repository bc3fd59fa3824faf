"""How often the race drops the truly best candidate: python -m tests.benchmarks.false_drops [RACES]

Costs are independent and normal, with deviation 1. Candidate 1 has mean 0, and all its rivals have mean
`gap`. With a gap of 0, it is one of many that are equally good.
"""

import math
import sys

import numpy as np

from frace import Space
from frace.options import Options
from frace.racing.grid import GridRace
from tests.racing.simulation import simulate

FIELDS = (2, 5, 32, 128, 476)
GAPS = (0.0, 0.1, 0.25, 0.5, 1.0)
RACES = 1000


def is_dropped(means, confidence, random):
    """Whether a race eliminates candidate 1."""
    options = Options(confidence=confidence)
    costs = (means + random.standard_normal((options.run_limit, len(means)))).tolist()
    race = GridRace(Space({"x": range(len(means))}), options)
    return 1 in simulate(race, options, lambda params, block: costs[block - 1][params["x"]]).eliminated_in


def drop_rate(field, gap, races, confidence=0.95):
    """The share of races that drop candidate 1, and its standard error."""
    random = np.random.default_rng([field, round(1000 * gap)])
    means = np.array([0.0] + [gap] * (field - 1))
    rate = sum(is_dropped(means, confidence, random) for _ in range(races)) / races
    return rate, math.sqrt(rate * (1 - rate) / races)


def main(races):
    print(f"Races that drop the best candidate, in %, with standard errors; {races:,} races a cell.\n")
    print("| Confidence | Candidates | " + " | ".join(f"Gap {gap:g}" for gap in GAPS) + " |")
    print("|---:" * (2 + len(GAPS)) + "|")
    for confidence, field in [*((0.95, field) for field in FIELDS), (0.99, 32)]:
        cells = (drop_rate(field, gap, races, confidence) for gap in GAPS)
        row = " | ".join(f"{100 * rate:.1f} ± {100 * error:.1f}" if rate else "0" for rate, error in cells)
        print(f"| {confidence} | {field} | {row} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else RACES)
