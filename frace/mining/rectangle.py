"""The runs of a race that no result has influenced: every first candidate on every first block."""

from typing import Any, NamedTuple

import pandas as pd

from frace.database import find, opened
from frace.definition import Definition
from frace.errors import InputError
from frace.results.result import Result
from frace.results.words import counted


class Selection(NamedTuple):
    runs: pd.DataFrame  # as `Result.to_frame` gives them; the cost of a failure is missing
    note: str
    descriptive: bool = False
    whole_grid: bool = False


def select(result: Result, params: dict[int, dict[str, Any]], *, all_runs: bool) -> Selection:
    runs = result.to_frame()
    if runs.empty:
        raise InputError(f"The race {result.name!r} has no complete block yet. Let it run, then mine it.")
    runs["cost"] = runs["cost"].where(runs["status"] == "ok")
    if result.definition["options"]["budget"] is not None:
        return _everything(result, runs) if all_runs else _first_sample(result, runs, params)
    tests = (each for each in result.comparisons() if each["test"] != "rejected")
    eliminations = [each["block"] for each in tests if each["eliminated"]]
    last = min(eliminations, default=runs["block"].max())
    if all_runs and last < runs["block"].max():
        return _everything(result, runs)
    part = "those before the first elimination" if eliminations else "with no elimination"
    extent = f"{counted(len(params), 'candidate')} on {counted(last, 'complete block')}"
    rectangle = _complete(runs[runs["block"] <= last])
    return Selection(rectangle, f"{result.name}: {extent}, {part}.", whole_grid=True)


def _everything(result: Result, runs: pd.DataFrame) -> Selection:
    note = (
        f"{result.name}: all {counted(len(runs), 'run')}. Descriptive only: results decided which candidates "
        "ran and how often, and that biases every figure."
    )
    return Selection(runs, note, descriptive=True)


def _first_sample(result: Result, runs: pd.DataFrame, params: dict[int, dict[str, Any]]) -> Selection:
    """A policy is a pure function of its definition, so it can be asked for its first step again."""
    with opened(result.db) as database:
        definition = Definition.from_stored(find(database, result.name))  # with the budget that it began with
    policy = definition.policy()
    first = pd.DataFrame(policy.ask(), columns=["candidate", "block"])
    if any(params.get(number) != each for number, each in enumerate(policy.candidates, 1)):
        raise InputError(
            f"Another version of frace sampled {result.name!r}, so its first sample cannot be told from the "
            "rest. Use --all-runs for a descriptive account."
        )
    drawn = first[first["candidate"] > len(definition.space.start)]  # starting candidates were picked by hand
    if drawn["candidate"].nunique() < 2:
        raise InputError(
            f"{result.name!r} sampled under two candidates before results steered it. Use --all-runs for a "
            "descriptive account, or tune with a larger budget."
        )
    note = (
        f"{result.name}: the first {counted(drawn['candidate'].nunique(), 'candidate')} on "
        f"{counted(drawn['block'].nunique(), 'complete block')}, sampled without regard to results. "
        f"--all-runs describes all {len(runs):,} runs."
    )
    return Selection(_complete(runs.merge(drawn)), note)


def _complete(runs: pd.DataFrame) -> pd.DataFrame:
    """A rejected candidate stops running, and counts as failing on the blocks that it missed."""
    blocks = runs.drop_duplicates("block")[["block", "instance"]]
    cells = blocks.merge(runs[["candidate"]].drop_duplicates(), how="cross")
    return cells.merge(runs.drop(columns="instance"), how="left", on=["block", "candidate"])
