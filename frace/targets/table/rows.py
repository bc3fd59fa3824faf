"""A table of earlier runs, one a row: which candidate, which block, what cost."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from frace.errors import InputError, choose
from frace.formats.asides import remarks
from frace.formats.numbers import as_typed, possible_marks
from frace.formats.tables import find_column, is_export, read_table
from frace.formats.text import folded
from frace.space.operators import MISSING, TRUTHS, number
from frace.space.places import within

_ABOUT_RUNS = re.compile(
    r"candidate|block|instance|seed|status|cost|seconds|used|attempt|message|details(\..*)?", re.IGNORECASE
)


class Results(NamedTuple):
    parameters: list[str]
    candidates: list[dict[str, Any]]
    blocks: list[Any]  # each by its number, instance or seed, or by the pair of the last two
    numbered: bool  # whether the table has a block column
    cells: np.ndarray  # for each run, ascending: its candidate's position * len(blocks) + its block's
    costs: np.ndarray
    statuses: np.ndarray
    limits: np.ndarray  # at which a capped run was stopped


def read_runs(path: str | Path, cost: str, parameters: Sequence[str] | None) -> Results:
    """Without `parameters`, every column that does not describe the run is one."""
    frame = read_table(path)
    with within(path):
        cost = choose("column", cost, frame.columns)
        keys = _block_columns(frame)
        names = _parameter_columns(frame, cost, parameters)
        if (label := find_column(frame, "candidate")) and frame[label].dtype.kind == "i":
            frame = frame.sort_values(
                label, kind="stable"
            )  # ties go to the lower number, as in the first race
        frame = _respelled(frame, names, keys)
        candidate_codes, settings = _distinct(frame, names, sort=False)
        block_codes, blocks = _distinct(frame, keys, sort=True)
        if len(frame) > 1 and len(settings) == len(frame) and len(blocks) > 1:
            raise InputError(
                f"No two rows have the same parameters ({', '.join(names)}). If some of these columns are "
                "measurements, remove them, or list the real ones under `parameters` in a race file."
            )
        runs = pd.DataFrame({"cell": candidate_codes * len(blocks) + block_codes}, index=frame.index)
        runs["cost"], runs["status"] = _costs(frame[cost]), _statuses(frame)
        runs["limit"] = frame[limit] if (limit := _limit_column(frame)) else runs["cost"]
        runs = _one_for_each_cell(runs, frame[[*names, *keys]])
    columns = [_typed(column, is_export(frame)) for column in zip(*settings, strict=True)]
    names = [_own_name(name, names) for name in names]
    rows = (zip(names, row, strict=True) for row in zip(*columns, strict=True))
    candidates = [{name: value for name, value in row if value is not MISSING} for row in rows]
    labels = [list(block) if len(block) > 1 else block[0] for block in blocks]
    arrays = (runs[column].to_numpy() for column in ("cell", "cost", "status", "limit"))
    return Results(names, candidates, labels, keys[0].lower() == "block", *arrays)


def _block_columns(frame: pd.DataFrame) -> list[str]:
    for names in (["block"], ["instance", "seed"]):
        found = [
            column for name in names if (column := find_column(frame, name)) and frame[column].notna().any()
        ]
        for column in found:
            if (empty := frame[column].isna()).any():
                raise InputError(
                    f"The row {_shown(frame[empty])} has no {column}. Fill it in or remove the row."
                )
        if found:
            return found
    raise InputError(
        "No column tells which runs belong together. Name one of them block, instance or seed. "
        f"Found: {', '.join(frame.columns[:20])}."
    )


def _parameter_columns(frame: pd.DataFrame, cost: str, given: Sequence[str] | None) -> list[str]:
    if given:
        names = list(dict.fromkeys(choose("column", name, frame.columns) for name in given))
        for name in {cost, *_block_columns(frame)}.intersection(names):
            raise InputError(f"The column {name!r} describes the run, so it cannot be a parameter too.")
        return names
    others = [cost, *([] if is_export(frame) else remarks(frame))]
    if limit := _limit_column(frame):
        others += [limit, "trial"]
    names = [name for name in frame.columns if name not in others and not _ABOUT_RUNS.fullmatch(name)]
    if names:
        return names
    if label := find_column(frame, "candidate"):
        return [label]
    raise InputError("No column holds a parameter. Add one for each, or a candidate column.")


def _limit_column(frame: pd.DataFrame) -> str | None:
    """A column called cutoff is a parameter, unless the table numbers its trials or has capped runs."""
    column = find_column(frame, "cutoff")
    if column is None or frame[column].dtype.kind not in "iuf":
        return None
    return column if (is_export(frame) and "trial" in frame) or np.any(_statuses(frame) == "capped") else None


def _own_name(column: str, others: list[str]) -> str:
    """An export calls a parameter params.NAME if it has a column NAME of its own."""
    name = column.removeprefix("params.")
    return name if name and name not in others else column


def _respelled(frame: pd.DataFrame, names: list[str], keys: list[str]) -> pd.DataFrame:
    """Make one value of fast and FAST, if that leaves exactly one row for each candidate on each block."""
    usual = {}
    for column in frame[[*names, *keys]].select_dtypes(exclude=["number", "bool"]):
        cells = frame[column].value_counts().index.tolist()  # the commonest first
        commonest = {folded(cell): cell for cell in reversed(cells)}
        if len(commonest) < len(cells):
            usual[column] = frame[column].map({cell: commonest[folded(cell)] for cell in cells})
    if not usual:
        return frame
    merged = frame.assign(**usual)
    candidates, blocks, runs = (len(merged.drop_duplicates(each)) for each in (names, keys, [*names, *keys]))
    return merged if len(merged) == runs == candidates * blocks else frame


def _distinct(
    frame: pd.DataFrame, columns: list[str], *, sort: bool
) -> tuple[np.ndarray, list[tuple[Any, ...]]]:
    """Each row's group, and each group's values."""
    codes = frame.groupby(columns, sort=sort, dropna=False).ngroup().to_numpy()
    first_rows = frame.iloc[np.unique(codes, return_index=True)[1]]
    return codes, list(zip(*(first_rows[column].tolist() for column in columns), strict=True))


def _typed(column: Sequence[Any], verbatim: bool) -> list[Any]:
    """A parameter's cells as its values. One column may mix words and numbers, as in auto, 1, 2."""
    values = {cell: _value(cell, verbatim) for cell in set(column) if cell == cell}
    if len(set(values.values())) < len(values):  # such as the versions 1.1 and 1.10 beside a word
        values = {cell: cell for cell in values}
    elif not (verbatim and any(isinstance(cell, str) for cell in values)) and all(
        value % 1 == 0 and abs(value) < 2**53 for value in values.values() if type(value) is float
    ):
        values = {cell: int(value) if type(value) is float else value for cell, value in values.items()}
    return [values.get(cell, MISSING) for cell in column]


