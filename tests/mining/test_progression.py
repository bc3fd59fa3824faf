import numpy as np
import pytest

import frace
from frace.mining.progression import chance_band
from tests.mining.tables import factorial, modules, stacked


def test_a_curve_runs_from_the_fewest_possible_to_the_most():
    table = factorial(a=[0, 1, 2], b=[0, 1]).assign(cost=[2, 5, 1, 3, 6, 4])
    curves = frace.mine(table, trees=1).curves
    # Ranked, a is on, off, on, on, off, on.
    assert curves.published[0, 0] == pytest.approx([1, 1 / 2, 1 / 2, 1 / 2, 0, 0])
    assert curves.adjusted[0, 0, 0] == pytest.approx(1 / 3)


def test_random_rankings_link_three_level_parameters_and_chance_says_so():
    mining = frace.mine(stacked(modules(seed, noise=1e6) for seed in range(20)), by="problem", trees=1)
    pairs = mining.correlations.query("between == 'parameters'")
    three_levels = pairs.query("first == 'c' and second == 'f'")
    assert three_levels.r.mean() == pytest.approx(three_levels.chance_r.mean(), abs=0.1)
    assert three_levels.r.mean() > 0.5 > 0.2 > abs(three_levels.adjusted_r.mean())
    assert 0.02 < (pairs.p < 0.05).mean() < 0.09
    assert 0.02 < (mining.correlations.query("between == 'experiments'").p < 0.05).mean() < 0.09


def test_similar_problems_and_cooperating_parameters_cluster():
    grid = factorial(**{name: [0, 1] for name in "abcdefghijk"})
    noise = np.random.default_rng(0).normal(0, 0.01, (4, len(grid)))
    signs = [-1, -1, 1, -1]
    tables = [
        grid.assign(cost=sign * (grid.a + grid.b) + own) for sign, own in zip(signs, noise, strict=True)
    ]
    mining = frace.mine(stacked(tables), by="problem", trees=1)
    found = mining.clusters.set_index("within")
    assert found.members["a"] == "problem 1; problem 2; problem 4"
    assert found.members["problem 1"] == "a; b"
    assert found.beyond_chance["a"] == found.links["a"] == 3
    assert (mining.chance.links > 5 * mining.chance.links_by_chance).all()


def test_capped_runs_do_not_draw_the_grids_order():
    table = modules().assign(cost=25_000.0)
    table.loc[7, "cost"] = 10
    first = frace.mine(table, trees=1).curves.published[0, 0]
    assert 0.3 < first[len(table) // 2] < 0.7  # in the grid's order it would be 0


def test_the_band_holds_95_percent_of_random_rankings():
    low, high = chance_band(600, 400, 600)[:, 149]
    shares = np.random.default_rng(0).hypergeometric(400, 200, 150, 20_000) / 150
    assert ((low < shares) & (shares < high)).mean() == pytest.approx(0.95, abs=0.02)
