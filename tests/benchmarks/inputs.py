"""What it costs to read a problem and to call its program: python -m tests.benchmarks.inputs"""

import gzip
import os
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from frace.files.replay import read_results
from frace.formats.tables import read_table
from frace.space import Integer, Real, Space
from frace.targets import Job
from frace.targets.command import Command
from frace.targets.irace import IraceTarget

CALLS = 2000


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def calls(folder):
    """Each way of calling one script, interleaved so that all meet the same load."""
    script = folder / "runner"
    script.write_text("#!/bin/sh\necho 1\n")
    script.chmod(0o755)
    job = Job({f"p{n}": n / 7 for n in range(10)}, "instance", 1, 1, 1, 1)
    command = Command([script, "{instance}", "{seed}", "{params}"])
    runner = IraceTarget(str(script), str(folder), [[name, f"--{name} "] for name in job.params])
    sink, environment = os.open(os.devnull, os.O_WRONLY), dict(os.environb)
    quiet = [(os.POSIX_SPAWN_DUP2, sink, 1)]
    ways = {
        "The script alone": lambda: os.waitpid(
            os.posix_spawn(script, [script], environment, file_actions=quiet), 0
        ),
        "As a command": lambda: command(job),
        "As an irace target runner": lambda: runner(job),
    }
    rounds = [[seconds(way) for way in ways.values()] for _ in range(CALLS)]
    for name, times in zip(ways, zip(*rounds, strict=True), strict=True):
        yield f"{name}, median of {CALLS:,} calls", statistics.median(times)


def spaces():
    for top in (5, 50):
        grid = Space({name: range(10) for name in "abcd"} | {"e": Integer(1, top, when="a >= 0")})
        yield f"A grid of {top * 10_000:,} candidates", seconds(grid.grid)
    wide = Space({f"p{n}": Real(1e-3, 1, log=True, when="p0 > 0.01" if n % 3 else None) for n in range(30)})
    units = np.random.default_rng(0).random((10_000, 30))
    yield "10,000 candidates of 30 reals, 20 of them conditional", seconds(lambda: wide.decode(units))


def tables(folder):
    rows = np.arange(1_000_000)
    costs = np.random.default_rng(0).random(len(rows))
    frame = pd.DataFrame(
        {"a": rows // 1000, "b": np.where(rows % 1000 < 500, "x", "y"), "seed": rows % 500, "cost": costs}
    )
    clean, european = folder / "clean.csv.gz", folder / "european.csv"
    clean.write_bytes(gzip.compress(frame.to_csv(index=False).encode(), compresslevel=1))
    frame.to_csv(european, index=False, sep=";", decimal=",")
    yield "A million rows, by pandas alone", seconds(lambda: pd.read_csv(clean))
    yield "A million rows", seconds(lambda: read_table(clean))
    yield "A million rows with semicolons and decimal commas", seconds(lambda: read_table(european))
    yield "A million rows, ready to replay", seconds(lambda: read_results(clean))


def main():
    print("| Work | Wall time (ms) |\n|---|---:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, taken in (*calls(Path(scratch)), *spaces(), *tables(Path(scratch))):
            print(f"| {name} | {taken * 1000:,.{2 if taken < 0.01 else 0}f} |")


if __name__ == "__main__":
    main()
