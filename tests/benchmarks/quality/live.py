"""The tutorial's race, on the real minisat. Runs are measured in CPU seconds."""

import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

import frace
from frace.files.racefile import read_race_file
from frace.targets.base import Job
from tests.benchmarks.quality.problem import Pick, Problem, generator, penalised

EXAMPLE = Path(__file__).parents[3] / "docs" / "examples" / "minisat"


@cache
def _tutorial():
    """The folder is returned so that it lasts as long as the process."""
    folder = tempfile.TemporaryDirectory()
    shutil.copytree(EXAMPLE, folder.name, dirs_exist_ok=True)
    subprocess.run([sys.executable, "generate.py"], cwd=folder.name, check=True)
    return read_race_file(Path(folder.name) / "race.toml"), folder


def minisat(data, repeat):
    setup, _ = _tutorial()
    cutoff = setup.options["cutoff"]
    instances = generator("minisat", repeat).permutation(setup.options["instances"]).tolist()

    def seconds(candidate, instance, limit):
        return setup.target(Job(candidate, instance, seed=repeat + 1, block=1, cutoff=limit))

    def cost(candidate, block, limit=cutoff):
        return seconds(candidate, instances[block - 1], limit)

    def judge(candidate):
        times = np.array([seconds(candidate, each, cutoff) for each in setup.options["test_instances"]])
        return float(penalised(times, cutoff).mean())

    return Problem(setup.space, cost, judge, blocks=len(instances), cutoff=cutoff, is_live=True)


def tune(problem, budget, seed, **given):
    """Through the whole product, with one worker."""
    setup, _ = _tutorial()
    options = setup.options | given | {"time_budget": budget, "seed": seed}
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder) / "frace.db"
        result = frace.tune(setup.target, setup.space, **options, jobs=1, db=database)
        return Pick(result.best.params, result.spent)
