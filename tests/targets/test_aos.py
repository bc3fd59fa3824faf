"""The AOS target: its spaces, its stored form, and its runs under a cutoff."""

import pickle
import shutil

import cloudpickle
import numpy as np
import pytest

import aos
import frace
from frace.targets import identity, restore, stored_form
from frace.targets.base import Job
from tests.support import ROOT

EXAMPLES = ROOT / "docs/examples/parts"
PATH = "long-k-path"
DMAB = {"window": 50, "scaling": 1, "gamma": 1}


def test_one_built_in_combo_is_stored_as_in_the_first_release():
    target = frace.AosTarget("Long-K-Path", "DMAB", "xabs", gamma=5, cap=300, window=50)
    assert stored_form(target) == {
        **{"kind": "aos", "problem": PATH, "cap": 300, "k": 3, "length": 49},
        **{"selection": "dmab", "credit": "xabs", "window": 50, "gamma": 5},
    }
    assert (target.title(), target.problem()) == ("long-k-path dmab xabs 50 5", "long-k-path (cap=300)")
    assert target.fingerprint() == {"version": "aos-1"}
    assert target.space(ranges=True) == {"scaling": list(aos.GRID["scaling"])}


def test_all_is_the_sixteen_grids_in_one_space():
    target = frace.AosTarget(PATH, "all", "all")
    grid = frace.Space(target.space()).grid()
    separate = [
        {"selection": rule, "credit": credit} | params
        for rule in aos.RULES
        for credit in aos.CREDITS
        for params in frace.Space(frace.AosTarget(PATH, rule, credit).space()).grid()
    ]
    assert grid == separate
    assert restore(stored_form(target)).spec() == target.spec()


def test_ranges_span_the_grid_and_every_sample_can_run():
    target = frace.AosTarget(PATH, "all,naive,fixed", ["xabs", "avgnorm"])
    space = frace.Space(target.space(ranges=True))
    for name, values in aos.GRID.items():
        assert space.parameters[name].low <= min(values) <= max(values) <= space.parameters[name].high
    samples = space.decode(np.random.default_rng(0).random((200, len(space.parameters))))
    for params in samples:
        target.check(params)
    assert {"selection": "naive"} in samples
    assert len({params.get("scaling") for params in samples}) > len(aos.GRID["scaling"]) + 1


def test_each_parameter_is_active_under_the_parts_that_take_it():
    target = frace.AosTarget(
        "onemax.py:OneMax", "rules.py:Sticky,mab", "xabs,ranks.py:Rank", folder=EXAMPLES, window=9
    )
    grid = frace.Space(target.space({"Leave": [0.5], "scaling": [2], "memory": [4]})).grid()
    sticky, mab = {"selection": "rules.py:Sticky", "leave": 0.5}, {"selection": "mab", "scaling": 2}
    xabs, rank = {"credit": "xabs"}, {"credit": "ranks.py:Rank", "memory": 4}
    assert grid == [sticky | xabs, sticky | rank, mab | xabs, mab | rank]
    assert [aos.settings(**target.settings(each)).get("window") for each in grid] == [9, None, 9, None]
    assert list(target.baselines()) == ["naive"]
    with pytest.raises(frace.InputError, match="Sticky needs values for leave"):
        target.check_race(list(target.space()), [])


def test_a_target_with_own_parts_moves_with_its_files_and_notices_their_edits(tmp_path):
    old, new = shutil.copytree(EXAMPLES, tmp_path / "old"), tmp_path / "new"
    target = frace.AosTarget("onemax.py:OneMax", "rules.py:Sticky", "xabs", folder=old, length=20)
    stored, sent = stored_form(target), cloudpickle.dumps(target)
    old.rename(new)
    moved = restore(stored, lambda path: path.replace("/old/", "/new/"))
    assert (identity(stored_form(moved)), moved.fingerprint()) == (identity(stored), target.fingerprint())
    (new / "rules.py").write_text((new / "rules.py").read_text().replace("current = 0", "current = 1"))
    edited = restore(stored_form(moved)).fingerprint()
    assert [part for part in edited if edited[part] != target.fingerprint()[part]] == ["the class Sticky"]
    shutil.rmtree(new)
    worker = pickle.loads(sent)
    assert worker.fingerprint() == target.fingerprint()
    assert worker.settings({})["selection"](3, 0.1).current == 0


def test_a_spec_of_the_built_in_kind_executes_no_file(tmp_path):
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    reference, target = f"{tmp_path}/mine.py:Rule", frace.AosTarget(PATH, "dmab", "xabs")
    for change in ({"selection": reference}, {"credit": ["xabs", reference]}, {"Credit": reference}):
        with pytest.raises(frace.InputError, match="Only built-in"):
            restore(stored_form(target) | change)
        with pytest.raises(frace.InputError):
            target.trace(DMAB | change, 1, 10, 1)
    assert not (tmp_path / "ran").exists()


def test_a_class_from_a_script_is_not_restored():
    class Local(aos.Credit):
        def __init__(self, operators): ...
        def reward(self, operator, gain): ...

    with pytest.raises(frace.InputError, match="does not execute unasked"):
        restore(stored_form(frace.AosTarget(PATH, "mab", Local)))


def test_a_run_stops_at_its_cutoff():
    target = frace.AosTarget(PATH, "dmab", "xabs")
    whole = target(Job(DMAB, None, 1, 1))
    assert whole.details["solved"]
    assert target(Job(DMAB, None, 1, 1, cutoff=whole.cost + 0.5)) == whole
    cut = target(Job(DMAB, None, 1, 1, cutoff=whole.cost - 0.5))
    assert (cut.cost, cut.details["solved"]) == (whole.cost - 0.5, False)
    assert target.default_options({"objective": "time"}) == {"cutoff": 25_000, "penalty": 1}
    with pytest.raises(frace.InputError, match="above the cap"):
        target.check_cutoff([], 30_000)
