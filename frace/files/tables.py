"""CSV files, as programs and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from frace.errors import InputError, choose
from frace.files.numbers import possible_marks, to_numbers
from frace.files.text import read_text
from frace.space.operators import TRUTHS
from frace.space.places import within

MOST_MEGABYTES = 500
MOST_COLUMNS = 10_000
MOST_CELLS = 200_000_000
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 2_000_000


class _Layout(NamedTuple):
    separator: str
    names: list[str]  # one for each column, empty where the header has none
    header_end: int  # the number of the header's last line
    body: list[list[str]]  # the first rows below it
    fitting: int  # how many of those are as wide as the header


def read_table(path: str | Path) -> pd.DataFrame:
    """The rows below the header. Columns hold numbers, booleans or text; an empty cell is NaN."""
    text = read_text(path, MOST_MEGABYTES)
    with within(path):
        layout = _layout(text)
        frame = _parse(text, layout)
        _convert(frame, layout)
        return _tidy(frame, layout)


def find_column(frame: pd.DataFrame, name: str) -> str | None:
    """The column that `name` spells in any letter case, if there is one."""
    try:
        return choose("column", name, frame.columns)
    except InputError:
        return None


def _layout(text: str) -> _Layout:
    """The separator under which the most rows fit a header. Commas come last, as numbers may hold them."""
    head = text[:_SAMPLE_CHARACTERS]
    layouts = [found for separator in "\t;|," if (found := _find_header(head, separator))]
    if not layouts:
        raise InputError(
            "Found no table. It needs a row that names each column (two or more, separated by commas, "
            "semicolons or tabs) and rows of values below it. Quote any cell that holds the separator."
        )
    layout = max(layouts, key=lambda each: each.fitting)
    if len(layout.names) > MOST_COLUMNS or len(layout.names) * text.count("\n") > MOST_CELLS:
        raise InputError(
            f"A table may have {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells. This has more."
        )
    for name, times in Counter(filter(None, layout.names)).items():
        if times > 1:
            raise InputError(f"Line {layout.header_end} names the column {name!r} twice. Rename one.")
    return layout


def _find_header(head: str, separator: str) -> _Layout | None:
    """The first row that names every column in use. A first column of row labels needs no name."""
    reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
    stripped = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    rows: list[tuple[int, list[str]]] = []
    with suppress(csv.Error):  # a cell too long for the csv module ends the sample
        rows.extend(islice((row for row in stripped if any(row[1])), _SAMPLE_ROWS))
    lower = [cells for _, cells in rows[len(rows) // 2 :]]
    filled = Counter(column for cells in lower for column, cell in enumerate(cells) if cell)
    used = [column for column, times in filled.items() if column and 2 * times > len(lower)]
    for position, (line, names) in enumerate(rows[:-1]):
        if sum(map(bool, names)) < 2 or not all(column < len(names) and names[column] for column in used):
            continue
        numbers = [bool(possible_marks([name])) for name in names if name]
        if all(numbers):
            return None
        if any(numbers) and position + 2 < len(rows) and _is_header(rows[position + 1][1], len(names)):
            continue  # a title such as "Exported,2024"
        if any(numbers) and position:
            return None  # values, below a header that lacks a name
        body = [cells for _, cells in rows[position + 1 :]]
        padding = [""] * (max(map(len, body)) - len(names))
        fitting = sum(len(cells) >= len(names) for cells in body)
        return _Layout(separator, [*map(_unescaped, names), *padding], line, body, fitting) if used else None
    return None


def _is_header(cells: list[str], width: int) -> bool:
    return len(cells) >= width and not any(possible_marks([cell]) for cell in cells if cell)


def _parse(text: str, layout: _Layout) -> pd.DataFrame:
    # pandas would take 25.000 for 25 in a file whose decimal mark is the comma.
    cells = (cell for row in layout.body for cell in row)
    as_text = layout.separator == ";" or any(
        "," in cell and possible_marks([cell]) == {","} for cell in cells
    )
    # Empty lines stand in for the header and what is above it, so that errors count lines as the file does.
    body = "\n" * layout.header_end + text.split("\n", layout.header_end)[-1]
    try:
        return pd.read_csv(
            io.BytesIO(body.encode()),
            sep=layout.separator,
            names=range(len(layout.names)),
            dtype=object if as_text else None,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
    except (pd.errors.ParserError, OverflowError) as error:
        cause = str(error).rpartition("C error: ")[2].strip()
        raise InputError(
            f"{cause}. Quote cells that hold {layout.separator!r}, and close every quote."
        ) from None


def _convert(frame: pd.DataFrame, layout: _Layout) -> None:
    """Make numbers and booleans of the columns that pandas left as text, reading each distinct cell once."""
    texts = {}
    for column in frame.select_dtypes(exclude=["number", "bool"]):
        codes, distinct = pd.factorize(frame[column])
        cells = [str(cell).strip() for cell in distinct.tolist()]
        texts[column] = codes, cells, possible_marks(cells)
    # A column such as 1,250 and 2,500 is read with the decimal mark that the other columns show.
    shown = {mark for _, _, marks in texts.values() if len(marks) == 1 for mark in marks}
    if any((frame[column] % 1 > 0).any() for column in frame.select_dtypes("float")):
        shown.add(".")
    for column, (codes, cells, marks) in texts.items():
        if marks == {","} and layout.separator == "," and "." in shown:
            marks = set()  # lists such as "64,32"
        if len(marks) == 2 and layout.separator == "," and not shown and "," not in "".join(cells):
            marks = {"."}
        if marks:
            with within(f"Column {layout.names[column]!r}"):
                values = np.array([*to_numbers(cells, marks & shown or marks), np.nan])
        elif all(cell.lower() in TRUTHS for cell in cells if cell):
            values = np.array([*(TRUTHS.get(cell.lower(), np.nan) for cell in cells), np.nan], dtype=object)
        else:
            values = np.array([*(_unescaped(cell) or np.nan for cell in cells), np.nan], dtype=object)
        frame[column] = values[codes]  # an empty cell has the code -1


def _unescaped(cell: str) -> str:
    """Exports put an apostrophe before text that a spreadsheet would take for a formula."""
    return cell[1:] if re.match(r"'[' ]*[-=+@\t\r\n]", cell) else cell


def _tidy(frame: pd.DataFrame, layout: _Layout) -> pd.DataFrame:
    """Drop empty rows and unnamed columns, and give back whole numbers their type."""
    for column, name in enumerate(layout.names):
        if column and not name and frame[column].notna().any():
            raise InputError(
                f"Column {column + 1} holds {frame[column].dropna().iloc[0]}, but has no name in line "
                f"{layout.header_end}. Name it, or quote the cells that hold {layout.separator!r}."
            )
    named = {column: name for column, name in enumerate(layout.names) if name}
    frame = frame[list(named)].rename(columns=named).dropna(how="all").reset_index(drop=True).infer_objects()
    for name in frame.select_dtypes("float"):
        values = frame[name].to_numpy()
        if (abs(values) < 2**53).all() and not (values % 1).any():
            frame[name] = values.astype(np.int64)
    return frame
