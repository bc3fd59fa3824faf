"""One worker against two on the README's race: python -m tests.benchmarks.workers [REPEATS]

Times are those of the whole command, with the kernel compiled already.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import aos
from tests.support import FRACE, outcome

COMBO = {"problem": "long-k-path", "selection": "dmab", "credit": "xabs"}


def timed(jobs):
    with tempfile.TemporaryDirectory() as folder:
        options = COMBO | {"jobs": jobs, "name": "r", "db": Path(folder, "r.db")}
        started = time.perf_counter()
        words = [f"--{name}={value}" for name, value in options.items()]
        subprocess.run([*FRACE, "run", "aos", *words], check=True, capture_output=True)
        return time.perf_counter() - started, outcome("r", options["db"])


def main(repeats=3):
    aos.run(**COMBO, window=50, scaling=1, gamma=1, seed=1)
    for _ in range(repeats):
        (one, alone), (two, together) = timed(1), timed(2)
        assert alone == together
        print(f"One worker {one:.1f} s, two {two:.1f} s: {one / two:.2f} times as fast", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
