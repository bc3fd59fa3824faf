"""A dataset from stored races.

Of a grid, it takes the runs that no result has influenced. A search, or capping, leaves too few of those,
so there it takes every candidate's lag.
"""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from frace.errors import InputError, choose
from frace.mining.dataset import Change, Dataset, Question, experiment_labels, fill_failures, one_row_each
from frace.mining.quality import quality_of_runs
from frace.mining.runs import candidates, used_runs
from frace.mining.scores import groups_of, lags
from frace.stored import StoredRace
from frace.words import counted
from frace_storage import ledger, schema

RECORD = ("evaluations", "first_hit", "best_error")
CELL = ["race", "instance", "candidate"]


class Part(NamedTuple):
    """What is mined of a race. `cells` has a cost for each instance and candidate; `runs` went into them."""

    cells: pd.DataFrame
    runs: pd.DataFrame | None  # None if the costs are lags
    notes: list[str]
    descriptive: bool
    maximize: bool = False


class ReadRace(NamedTuple):
    race: StoredRace
    part: Part
    params: pd.DataFrame  # a row for each cell


def read_race(race: StoredRace, question: Question, runs: pd.DataFrame | None = None) -> ReadRace:
    """`runs` are those of `used_runs`, if the caller has them."""
    if question.maximize or question.ert_max:
        raise InputError("--maximize and --ert-max are for tables. A race knows both itself.")
    is_cmaes = race.target["kind"] == "cmaes"
    if runs is None or is_cmaes:
        runs = used_runs(race, details=is_cmaes or question.cost is not None)
    runs = runs[~runs["replaced"]]
    if runs.empty:
        raise InputError(f"The race {race.name!r} has no complete block yet. Let it run, then mine it.")
    by_lag = runs["capped"].any() or (race.options.samples and not question.all_runs)
    runs = runs.assign(race=race.name, instance=_instance_names(race)[runs["instance"]])
    part = _lags(race, runs, question) if by_lag else _costs(race, runs, question)
    return ReadRace(race, part, _parameter_table(race).loc[part.cells["candidate"]].reset_index(drop=True))


