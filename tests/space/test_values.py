"""Objects as values, steps, partial starting candidates, and conditions held against the values."""

import copy
import enum
import functools
import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from frace.errors import InputError
from frace.space import Categorical, Integer, Ordinal, Real, Space, as_space


def restored(space):
    return Space.from_json(json.loads(json.dumps(space.to_json(), sort_keys=True, allow_nan=False)))


class Colour(enum.Enum):
    RED = 1


@dataclass
class Words:
    stop: set


class Kernel:
    def __init__(self, width, shape=math.sin):
        self.width, self.shape = width, shape


def test_plain_values_of_any_shape_survive_storage():
    values = [
        (64,),
        (64, 32),
        [1, "a"],
        {0: 1, 1: (2.5, None)},
        1,
        1.0,
        True,
        "(64,)",
        "1.0",
        -math.inf,
        {2, 1},
    ]
    space = restored(Space({"a": values}, start={"a": 1.0}))
    assert (space.objects, space.labelled) == ({}, [])
    seen = [space.real(each)["a"] for each in space.grid()]
    assert list(map(repr, seen)) == list(map(repr, [1.0, *values[:5], *values[6:]]))
    seen[3].append("changed by a target")
    assert space.real(space.grid()[3]) == {"a": [1, "a"]}


def test_objects_have_labels_without_addresses_and_are_not_stored():
    values = [len, int, Colour.RED, Words({"b", "c", "a"}), Kernel(2), Kernel(2), Path("a/b")]
    values += [functools.partial(round, ndigits=2), np.random.RandomState(0), np.arange(2)]
    space = Space({"a": values, "n": [1]}, start={"a": values[5]})
    assert list(space.objects["a"]) == [
        *["len", "int", "Colour.RED", "Words(stop={'a', 'b', 'c'})", "Kernel(width=2, shape=sin)"],
        *[
            "Kernel(width=2, shape=sin) #2",
            "a/b",
            "round(ndigits=2)",
            "RandomState(MT19937)",
            "array([0, 1])",
        ],
    ]
    assert space.real(space.start[0])["a"] is values[5]
    assert space.with_rules("a == 'len'", ()).objects == space.objects
    assert copy.deepcopy(space).real({"a": "len"}) == {"a": len}
    assert (restored(space), restored(space).objects, restored(space).labelled) == (space, {}, ["a"])


def test_long_labels_are_cut_and_stay_distinct():
    first, second = Space({"a": [Kernel("x" * 500 + end) for end in "ab"]}).objects["a"]
    assert len(first) <= 120 and first != second and "#" not in second


def test_a_pair_of_reals_is_ambiguous_only_under_a_budget():
    assert len(as_space({"a": (0.001, 1.0)}, samples=False).grid()) == 2
    assert len(as_space({"a": [0.001, 1.0], "b": (1, 2), "c": ("x", 0.5)}, samples=True).grid()) == 8
    for given in ({"a": (0.001, 1.0)}, Space({"a": (0.001, 1.0)}).with_rules([], [])):
        with pytest.raises(InputError, match=r"frace.Real\(0.001, 1.0\).*\[0.001, 1.0\]"):
            as_space(given, samples=True)


