import functools
import subprocess
import sys

import pytest

import frace
from frace.targets.fingerprints import fingerprint
from frace.targets.function import FunctionTarget
from tests.support import cli

SCRIPT = """
import sys
from pathlib import Path
import frace

SIZE = int(sys.argv[1]) if len(sys.argv) > 1 else 1
Path(__file__).with_name("loaded").touch()

def helper(x):
    return x % 2

def cost(job):
    return SIZE * helper(job.params["x"] + job.block)

frace.race(cost, {"x": [1, 2]}, name="r", db=Path(__file__).with_name("races.db"), max_runs=12, jobs=1)
Path(__file__).with_name("ended").touch()
"""


def run_script(folder, *arguments):
    (folder / "tuning.py").write_text(SCRIPT)
    subprocess.run([sys.executable, folder / "tuning.py", *arguments], check=True)
    for mark in ("loaded", "ended"):
        (folder / mark).unlink()


def test_a_scripts_race_is_read_without_loading_it_and_resumed_without_rerunning_it(tmp_path, db):
    run_script(tmp_path)
    assert frace.audit("r", db=db).ok
    assert frace.why("r", 1, db=db)["survivor"]
    assert not (tmp_path / "loaded").exists()
    assert cli("resume", "r", "--db", db, "--max-runs", 14, "--jobs", 1).returncode == 0
    assert frace.load("r", db=db).total_runs == 28
    assert not (tmp_path / "ended").exists()
    (tmp_path / "tuning.py").write_text(SCRIPT.replace("x % 2", "x % 30"))
    assert "has changed" in cli("resume", "r", "--db", db, "--max-runs", 16).stderr


def test_a_script_that_needs_its_command_line_is_not_resumed_without_it(tmp_path, db):
    run_script(tmp_path, "5")
    assert "Without its command line" in cli("resume", "r", "--db", db, "--max-runs", 14).stderr


def test_the_fingerprint_follows_the_values_bound_to_a_function():
    def closure(factor):
        return lambda job: factor * job.seed

    def scaled(job, factor):
        return factor

    class Scaled:
        def __init__(self, factor):
            self.factor = factor

        def __call__(self, job):
            return self.factor

    for make in (closure, Scaled, lambda factor: functools.partial(scaled, factor=factor)):
        assert fingerprint(make(2)) == fingerprint(make(2)) != fingerprint(make(3))


def test_lambdas_on_one_line_are_told_apart():
    assert fingerprint(lambda job: job.seed) != fingerprint(lambda job: job.block)


@pytest.mark.parametrize("reference", ["nowhere:cost", "missing.py:cost", "math:nothing", "math"])
def test_a_bad_reference_is_named(tmp_path, reference):
    with pytest.raises(frace.InputError, match=reference.partition(":")[0]):
        FunctionTarget.from_reference(reference, tmp_path)
