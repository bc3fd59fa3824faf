"""The CPU time of a report on large races: python -m tests.benchmarks.report [--runs 1000000] [--db FILE]

With --db, the races are kept, and a later call only times their reports.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

import frace


def cost(job):
    return job.instance * (1 + job.params["x"] + random.Random(f"{job.seed} {job.candidate}").random())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1_000_000)
    parser.add_argument("--db", type=Path)
    arguments = parser.parse_args()
    grid, ranges = {"x": range(50), "y": range(20)}, {name: frace.Real(0, 1) for name in "xy"}
    races = {
        "grid": (grid, {"eliminate": False, "max_runs": arguments.runs // 1000}),
        "tuned": (ranges, {"budget": arguments.runs}),
    }
    print("| Race | Runs | CPU seconds | Megabytes |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        db = arguments.db or Path(folder) / "frace.db"
        for name, (space, options) in races.items():
            result = frace.race(cost, space, name=name, db=db, instances=[1, 10, 100], jobs=1, **options)
            started = time.process_time()
            page = frace.report(name, db=db).html()
            seconds = time.process_time() - started
            print(f"| {name} | {result.total_runs:,} | {seconds:.1f} | {len(page) / 1e6:.1f} |", flush=True)


if __name__ == "__main__":
    main()
