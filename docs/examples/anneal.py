"""Find a short tour through some cities by simulated annealing. Prints the tour's length."""

import argparse
import math
import random
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cities", type=Path, help="a file with one city a line: x y")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--accept", choices=["better", "anneal"], default="anneal")
parser.add_argument("--heat", type=float, default=1000)
parser.add_argument("--cooling", type=float, default=0.999)
options = parser.parse_args()

random.seed(options.seed)
tour = [tuple(map(float, line.split())) for line in options.cities.read_text().splitlines()]
heat = options.heat if options.accept == "anneal" else 0
for _ in range(4000):
    first, last = sorted(random.sample(range(1, len(tour)), 2))
    a, b, c, d = tour[first - 1], tour[first], tour[last], tour[(last + 1) % len(tour)]
    longer_by = math.dist(a, c) + math.dist(b, d) - math.dist(a, b) - math.dist(c, d)
    if longer_by < heat * random.expovariate(1):
        tour[first : last + 1] = reversed(tour[first : last + 1])
    heat *= options.cooling

print(round(sum(map(math.dist, tour, tour[1:] + tour[:1])), 2))
