"""Users' own rules, credit schemes and problems: compiled, they do what Python does, faults included."""

import re
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import aos
from aos.parts import part
from aos.sources import code_digest

MINE = Path(__file__).parent / "parts" / "mine.py"
OWN = {"problem": f"{MINE}:Climb", "selection": f"{MINE}:Faulty", "credit": f"{MINE}:Echo", "seed": 1}
EDITED = """
import aos, {helpers}

class Fixed(aos.Rule):
    def __init__(self, operators): pass
    def select(self, random): return {helpers}.choice() + {added}
    def update(self, operator, reward, random): pass
"""

pytestmark = pytest.mark.xdist_group("own-parts")  # they share their compiled code


@pytest.fixture
def no_jit(monkeypatch):
    return lambda: monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)


def assert_blamed(settings, mark, words):
    lines = MINE.read_text().splitlines()
    number = next(n for n, line in enumerate(lines, 1) if line.endswith(f"  # {mark}"))
    with pytest.raises(aos.CodeError, match=re.escape(words)) as caught:
        aos.run(**OWN | settings)
    assert str(caught.value).startswith(f"{MINE}, line {number}: ")
    assert len(str(caught.value).splitlines()) <= 2


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"span": 40},
        pytest.param({"selection": f"{MINE}:Rich"}, marks=pytest.mark.long),
        pytest.param({"problem": "royal-road", "cap": 30}, marks=pytest.mark.long),
    ],
)
def test_a_compiled_run_is_the_plain_one(change, no_jit):
    compiled = aos.trace(**OWN | change)
    no_jit()
    plain = aos.trace(**OWN | change)
    assert compiled.generations == plain.generations > 20
    assert np.array_equal(compiled.uses, plain.uses)
    assert np.array_equal(compiled.fitness, plain.fitness)


def test_a_trace_of_an_own_problem_counts_its_operators():
    trace = aos.trace(**OWN, height=30)
    assert (trace.solved, trace.best_fitness, trace.operators[1]) == (True, 30, "up")
    assert (trace.uses[:, 1].sum(), trace.uses.sum()) == (60, trace.generations)


@pytest.mark.parametrize(
    ("fault", "mark", "words"),
    [
        (1, "select", "Faulty.select returned 3, but the operators are numbered 0 to 2"),
        (2, "select", "returned -1"),
        (3, "short list", "IndexError: list index out of range"),
        (4, "long list", "IndexError"),
        (5, "array", "index 2 is out of bounds"),
        (6, "division", "ZeroDivisionError"),
        (7, "exp", "OverflowError"),
        (8, "shift", "63 bits"),
    ],
)
def test_a_fault_late_in_a_compiled_run_is_named_with_its_line(fault, mark, words):
    assert_blamed({"selection": f"{MINE}:Faulty", "flaw": fault}, mark, words)


@pytest.mark.parametrize(
    ("settings", "mark", "words"),
    [
        ({"fault": "operator"}, "report", "The operator is 4, but the operators are numbered 0 to 2"),
        ({"fault": "gain"}, "report", "The gain is nan"),
        ({"fault": "minimise"}, "minimise", "Higher is better"),
        ({"broken": True}, "reward", "Echo.reward returned inf"),
    ],
)
def test_what_a_problem_or_a_credit_scheme_hands_on_is_checked(settings, mark, words, no_jit):
    assert_blamed(settings, mark, words)
    no_jit()
    assert_blamed(settings, mark, words)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Grows", "A list keeps its length"),
        ("Unseeded", "random.below(n)"),
        ("Misspelt", "AttributeError"),
        ("Unbuilt", "ZeroDivisionError"),
        *(
            pytest.param(*each, marks=pytest.mark.long)
            for each in [
                ("Queues", "Queues.recent holds a deque"),
                ("Nothing", "starts as None"),
                ("Newcomer", "not set in __init__"),
                ("Replaces", "a[:] = b"),
                ("Shares", "shares a list"),
            ]
        ),
    ],
)
def test_code_that_cannot_run_gets_its_line_and_the_reason(name, words):
    assert_blamed({"selection": f"{MINE}:{name}"}, name, words)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"selection": f"{MINE}:Fawlty"}, "Did you mean 'Faulty'"),
        ({"selection": str(MINE)}, "Name a class in the file"),
        ({"selection": "nowhere.py:Rule"}, "Cannot read"),
        ({"selection": f"{MINE}:Echo"}, "subclass of aos.Rule"),
        ({"selection": f"{MINE}:Deaf"}, r"needs the method update\(self, operator, reward, random\)"),
        ({"spam": 3}, "Did you mean 'span'"),
        ({"selection": "optimal", "credit": None}, "does not apply|long-k-path only"),
    ],
)
def test_a_wrong_reference_is_explained(change, words):
    with pytest.raises(aos.SettingError, match=words):
        aos.settings(**{key: value for key, value in (OWN | change).items() if key != "seed"})


def test_an_edit_is_noticed_wherever_it_is(tmp_path, monkeypatch):
    helpers, file = f"helpers_{tmp_path.name}", tmp_path / "edited.py"
    (tmp_path / f"{helpers}.py").write_text("CHOICE = 0\ndef choice(): return CHOICE\n")
    file.write_text(EDITED.format(helpers=helpers, added=0))
    settings = OWN | {"selection": f"{file}:Fixed", "height": 5, "cap": 20}
    assert aos.run(**settings).best_fitness == 0
    before = code_digest(part("selection", f"{file}:Fixed").cls)
    file.write_text(EDITED.format(helpers=helpers, added=1))
    assert code_digest(part("selection", f"{file}:Fixed").cls) != before
    file.write_text(EDITED.format(helpers=helpers, added=0))
    monkeypatch.setattr(sys.modules[helpers], "CHOICE", 1)
    assert aos.run(**settings).best_fitness == 5


def test_built_in_parts_run_without_the_compiler(no_jit):
    settings = {"problem": "long-k-path", "selection": "naive", "seed": 3, "cap": 40}
    compiled = aos.run(**settings)
    no_jit()
    assert aos.run(**settings) == aos.run(**settings) == compiled


def test_a_selector_takes_own_parts():
    selector = aos.Selector(70, OWN["selection"], part("credit", OWN["credit"]).cls, seed=1)
    chosen = []
    for _ in range(1000):
        chosen.append(selector.select())
        selector.update(chosen[-1], float(chosen[-1] == 69))
    assert chosen[-200:].count(69) > 60
