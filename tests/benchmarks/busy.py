"""How busy `tune` keeps its workers when run times are uneven, and how soon Optuna picks as well.

python -m tests.benchmarks.busy [--dask] [--optuna] [--repeats 1]

A run sleeps for 0.03 to 3 s, log-uniformly. The busy share counts from when all workers have started.
Optuna gets as many threads, multivariate TPE and its constant liar, and picks its best trial.
"""

import argparse
import os
import random
import tempfile
import time
from contextlib import ExitStack

import frace

CASES = ((16, 500), (32, 2_000))
SPACE = {name: frace.Real(0, 1) for name in "abcde"}


def true_cost(params):
    return sum((value - 0.3) ** 2 for value in params.values())


def cost(job):
    chance, started = random.Random(f"{job.seed}{job.params}"), time.time()
    time.sleep(0.03 * 100 ** chance.random())
    details = {"from": started, "to": time.time(), "worker": os.getpid()}
    return frace.Outcome(true_cost(job.params) + chance.gauss(0, 0.05), details)


def tune(slots, budget, seed, dask):
    """The busy share, the seconds from the first run to the last, and the pick's true cost."""
    with ExitStack() as stack:
        db, where = f"{stack.enter_context(tempfile.TemporaryDirectory())}/busy.db", {"jobs": slots}
        if dask:
            from distributed import LocalCluster

            cluster = LocalCluster(n_workers=2, threads_per_worker=slots // 2, dashboard_address=None)
            where = {"scheduler": stack.enter_context(cluster)}
        result = frace.tune(cost, SPACE, budget=budget, seed=seed, db=db, **where)
        runs = [run["details"] for run in frace.runs(result.name, db=db)]
    starts = {run["worker"]: run["from"] for run in sorted(runs, key=lambda run: -run["from"])}
    begun, end = max(starts.values()), max(run["to"] for run in runs)
    busy = sum(max(run["to"] - max(run["from"], begun), 0) for run in runs) / (end - begun) / slots
    return (
        busy,
        end - min(starts.values()),
        true_cost(result.best.params),
        result.definition["options"]["width"],
    )


def optuna_picks(slots, seed, seconds):
    """The true cost of its pick after each trial, with the seconds so far."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(multivariate=True, constant_liar=True, seed=seed)
    )
    picks, started = [], time.time()

    def objective(trial):
        params = {name: trial.suggest_float(name, 0, 1) for name in SPACE}
        return cost(frace.Job(params, None, trial.number, 1)).cost

    def note(study, _):
        picks.append((time.time() - started, true_cost(study.best_params)))

    study.optimize(objective, timeout=seconds, n_jobs=slots, callbacks=[note])
    return picks


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dask", action="store_true")
    parser.add_argument("--optuna", action="store_true", help="for twice the time that tune took")
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    for slots, budget in CASES:
        for seed in range(options.repeats):
            busy, seconds, pick, width = tune(slots, budget, seed, options.dask)
            line = f"{slots} slots, budget {budget}, width {width}: "
            line += f"{busy:.0%} busy, {seconds:.0f} s, pick {pick:.4f}"
            if options.optuna:
                picks = optuna_picks(slots, seed, 2 * seconds)
                reached = next((f"after {at:.0f} s" for at, found in picks if found <= pick), "never")
                line += f". Optuna picks as well {reached}, and {picks[-1][1]:.4f} after {picks[-1][0]:.0f} s"
            print(line, flush=True)


if __name__ == "__main__":
    main()
