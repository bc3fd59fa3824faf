"""A database written by each release must open, pass its audit and resume in every later one."""

import shutil
from functools import partial

import pytest

import frace
from tests.support import ROOT, outcome

pytestmark = pytest.mark.usefixtures("instant")


@pytest.fixture
def released(tmp_path):
    return shutil.copy(ROOT / "tests/data/release-0.1.0.db", tmp_path)


def test_it_opens_whole_and_passes_its_audit(released):
    found = {each["name"]: (each["status"], each["stored_runs"]) for each in frace.races(db=released)}
    assert found == {
        "extended": ("finished", 52),
        "tuned": ("finished", 199),
        "interrupted": ("interrupted", 325),
    }
    for name, (_, runs) in found.items():
        assert len(list(frace.runs(name, db=released))) == runs
        assert frace.audit(name, db=released).faults == []
    assert [row["fresh_runs"] for row in frace.validation("extended", db=released)] == [10, 10, 10]
    assert "max_runs was set to 14" in str(frace.audit("extended", db=released))


@pytest.mark.parametrize("same_call", [False, True])
def test_its_interrupted_race_ends_as_an_unbroken_one(released, db, same_call):
    target = frace.AosTarget("long-k-path", "mab", "xabs", length=37)
    race = partial(frace.race, target, target.space(), name="interrupted", max_runs=20)
    race(db=db)
    if same_call:
        race(db=released)
    else:
        frace.resume("interrupted", db=released)
    assert outcome("interrupted", released) == outcome("interrupted", db)


def test_its_finished_races_can_be_extended(released):
    assert frace.resume("extended", db=released, max_runs=16).blocks == 16
    assert 200 < frace.resume("tuned", db=released, budget=260).total_runs <= 260
    assert frace.audit("extended", db=released) and frace.audit("tuned", db=released)
