import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from frace.errors import InputError
from frace.space.expressions import Expression
from frace.space.operators import MISSING

VALUES = {
    "a": 3,
    "b": 0.5,
    "mode": "fast",
    "text": "10",
    "flag": True,
    "none": None,
    "x.y": 2,
    "two words": 1,
}
KNOWN = [*VALUES, "off"]  # off is inactive


def value(text):
    return Expression(text, KNOWN)(VALUES)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a > 2 and mode == 'fast'", True),
        ('a > 2 & mode == "slow"', False),
        ("a < 2 || b < 1 && flag", True),
        ("a > 2 | b > 1 & !flag", True),
        ("not a == 3", False),
        ("!a %in% c(1, 2)", True),
        ("a not in [1, 2,]", True),
        ("mode in ('fast', 'slow')", True),
        ("a %in% 1:3 & a %in% c(7, 2:4) & a %in% 3L", True),
        ("b %in% 0:3", False),
        ("1 < a <= 3", True),
        ("5 > a > 4", False),
        ("-2^2", -4),
        ("2**3**2", 512),
        ("2^-1", 0.5),
        ("10 - a - 1", 6),
        ("2 * 7 %% 4", 6),
        ("2 * 7 % 4", 2),
        ("-7 %/% 2 + 7 // 2", -1),
        ("min(a, 5) + max(1, 2, x.y) + round(2.5) + ceiling(b) + trunc(-1.5)", 7),
        ("`two words` + 1e1 + .5", 11.5),
        ("A == 3 AND Flag == TRUE", True),
        ("text == 10.0 & text > 9", True),
        ("text == '10.0'", False),
        ("mode == 1", False),
        ("`none` == None", True),
        ("off == 1", MISSING),
        ("off != 1", MISSING),
        ("off not in [1]", MISSING),
        ("!(off %in% c(1))", True),
        ("off == 1 | a == 3", True),
        ("off == 1 & a == 4", False),
        ("off == 1 & a == 3", MISSING),
        ("is.na(off) and not inactive(a)", True),
        ("9^9^9^9", MISSING),
        ("mode * 1000000000", MISSING),
        ("log(-1)", MISSING),
        ("a / 0 > 100", True),
    ],
)
def test_value(text, expected):
    assert value(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mdoe == 'fast'", "Did you mean 'mode'"),
        ("mode == fast", "Text needs quotes"),
        ("mode = 'fast'", "Compare with =="),
        ("mode == 'fast", "Close the quote"),
        ("mode > 'fast'", "compares numbers only"),
        ("(a > 1", "ends too early"),
        ("", "ends too early"),
        ("a b", "'b' is out of place"),
        ("sqrt(1, 2)", "cannot take 2"),
        ("a %in% b:3", "two whole numbers"),
        ("__import__('os')", "Unknown function"),
        ("a.__class__", "Unknown parameter"),
        ("(" * 200 + "a" + ")" * 200, "100 levels"),
        ("-" * 5000 + "a", "100 levels"),
        ("a in [" * 1000, "100 levels"),
        ("min(" * 1000, "100 levels"),
        ("a+" * 5000 + "a", "10,000 characters"),
        (True, "as text"),
    ],
)
def test_refusal(text, message):
    with pytest.raises(InputError, match=message):
        value(text)


def test_the_longest_and_deepest_expressions_are_computed():
    assert value("+".join("a" * 5000)) == 15_000
    assert value("a in [" * 98 + "1" + "]" * 98) is False
    assert value("0 <= (" * 49 + "a" + ") <= 5" * 49) is True


numbers = st.recursive(
    st.sampled_from(["a", "b", "1", "2.5", "7"]),
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from("+-*"), inner)
        | st.builds("({})".format, inner)
        | st.builds("-{}".format, inner)
        | st.builds("max({}, {})".format, inner, inner)
    ),
    max_leaves=5,
)
conditions = st.recursive(
    st.builds("{} {} {}".format, numbers, st.sampled_from(["<", "<=", "==", "!=", ">"]), numbers)
    | st.builds("{} < {} <= {}".format, numbers, numbers, numbers)
    | st.builds("{} not in [{}, {}]".format, numbers, numbers, numbers),
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from(["and", "or"]), inner)
        | st.builds("({})".format, inner)
        | st.builds("not {}".format, inner)
    ),
    max_leaves=4,
)


@settings(deadline=None)
@given(numbers | conditions)
def test_agrees_with_python(text):
    assert value(text) == eval(text, dict(VALUES))


TOKENS = """a mode off none flag 1 0 1e999 'x' Inf NA ( ) ( ) [ ] , : ` "
    c in not %in% ! & or < == - ^ %% / min round log"""


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(TOKENS.split()), max_size=8).map(" ".join) | st.text(max_size=12))
def test_any_text_is_refused_or_has_a_plain_value(text):
    with contextlib.suppress(InputError):
        result = value(text)
        assert result is MISSING or isinstance(result, str | int | float | None)
