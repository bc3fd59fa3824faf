"""Against figures computed independently from the data of van Rijn et al. (2017)."""

import json

import numpy as np
import pytest

import frace


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "data" / "van-rijn-2017"


@pytest.fixture(scope="module")
def expected(folder):
    return json.loads((folder / "mining-expected.json").read_text())


@pytest.fixture(scope="module")
def five(folder):
    return frace.mine(folder / "van-rijn-2017-sample.csv.gz", cost="q", by="dimension,function")


def close(found, expected, rtol=1e-8, atol=1e-9):
    np.testing.assert_allclose(np.reshape(found, np.shape(expected)), expected, rtol=rtol, atol=atol)


def label(experiment):
    return f"dimension {experiment['dimension']}, function {experiment['function']}"


def own(table, experiment):
    return table[table.experiment == label(experiment)]


def test_the_costs(five, expected):
    for experiment in expected["experiments"].values():
        costs = own(five.costs, experiment)
        q, all_off = costs.cost, costs[expected["modules"]].sum(axis=1) == 0
        found = [q.min(), q.max(), q.mean(), q[all_off].item(), (q < 1).sum(), q.nunique()]
        close(found, list(experiment["q"].values()))
        top = costs.sort_values("cost", kind="stable").head()
        assert top[expected["modules"]].to_numpy().tolist() == [each["config"] for each in experiment["top5"]]


def test_impacts_interactions_and_importances(five, expected):
    for experiment in expected["experiments"].values():
        impacts, interactions = own(five.impacts, experiment), own(five.interactions, experiment)
        close(impacts.impact, experiment["impact"])
        close(impacts.p, experiment["impact_p"], atol=1e-300)
        close(interactions.interaction.to_numpy(), experiment["interaction"])
        close(interactions.p.to_numpy(), experiment["interaction_p"], atol=1e-300)
        close(impacts.importance, experiment["importance"], atol=0.02)


def test_progression_and_its_correlations(five, expected):
    sets = {each.within: each for each in five.curve_sets}
    for position, experiment in enumerate(expected["experiments"].values()):
        for rank, values in experiment["progression"].items():
            close(five.curves.published[position, :, int(rank) - 1], values)
        close(sets[label(experiment)].r, experiment["progression_correlation_between_modules"])
    between = expected["progression_correlation_between_experiments"]
    assert between["order"] == list(expected["experiments"])
    for module in expected["modules"]:
        close(sets[module].r, between["by_module"][module])


@pytest.mark.long
def test_all_240_experiments(folder, expected):
    mining = frace.mine(folder / "van-rijn-2017.csv.gz", cost="q", by="dimension,function")
    overall, impacts, pairs = expected["overall"], mining.impacts, mining.interactions
    assert len(mining.experiments) == overall["n_experiments"]
    close(list(mining.importance.values()), overall["mean_importance"], atol=0.005)
    close(list(mining.impact.values()), overall["mean_impact"])
    close(pairs.interaction.to_numpy().reshape(240, -1).mean(axis=0), overall["mean_interaction"])
    counts = [impacts.impact < -0.144, impacts.impact > 0.229, impacts.p < 0.01]
    assert [len(impacts), *map(sum, counts)] == list(overall["impact_counts"].values())
    values = pairs.interaction
    counts = [values < -0.551, values < -0.552, values > 0.371, pairs.p < 0.01]
    assert [len(pairs), *map(sum, counts)] == list(overall["interaction_counts"].values())
    assert (~impacts.impact.between(-0.144, 0.229)).sum() == 442
    assert (~values.between(-0.552, 0.371)).sum() == 1383
    assert list(mining.chance.links) == [279, 1713]
    assert mining.clusters["between"].value_counts().to_dict() == {"parameters": 263, "experiments": 129}
