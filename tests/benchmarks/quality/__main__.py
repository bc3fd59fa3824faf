"""How good are the picks of `tune`, against irace, Optuna and the full F-race?

A ratio is the cost of tune's pick over that of the other's, on blocks that neither saw; below 1, tune wins.
"""

import argparse
import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import stdtrit

from tests.benchmarks.quality import peers, tuners
from tests.benchmarks.quality.scenarios import SCENARIOS, TABLES, table

MATCH = 1.03


class Cache:
    """Peers take seconds a repeat and do not change with frace, so their results can be kept."""

    def __init__(self, path):
        self.path = path
        self.known = json.loads(path.read_text()) if path and path.exists() else {}

    def cost(self, key, problem, tuner):
        if key not in self.known:
            self.known[key] = problem.judge(tuner()[0])
            if self.path:
                self.path.write_text(json.dumps(self.known))
        return self.known[key]


def against_peers(scenario, options, cache):
    """Repeats × (tune, irace, Optuna)."""
    rows = []
    for repeat in range(options.repeats):
        problem, key = scenario.problem(repeat), f"{scenario.name} {scenario.budget} {repeat}"
        job = problem, scenario.budget, repeat
        rows.append(
            [
                problem.judge(tuners.tune(problem, scenario.budget // 2, repeat)[0]),
                cache.cost(f"irace {key}", problem, partial(peers.irace, *job, options.rscript)),
                cache.cost(f"optuna {key}", problem, partial(peers.optuna, *job)),
            ]
        )
    return [len(problem.space.parameters), f"{scenario.budget // 2:,} / {scenario.budget:,}"], np.array(rows)


def against_race(scenario, options):
    """Repeats × (tune, F-race)."""
    rows, runs = [], []
    for repeat in range(options.grid_repeats):
        problem = scenario.problem(repeat)
        winner, total = tuners.full_race(problem)
        rows.append([problem.judge(tuners.tune(problem, total // 4, repeat)[0]), problem.judge(winner)])
        runs.append(total)
    return [problem.space.size(), f"{np.mean(runs) / 4:,.0f} / {np.mean(runs):,.0f}"], np.array(rows)


def interval(log_ratios):
    """Scenarios × repeats to the geometric mean and its 95% interval. Each scenario weighs the same."""
    scenarios, repeats = log_ratios.shape
    error = np.sqrt(log_ratios.var(axis=1, ddof=1).sum() / repeats) / scenarios
    return np.exp(log_ratios.mean() + np.array([0, -1, 1]) * stdtrit(repeats - 1, 0.975) * error)


def report(headings, scenarios, measure):
    def row(*cells):
        print("|", " | ".join(map(str, cells)), "|", flush=True)

    def ratios(costs, verdict=False):
        for other in range(1, costs.shape[2]):
            mean, low, high = interval(np.log(costs[..., 0] / costs[..., other]))
            words = (", matches" if high < MATCH else ", does not match") if verdict else ""
            yield f"{mean:.3f} ({low:.3f} to {high:.3f}){words}"

    row("Scenario", *headings)
    row(*["---"] * (len(headings) + 1))
    halves = {}
    for half, held_out in ("Development", False), ("Held out", True):
        for scenario in (each for each in scenarios if each.held_out == held_out):
            facts, costs = measure(scenario)
            halves.setdefault(half, []).append(costs)
            row(scenario.name, *facts, *ratios(costs[None]))
        if half in halves:
            row(f"**{half}, pooled**", "", "", *ratios(np.array(halves[half]), verdict=True))
    if len(halves) > 1:
        row("**All, pooled**", "", "", *ratios(np.concatenate(list(halves.values())), verdict=True))
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=4, help="against irace and Optuna")
    parser.add_argument("--grid-repeats", type=int, default=100, help="against the F-race")
    parser.add_argument("--rscript", default="Rscript", help="of an R that has the irace package")
    parser.add_argument("--cache", type=Path, help="a JSON file that keeps the peers' results")
    parser.add_argument("--development", action="store_true", help="leave out the held-out scenarios")
    options = parser.parse_args()
    if not shutil.which(options.rscript):
        parser.error(f"{options.rscript} was not found. Install conda-forge's r-irace and give --rscript.")
    scenarios = [each for each in SCENARIOS if not (options.development and each.held_out)]
    if not TABLES.is_dir():
        print(f"The cost tables are left out: there is no {TABLES}.\n")
        scenarios = [each for each in scenarios if getattr(each.problem, "func", None) is not table]
    measure = partial(against_peers, options=options, cache=Cache(options.cache))
    report(["Parameters", "Runs: tune / peers", "Against irace", "Against Optuna"], scenarios, measure)
    grids = [each for each in scenarios if each.grid]
    report(
        ["Candidates", "Runs: tune / F-race", "Against F-race"], grids, partial(against_race, options=options)
    )


if __name__ == "__main__":
    main()
