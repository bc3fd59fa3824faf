"""Wall time per run beyond the target's own, with one worker, beside irace.

python -m tests.benchmarks.overhead [--rscript PATH] [--repeats 3] [--million]

Each measurement is a fresh process. Neither tuner is charged for starting its interpreter or loading its
libraries. frace is charged for creating its database and storing every run, and is shown with and without the
start of its worker, which is one more interpreter.
"""

import argparse
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

IRACE = """
suppressMessages(library(irace))
arguments <- commandArgs(TRUE)
parameters <- readParameters(text = '
x "--x " r (0, 1)
y "--y " r (0, 1)
n "--n " i (1, 50)
c "--c " c (a, b, c)')
runner <- function(experiment, scenario) {
  p <- experiment$configuration
  list(cost = (p$x - 0.3)^2 + (p$y - 0.6)^2 + abs(p$n - 20) / 50 + (p$c != "b") / 10 + runif(1))
}
scenario <- list(
  parameters = parameters, instances = 1:100, maxExperiments = as.integer(arguments[2]), firstTest = 11,
  targetRunner = if (arguments[1] == "function") runner else "./runner", logFile = "", seed = 1, quiet = TRUE)
invisible(loadNamespace("spacefillr"))
cat(system.time(irace(scenario))[["elapsed"]] / as.integer(arguments[2]))
"""
# A noisy cost from the candidate, the seed and n, which are arguments 1, 3 and 10.
RUNNER = "#!/bin/sh\necho $(( ($3 + $1 * 7919) % 100 + ${10} ))\n"


def cost(job):
    p = job.params
    return (
        (p["x"] - 0.3) ** 2
        + (p["y"] - 0.6) ** 2
        + abs(p["n"] - 20) / 50
        + (p["c"] != "b") / 10
        + random.random()
    )


def measure_frace(method, kind, runs):
    import filelock  # noqa: F401

    import frace.racing.search
    from frace.workers.slot import Slot

    race, real = frace.race, frace.Real(0, 1)
    template = "./runner {candidate} 1 {seed} {instance} --x {x} --y {y} --n {n} --c {c}"
    target = cost if kind == "function" else frace.Command(template)
    if method == "tune":
        space, options = {"x": real, "y": real, "n": frace.Integer(1, 50), "c": list("abc")}, {"budget": runs}
    else:
        side = [step / 10 for step in range(math.ceil(math.sqrt(runs / 500)))]
        space, options = {"x": side, "y": side, "n": range(5, 55, 5), "c": list("abc")}, {}
    run, first = Slot.run, []

    def first_run_timed(slot, batch):
        Slot.run, begun = run, time.perf_counter()
        reports = run(slot, batch)
        first.append(time.perf_counter() - begun)
        return reports

    Slot.run, started = first_run_timed, time.perf_counter()
    result = race(target, space, instances=range(100), jobs=1, **options)
    taken = time.perf_counter() - started
    print(taken / result.total_runs, (taken - first[0]) / result.total_runs)


def bare_runner(folder, runs=2000):
    """The script alone, started as cheaply as a process can be."""
    arguments = [str(folder / "runner"), *map(str, range(1, 13))]
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    started = time.perf_counter()
    for _ in range(runs):
        os.waitpid(os.posix_spawn(arguments[0], arguments, os.environ, file_actions=quiet), 0)
    return (time.perf_counter() - started) / runs


def per_run(command, kind):
    """Milliseconds of overhead."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "runner").write_text(RUNNER)
        (folder / "runner").chmod(0o755)
        (folder / "irace.R").write_text(IRACE)
        own = bare_runner(folder) if kind == "command" else 0
        output = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
        return [1000 * (float(word) - own) for word in output.splitlines()[-1].split()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-command", action="store_true", help="only the function, which is quick")
    parser.add_argument("--million", action="store_true", help="add a million runs, without irace")
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return measure_frace(*options.child[:2], int(options.child[2]))
    cases = [("function", 10_000), ("function", 50_000)] + [("command", 10_000)] * (not options.no_command)
    print(
        "| Target | Runs | irace | `tune` | Once started | `race` | Once started |\n|---" + "|--:" * 6 + "|"
    )
    for kind, runs in cases + [("function", 1_000_000)] * options.million:
        commands = [
            [sys.executable, __file__, "--child", method, kind, str(runs)] for method in ("tune", "race")
        ]
        if (kind, runs) in cases:
            commands.append([options.rscript, "irace.R", kind, str(runs)])
        rounds = [[ms for each in commands for ms in per_run(each, kind)] for _ in range(options.repeats)]
        medians = list(map(statistics.median, zip(*rounds, strict=True)))
        irace = medians.pop() if (kind, runs) in cases else None
        cells = [f"{own:.3f}" + (f" ({own / irace:.2f})" if irace else "") for own in medians]
        print(f"| {kind} | {runs:,} | {f'{irace:.3f}' if irace else ''} | {' | '.join(cells)} |", flush=True)
    return None


if __name__ == "__main__":
    main()
