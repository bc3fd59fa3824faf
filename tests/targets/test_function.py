import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import frace
from frace.targets import identity, restore, stored_form
from frace.targets.function import FunctionTarget, as_target

JOB = frace.Job({"x": 1}, None, 1, 1)
SCRIPT = """
import sys
from pathlib import Path
import frace

SIZE = int(sys.argv[1]) if len(sys.argv) > 1 else 1
with Path(__file__).with_name("executed").open("a") as marks:
    marks.write("x")

def cost(job):
    return SIZE * job.params["x"]

db = Path(__file__).with_name("races.db")
try:
    frace.delete("r", db=db)
except:
    pass
frace.race(cost, {"x": [1, 2]}, name="r", db=db, jobs=1)
"""


@pytest.fixture(autouse=True)
def forget_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_a_script_is_executed_only_when_it_is_named_and_then_starts_nothing(tmp_path, db):
    script, executed = tmp_path / "tuning.py", tmp_path / "executed"
    script.write_text(SCRIPT)
    subprocess.run([sys.executable, script], check=True)
    runs = list(frace.runs("r", db=db))
    with pytest.raises(frace.InputError, match=f"script again, or pass --target {script}:cost"):
        frace.validate("r", db=db)
    assert executed.read_text() == "x"
    assert frace.validate("r", target=f"{script}:cost", runs=2, jobs=1, db=db)
    assert executed.read_text() == "xx"
    assert list(frace.runs("r", db=db)) == runs
    with pytest.raises(frace.InputError, match="is from a script"):
        restore(stored_form(as_target(f"{script}:cost")))


def test_a_script_that_acts_before_it_defines_its_function_is_explained(tmp_path):
    (tmp_path / "eager.py").write_text("from frace import delete\ndelete('r')\ndef cost(job): return 1")
    with pytest.raises(frace.InputError, match="__main__"):
        as_target(f"{tmp_path}/eager.py:cost")


def test_the_first_releases_scripts_are_told_from_its_race_files_functions(tmp_path):
    stored = {"kind": "function", "name": "cost", "source": f"{tmp_path}/old.py", "folder": str(tmp_path)}
    (tmp_path / "old.py").write_text("def cost(job): return 3")
    assert restore(stored)(JOB) == 3
    (tmp_path / "old.py").write_text(SCRIPT)
    with pytest.raises(frace.InputError, match="is from a script"):
        restore(stored)
    assert not (tmp_path / "executed").exists()


def test_a_race_files_function_is_restored_where_it_has_moved(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/moving.py").write_text("def cost(job): return 3")
    target = FunctionTarget.from_reference("moving.py:cost", tmp_path / "old", cost="CPU")
    (tmp_path / "old").rename(tmp_path / "new")
    moved = restore(stored_form(target), lambda path: path.replace("/old", "/new"))
    assert Path(moved.spec()["source"]) == tmp_path / "new/moving.py"
    assert moved.fingerprint() == target.fingerprint()
    assert identity(stored_form(moved)) == {"kind": "function", "cost": "cpu"}


@pytest.mark.parametrize("reference", ["nowhere:cost", "missing.py:cost", "math:nothing", "math"])
def test_a_bad_reference_is_named(tmp_path, reference):
    with pytest.raises(frace.InputError, match=reference.partition(":")[0]):
        FunctionTarget.from_reference(reference, tmp_path)


def test_a_timed_function_is_stopped_at_its_cutoff_whatever_it_catches():
    def stubborn(job):
        try:
            time.sleep(600)
        except Exception:
            time.sleep(600)

    assert 0.05 <= as_target(stubborn, "time")(JOB._replace(cutoff=0.05)) < 600
    outcome = as_target(lambda job: frace.Outcome(-1, {"a": 1}), "time")(JOB._replace(cutoff=600))
    assert 0 <= outcome.cost < 600
    assert outcome.details == {"a": 1}


def test_cpu_time_counts_children_and_no_waiting():
    children = []

    def spin(job):
        children.append(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
        time.sleep(600)

    assert as_target(lambda job: time.sleep(0.3), "cpu")(JOB._replace(cutoff=0.2)) < 0.2
    assert as_target(spin, "cpu")(JOB._replace(cutoff=0.2)) >= 0.2
    assert sum(psutil.Process(children[0].pid).cpu_times()[:2]) > 0.05
    assert children[0].wait(10) == -9
