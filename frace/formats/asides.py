"""What people add to a table that is no part of its data: totals, averages, footnotes and remarks."""

import re
from contextlib import suppress

import pandas as pd

from frace.errors import InputError
from frace.formats.numbers import plain_spellings, possible_marks

MOST_AT_AN_END = 10

# What a row's label may say, by pandas' name for the figure.
_FIGURES = {
    "sum": r"(sub-?)?totals?|totale|sum|summe|somme|suma|soma|gesamt\w*|ergebnis|σ",
    "mean": r"average|avg|mean|overall|mittelwert|durchschnitt|moyenne|media|média|promedio|gemiddelde|ø",
    "median": r"median|médiane|mediana",
    "min": r"min|minimum|best",
    "max": r"max|maximum|worst",
    "std": r"std|stdev|sd|deviation",
    "count": r"count|anzahl",
}
_LABELS = {
    figure: re.compile(rf"(.* )?({words})\b\W*( .*)?", re.IGNORECASE) for figure, words in _FIGURES.items()
}
_TOTAL = re.compile(r"(.* )?((sub-?)?totals?|gesamt\w*)\W*", re.IGNORECASE)
_REMARKS = re.compile(
    r"(remark|comment|note|description|observation|remarque|commentaire|comentario|nota)s?"
    r"|(bemerkung|anmerkung|notiz)(en)?|kommentare?",
    re.IGNORECASE,
)


def without_asides(cells: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows of data, and a sentence for each other row.

    "average" and "max" are also values of parameters, so a label alone proves nothing. Its figures do.
    """
    suspects = _suspects(cells)
    data = cells.drop(suspects)
    if not suspects or data.empty:
        return cells, []
    asides = [row for row in suspects if _is_aside(cells.loc[row].map(str, na_action="ignore"), data)]
    notes = [
        f"Row {row} ({cells.loc[row].dropna().iloc[0]!s:.40}) is left out, as it is not data."
        for row in asides
    ]
    return cells.drop(asides), notes


def _suspects(cells: pd.DataFrame) -> list[int]:
    """The odd rows at either end, and subtotals: rows with a gap, whose first cell says total."""
    found = set()
    for end in (cells.index[:MOST_AT_AN_END], cells.index[::-1][:MOST_AT_AN_END]):
        for row in end:
            if not _is_odd(cells.loc[row].dropna().astype(str), cells):
                break
            found.add(row)
    first = cells.iloc[:, 0]
    for text in filter(_TOTAL.fullmatch, first.cat.categories.tolist() if first.dtype == "category" else ()):
        rows = cells[first == text]
        if len(rows) == 1 or text.lower().startswith("sub"):
            found.update(rows.index[rows.isna().any(axis=1)])
    return sorted(found)


def _is_odd(filled: pd.Series, cells: pd.DataFrame) -> bool:
    """Whether a row has a label, or a gap, that no other row has."""
    words = filled[[not possible_marks([cell]) for cell in filled]]
    if len(words) and (cells[words.index[0]] == words.iloc[0]).sum() > 1:
        return False
    is_labelled = len(words) > 0 and (_figure(words.iloc[0]) is not None or len(filled) == 1)
    gaps = cells.columns.difference(filled.index)
    return is_labelled or any(cells[name].isna().sum() == 1 for name in gaps)


def _is_aside(row: pd.Series, data: pd.DataFrame) -> bool:
    filled = row.dropna()
    words = filled[[not possible_marks([cell]) and cell[0] != "#" for cell in filled]]
    if len(filled) == 1 and " " in filled.iloc[0] and len(row) > 2:
        return True  # a footnote
    label = words.iloc[0] if len(words) else ""
    figure = _figure(label)
    is_misplaced = bool(label) and bool(
        possible_marks(list(map(str, data[words.index[0]].dropna().unique())))
    )
    is_incomplete = is_misplaced or any(data[name].notna().all() for name in row.index[row.isna()])
    if _TOTAL.fullmatch(label) and is_incomplete:
        return True  # even if it is out of date
    tried = [figure] if figure else ["sum"] if label else ["sum", "mean"] if pd.isna(row.iloc[0]) else []
    if any(_adds_up(filled.drop(words.index), data, each) for each in tried):
        return True
    if figure and (is_misplaced or (is_incomplete and figure in ("sum", "mean", "median", "std"))):
        raise InputError(
            f"Row {row.name} ({label}) looks like a summary, but its figures are not those of the other "
            "rows. Delete it or, if it is data, move it among the others."
        )
    return False


def _figure(label: str) -> str | None:
    return next((figure for figure, words in _LABELS.items() if words.fullmatch(label)), None)


def _adds_up(figures: pd.Series, data: pd.DataFrame, figure: str) -> bool:
    """Whether each of `figures` is that figure of its column, to the decimals shown."""
    for name, cell in figures.items():
        column, matches = list(map(str, data[name].dropna().tolist())), False
        for mark in possible_marks([cell, *column]) if len(column) > 1 else ():
            with suppress(ValueError):
                shown, *values = plain_spellings([cell, *column], mark)
                exact = pd.Series(values).astype(float).agg(figure)
                rounding = 0.5 * 10.0 ** -len(shown.partition(".")[2])
                matches |= abs(float(shown) - exact) <= min(rounding + 1e-9 * abs(exact), 0.01 * abs(exact))
        if not matches and not cell.startswith("#"):  # an average of words is #DIV/0!
            return False
    return len(figures) > 0


def remarks(frame: pd.DataFrame) -> list[str]:
    """The columns of free text: called so, or mostly empty and never saying the same twice."""
    found = []
    for name, column in frame.items():
        if pd.api.types.is_numeric_dtype(column) and column.notna().any():
            continue
        texts = column.dropna()
        is_sparse = 0 < len(texts) <= len(column) / 4 and texts.is_unique
        if _REMARKS.fullmatch(str(name)) or (is_sparse and texts.astype(str).str.contains(r"\w \w").any()):
            found.append(name)
    return found
