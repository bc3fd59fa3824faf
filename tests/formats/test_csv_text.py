import csv
import io
import math

from hypothesis import given
from hypothesis import strategies as st

from frace.formats.csv_text import csv_text


def read_back(values):
    text = "".join(csv_text([{"a": values, "b": values}, {"a": [], "b": []}], ["a", "b"]))
    header, *rows = csv.reader(io.StringIO(text, newline=""))
    assert header == ["a", "b"] and all(first == second for first, second in rows)
    return [first for first, _ in rows]


@given(st.lists(st.none() | st.integers() | st.floats(allow_nan=False)))
def test_numbers_come_back_exactly(values):
    cells = zip(values, read_back(values), strict=True)
    assert [type(value)(cell) if cell else None for value, cell in cells] == values


@given(st.lists(st.text('a, "\r\n\té').map("x{}".format)))
def test_text_comes_back_exactly(values):
    assert read_back(values) == values


def test_a_column_of_mixed_values_tells_them_apart():
    values = [1, 1.0, True, "=1", None, math.inf, [1, "a"]]
    assert read_back(values) == ["1", "1.0", "True", "'=1", "", "inf", '[1, "a"]']
    assert read_back([math.inf, -math.inf, None]) == ["inf", "-inf", ""]
