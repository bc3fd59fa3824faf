"""The cells below a table's header, from a CSV file or an Excel workbook."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from frace.errors import InputError
from frace.formats.numbers import possible_marks
from frace.formats.text import read_bytes, read_text
from frace.space.places import within

MOST_MEGABYTES = 500
MOST_COLUMNS = 10_000
MOST_CELLS = 200_000_000
WORKBOOKS = (".xlsx", ".xlsm")
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 2_000_000


class _Layout(NamedTuple):
    separator: str
    names: list[str]  # one for each column, empty where the header has none
    header_end: int  # the number of the header's last line
    body: list[list[str]]  # the first rows below it

    def fitting(self) -> int:
        width = max(column for column, name in enumerate(self.names) if name)
        return sum(len(cells) > width for cells in self.body)

    def is_measured(self, column: int) -> bool:
        """Whether a long table has ever new decimals here, which pandas reads five times as fast as text."""
        cells = list({row[column] for row in self.body if column < len(row)})
        return bool(self.names[column]) and len(cells) > _SAMPLE_ROWS / 2 and possible_marks(cells) == {"."}


def read_cells(path: str | Path) -> tuple[pd.DataFrame, str]:
    """The named columns, indexed by the rows' numbers in the file, and the separator between them."""
    is_workbook = Path(path).suffix.lower() in WORKBOOKS
    text = _workbook_as_csv(path) if is_workbook else read_text(path, MOST_MEGABYTES)
    with within(path):
        layout = _layout(text, "," if is_workbook else "\t;|,")
        return _named(_parse(text, layout), layout), layout.separator


def _workbook_as_csv(path: str | Path) -> str:
    """The first visible sheet that has rows. pandas would turn #DIV/0! into an empty cell."""
    import openpyxl

    data, text = io.BytesIO(read_bytes(path, MOST_MEGABYTES)), io.StringIO()
    try:
        if sum(part.file_size for part in zipfile.ZipFile(data).infolist()) > MOST_MEGABYTES * 10**6:
            raise ValueError(f"unpacked, it is larger than {MOST_MEGABYTES} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            for sheet in openpyxl.load_workbook(data, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                rows = list(sheet.values) if sheet.sheet_state == "visible" else []
                if sum(len(row) - row.count(None) > 1 for row in rows) > 1:
                    csv.writer(text, lineterminator="\n").writerows(rows)
                    break
    except Exception as error:  # openpyxl lets the errors of zip and XML through
        raise InputError(f"Cannot read {path} as an Excel workbook: {error}.") from None
    return text.getvalue()


def _layout(text: str, separators: str) -> _Layout:
    """The separator under which the most rows fit a header. Titles mislead csv.Sniffer."""
    head = text[:_SAMPLE_CHARACTERS]
    layouts = [found for separator in separators if (found := _find_header(head, separator))]
    if not layouts:
        raise InputError(
            "Found no table. It needs a row that names each column (two or more, separated by commas, "
            "semicolons or tabs) and rows of values below it. Quote any cell that holds the separator."
        )
    layout = max(layouts, key=_Layout.fitting)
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
        return _Layout(separator, [*map(cleaned, names), *padding], line, body) if used else None
    return None


def _is_header(cells: list[str], width: int) -> bool:
    return len(cells) >= width and not any(possible_marks([cell]) for cell in cells if cell)


def _parse(text: str, layout: _Layout) -> pd.DataFrame:
    # Empty lines stand in for the header and what is above it, so that rows keep their numbers.
    body = "\n" * layout.header_end + text.split("\n", layout.header_end)[-1]
    columns = range(len(layout.names))
    try:
        frame = pd.read_csv(
            io.BytesIO(body.encode()),
            sep=layout.separator,
            names=columns,
            dtype={column: object for column in columns if not layout.is_measured(column)},
            keep_default_na=False,
            na_values=[""],
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
    except (pd.errors.ParserError, OverflowError) as error:
        cause = str(error).rpartition("C error: ")[2].strip()
        raise InputError(
            f"{cause}. Quote cells that hold {layout.separator!r}, and close every quote."
        ) from None
    return frame.set_axis(frame.index + 1)


def _named(frame: pd.DataFrame, layout: _Layout) -> pd.DataFrame:
    """The columns that have names. Text is categorical, so that work is done once for each distinct cell."""
    columns = {}
    for column, name in enumerate(layout.names):
        if frame[column].dtype.kind == "f":
            columns[name] = frame[column]
            continue
        codes, texts = pd.factorize(frame[column].to_numpy())
        cells = [cleaned(text) for text in texts.tolist()]
        if name:
            same, distinct = pd.factorize(pd.Index([cell or None for cell in (*cells, "")], dtype=object))
            columns[name] = pd.Categorical.from_codes(same[codes], distinct)
        elif column and any(cells):
            raise InputError(
                f"Column {column + 1} holds {next(filter(None, cells))}, but has no name in line "
                f"{layout.header_end}. Name it, or quote the cells that hold {layout.separator!r}."
            )
    return pd.DataFrame(columns, index=frame.index).dropna(how="all")


def cleaned(cell: str) -> str:
    """Exports put an apostrophe before text that a spreadsheet would take for a formula."""
    cell = cell.strip()
    return cell[1:] if cell[:1] == "'" and re.match(r"'[' ]*[-=+@\t\r\n]", cell) else cell
