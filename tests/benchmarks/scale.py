"""Every command on small and large races, through each interface: python -m tests.benchmarks.scale

The command line's times and peak memory are those of a whole process. Python's are of the call alone, after
one like it on a tiny race has loaded the libraries. HTTP's are of a request to a running service.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import frace
from frace.files.racefile import read_race_file
from tests.service.running import Service
from tests.support import FRACE

TARGET = """
import random

def cost(job):
    return (job.params["a"] + job.params["b"] / 2) / 30 + random.random()
"""
# name: the numbers of values of a, b and c, and the blocks. Nobody is eliminated, so all runs are made.
SIZES = {
    "tiny": ((4, 3, 2), 11),
    "small": ((10, 10, 5), 20),
    "medium": ((25, 20, 10), 20),
    "wide": ((50, 50, 20), 20),
    "long": ((10, 10, 10), 1000),
}
JOBS = 1


def write_files(folder, size):
    (counts, blocks), target = SIZES[size], '[target]\nfunction = "solver.py:cost"\n[parameters]\n'
    grid = "".join(f"{name} = {list(range(count))}\n" for name, count in zip("abc", counts, strict=True))
    budget = counts[0] * counts[1] * counts[2] * blocks
    (folder / "solver.py").write_text(TARGET)
    (folder / f"race-{size}.toml").write_text(f"min_runs = {blocks}\nmax_runs = {blocks}\n{target}{grid}")
    (folder / f"tune-{size}.toml").write_text(f"budget = {budget}\n{target}{grid}")
    return blocks + 1


def seconds(work):
    started = time.perf_counter()
    work()
    return f"{time.perf_counter() - started:.2f}"


def command_line(folder, size, more):
    def timed(*words):
        started = time.perf_counter()
        process = subprocess.Popen(
            [*FRACE, *map(str, words), "--db", f"cli-{size}.db"],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, words
        return f"{time.perf_counter() - started:.2f} ({usage.ru_maxrss / 1024:.0f})"

    yield "race", timed("run", "file", f"race-{size}.toml", "--name", "r", "--jobs", JOBS)
    yield "tune", timed("run", "file", f"tune-{size}.toml", "--name", "t", "--jobs", JOBS)
    yield "resume", timed("resume", "r", "--max-runs", more, "--jobs", JOBS)
    yield "list", timed("list")
    yield "best", timed("best", "r")
    yield "why", timed("why", "r", 17)
    yield "runs", timed("runs", "r")
    yield "audit", timed("audit", "r")
    yield "export", timed("runs", "r", "--format", "csv")
    yield "mine", timed("mine", "r")
    yield "report", timed("report", "r", "--out", "r.html")


def python(folder, size, more):
    db = folder / f"python-{size}.db"

    def run(kind, name):
        setup = read_race_file(folder / f"{kind}-{size}.toml")
        frace.race(setup.target, setup.space, name=name, db=db, jobs=JOBS, **setup.options)

    yield "race", seconds(lambda: run("race", "r"))
    yield "tune", seconds(lambda: run("tune", "t"))
    yield "resume", seconds(lambda: frace.resume("r", db=db, max_runs=more, jobs=JOBS))
    yield "list", seconds(lambda: frace.races(db=db))
    yield "best", seconds(lambda: frace.best("r", db=db, top=10))
    yield "why", seconds(lambda: frace.why("r", 17, db=db))
    yield "runs", seconds(lambda: list(frace.runs("r", db=db, limit=1000)))
    yield "audit", seconds(lambda: frace.audit("r", db=db))
    yield "export", seconds(lambda: frace.load("r", db=db).to_frame())
    yield "mine", seconds(lambda: frace.mine("r", db=db))
    yield "report", seconds(lambda: frace.report("r", db=db).html())


def http(service, size, more):
    name = f"r-{size}"

    def run(kind, race):
        service.launch(file=f"{kind}-{size}.toml", name=race)
        service.wait_for(race, 600, status="finished")

    def resume():
        service.post(name, "resume", max_runs=more).raise_for_status()
        service.wait_for(name, 600, status="finished")

    def pages(after=0):
        while after is not None:
            after = service.get(name, "runs", after=after, limit=10_000).json()["next"]

    yield "race", seconds(lambda: run("race", name))
    yield "tune", seconds(lambda: run("tune", f"t-{size}"))
    yield "resume", seconds(resume)
    yield "list", seconds(service.statuses)
    for action in ("best", "why/17", "runs", "audit", "report"):
        yield action.split("/")[0], seconds(lambda: service.get(name, action).raise_for_status())  # noqa: B023
    yield "export", seconds(lambda: service.get(name, "runs.csv").raise_for_status())
    yield "pages of JSON", seconds(pages)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", default=list(SIZES)[1:], choices=SIZES)
    parser.add_argument("--ways", nargs="+", default=["cli", "python", "http"])
    options = parser.parse_args()
    print("Start-up:", seconds(lambda: subprocess.run([*FRACE, "--help"], stdout=subprocess.DEVNULL)))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        more = {size: write_files(folder, size) for size in SIZES}
        with closing(
            Service(folder / "http.db", folder / "log", "--jobs", JOBS, "--folder", folder)
        ) as service:
            ways = {"cli": (command_line, folder), "python": (python, folder), "http": (http, service)}
            for way in options.ways:
                (measure, place), rows = ways[way], defaultdict(list)
                list(measure(place, "tiny", more["tiny"]))
                for size in options.sizes:
                    for work, cell in measure(place, size, more[size]):
                        rows[work].append(cell)
                print(f"\n| {way} | {' | '.join(options.sizes)} |\n|---{'|--:' * len(options.sizes)}|")
                print(
                    "\n".join(f"| {work} | {' | '.join(cells)} |" for work, cells in rows.items()), flush=True
                )


if __name__ == "__main__":
    main()
