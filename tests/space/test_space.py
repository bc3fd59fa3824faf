import itertools
import json
import pickle
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from frace.errors import InputError
from frace.space import Categorical, Integer, ListedSpace, Ordinal, Real, Space


def test_plain_lists_keep_their_order_in_the_grid_and_are_sorted_in_the_cube():
    space = Space({"rate": np.array([0.3, 0.1]), "mode": ("b", "a")})
    assert space.parameters == {"rate": Ordinal([0.3, 0.1]), "mode": Categorical(["b", "a"])}
    assert [tuple(each.values()) for each in space.grid()] == [(0.3, "b"), (0.3, "a"), (0.1, "b"), (0.1, "a")]
    assert type(space.grid()[0]["rate"]) is float
    assert space.encode([{"rate": 0.3, "mode": "b"}]).tolist() == [[0.75, 0.25]]


def test_the_empty_space_has_one_candidate():
    assert Space({}).grid() == [{}]
    assert Space({}).decode(np.zeros((2, 0))) == [{}, {}]


def test_grid_with_every_kind_of_rule():
    space = Space(
        {"mode": ["a", "b"], "n": Integer(1, 3, when="mode == 'b'"), "k": Integer(2, "n")},
        forbidden="n == 3 and k == 2",
        start={"MODE": "b", "n": 3.0, "k": 3},
    )
    assert json.dumps(space.grid()) == json.dumps(
        [{"mode": "b", "n": 3, "k": 3}, {"mode": "a"}, {"mode": "b", "n": 2, "k": 2}]
    )


def test_conditions_can_make_a_huge_product_a_small_grid():
    children = {f"p{n}": Integer(1, 10, when=f"kind == {n}") for n in range(30)}
    assert len(Space({"kind": range(30), **children}).grid()) == 300


