"""Time the compiled EAs against a C implementation of the same algorithms.

    python -m tests.benchmarks.kernels PROGRAM.c

Both sides run the same settings, drawn at random from the grid, in turns. Times are CPU times, and ours
include checking the settings and setting up each run.
"""

import argparse
import itertools
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import aos
from aos.rules import Bandit

OFFSPRING = {"long-k-path": 50, "royal-road": 100}
DMAB = {"selection": "dmab", "credit": "xabs", "window": 500, "scaling": 50, "gamma": 10}
SIZES = [
    ("long-k-path", {}),
    ("long-k-path", {"length": 61}),
    ("long-k-path", {"k": 5, "length": 201}),
    ("royal-road", {}),
    ("royal-road", {"m": 7}),
    ("royal-road", {"k": 5}),
    ("royal-road", {"k": 7}),
    ("royal-road", {"b": 12, "m": 6}),
]
EXAMPLES = Path(__file__).parents[2] / "docs" / "examples" / "parts"
XABS = {"credit": "xabs", "window": 50}
BESIDE = [
    {"selection": "pm", **XABS, "p_min": 0.05, "alpha": 0.3},
    {"selection": "ap", **XABS, "p_min": 0.05, "alpha": 0.3, "beta": 0.3},
    {"selection": "mab", **XABS, "scaling": 10},
    {"selection": "dmab", **XABS, "scaling": 10, "gamma": 10},
    {"selection": f"{EXAMPLES}/rules.py:Sticky", **XABS, "leave": 0.1},
    {"selection": f"{EXAMPLES}/rules.py:SlidingBandit", **XABS, "span": 500, "scaling": 10},
    {"selection": "mab", "credit": f"{EXAMPLES}/ranks.py:Rank", "scaling": 10},
]
FIRST_RUN = """
import time, aos
aos.run(seed=0, cap=1, **{settings!r})
print(time.process_time())
"""


def ours(settings, runs):
    """Nanoseconds an offspring."""
    aos.run(seed=0, cap=1, **settings)
    start = time.process_time()
    generations = sum(aos.run(seed=seed, **settings).generations for seed in range(runs))
    return 1e9 * (time.process_time() - start) / generations / OFFSPRING[settings["problem"]]


def theirs(program, settings, runs):
    values = [settings[name] for name in aos.grid(settings["selection"])]
    problem = settings["problem"].rpartition("-")[2]
    command = [program, problem, settings["selection"], settings["credit"], *[*values, 0, 0][:4], runs]
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, check=True)
    return float(done.stderr.split()[-1])


def draw_settings(problem, selection, credit, draws):
    """Settings that learn. Those with p_min = 0.2 run as `naive` here, which would flatter the ratio."""
    while True:
        parameters = {name: draws.choice(values) for name, values in aos.grid(selection).items()}
        if parameters.get("p_min") != 0.2:
            yield {"problem": problem, "selection": selection, "credit": credit, **parameters}


def compare(program, count, runs, seed):
    print(
        "| Problem | Rule | Credit | aos, ns an offspring | C, ns an offspring | Speed-up | Worst setting |"
    )
    print("|---|---|---|---|---|---|---|")
    draws, ratios = random.Random(seed), {problem: [] for problem in aos.PROBLEMS}
    for combo in itertools.product(aos.PROBLEMS, aos.RULES, aos.CREDITS):
        settings = itertools.islice(draw_settings(*combo, draws), count)
        pairs = [(ours(one, runs), theirs(program, one, runs)) for one in settings]
        here, there = map(statistics.mean, zip(*pairs, strict=True))
        worst = min(c_time / our_time for our_time, c_time in pairs)
        ratios[combo[0]].append(there / here)
        print(
            f"| {' | '.join(combo)} | {here:.1f} | {there:.1f} | {there / here:.2f} | {worst:.2f} |",
            flush=True,
        )
    print()
    for name, values in (ratios | {"both": sum(ratios.values(), [])}).items():  # noqa: RUF017
        print(f"- {name}: geometric mean {statistics.geometric_mean(values):.2f}, lowest {min(values):.2f}")


def first_run(settings, cache):
    """CPU seconds from the start of a process to its first result."""
    command = [sys.executable, "-c", FIRST_RUN.format(settings=settings)]
    return float(subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}))


def time_sizes(runs):
    print("\n| Problem | Sizes | naive, ns | dmab, ns | First run, s | With cached code, s |")
    print("|---|---|---|---|---|---|")
    for problem, sizes in SIZES:
        base = {"problem": problem, **sizes}
        naive, dmab = ours(base | {"selection": "naive"}, runs), ours(base | DMAB, runs)
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = first_run(base | DMAB, cache), first_run(base | DMAB, cache)
        label = ", ".join(f"{name} = {value}" for name, value in sizes.items()) or "default"
        print(f"| {problem} | {label} | {naive:.1f} | {dmab:.1f} | {cold:.1f} | {warm:.1f} |", flush=True)


def time_examples(runs):
    """The examples beside the built-in rules, and `mab` once more, compiled as a user's class is."""

    class Copied(Bandit):
        pass

    print("\n| Rule | Credit | Path, ns an offspring | Road, ns an offspring |\n|---|---|---|---|")
    for combo in [*BESIDE, {"selection": Copied, **XABS, "scaling": 10}]:
        names = [str(getattr(combo[role], "__name__", combo[role])) for role in ("selection", "credit")]
        times = [f"{ours({'problem': problem} | combo, runs):.1f}" for problem in aos.PROBLEMS]
        print(f"| {' | '.join([name.rpartition(':')[2] for name in names] + times)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "source",
        type=Path,
        nargs="?",
        help="the C program; without it, only the examples and sizes are timed",
    )
    parser.add_argument("--settings", type=int, default=8, help="settings drawn for each combo")
    parser.add_argument("--runs", type=int, default=3, help="runs of each setting")
    parser.add_argument("--seed", type=int, default=0, help="seed of the draw")
    parser.add_argument(
        "--no-sizes", action="store_true", help="leave out the other sizes, which compile anew"
    )
    arguments = parser.parse_args()
    if arguments.source:
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder) / "program"
            flags = ["-O3", "-march=native", "-fno-math-errno"]
            subprocess.run(["gcc", *flags, arguments.source, "-o", program, "-lm"], check=True)
            compare(program, arguments.settings, arguments.runs, arguments.seed)
    time_examples(10 * arguments.runs)
    if not arguments.no_sizes:
        time_sizes(arguments.runs)


if __name__ == "__main__":
    main()
