"""A worker computes what a direct call would."""

import subprocess
import sys
import threading

import pytest

import frace
from frace.targets.function import FunctionTarget
from frace.workers.start import run_each, start

MODEL = """
import functools, threading

GOAL, MISSING, LOCK = 1, object(), threading.Lock()

class Settings:
    scale = 1
    def scaled(self):
        return self.scale * GOAL

@functools.cache
def cached(value=MISSING):
    return "first version"

def given(value=MISSING):
    with LOCK:
        return value is not MISSING

def square(value):
    return value * value * GOAL
"""
SCRIPT = """
import concurrent.futures, dataclasses, decimal, enum, functools, json, multiprocessing, os, sys, xml.dom
from pathlib import Path
from random import gauss
import random
import numpy as np, psutil
import frace
from frace.targets.function import as_target
from frace.workers.start import run_each, start

with open("executed", "a") as marks:
    marks.write("x")
sys.path.insert(0, os.path.abspath("library"))
import model

model.GOAL, model.Settings.scale, model.UNUSED_BY_COST = 3, 5, 7
Path(model.__file__).write_text(Path(model.__file__).read_text().replace("first", "the second"))
os.environ["SET_BY_SCRIPT"] = "yes"
os.chdir("library")
np.seterr(divide="raise")
decimal.getcontext().prec = 5
DATA, log = np.ones((2000, 4000)), open("log", "w")
VIEW, ONLY_WRITTEN = DATA[:99, ::2], {}

class Mode(enum.Enum):
    FAST = 1

@dataclasses.dataclass
class Base:
    size: int = 2
    def twice(self):
        return 2 * self.size

class Box(Base):
    @functools.cached_property
    def area(self):
        return super().twice()

@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

@functools.lru_cache
def drawn_once(name):
    return random.SystemRandom().random()

@functools.singledispatch
def kind(value):
    return "any"

@kind.register
def _(value: int):
    return "whole"

def area(box):
    return box.area + model.square(2)

def child(queue):
    queue.put(area(Box()))

def state():
    random.seed(1)
    ONLY_WRITTEN["a"] = model.LAST = 1
    print("a run", file=log)
    return [
        model.Settings().scaled(), model.cached(), model.given(), model.given(model.MISSING), Mode(1).name,
        os.environ["SET_BY_SCRIPT"], os.getcwd(), sys.argv, np.geterr(), str(decimal.Decimal(1) / 3),
        fibonacci(20), drawn_once("a"), gauss(0, 1), kind(1), xml.dom.Node.TEXT_NODE, DATA.sum(), VIEW.sum(),
    ]

def processes():
    with multiprocessing.Pool(1) as pool, concurrent.futures.ProcessPoolExecutor(1) as executor:
        found = pool.map(area, [Box(3)]) + list(executor.map(model.square, [2]))
    queue = multiprocessing.Queue()
    multiprocessing.Process(target=child, args=(queue,)).start()
    return [*found, queue.get()]

def chosen():
    return model.UNUSED_BY_COST

def cost(job):
    if job.instance == "memory":
        DATA[0, 0] += 1  # a direct call may write to it too
        return psutil.Process().memory_info().rss - psutil.Process().memory_info().shared
    return frace.Outcome(0, {"state": state(), "processes": processes(), "choice": job.params["f"]()})

jobs = [frace.Job({"f": chosen}, instance, 1, 1) for instance in ("state", "memory")]
direct = cost(jobs[0]).details
model.cached.cache_clear()
made, memory = run_each(start(as_target(cost), None, 1, *sys.argv[1:], objects=[chosen]), jobs)
assert json.loads(made.details or "0") == direct, (made, direct)
assert memory.cost < DATA.nbytes and DATA[0, 0] == 1, memory
print("the end", file=log)
"""


def check_script(folder, *scheduler):
    (folder / "library").mkdir()
    (folder / "library/model.py").write_text(MODEL)
    (folder / "script.py").write_text(SCRIPT)
    subprocess.run([sys.executable, "-B", "script.py", *scheduler], cwd=folder, check=True, timeout=120)
    assert (folder / "executed").read_text() == "x"
    assert (folder / "library/log").read_text() == "a run\na run\nthe end\n"


def test_a_worker_finds_what_the_caller_has_set_up(tmp_path):
    check_script(tmp_path)


def test_a_value_that_cannot_travel_is_named():
    settings = {"guard": threading.Lock()}
    with pytest.raises(frace.InputError, match=r"cannot be sent .* because of 'guard'"):
        start(FunctionTarget(lambda job: len(settings)), None)
    notebook = {"__name__": "__main__", "lines": (line for line in "ab")}
    with pytest.raises(frace.InputError, match=r"because of the global lines \(cannot pickle 'generator'"):
        start(FunctionTarget(eval("lambda job: next(lines)", notebook)), None)


def test_a_modules_value_that_an_import_does_not_give_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "linked.py").write_text("LINK = None\ndef cost(job): return LINK is None")
    function = FunctionTarget.from_reference("linked.py:cost", tmp_path).function
    function.__globals__["LINK"] = threading.Lock()
    with pytest.raises(frace.FraceError, match="because of the global LINK"):
        run_each(start(FunctionTarget(function), None, 1), [frace.Job({}, None, 1, 1)])
