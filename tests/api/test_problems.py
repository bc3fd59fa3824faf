"""Stored costs belong to one problem."""

import random
import shutil
import time
from collections import Counter
from functools import partial
from pathlib import Path

import pytest

import frace
from frace.api import recall

pytestmark = pytest.mark.usefixtures("instant")

SPACE = {"x": [1, 2, 3]}
attempts = Counter()


def towards(job, goal):
    return abs(job.params["x"] - goal)


def rarely_one(job):
    """It differs from its stored cost, repeats that for a while, and then does not."""
    attempts[job.number] += 1
    return attempts[job.number] % 7 == 1


def from_file(job):
    return towards(job, int(Path("goal").read_text()))


@pytest.fixture
def goal(tmp_path, monkeypatch):
    """Sets a goal that no fingerprint sees."""
    monkeypatch.chdir(tmp_path)
    return lambda value: Path("goal").write_text(str(value))


def test_an_unnamed_call_finds_the_race_of_its_data(goal):
    names = []
    for value in (1, 3, 1, 3):
        goal(value)
        names.append((result := frace.race(from_file, SPACE)).name)
        assert result.best.params == {"x": value}
    assert names[:2] == names[2:] == [each["name"] for each in frace.races()]


@pytest.mark.parametrize(
    "again",
    [
        partial(frace.race, from_file, SPACE, name="r"),
        partial(frace.resume, "r"),
        partial(frace.resume, "r", max_runs=60),
        partial(frace.validate, "r"),
    ],
)
def test_a_named_race_is_refused_once_its_data_has_changed(goal, again):
    goal(1)
    frace.race(from_file, SPACE, name="r")
    before = Path("frace.db").read_bytes()
    goal(3)
    with pytest.raises(frace.InputError, match=r"stored as 0.0, but now gives 2.0.*another name"):
        again()
    assert Path("frace.db").read_bytes() == before


def test_a_refused_search_is_offered_its_earlier_results(goal):
    frace.tune(partial(towards, goal=1), {"x": frace.Real(0, 3)}, budget=30, name="r")
    with pytest.raises(frace.InputError, match="--learn-from 'r'"):
        frace.tune(partial(towards, goal=1), {"x": frace.Real(0, 9)}, budget=30, name="r")
    wider = frace.tune(partial(towards, goal=1), {"x": frace.Real(0, 9)}, budget=20, learn_from="r")
    frace.delete("r")
    assert frace.resume(wider.name, budget=30).total_runs <= 30
    assert frace.audit(wider.name).ok


def test_costs_that_never_repeat_are_no_change(goal):
    for cost in (lambda job: time.perf_counter(), lambda job: random.random(), rarely_one):
        first = frace.race(cost, SPACE, max_runs=11)
        assert frace.race(cost, SPACE, max_runs=11) == first


def test_an_accepted_change_of_the_costs_races_anew_and_keeps_the_old_race(goal):
    frace.race(partial(towards, goal=1), SPACE, name="r")
    frace.validate("r", runs=6)
    changed = {"target": partial(towards, goal=3), "accept_changed_target": True}
    with pytest.raises(frace.InputError, match="Race it anew first"):
        frace.validate("r", **changed)
    result = frace.resume("r", max_runs=20, **changed)
    assert (result.best.params, result.best.fresh_runs, result.full_factorial) == ({"x": 3}, None, 60)
    assert frace.load("r~1").best.params == {"x": 1}
    assert frace.validation("r~1")[0]["validation"] == "r~1/1"
    assert "kept as 'r~1'" in str(frace.audit("r"))
    assert frace.audit("r~1").ok


def test_an_accepted_fix_keeps_the_runs_but_not_the_validations(goal):
    frace.race(partial(towards, goal=1), SPACE, name="r")
    frace.validate("r", runs=6)
    result = frace.race(partial(towards, goal=1.0), SPACE, name="r", accept_changed_target=True)
    assert "The first 33 stored runs came before that" in str(result)
    assert frace.validation("r") == []
    assert frace.validate("r", runs=6)[0]["fresh_runs"] == 6


def test_a_validation_is_made_anew_once_its_instances_have_changed(goal):
    for name in ("train", "test"):
        Path(name).write_text("1")

    def cost(job):
        return towards(job, int(Path(job.instance).read_text()))

    frace.race(cost, SPACE, name="r", instances=[Path("train")], test_instances=[Path("test")])
    assert frace.validate("r", runs=6)[0]["fresh_mean"] == 0
    Path("test").write_text("3")
    assert frace.validate("r", runs=6)[0]["fresh_mean"] == 2


def test_a_copied_project_uses_its_own_files_and_a_moved_one_goes_on(tmp_path, monkeypatch):
    def enter(folder):
        monkeypatch.chdir(tmp_path / folder)
        recall._raced.clear()

    def race(**options):
        return frace.race(frace.Command("./solve {instance} {x}"), SPACE, instances="data", **options)

    (tmp_path / "first/data").mkdir(parents=True)
    enter("first")
    Path("data/a").write_text("1")
    Path("solve").write_text("#!/bin/sh\necho $(( ($2 - $(cat $1)) * ($2 - $(cat $1)) ))\n")
    Path("solve").chmod(0o755)
    name = race(min_runs=2, max_runs=2).name
    shutil.copytree(tmp_path / "first", tmp_path / "copy")
    enter("copy")
    Path("data/a").write_text("3")
    with pytest.raises(frace.InputError, match="instance files"):
        frace.validate(name, runs=2)
    (tmp_path / "first").rename(tmp_path / "moved")
    enter("moved")
    assert frace.resume(name, max_runs=3).name == race(min_runs=2, max_runs=2).name == name
    assert frace.validate(name, runs=2)[0]["fresh_mean"] == 0
    assert frace.audit(name, rerun=2).faults == []
