"""The distribution of each operator's masks."""

import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import binom, chisquare

from aos.bits import Bits
from aos.randomness import Random
from aos.road import RoyalRoad
from aos.variation import Mutation

DRAWS = 20_000
LEVEL = 1e-4


def masks(operator):
    random, drawn = Random(7), []
    for _ in range(DRAWS):
        operator.stock(random)
        drawn.append(operator.draw())
    return drawn


def assert_fits(observed, chances):
    """Chi-square, with the rare outcomes pooled."""
    counts = Counter(observed)
    assert counts.keys() <= chances.keys()
    common = [key for key, chance in chances.items() if chance * len(observed) >= 5]
    found, expected = [counts[key] for key in common], [chances[key] * len(observed) for key in common]
    if len(common) < len(chances):
        found, expected = [*found, len(observed) - sum(found)], [*expected, len(observed) - sum(expected)]
    assert chisquare(found, expected).pvalue > LEVEL


def assert_independent_flips(drawn, full, rate):
    places = [place for place in range(full.bit_length()) if full >> place & 1]
    chances = dict(enumerate(binom.pmf(range(len(places) + 1), len(places), rate)))
    assert_fits([mask.bit_count() for mask in drawn], chances)
    hits = [place for mask in drawn[:5000] for place in range(mask.bit_length()) if mask >> place & 1]
    assert_fits(hits, dict.fromkeys(places, 1 / len(places)))
    sizes = [mask.bit_count() for mask in drawn]
    assert abs(np.corrcoef(sizes[1:], sizes[:-1])[0, 1]) < 4 / math.sqrt(DRAWS)


@pytest.mark.parametrize(("length", "count"), [(49, 1), (300, 1), (49, 2), (12, 3), (12, 5), (5, 4)])
def test_exact_flips_take_every_set_of_bits_alike(length, count):
    sets = [sum(1 << place for place in each) for each in combinations(range(length), count)]
    operator = Mutation(Bits(2**length - 1, (length // 64 + 1) * 64), count=count)
    assert_fits(masks(operator), dict.fromkeys(sets, 1 / len(sets)))


@pytest.mark.parametrize(("length", "flips"), [(49, 1), (49, 3), (131, 5), (13, 12)])
def test_bit_flips_on_the_path(length, flips):
    full = Bits(2**length - 1, (length // 64 + 1) * 64)
    assert_independent_flips(masks(Mutation(full, rate=flips / length)), full, flips / length)


@pytest.mark.parametrize("b", [8, 6])
def test_bit_flips_and_uniform_crossover_on_the_road(b):
    problem = RoyalRoad(b=b)
    operators = [*problem.mutations, problem.crossovers[3]]
    for operator, rate in zip(operators, [1 / 100, 1 / 30, 1 / 2], strict=True):
        assert_independent_flips(masks(operator), problem.full, rate)


@pytest.mark.parametrize(("place", "cuts"), [(0, 1), (1, 2), (2, 4)])
def test_cuts_are_distinct_and_fall_in_the_gaps_too(place, cuts):
    problem = RoyalRoad(k=2, b=3, g=2, m=1)
    stored = {5 * region + i: region * problem.full.block_width + i for region in range(4) for i in range(3)}
    literal = Counter(
        sum(1 << bit for at, bit in stored.items() if sum(at < cut for cut in each) % 2)
        for each in combinations(range(1, 20), cuts)
    )
    assert_fits(masks(problem.crossovers[place]), {mask: n / literal.total() for mask, n in literal.items()})


@pytest.mark.parametrize("limit", [5, 100, 239, 1000, 2**12])
def test_numbers_drawn_from_one_word_are_uniform_and_unrelated(limit):
    random, numbers, cells = Random(0), [0] * 40_000, min(limit, 5)
    random.fill_below(numbers, limit)
    assert_fits(numbers, dict.fromkeys(range(limit), 1 / limit))
    quarters = np.reshape(numbers, (4, -1))
    assert (np.abs(np.corrcoef(quarters) - np.eye(4)) < 0.04).all()
    assert (np.abs(np.corrcoef(quarters % cells) - np.eye(4)) < 0.04).all()
