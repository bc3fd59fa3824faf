"""A table of data from a CSV file or an Excel workbook, with each column in its type."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from frace.errors import InputError, choose
from frace.formats.asides import without_asides
from frace.formats.cells import WORKBOOKS, read_cells
from frace.formats.numbers import as_typed, plain_spellings, possible_marks
from frace.space.operators import TRUTHS
from frace.space.places import within

SUFFIXES = (".csv", ".tsv", ".txt", ".gz", *WORKBOOKS)

_FORMULA_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|WERT!|BEZUG!|ZAHL!|##+)|Err:\d+")


def read_table(path: str | Path) -> pd.DataFrame:
    """The rows of data. Columns hold numbers, booleans or text; an empty cell is NaN.

    `attrs["notes"]` has a sentence for each row that was left out, such as a total.
    """
    cells, separator = read_cells(path)
    with within(path):
        cells, notes = without_asides(cells)
        columns = {
            name: cells[name].cat.remove_unused_categories() for name in cells.select_dtypes("category")
        }
        marks = {name: possible_marks(column.cat.categories.tolist()) for name, column in columns.items()}
        verbatim = _own_columns(cells) if separator == "," else []
        marks |= {name: {"."} & marks[name] for name in verbatim if name in marks}
        marks = _agreed({name: marks.get(name, {"."}) for name in cells}, columns, separator)
        typed = {name: _typed(column, marks[name], name in verbatim) for name, column in columns.items()}
    frame = pd.DataFrame({name: typed.get(name, cells[name].array) for name in cells}).infer_objects()
    frame.attrs["notes"] = notes
    return frame


def find_column(frame: pd.DataFrame, name: str) -> str | None:
    """The column that `name` spells in any letter case, if there is one."""
    try:
        return choose("column", name, frame.columns)
    except InputError:
        return None


def is_export(frame: pd.DataFrame) -> bool:
    """Whether `frace runs` wrote the table."""
    return {"candidate", "block", "instance", "status", "used"} <= set(frame.columns)


def _own_columns(cells: pd.DataFrame) -> list[str]:
    """In an export, the parameters and instances: there 0.10 is not 0.1, and 1.0 is not 1."""
    return list(cells.loc[:, "candidate":"instance"]) if is_export(cells) else []


def _agreed(marks: dict[str, set[str]], columns: dict[str, pd.Series], separator: str) -> dict[str, set[str]]:
    """A column such as 1,250 and 2,500 is read with the decimal mark that the other columns show."""
    shown = {mark for possible in marks.values() if len(possible) == 1 for mark in possible}
    has_points = any("." in "".join(columns[name].cat.categories) for name in marks if len(marks[name]) == 2)
    if (has_points and separator != ";" and not shown) or (separator == "," and "." in shown):
        return {name: possible & {"."} for name, possible in marks.items()}  # "64,32" is a list
    return {name: possible & shown or possible for name, possible in marks.items()}


def _typed(column: pd.Series, marks: set[str], verbatim: bool) -> np.ndarray:
    texts = column.cat.categories.tolist()
    codes = column.cat.codes.to_numpy()
    is_respelled = verbatim and any(isinstance(as_typed(text), str) or text.endswith(".0") for text in texts)
    if marks and not is_respelled:
        return _numbers(column, marks)
    for text in filter(_FORMULA_ERROR.fullmatch, texts):
        raise InputError(f"{_place(column, text)}, a formula's error. Correct the cell, or empty it.")
    if all(text in ("True", "False") if verbatim else text.lower() in TRUTHS for text in texts):
        texts = [TRUTHS[text.lower()] for text in texts]
    return np.array([*texts, np.nan], dtype=object)[codes]  # an empty cell has the code -1


def _numbers(column: pd.Series, marks: set[str]) -> np.ndarray:
    texts, codes = column.cat.categories.tolist(), column.cat.codes.to_numpy()
    for text in texts if len(marks) > 1 else ():
        if "," in text or "." in text:
            raise InputError(
                f"{_place(column, text)}, which could have decimals or a thousands separator, and no other "
                "cell tells which. Save the file with commas between columns, decimal points and no "
                "thousands separators."
            )
    plain = np.array([*plain_spellings(texts, max(marks)), "nan"], dtype=object)
    if codes.min(initial=0) >= 0:
        with suppress(ValueError, OverflowError):  # a seed may have more digits than a float
            return plain[:-1].astype(np.int64)[codes]
    values = plain.astype(float)[codes]
    return values.astype(np.int64) if (abs(values) < 2**53).all() and not (values % 1).any() else values


def _place(column: pd.Series, text: str) -> str:
    return f"Row {(column == text).idxmax()} has {text} in the column {column.name!r}"
