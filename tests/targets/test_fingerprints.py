import dis
import inspect
import json
import os
import subprocess
import sys
from textwrap import dedent

import numpy as np
import pytest

from frace import Job
from frace.targets.fingerprints import digest, fingerprint
from frace.targets.python.bytecode import uses
from frace.targets.python.loading import execute, new_module

JOB = Job({"x": 1}, None, 1, 1)
IMPORTS = """
import argparse, collections, dataclasses, enum, functools, itertools, logging, pathlib, random, time, typing
import numpy as np
"""

# The part that changes with the # in each program.
PROBLEMS = [
    ("the global GOAL", "GOAL = #\ndef cost(job): return GOAL"),
    ("the global X", "X = np.full((300, 300), #)[:, ::2]\ndef cost(job): return X.sum()"),
    ("the global X", "X = [[0.5, #]] * 99\ndef cost(job): return len(X)"),
    ("the global X", "import pandas\nX = pandas.DataFrame({'a': ['#'], 'b': 1})\ndef cost(job): len(X)"),
    ("the global X", "X = {frozenset('ab'): {('c', #)}}\ndef cost(job): return len(X)"),
    ("the global X", "X = None\nfor n in [#] + [0] * 5000: X = [X, n]\ndef cost(job): return len(X)"),
    ("the global args", "args = argparse.Namespace(goal=#)\ndef cost(job): return args.goal"),
    ("the global F", "F = [lambda: 1, lambda: 2][::3 - 2 * #]\ndef cost(job): return F[0]()"),
    ("the global C", "C = {'goal': #}\ndef cost(job):\n C['x'] = job.seed\n return sum(C.values())"),
    ("the global C", "C = {'goal': #}\ndef cost(job):\n c = C\n c = dict(c)\n c.update(x=1)\n return len(c)"),
    ("the global C", "C = {'a': #}\ndef cost(job): return C['a' if job.seed else 'b']"),
    ("the global G", "G = #\nclass M:\n def use(s): return G\n def put(s, g):\n  global G; G = g\n"
     "def cost(job): return M().use()"),
    ("the function cost", "def cost(job): return [# for _ in 'a'][0]"),
    ("the function cost", "cost = lambda job: #\ncost.__qualname__ = 'cost'"),
    ("the function goal", "@functools.cache\ndef goal(): return #\ndef cost(job): return goal()"),
    ("the function goal", "import numba\n@numba.njit\ndef goal(): return #\ndef cost(job): goal"),
    ("the function goal", "@np.vectorize\ndef goal(x): return #\ndef cost(job): goal"),
    ("the function goal", "def goal(x=#): return x\ndef cost(job): return goal()"),
    ("the function goal", "def goal(): return #\ndef cost(job): return globals()['goal']()"),
    ("the function goal", "@functools.singledispatch\ndef goal(x): pass\ngoal.register(int, lambda x: #)\n"
     "def cost(job): return goal(1)"),
    ("the class B", "class B:\n def goal(self): return #\nclass M(B): pass\ndef cost(job): M().goal()"),
    ("the class M", "@dataclasses.dataclass\nclass M:\n goal: int = #\ndef cost(job): return M().goal"),
    ("the class M", "class M(typing.NamedTuple):\n goal: int = #\ndef cost(job): return M().goal"),
    ("the class M", "class M(enum.Enum):\n A = #\ndef cost(job): return M(M['A'])"),
    ("the values bound to f", "def f(job, c): return len(c)\ncost = functools.partial(f, c={1: lambda: #})"),
    ("the values bound to f", "def f(job, g): return g\ndef bind(g):\n return functools.wraps(f)("
     "lambda job: f(job, g))\ncost = bind(#)"),
    ("the values bound to M.__call__", "class M:\n def __init__(s, g): s.g = g\n @property\n"
     " def goal(s): return s.g\n def __call__(s, job): return s.goal\ncost = M(#)"),
    ("the values bound to M.f", "class B:\n def f(s, job): return s.g\nclass M(B):\n"
     " def f(s, job): return super().f(job)\nm = M(); m.g = #; cost = m.f"),
]  # fmt: skip