def race_dataset(races: Sequence[ReadRace], question: Question) -> Dataset:
    names, parts = [each.race.name for each in races], [each.part for each in races]
    if len(set(names)) < len(names):
        raise InputError("A race's name occurs twice. Give each race once.")
    if len({each.race.options.maximize for each in races}) > 1:
        raise InputError("Some of these races maximise and others minimise. Mine each kind by itself.")
    if len({part.runs is None for part in parts}) > 1:
        raise InputError("Some of these races are mined by cost and others by lag. Mine each kind by itself.")
    cells = pd.concat([part.cells for part in parts], ignore_index=True)
    params = pd.concat([each.params for each in races], ignore_index=True)
    keys = _keys(cells, params, question.by, [each.race for each in races])
    free = [name for name in params if name not in (keys.columns if question.by else ())]
    chosen = dict.fromkeys(choose("parameter", name, free) for name in question.parameters or free)
    costs = cells.drop(columns=CELL)
    costs.insert(0, "experiment", experiment_labels(keys))
    costs, params, row = one_row_each(costs, params[list(chosen)])
    runs = None
    if parts[0].runs is not None:
        runs = pd.concat([part.runs for part in parts]).merge(cells[CELL].assign(row=row))
        runs["block"] = runs.groupby(["race", "block"]).ngroup()
    descriptive = any(part.descriptive for part in parts)
    weighted = runs is None and costs["experiment"].nunique() == 1
    return Dataset(
        ", ".join(names),
        costs,
        params,
        runs,
        paired=not descriptive,
        maximize=parts[0].maximize,
        descriptive=descriptive,
        measure="lag" if runs is None else "cost",
        change=_change(races[0].race, cells["candidate"], row, weighted=weighted)
        if len(races) == 1
        else None,
        declared=_declared([each.race for each in races]),
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def _change(race: StoredRace, candidate: pd.Series, row: pd.Series, *, weighted: bool) -> Change | None:
    if not race.first["space"]["start"]:
        return None
    standings = race.standings()
    default, leader = (row[candidate == each] for each in (1, standings[0]["candidate"]))
    if default.empty or leader.empty:
        return None
    runs = candidate.map({each["candidate"]: each["runs"] for each in standings}).groupby(row).sum()
    return Change(default.iloc[0], leader.iloc[0], runs.to_numpy() if weighted else None)


def _lags(race: StoredRace, runs: pd.DataFrame, question: Question) -> Part:
    measure, values = _measured(race, runs, question.cost or "cost")
    if measure not in ("cost", "q"):  # q orders single runs as the cost does
        runs = runs.assign(cost=values.fillna(np.inf), capped=False)
    apart = {"instance", "function"} & {name.casefold() for name in question.by or ()}
    cells = []
    for instance, own in runs.groupby("instance") if apart else [("", runs)]:
        lag = lags(own, groups_of(own), by_mean=race.options.objective != "rank")
        cells.append(
            pd.DataFrame({"race": race.name, "instance": instance, "candidate": lag.index, "cost": lag})
        )
    note = (
        f"{race.name}: {counted(runs['candidate'].nunique(), 'candidate')} on {counted(len(runs), 'run')}. "
        "They did not all run on the same terms, so each counts by its lag: how far it was behind the best "
        "on the same instances, on a logarithmic scale. The findings describe the settings that the race "
        "visited."
    )
    return Part(pd.concat(cells, ignore_index=True), None, [note, *_coverage(race, runs)], descriptive=True)


def _costs(race: StoredRace, runs: pd.DataFrame, question: Question) -> Part:
    last = runs["block"].max()
    first_elimination = _first_elimination(race)
    descriptive = question.all_runs and (race.options.samples or (first_elimination or last) < last)
    if descriptive:
        note = (
            f"{race.name}: all {counted(len(runs), 'run')}. Descriptive only: results decided which "
            "candidates ran and how often, and that biases every figure."
        )
    else:
        runs = _complete(runs[runs["block"] <= (first_elimination or last)])
        which = "those before the first elimination" if first_elimination else "with no elimination"
        extent = counted(runs["block"].nunique(), "complete block")
        note = f"{race.name}: {counted(runs['candidate'].nunique(), 'candidate')} on {extent}, {which}."
    measure, values = _measured(race, runs, question.cost)
    if values.isna().all():
        raise InputError(f"None of the first runs of {race.name!r} has a cost, so there is nothing to mine.")
    maximize = race.options.maximize and measure == "cost"
    cost, failures = fill_failures(values, runs["instance"], maximize=maximize)
    runs, notes = runs.assign(cost=cost), [note, *failures, *_coverage(race, runs)]
    if measure == "q":
        records = _details(runs).reindex(columns=RECORD).astype(float).assign(candidate=runs["candidate"])
        cells = records.groupby(runs["instance"]).apply(quality_of_runs, race.target["evaluations"])
        notes.append("The cost is the quality q, from each configuration's ERT and FCE on each function.")
    else:
        cells = runs.groupby(["instance", "candidate"])[["cost"]].mean()
    cells = cells.reset_index().astype({"instance": object}).assign(race=race.name)
    return Part(cells, runs[[*CELL, "block", "cost"]], notes, descriptive, maximize)


def _first_elimination(race: StoredRace) -> int | None:
    """The last block of the first test that removed a candidate."""
    table = schema.comparisons
    removing = (table.c.eliminated != "[]") & (table.c.test != "rejected")
    rows = ledger.read(
        race.database, table, race.id, race.heads["comparisons"].rows, ["block"], only=removing
    )
    return next((block for (block,) in rows), None)


def _complete(runs: pd.DataFrame) -> pd.DataFrame:
    """A rejected candidate stops running, and counts as failing on the blocks that it missed."""
    blocks = runs.drop_duplicates("block")[["race", "block", "instance"]]
    cells = blocks.merge(runs[["candidate"]].drop_duplicates(), how="cross")
    return cells.merge(runs.drop(columns=["race", "instance"]), how="left", on=["block", "candidate"])


def _measured(race: StoredRace, runs: pd.DataFrame, asked: str | None) -> tuple[str, pd.Series]:
    """The name of what is mined, and its value in each run; missing where the run has none."""
    known = {
        "cost": race.objective.sign * runs["cost"],
        "seconds": runs["seconds"].where(runs["status"] == "ok"),
    }
    if race.target["kind"] == "cmaes":
        known["q"], asked = known["cost"], asked or "q"
    if asked is not None and asked not in known:
        known = dict(_details(runs[runs["status"] == "ok"]).select_dtypes("number").items()) | known
    name = choose("cost", asked or "cost", known)
    return name, known[name].astype(float).reindex(runs.index).where(lambda values: values.abs() < np.inf)


def _details(runs: pd.DataFrame) -> pd.DataFrame:
    stored = runs["details"].dropna()
    return pd.DataFrame(list(map(json.loads, stored)), stored.index).reindex(runs.index)


def _instance_names(race: StoredRace) -> np.ndarray:
    """Values that can be grouped and shown; an empty one in a race without instances."""
    instances = race.options.instances or [""]
    if all(type(each) in (int, float) for each in instances):
        return np.array(instances, object)
    return np.array([each if isinstance(each, str) else json.dumps(each) for each in instances], object)


def _coverage(race: StoredRace, runs: pd.DataFrame) -> list[str]:
    seen, listed = runs["instance"].nunique(), len(set(_instance_names(race)))
    return [f"These blocks cover {seen:,} of the {listed:,} instances."] if seen < listed else []


def _parameter_table(race: StoredRace) -> pd.DataFrame:
    """None is a value like any other, so it must not pass for an inactive parameter."""
    rows = {
        number: {name: "None" if value is None else value for name, value in params.items()}
        for number, params in candidates(race).items()
    }
    names = [parameter["name"] for parameter in race.first["space"]["parameters"]]
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=names, dtype=object)


def _keys(
    cells: pd.DataFrame, params: pd.DataFrame, by: list[str] | None, races: Sequence[StoredRace]
) -> pd.DataFrame:
    """The columns whose values set the experiments apart."""
    word = "function" if all(race.target["kind"] == "cmaes" for race in races) else "instance"
    own = {"race": cells["race"], word: cells["instance"].mask(cells["instance"] == "")}
    if by is None:
        needs_race = len(races) > 1 or own[word].isna().all()
        return pd.DataFrame(own if needs_race else {word: own[word]})
    known = {**params, "instance": own[word], **own}
    return pd.DataFrame(
        {name: known[name] for name in (choose("column", each, known) for each in by)}, cells.index
    )


def _declared(races: Sequence[StoredRace]) -> dict[str, list[Any]]:
    declared: dict[str, list[Any]] = {}
    for race in races:
        for parameter in race.first["space"]["parameters"]:
            declared.setdefault(parameter["name"], []).extend(parameter.get("values", ()))
    return declared
