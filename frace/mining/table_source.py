"""A dataset from any table of configurations and costs."""

from collections.abc import Sequence
from unicodedata import is_normalized, normalize

import numpy as np
import pandas as pd

from frace.errors import InputError, choose
from frace.formats.asides import remarks
from frace.formats.tables import find_column, is_export
from frace.formats.text import folded
from frace.mining.dataset import Dataset, Question, experiment_labels, fill_failures, one_row_each
from frace.mining.quality import quality

COST_NAMES = ("cost", "q")
# Columns that describe a run, and are no parameters unless they are named as such.
BOOKKEEPING = {
    *("id", "index", "run", "trial", "replicate", "seed"),
    *("race", "candidate", "block", "instance", "status", "seconds", "used", "message", "details"),
    *("cost", "ert", "fce", "evaluations", "first_hit", "best_error"),
}
STRAY_SHARE = 0.04  # text this rare in a column of numbers is more likely a slip than a level
MISSING_WORDS = {"na", "n/a", "#n/a", "nan", "null"}


def table_dataset(title: str, table: pd.DataFrame, question: Question) -> Dataset:
    left_out = list(table.attrs.get("notes", []))
    table = table.rename(columns=str).reset_index(drop=True)
    if table.columns.has_duplicates:
        raise InputError(
            f"Two columns are named {table.columns[table.columns.duplicated()][0]!r}. Rename one."
        )
    if is_export(table):
        table = _standing_runs(table)
    by = list(dict.fromkeys(choose("column", name, table.columns) for name in question.by or ()))
    measured = _measured_columns(table, question)
    names, notes = _parameter_columns(table, question, [*by, *measured])
    _check_rows(table[names], table[measured])
    for name in (*by, *names):
        table[name] = _composed(table[name])
        _check_spellings(table[name], named=name in by or bool(question.parameters))
    experiment = experiment_labels(table[by])
    numbers = [_numbers(table[name]) for name in measured]
    if question.ert_max:
        cost = _quality(*numbers, experiment=experiment, ert_max=question.ert_max)
    else:
        cost = numbers[0]
    cost, failures = fill_failures(cost, experiment, maximize=question.maximize)
    costs = pd.DataFrame({"experiment": experiment, "cost": cost})
    costs, params, row = one_row_each(
        costs, table[names].apply(_parameter_values, named=bool(question.parameters))
    )
    if len(costs) < len(table):
        notes.append(f"{len(table):,} rows hold {len(costs):,} configurations; repeats are averaged.")
    descriptive = _is_uneven_race(table)
    if descriptive:
        notes.append(
            "Descriptive only: these are runs of a race, whose survivors ran on more blocks than the rest. "
            "Mine the race by its name to use the unbiased part."
        )
    return Dataset(
        title,
        costs,
        params,
        pd.DataFrame({"row": row, "block": 0, "cost": cost}),
        maximize=question.maximize,
        descriptive=descriptive,
        notes=left_out + notes + failures,
    )


def _standing_runs(export: pd.DataFrame) -> pd.DataFrame:
    """Without spare runs and failed attempts, and without capped runs that were made again."""
    runs = export[export["used"].eq(True)].drop_duplicates(["candidate", "block"], keep="last")
    if runs["status"].eq("capped").any():
        raise InputError("These runs include capped ones, which have no cost. Mine the race by its name.")
    return runs


def _measured_columns(table: pd.DataFrame, question: Question) -> list[str]:
    if question.ert_max:
        return [choose("column", name, table.columns) for name in ("ert", "fce")]
    if question.cost:
        return [choose("column", question.cost, table.columns)]
    for name in COST_NAMES:
        if found := find_column(table, name):
            return [found]
    raise InputError(f"No column is named cost or q. Name one with --cost: {', '.join(table.columns[:30])}.")