# Neither the # nor a call may change these.
SAME_PROBLEM = [
    "OTHER = #\ndef unused(): return #\ndef cost(job):\n '#'\n return 1",
    "args = argparse.Namespace(goal=1, budget=#)\nC = {'a': 1, 'b': #}\ndef cost(job): args.goal + C['a']",
    "def main(args):\n return lambda job: args.goal\ncost = main(argparse.Namespace(goal=1, budget=#))",
    "class M:\n def f(s, job): return s.g\n def run(s): return #\nm = M(); m.g = 1; m.result = #; cost = m.f",
    "n = 0\nDATA = None\ndef cost(job):\n global n, DATA\n n += 1\n DATA = DATA or [1]",
    "C = {}; L = []; N = [0]\ndef cost(job):\n C[job.seed] = 1\n L.append(job)\n N[0] += 1\n len(C)",
    "S = {'n': 0, 'l': [], 'd': {'a': [0]}}\ndef cost(job):\n S['n'] += 1\n S['l'].append(1)\n"
    " for k in S['d']: S['d'][k][0] += 1\n print(S)",
    "C = {}; A = argparse.Namespace(); X = np.zeros(2)\ndef cost(job): C[job.seed] = A.last = X[0] = 1",
    "C = collections.Counter()\ndef cost(job):\n alias = C\n alias['calls'] += 1",
    "C = {}\ndef keep(key, cache): cache.setdefault(key, 1)\ndef cost(job): keep(1, C), keep(2, cache=C)",
    "def cost(job, memo={}):\n memo[job.seed] = cost.calls = getattr(cost, 'calls', 0) + 1",
    "def memo(f):\n seen, n = {}, 0\n def g(*a):\n  nonlocal n\n  n += 1\n  seen[a] = f(*a)\n return g\n"
    "@memo\ndef load(): pass\n@functools.cache\ndef more(): pass\ndef cost(job): load(), more()",
    "class M:\n made, shared = 0, {}\n def __init__(s): M.made += 1\n def f(s): s.shared[1] = 1\n"
    "def cost(job): M().f()",
    "class M:\n def __init__(s): s.n, s.memo = 0, {}\n @functools.cached_property\n def data(s): return 1\n"
    " def load(s): s.memo[1] = s.data\n def __call__(s, job):\n  s.n += 1\n  s.load()\ncost = M()",
    "R = np.random.default_rng(); S = random.Random(); G = (n for n in range(9)); N = itertools.count()\n"
    "def cost(job): R.random(), S.random(), next(G), next(N)",
    "LOG = logging.getLogger('#'); F = open(__file__ + '.log', 'w'); T = time.time()\n"
    "def cost(job):\n LOG.info('run')\n print(T, file=F); F.close()",
    "import ctypes, sqlalchemy\nC = ctypes.CDLL(None); C.labs; E = sqlalchemy.create_engine('sqlite://')\n"
    "def cost(job): C.abs(1), E.connect().close()",
    "def main(): return #\ndef cost(job): job.instance and job.instance.eval()",
    "HERE = pathlib.Path(__file__).parent; FILES = [str(HERE / 'a')] * 99\ndef cost(job): HERE, FILES",
]


@pytest.fixture
def load(tmp_path, monkeypatch):
    """The function `cost` of a program, with its # filled in, in a folder of its own."""

    def load_cost(program, number):
        file = tmp_path / str(number) / "program.py"
        file.parent.mkdir(exist_ok=True)
        file.write_text(IMPORTS + "\n" * number + program.replace("#", str(number)))
        monkeypatch.setitem(sys.modules, "program", None)
        execute(module := new_module("program", str(file)))
        return module.cost

    return load_cost


def changed(first, second):
    return {part for part in first | second if first.get(part) != second.get(part)}


@pytest.mark.parametrize(("part", "program"), PROBLEMS)
def test_a_change_is_noticed_and_named(load, part, program):
    first, again, second = (fingerprint(load(program, number)) for number in (1, 1, 2))
    assert first == again
    assert changed(first, second) == {part}
    assert digest(load(program, 1)) == digest(load(program, 1)) != digest(load(program, 2))


@pytest.mark.parametrize("program", SAME_PROBLEM)
def test_what_is_no_part_of_the_problem_is_left_out(load, program):
    before = fingerprint(load(program, 1))
    cost = load(program, 2)
    cost(JOB)
    assert changed(before, fingerprint(cost)) == set()


def test_the_users_modules_are_followed(load, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "early.py").write_text("GOAL = OTHER = 1\ndef helper(): return GOAL")
    (tmp_path / "late.py").write_text("SCALE = 1")
    cost = load("import early\ndef cost(job):\n from late import SCALE\n return early.helper() * SCALE", 1)
    before = fingerprint(cost)
    early, late = sys.modules["early"], sys.modules["late"]
    early.GOAL = early.OTHER = late.SCALE = 2
    assert changed(before, fingerprint(cost)) == {"the global early.GOAL", "the global late.SCALE"}
    assert "the function early.helper" in before
    del sys.modules["early"], sys.modules["late"]


def test_every_element_of_a_large_array_counts():
    data = np.zeros((3000, 1000))
    before = fingerprint(lambda job: data)
    data[-1, -1] = 1
    assert fingerprint(lambda job: data) != before


def test_a_script_is_the_same_when_run_or_loaded_under_any_hash_seed(tmp_path):
    script = """
        import dataclasses, json
        from frace.targets.fingerprints import fingerprint

        @dataclasses.dataclass(frozen=True)
        class Point:
            name: str

        WORDS = set("abcdefgh")
        POINTS = {Point(word): {word, 1} for word in WORDS}

        def cost(job):
            return len(POINTS) + (job.instance in {"x", "y", "z"}) + len(WORDS)

        if __name__ == "__main__":
            print(json.dumps(fingerprint(cost)))
    """
    (tmp_path / "seeded.py").write_text(dedent(script))
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, tmp_path / "seeded.py"], env=environment)
    execute(module := new_module("seeded", str(tmp_path / "seeded.py")))
    assert fingerprint(module.cost) == json.loads(printed)
    del sys.modules["seeded"]


def test_no_global_is_lost_sight_of_in_real_code():
    def nested(code):
        return [code, *(each for inner in code.co_consts if inspect.iscode(inner) for each in nested(inner))]

    for code in nested(compile(inspect.getsource(subprocess), "subprocess", "exec")):
        used = uses(code)
        loaded = {each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"}
        assert loaded <= {route.name for route in used.reads + used.writes if route.is_global}
