"""Whole runs: their lengths, their repeatability and their settings."""

import json

import numpy as np
import pytest
from scipy.stats import ks_2samp

import aos
from tests.benchmarks.optimal import predicted
from tests.support import ROOT

SUBSET = json.loads((ROOT / "tests/data/run-lengths.json").read_text())["settings"]
PATH = {"problem": "long-k-path"}
PM = {**PATH, "selection": "pm", "credit": "xabs", "window": 50, "p_min": 0.1, "alpha": 0.3}


def lengths(runs, **settings):
    return np.array([aos.run(**settings, seed=seed).generations for seed in range(runs)])


def assert_agrees(reference, runs, family):
    settings = {key: reference[key] for key in ("problem", "selection", "credit") if key in reference}
    ours = lengths(runs, **settings, **reference["params"])
    assert ks_2samp(ours, reference["generations"], method="asymp").pvalue > 0.01 / family


@pytest.mark.parametrize("reference", SUBSET, ids=lambda each: f"{each['problem']}-{each['selection']}")
def test_run_lengths_agree_with_another_implementation(reference):
    assert_agrees(reference, 150 if reference["problem"] == "long-k-path" else 60, len(SUBSET))


@pytest.mark.long
@pytest.mark.parametrize("number", range(35))
def test_all_reference_run_lengths_agree(shared, number):
    references = json.loads((shared / "data/aos/distributions.json").read_text())["settings"]
    assert_agrees(references[number], len(references[number]["generations"]), len(references))


def test_this_version_gives_these_results():
    """If this fails, stored races no longer repeat: raise aos.VERSION, and only then change the figures."""
    dmab = {"selection": "dmab", "credit": "avgnorm", "window": 50, "scaling": 0.5, "gamma": 1}
    ap = PM | {"selection": "ap", "beta": 0.3}
    results = [
        lengths(3, **each).tolist() for each in (PM, ap, PATH | dmab, {"problem": "royal-road"} | dmab)
    ]
    assert (aos.VERSION, results) == (
        "1",
        [[14688, 6323, 13179], [17943, 9774, 8887], [25000, 14267, 25000], [25000, 25000, 6920]],
    )


@pytest.mark.parametrize("problem", aos.PROBLEMS)
def test_p_min_of_one_fifth_is_naive_itself(problem):
    naive = aos.run(problem=problem, selection="naive", seed=4, cap=3000)
    uniform = PM | {"problem": problem, "p_min": 0.2, "seed": 4, "cap": 3000}
    assert aos.run(**uniform) == aos.run(**uniform | {"selection": "ap", "beta": 0.9, "window": 500}) == naive


def test_the_cap_ends_a_run():
    whole = aos.run(**PM, seed=1)
    assert aos.run(**PM, seed=1, cap=whole.generations) == whole
    cut = aos.run(**PM, seed=1, cap=whole.generations - 1)
    assert (whole.solved, cut.solved, cut.generations) == (True, False, whole.generations - 1)
    assert cut.best_fitness < whole.best_fitness


def assert_optimal_wins(length, runs):
    sizes = PATH | {"length": length, "cap": 10**7}
    optimal = lengths(runs, **sizes, selection="optimal")
    error = optimal.std() / runs**0.5
    assert abs(optimal.mean() - predicted(length)) < 4 * error
    rivals = [{"selection": "naive"}, *({"selection": "fixed", "operator": each} for each in range(5))]
    for rival in rivals:
        capped = lengths(runs // 4, **sizes | {"cap": int(10 * predicted(length))}, **rival)
        assert optimal.mean() < capped.mean(), rival


def test_optimal_takes_the_time_it_predicts_and_beats_every_other_baseline():
    assert_optimal_wins(31, 1200)


@pytest.mark.long
@pytest.mark.parametrize("length", [43, 49, 55, 61])
def test_optimal_on_the_papers_sizes(length):
    assert_optimal_wins(length, 400)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"selection": "dmap"}, "Did you mean 'dmab'"),
        ({"p_min": 0.25}, "more than 1"),
        ({"gamma": 1}, "does not apply to pm"),
        ({"windw": 1}, "Did you mean 'window'"),
        ({"window": 2.5}, "whole number"),
        ({"alpha": float("nan")}, "alpha is nan"),
        ({"length": 50}, "must divide"),
        ({"length": 400}, "2\\^53"),
        ({"problem": "royal-road", "m": 8}, "below the block size"),
        ({"seed": -1}, "seed is -1"),
    ],
)
def test_bad_settings_are_named(change, words):
    with pytest.raises(aos.SettingError, match=words):
        aos.run(**PM | {"seed": 1} | change)


def test_names_are_taken_in_any_letter_case():
    assert aos.settings(**PM | {"selection": "PM", "credit": "XAbs"}) == aos.settings(**PM)


def test_the_grid_has_the_papers_sizes():
    sizes = [np.prod([len(values) for values in aos.grid(rule).values()]) for rule in aos.RULES]
    assert sizes == [32, 128, 28, 476]