def _parameter_columns(
    table: pd.DataFrame, question: Question, taken: Sequence[str]
) -> tuple[list[str], list[str]]:
    named = [choose("column", name, table.columns) for name in question.parameters or ()]
    uses = [*taken, *dict.fromkeys(named)]
    if twice := [name for name in uses if uses.count(name) > 1]:
        raise InputError(f"The column {twice[0]!r} can be only one of --cost, --by and --parameters.")
    if named:
        return uses[len(taken) :], []
    free = [name for name in table.columns if name not in taken]
    aside = {*remarks(table), *["cutoff"] * is_export(table)}
    skipped = [
        name
        for name in free
        if name in aside or name.casefold() in BOOKKEEPING or name.startswith("details.")
    ]
    if len(skipped) == len(free):
        raise InputError("No column is left for the parameters. Name them with --parameters.")
    notes = [f"Not taken as parameters (--parameters chooses): {', '.join(skipped)}."] if skipped else []
    return [name for name in free if name not in skipped], notes


def _without_missing_words(column: pd.Series) -> pd.Series:
    words = [value for value in column.unique() if str(value).casefold() in MISSING_WORDS]
    return column.mask(column.isin(words))


def _numbers(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    present = _without_missing_words(column)
    numbers = pd.to_numeric(present, errors="coerce").astype(float)
    text = present[numbers.isna() & present.notna()]
    if len(text):
        raise InputError(f"{_place(text)}. Costs must be numbers; leave the cell of a failed run empty.")
    return numbers


def _parameter_values(column: pd.Series, *, named: bool) -> pd.Series:
    """R writes NA for an inactive parameter, which would otherwise turn numbers into categories."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    present = _without_missing_words(column)
    numbers = pd.to_numeric(present.astype(str), errors="coerce")
    text = present[numbers.isna() & present.notna()]
    if text.empty:
        return numbers if numbers.nunique() == present.nunique() else present  # 1.1 and 1.10 are two versions
    if not named and len(text) < STRAY_SHARE * numbers.count():
        raise InputError(
            f"{_place(text)}, among numbers. Correct the cell; or, if it is a real value, name the "
            "parameters with --parameters."
        )
    return present


def _check_rows(params: pd.DataFrame, measured: pd.DataFrame) -> None:
    """A line of text under the table would pass for a setting whose run failed."""
    costless = params[measured.isna().all(axis=1)]
    first = costless.iloc[:, 0]
    alone = first[
        first.notna() & (costless.count(axis=1) == 1) & ~first.isin(params.iloc[:, 0].drop(costless.index))
    ]
    if len(alone) and params.shape[1] > 1 and (params.drop(costless.index).count(axis=1) > 1).all():
        raise InputError(f"{_place(alone)}, and nothing else. Delete the row, or fill it in.")


def _composed(column: pd.Series) -> pd.Series:
    """Unicode has two ways to write é, and nobody can see which a cell uses."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    texts = (each for each in column.unique() if isinstance(each, str) and not is_normalized("NFC", each))
    return column.replace({each: normalize("NFC", each) for each in texts})


def _check_spellings(column: pd.Series, *, named: bool) -> None:
    """fast, FAST and "fast." may be one value or several."""
    if pd.api.types.is_numeric_dtype(column):
        return
    counts = _without_missing_words(column).value_counts()
    usual: dict[str, object] = {}
    for cell, count in counts[counts > 0].items():
        other = usual.setdefault(folded(cell).rstrip(".,;") or folded(cell), cell)
        stray = count < STRAY_SHARE * counts[other]
        if other != cell and (stray or not named):
            hint = "" if stray else "; or, if they are two values, name the parameters with --parameters"
            raise InputError(
                f"{_place(column[column == cell])}, and elsewhere {other!r}. Spell them alike{hint}."
            )


def _place(cells: pd.Series) -> str:
    return f"The column {cells.name!r} holds {cells.iloc[0]!r} in row {cells.index[0] + 1} below the header"


def _quality(ert: pd.Series, fce: pd.Series, *, experiment: pd.Series, ert_max: float) -> pd.Series:
    largest = ert[np.isfinite(ert)].max()
    if largest > ert_max:
        raise InputError(
            f"An ERT of {largest:g} is above --ert-max, which must be the runs times the budget."
        )
    groups = ert.groupby(experiment, observed=True)
    return pd.concat([quality(part, fce[part.index], ert_max) for _, part in groups]).sort_index()


def _is_uneven_race(table: pd.DataFrame) -> bool:
    candidate = find_column(table, "candidate")
    return bool(candidate and find_column(table, "block") and table[candidate].value_counts().nunique() > 1)
