"""How busy a race keeps 64 slots of a Dask cluster, with a target that sleeps for about a second."""

import argparse
import random
import tempfile
import time
from contextlib import closing
from pathlib import Path

import frace

WORKERS, THREADS = 4, 16
SLOTS = WORKERS * THREADS
FEW = 16  # survivors


def sleeper(job):
    chance = random.Random(f"{job.seed} {job.params}")
    started = time.time()
    time.sleep(chance.uniform(0.8, 1.2))
    return frace.Outcome(job.params["x"] + chance.gauss(0, 10), {"from": started, "to": time.time()})


def busy(runs, start, end):
    """The share of slot time between two moments that was spent inside the target."""
    inside = runs["details.to"].clip(start, end) - runs["details.from"].clip(start, end)
    return inside.sum() / (SLOTS * (end - start))


def measure(result, called):
    runs = result.to_frame(all_runs=True)
    used = runs[runs["used"]]
    blocks = used.groupby("block").agg(survivors=("candidate", "size"), ended=("details.to", "max"))
    blocks["decided"] = blocks["ended"].cummax()
    # A run was made ahead if it began before the test that could have spared it.
    tested = blocks["decided"].reindex(range(1, runs["block"].max() + 1)).ffill()
    least = result.definition["options"]["min_runs"]
    ahead = runs[(runs["block"] > least) & (runs["details.from"] < (runs["block"] - 1).map(tested))]
    # Slots are warm once that many runs have been in progress at once. At the end, no run is left to start.
    starts, ends = runs["details.from"].sort_values(), runs["details.to"].sort_values()
    at_once = starts.rank(method="first") - ends.searchsorted(starts)
    warm, end = starts[at_once >= SLOTS].min(), blocks["decided"].max()
    late = blocks["decided"].shift()[blocks["survivors"] <= FEW].min()
    return {
        "Candidates, survivors": f"{result.candidate_count}, {len(result.survivors)}",
        "Blocks": result.blocks,
        "Runs needed, runs made": f"{len(used):,}, {len(runs):,}",
        "Seconds until all slots had started": f"{warm - called:.1f}",
        "Seconds from there to the last run": f"{end - warm:.1f}",
        "Busy, from there to the last run": f"{busy(runs, warm, end):.1%}",
        f"Busy, in the {end - late:.0f} s with at most {FEW} survivors": f"{busy(runs, late, end):.1%}",
        "Busy, start-up included": f"{busy(runs, called, end):.1%}",
        "Runs made ahead": f"{len(ahead):,}",
        "Wasted, of the runs made ahead": f"{1 - ahead['used'].mean():.1%}",
        "Wasted, of all runs": f"{1 - runs['used'].mean():.1%}",
    }


def main():
    from distributed import Client

    from tests.workers.dask_cluster import Cluster

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--candidates", type=int, default=200)
    parser.add_argument("--max-runs", type=int, default=200)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, closing(Cluster(folder)) as cluster:
        for _ in range(WORKERS):
            cluster.add_worker(THREADS)
        with Client(cluster.address) as client:
            client.wait_for_workers(WORKERS)
            # Flat near the best, so that a few candidates last for many blocks.
            space = {"x": [(number / 12) ** 2 for number in range(given.candidates)]}
            called = time.time()
            result = frace.race(
                sleeper, space, db=Path(folder, "db"), scheduler=client, max_runs=given.max_runs
            )
        figures = measure(result, called)
    print(f"| {SLOTS} slots | |\n|---|---:|")
    print("\n".join(f"| {name} | {value} |" for name, value in figures.items()))


if __name__ == "__main__":
    main()
