"""The runs of a race that no result has influenced: every first candidate on every first block."""

from typing import Any, NamedTuple

import pandas as pd

from frace.errors import InputError
from frace.results.result import Result
from frace.stored import find, opened
from frace.stored.replay import Replay
from frace.words import counted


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
    if result.samples:
        return _everything(result, runs) if all_runs else _first_sample(result, runs)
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


def _first_sample(result: Result, runs: pd.DataFrame) -> Selection:
    """The trials of the first step. Format 1 stored no steps: there, the candidates of the first block."""
    with opened(result.db) as database:
        race = find(database, result.name)
        step = next(Replay(race).steps())
    first = pd.DataFrame([trial[:2] for trial in step.trials], columns=["candidate", "block"])
    if race.format == 1:
        count = first["candidate"][first["block"] == 1].max()
        later = (first["candidate"] > count).cummax() | (
            first.groupby("block")["block"].transform("size") < count
        )
        first = first[~later]
    drawn = first[first["candidate"] > len(race.first["space"]["start"])]  # starting ones were picked by hand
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
