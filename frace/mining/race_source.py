"""A sample from stored races."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from frace.errors import InputError, choose
from frace.mining.quality import quality_of_runs
from frace.mining.rectangle import Selection, select
from frace.mining.sample import Request, Sample, experiment_labels, fill_failures, one_row_each
from frace.results.result import Result

RECORD = {f"details.{name}": name for name in ("evaluations", "first_hit", "best_error")}


class _Race(NamedTuple):
    """`cells` and `params` have one row for each instance and candidate."""

    cells: pd.DataFrame
    params: pd.DataFrame
    runs: pd.DataFrame
    selection: Selection
    maximize: bool
    notes: list[str]


def race_sample(results: Sequence[Result], request: Request) -> Sample:
    if request.maximize or request.ert_max:
        raise InputError("--maximize and --ert-max are for tables. A race knows both itself.")
    races = [_race(result, request) for result in results]
    if len({race.maximize for race in races}) > 1:
        raise InputError("Some of these races maximise and others minimise. Mine each kind by itself.")
    cells = pd.concat([race.cells for race in races], ignore_index=True)
    params = pd.concat([race.params for race in races], ignore_index=True)
    keys = _keys(cells, params, request.by, results)
    names = [name for name in params if name not in (keys.columns if request.by else ())]
    chosen = dict.fromkeys(choose("parameter", name, names) for name in request.parameters or names)
    costs = cells.drop(columns=["race", "instance", "candidate"])
    costs.insert(0, "experiment", experiment_labels(keys))
    costs, params, row = one_row_each(costs, params[list(chosen)])
    runs = None
    if all(race.selection.whole_grid for race in races):
        rows = cells[["race", "instance", "candidate"]].assign(row=row)
        runs = pd.concat([race.runs for race in races]).merge(rows)
        runs["block"] = runs.groupby(["race", "block"]).ngroup()
    return Sample(
        ", ".join(result.name for result in results),
        costs,
        params,
        runs,
        maximize=races[0].maximize,
        descriptive=any(race.selection.descriptive for race in races),
        declared=_declared(results),
        notes=list(dict.fromkeys(note for race in races for note in race.notes)),
    )


def _race(result: Result, request: Request) -> _Race:
    params = {each["candidate"]: each["params"] for each in result.candidates()}
    selection = select(result, params, all_runs=request.all_runs)
    runs = selection.runs.assign(race=result.name, instance=_instances(selection.runs))
    measure = _measure(result, runs, request.cost)
    maximize = result.definition["options"]["maximize"] and measure == "cost"
    cost = runs["cost" if measure == "q" else measure].astype(float).where(runs["status"] == "ok")
    if cost.isna().all():
        raise InputError(
            f"None of the first runs of {result.name!r} has a cost, so there is nothing to mine."
        )
    runs["cost"], failures = fill_failures(cost, runs["instance"], maximize=maximize)
    notes = [selection.note, *failures, *_coverage(result, runs)]
    if measure == "q":
        records = runs.reindex(columns=["candidate", *RECORD]).astype(float).rename(columns=RECORD)
        budget = result.definition["target"]["evaluations"]
        cells = records.groupby(runs["instance"]).apply(quality_of_runs, budget).reset_index()
        notes.append("The cost is the quality q, from each configuration's ERT and FCE on each function.")
    else:
        cells = runs.groupby(["instance", "candidate"], as_index=False)["cost"].mean()
    cells = cells.astype({"candidate": int, "instance": object}).assign(race=result.name)
    table = _parameter_table(result, params).loc[cells["candidate"]].reset_index(drop=True)
    return _Race(
        cells, table, runs[["race", "instance", "candidate", "block", "cost"]], selection, maximize, notes
    )


def _instances(runs: pd.DataFrame) -> pd.Series:
    """Values that can be grouped and shown; empty in a race without instances."""
    if pd.api.types.is_numeric_dtype(runs["instance"]) and runs["instance"].notna().all():
        return runs["instance"].astype(object)
    return (
        runs["instance"]
        .map(lambda value: "" if value is None else value if isinstance(value, str) else json.dumps(value))
        .astype(object)
    )


def _measure(result: Result, runs: pd.DataFrame, asked: str | None) -> str:
    """q, or the column of `runs` to mine."""
    details = [name for name in runs.select_dtypes("number") if name.startswith("details.")]
    known = {name.removeprefix("details."): name for name in [*details, "cost", "seconds"]}
    if result.definition["target"]["kind"] == "cmaes":
        return (known | {"q": "q"})[choose("cost", asked or "q", [*known, "q"])]
    return known[choose("cost", asked or "cost", known)]


def _coverage(result: Result, runs: pd.DataFrame) -> list[str]:
    seen, listed = (
        runs["instance"].nunique(),
        len(set(map(json.dumps, result.definition["options"]["instances"]))),
    )
    return [f"These blocks cover {seen:,} of the {listed:,} instances."] if seen < listed else []


def _parameter_table(result: Result, params: dict[int, dict[str, Any]]) -> pd.DataFrame:
    """None is a value like any other, so it must not pass for an inactive parameter."""
    rows = [
        {name: "None" if value is None else value for name, value in each.items()} for each in params.values()
    ]
    return pd.DataFrame(rows, index=list(params), columns=list(result.parameter_columns()), dtype=object)


def _keys(
    cells: pd.DataFrame, params: pd.DataFrame, by: list[str] | None, results: Sequence[Result]
) -> pd.DataFrame:
    """The columns whose values set the experiments apart."""
    word = (
        "function"
        if all(result.definition["target"]["kind"] == "cmaes" for result in results)
        else "instance"
    )
    own = {"race": cells["race"], word: cells["instance"].mask(cells["instance"] == "")}
    if by is None:
        return pd.DataFrame(
            {
                name: key
                for name, key in own.items()
                if name != "race" or len(results) > 1 or own[word].isna().all()
            }
        )
    known = {**params, "instance": own[word], **own}
    return pd.DataFrame(
        {name: known[name] for name in (choose("column", each, known) for each in by)}, cells.index
    )


def _declared(results: Sequence[Result]) -> dict[str, list[Any]]:
    declared: dict[str, list[Any]] = {}
    for result in results:
        for parameter in result.definition["space"]["parameters"]:
            declared.setdefault(parameter["name"], []).extend(parameter.get("values", ()))
    return declared