@pytest.mark.parametrize(
    "parameters",
    [
        {"x": Real(0, 1)},
        {"x": Integer(1, 10**12)},
        {f"p{n}": [0, 1] for n in range(2000)},
        {"a": Integer(1, 1000), "b": Integer(1, "a * 10^9")},
    ],
)
def test_a_grid_too_large_points_to_tune(parameters):
    with pytest.raises(InputError, match=r"--budget N, or frace\.tune"):
        Space(parameters).grid()
    assert Space(parameters).size() > 10**6


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Space({"a": [1, 2, 1]}), "'a'.*listed twice"),
        (lambda: Space({"a": [(1, 2), (1, 2)]}), "listed twice"),
        (lambda: Space({"a": [10**5000]}), "cannot be stored"),
        (lambda: Space({"a": "abc"}), "as a list"),
        (lambda: Space({"a": {1, 2}}), "as a list"),
        (lambda: Space({"a": []}), "from 1 to"),
        (lambda: Space({"a": range(10**30)}), "use an Integer"),
        (lambda: Space({1: [1]}), "name"),
        (lambda: Space({"a": {"type": "real", "low": 0, "hihg": 1}}), "Did you mean 'high'"),
        (lambda: Space({"a": {"type": "integer", "low": 0}}), "needs 'high'"),
        (lambda: Space({"a": {"values": [1], "log": True}}), "has no 'log'"),
        (lambda: Space({"a": Integer(1, "b"), "b": Integer(1, "a")}), "circle"),
        (lambda: Space({"a": [1]}, forbidden=["a == 1"]).grid(), "no candidate"),
        (lambda: Space({"a": [1]}, forbidden=["True"]).grid(), "no candidate"),
        (lambda: Space({"a": [1, 2]}, start=[{"a": 3}]), "Starting candidate 1.*not among"),
        (lambda: Space({"a": [1, 2]}).checked({}), "needs a value"),
        (lambda: Space({"a": Real(0, 1)}, start=[{"a": 2}]), "not between"),
        (lambda: Space({"a": [1, 2]}, ["a == 1"], [{"a": 1}]), "forbidden by"),
        (lambda: Integer(1.5, 3), "whole numbers"),
        (lambda: Integer(3, 1), "Swap"),
        (lambda: Real(0, 1, log=True), "above 0"),
        (lambda: Real(1e-5, 1, digits=4), "raise digits"),
    ],
)
def test_refusal(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_values_share_the_unit_interval_by_their_scale():
    space = Space({"n": Integer(1, 4), "r": Real(1e-4, 1, log=True), "k": Integer(1, 1000, log=True)})
    drawn = space.decode(np.repeat((np.arange(1000)[:, None] + 0.5) / 1000, 3, axis=1))
    assert np.bincount([each["n"] for each in drawn]).tolist() == [0, 250, 250, 250, 250]
    assert sum(each["r"] < 1e-3 for each in drawn) == 250
    assert sum(each["k"] <= 22 for each in drawn) == pytest.approx(500, abs=2)  # √(0.5 × 1000.5) = 22.4


def test_computed_bounds_are_rounded_inward():
    space = Space({"a": [30], "n": Integer("a * 0.1", "a / 7"), "r": Real("a / 90", "a / 45", digits=1)})
    ends = space.decode(np.array([[0, 0, 0], [0, 0.999, 0.999]]))
    assert ends == [{"a": 30, "n": 3, "r": 0.4}, {"a": 30, "n": 4, "r": 0.6}]


def test_a_listed_space_holds_only_its_candidates():
    listed = [{"a": 2, "b": "x"}, {"a": 1}, {"a": 3, "b": "y"}]
    space = Space.from_json(json.loads(json.dumps(ListedSpace(listed, ["a", "b"]).to_json(), sort_keys=True)))
    assert space.grid() == listed
    assert space.decode(space.encode(listed)) == listed
    assert all(each in listed for each in space.decode(np.random.default_rng(0).random((50, 2))))


@st.composite
def spaces(draw, reals=False):
    """A space, and the same rules as Python functions of a candidate."""
    names = [f"p{n}" for n in range(draw(st.integers(1, 4)))]
    parameters, rules = {}, {}
    for position, name in enumerate(names):
        earlier = st.none() | st.sampled_from(names[:position]) if position else st.none()
        parent, cap, least = draw(earlier), draw(earlier), draw(st.integers(1, 3))
        when = parent and f"{parent} >= {least}"
        kind = draw(st.sampled_from([Categorical, Ordinal, Integer, Real][: 3 + reals]))
        if kind in (Categorical, Ordinal):
            values, cap = draw(st.lists(st.integers(1, 4), min_size=1, unique=True)), None
            parameters[name] = kind(values, when)
        else:
            values, extra = [2, 3, 4], {"digits": draw(st.sampled_from([None, 0, 3]))} if kind is Real else {}
            parameters[name] = kind(2, cap or 4, log=draw(st.booleans()), when=when, **extra)
        rules[name] = values, parent, least, cap
    banned = draw(st.sampled_from(names)), draw(st.sampled_from(names))
    declared = {name: parameters[name] for name in draw(st.permutations(names))}
    return Space.as_written(declared, ["{} + {} == 5".format(*banned)]), rules, banned


def by_brute_force(space, rules, banned):
    found = []
    for values in itertools.product(*(rules[name][0] for name in space.parameters)):
        full, active = dict(zip(space.parameters, values, strict=True)), {}
        for name, (_, parent, least, cap) in rules.items():
            if (not parent or active.get(parent, 0) >= least) and (not cap or cap in active):
                active[name] = full[name]
        fits = all(not rules[name][3] or value <= active[rules[name][3]] for name, value in active.items())
        candidate = {name: active[name] for name in full if name in active}
        if fits and sum(active.get(name, 9) for name in banned) != 5 and candidate not in found:
            found.append(candidate)
    orders = {name: [None, *rules[name][0]] for name in space.parameters}
    return sorted(found, key=lambda each: [order.index(each.get(name)) for name, order in orders.items()])


@settings(deadline=None)
@given(spaces())
def test_the_grid_is_the_product_without_repeats_and_forbidden_candidates(drawn):
    space, expected = drawn[0], by_brute_force(*drawn)
    if not expected:
        with pytest.raises(InputError, match="no candidate"):
            space.grid()
        return
    assert json.dumps(space.grid()) == json.dumps(expected)
    assert space.size() >= len(expected)
    assert space.decode(space.encode(expected)) == expected


@settings(deadline=None, max_examples=60)
@given(spaces(reals=True), st.integers(0, 99))
def test_decoded_candidates_are_valid_and_survive_encoding_and_storage(drawn, seed):
    space = drawn[0]
    units = np.random.default_rng(seed).random((8, len(space.parameters)))
    units[0], units[1] = 0, np.nextafter(1, 0)
    candidates = [each for each in space.decode(units) if each is not None]
    assert [space.checked(each) for each in candidates] == candidates
    points = space.encode(candidates)
    assert np.isnan(points).tolist() == [
        [name not in each for name in space.parameters] for each in candidates
    ]
    assert not ((points < 0) | (points >= 1)).any()
    stored = Space.from_json(json.loads(json.dumps(space.to_json(), sort_keys=True)))
    for copy in (stored, pickle.loads(pickle.dumps(space))):
        assert copy == space
        assert json.dumps(copy.decode(units)) == json.dumps(space.decode(units))


def test_a_log_scale_gives_the_same_bits_on_every_machine():
    candidates = Space({"x": Real(1e-4, 30, log=True)}).decode(np.arange(1001)[:, None] / 1000)
    values = np.array([candidate["x"] for candidate in candidates], dtype="<f8")
    np.testing.assert_allclose(values, np.geomspace(1e-4, 30, 1001), rtol=1e-13)
    assert (values[0], values[-1], zlib.crc32(values.tobytes())) == (1e-4, 30, 3701851793)