@pytest.mark.parametrize(
    ("parameter", "values"),
    [
        (Integer(-3, 10, step=4), [-3, 1, 5, 9]),
        (Real(0, 0.3, step=0.1), [0.0, 0.1, 0.2, 0.3]),
        (Real(0.05, 0.6, step=0.25), [0.05, 0.3, 0.55]),
        (Real(1e-20, 3e-20, step=1e-20), [1e-20, 2e-20, 3e-20]),
        ({"type": "integer", "low": 32, "high": 96, "step": 32}, [32, 64, 96]),
    ],
)
def test_steps(parameter, values):
    space = restored(Space({"a": parameter}))
    assert json.dumps(space.grid()) == json.dumps([{"a": value} for value in values])
    assert space.size() == len(values)
    assert space.decode(space.encode(space.grid())) == space.grid() == list(map(space.checked, space.grid()))
    drawn = space.decode((np.arange(120)[:, None] + 0.5) / 120)
    assert [drawn.count(each) for each in space.grid()] == [120 // len(values)] * len(values)


def test_steps_below_a_computed_bound():
    space = Space({"n": [5, 9], "k": Integer(1, "n", step=4)})
    assert [tuple(each.values()) for each in space.grid()] == [(5, 1), (5, 5), (9, 1), (9, 5), (9, 9)]
    with pytest.raises(InputError, match="nearest is 5"):
        space.checked({"n": 9, "k": 4})


def test_a_partial_start_is_filled_in_and_says_so():
    parameters = {"mode": ["a", "b"], "rate": Real(1e-4, 1, log=True), "n": Integer(1, 9, when="mode == 'b'")}
    space = restored(Space(parameters, start=[{"mode": "b", "n": 2}]).with_rules([], {"rate": 0.5}))
    assert space.start == [{"mode": "b", "rate": 0.01, "n": 2}, {"mode": "b", "rate": 0.5, "n": 2}]
    assert space.filled == [{"rate": 0.01}, {"mode": "b", "n": 2}]
    assert space.notes()[0] == "The default leaves values out, so it runs with rate=0.01."


def test_what_is_filled_in_avoids_forbidden_combinations():
    space = Space({"a": ["x", "y"], "b": Integer(1, 9), "c": [1, 2]}, "a == 'x' and b > 6", {"b": 7, "c": 1})
    assert space.start == [{"a": "y", "b": 7, "c": 1}]


@pytest.mark.parametrize(
    ("parent", "condition", "possible"),
    [
        (["a", "b"], "p == 'A'", False),
        (["a", "b"], "p == 'a' and p == 'b'", False),
        (["a", "b"], "inactive(p)", False),
        (["a", "b"], "False", True),
        (Categorical([(1, 2), (3,)]), "p == '(1, 2)'", True),
        (Ordinal([1, 2]), "p * 2 > 4", False),
        (Integer(1, 10**9), "p > 5 and p < 6", False),
        (Integer(1, 10**9), "p in 7:8", True),
        (Integer(1, 10**9), "p % 1000 == 7", True),
        (Integer(0, 10, step=2), "p == 3", False),
        (Real(0, 1), "p > 1", False),
        (Real(-1, 1), "-0.3 < p < -0.2", True),
    ],
)
def test_a_condition_that_never_holds_is_refused_unless_it_is_stored(parent, condition, possible):
    parameters = {"p": parent, "child": Integer(1, 2, when=condition)}
    assert restored(Space.as_written(parameters))
    if possible:
        Space(parameters)
    else:
        with pytest.raises(InputError, match=r"'child'.*never holds"):
            Space(parameters)


def test_values_with_rounding_noise_are_those_that_an_expression_names():
    rates = np.arange(0.05, 0.2, 0.05)
    space = Space({"lr": rates, "z": Integer(1, 1, when="lr == 0.15")}, start={"lr": rates[2]})
    assert space.grid() == [{"lr": 0.15, "z": 1}, {"lr": 0.05}, {"lr": 0.1}, {"lr": 0.2}]
    assert len(Space({"a": np.arange(-0.3, 0.25, 0.1)}, "a <= -0.1 or a == 0").grid()) == 2
    assert Space({"a": [1e-15, 1.0]}, "a > 0.5 or a == 0").grid() == [{"a": 1e-15}]
    assert Space({"lr": rates}).parameters["lr"].values == tuple(rates)


CHAIN = [f"x{n}" for n in range(11)]
ORDERED = [f"x{n} > x{n + 1}" for n in range(10)]


@pytest.mark.parametrize(
    ("parameter", "rules"),
    [
        (Real(0, 1), ORDERED),
        (Real(1e-6, 1, log=True), " or ".join(ORDERED)),
        (Real(0, 1, digits=2), f"not ({' <= '.join(CHAIN)})"),
        (Integer(1, 30), [f"x{n + 1} <= x{n}" for n in range(10)]),
        (Real(0, 1), [f"!(x{n + 1} - x{n} > 0.05)" for n in range(10)]),
        (Real(0, 1), f"{' + '.join(CHAIN)} > 1"),
    ],
)
def test_points_are_moved_out_of_what_linear_rules_forbid(parameter, rules):
    space = Space(dict.fromkeys(CHAIN, parameter), rules)
    units = np.random.default_rng(0).random((100, 11))
    drawn = space.decode(units)
    allowed = [each for each in drawn if each and not space.forbidden_by(each)]
    assert len({tuple(each.values()) for each in allowed}) >= 95
    assert space.decode(units[7:9]) == drawn[7:9]
    for again, each in zip(space.decode(space.encode(allowed)), allowed, strict=True):
        assert again == pytest.approx(each)


def test_ordering_rules_sort_a_point_and_other_rules_only_refuse_it():
    units = np.random.default_rng(0).random((20, 11))
    drawn = Space(dict.fromkeys(CHAIN, Real(0, 1)), ORDERED).decode(units)
    np.testing.assert_allclose([list(each.values()) for each in drawn], np.sort(units))
    for rule in ("a * b > 0.5", "a > 0.8 and b > 0.1"):
        assert Space({"a": Real(0, 1), "b": Real(0, 1)}, rule).decode([[0.9, 0.8], [0.9, 0]]) == [
            None,
            {"a": 0.9, "b": 0},
        ]


def test_numbers_and_their_spellings_mean_the_same_value():
    space = Space(
        {"a": ["1", "2"], "b": [0.1, 1.0], "c": Real(0, 1)}, start={"a": 2, "b": "0.10", "c": "1e-3"}
    )
    assert space.start == [{"a": "2", "b": 0.1, "c": 0.001}]


def test_a_listing_keeps_its_labels_and_takes_a_default():
    whole = Space({"f": [min, max, len], "t": Categorical([(1,), (2,)], when="f == 'max'")})
    listed = whole.listing(whole.grid()[:3]).with_rules((), {"t": (2,)})
    assert (listed.objects, listed.real(listed.start[0])) == (
        {"f": {"min": min, "max": max}},
        {"f": max, "t": (2,)},
    )
    stored = restored(listed)
    assert (stored, stored.labelled, stored.real(stored.grid()[0])) == (
        listed,
        ["f"],
        {"f": "max", "t": (2,)},
    )
    assert list(map(stored.checked, stored.grid())) == listed.grid()
    with pytest.raises(InputError, match="fits several"):
        listed.with_rules((), {"f": max})