def _value(cell: Any, verbatim: bool) -> Any:
    value = cell
    if isinstance(cell, str) and verbatim:
        value = {"True": True, "False": False}.get(cell, as_typed(cell))
    elif isinstance(cell, str):
        value = TRUTHS.get(cell.lower(), number(cell) if "." in possible_marks([cell]) else MISSING)
    return str(cell) if value is MISSING or (type(value) is float and math.isinf(value)) else value


def _costs(column: pd.Series) -> pd.Series:
    if column.dtype.kind not in "iuf":
        cells = column.dropna().astype(str)
        words = cells[~cells.str.fullmatch(r"[-+\d.,eE ]*\d")]
        example = (words if len(words) else cells).iloc[0]
        raise InputError(
            f"The column {column.name!r} holds {example!r:.80}. Write each cost as a number, with one "
            "decimal mark, and leave a failed run's empty."
        )
    return column.astype(float)


def _statuses(frame: pd.DataFrame) -> pd.Series | str:
    column = find_column(frame, "status")
    return frame[column].astype(object).fillna("").astype(str).str.lower() if column else ""


def _one_for_each_cell(runs: pd.DataFrame, keys: pd.DataFrame) -> pd.DataFrame:
    """A failed attempt gives way to a good one. So does a capped one. Two good ones must agree."""
    capped = runs["status"] == "capped"
    counts = (runs["cost"].notna() & ~capped) | runs["status"].isin(["timeout", "rejected"])
    good = runs[counts].drop_duplicates(["cell", "cost"])
    if (twice := good["cell"].duplicated()).any():
        raise InputError(
            f"Two rows for {_shown(keys.loc[good.index[twice]])} have different costs. "
            "Keep one, or tell them apart in a block column."
        )
    bounds = runs[capped].sort_values("limit", ascending=False)
    return pd.concat([good, bounds, runs[~counts]]).drop_duplicates("cell").sort_values("cell")


def _shown(rows: pd.DataFrame) -> str:
    return ", ".join(f"{name}={value}" for name, value in rows.astype(object).iloc[0].dropna().items())[:200]
