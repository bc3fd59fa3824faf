"""One race of all 16 combos, with a twentieth of the generations that the study's 16 races take.

    python -m tests.benchmarks.combos

A race passes if its winner's fresh mean is within 5% of the best among the study's winners, or better.
"""

import argparse
import tempfile
from pathlib import Path

import frace

# problem: the generations of the study's 16 races, and the best fresh mean among their winners
STUDY = {"long-k-path": (581e6, 3400), "royal-road": (798e6, 9231)}
SHARE = 1 / 20
MARGIN = 1.05


def passes(problem, seed, fresh_runs, running):
    generations, best = STUDY[problem]
    target = frace.AosTarget(problem, "all", "all")
    options = {"objective": "time", "time_budget": generations * SHARE, "seed": seed}
    result = frace.tune(target, target.space(ranges=True), **options, **running)
    spent = sum(
        run["cutoff"] if run["cost"] is None else run["cost"]
        for run in frace.runs(result.name, db=running["db"])
    )
    [fresh] = frace.validate(result.name, runs=fresh_runs, baselines=False, **running)
    setting = ", ".join(
        f"{name} {value:.3g}" if not isinstance(value, str) else value
        for name, value in result.best.params.items()
    )
    print(
        f"| {problem} | {seed} | {result.total_runs:,} | {spent / 1e6:.1f} | {setting} | "
        "{fresh_mean:,.0f} ({mean_low:,.0f} to {mean_high:,.0f})".format(**fresh),
        f"| {fresh['fresh_mean'] / best:.2f} |",
        flush=True,
    )
    return fresh["fresh_mean"] <= MARGIN * best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problem", nargs="+", choices=STUDY, default=list(STUDY))
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--fresh-runs", type=int, default=500)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--db", help="keeps the races")
    arguments = parser.parse_args()
    print("| Problem | Seed | Runs | Generations, millions | Winner | Fresh mean | Over the study's best |")
    print("|---|--:|--:|--:|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        running = {"db": arguments.db or Path(folder) / "combos.db", "jobs": arguments.jobs}
        passed = {
            problem: sum(passes(problem, seed, arguments.fresh_runs, running) for seed in arguments.seeds)
            for problem in arguments.problem
        }
    for problem, count in passed.items():
        print(f"- {problem}: {count} of {len(arguments.seeds)} within 5% or better")


if __name__ == "__main__":
    main()
