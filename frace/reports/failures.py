"""The runs that gave no cost, by cause."""

import re

import pandas as pd
import sqlalchemy as sa

from frace.mining.runs import total_at_summary
from frace.reports.labels import text
from frace.reports.page import Section, Table
from frace.reports.snapshot import Snapshot
from frace.words import counted, number
from frace_storage import ledger, schema

MOST_CAUSES = 20
COLUMNS = ["candidate", "block", "status", "message"]
_TRACEBACK = re.compile(r"^Traceback \(most recent call last\):$", re.MULTILINE)
_NUMBERS = re.compile(r"0x[0-9a-fA-F]+|[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?")


def sections(race: Snapshot) -> list[Section]:
    failures, paragraphs, tables = _failures(race), [], []
    if len(failures):
        worst = race.stored.objective.worst
        counts_as = "the worst possible" if worst == float("inf") else number(worst)
        paragraphs.append(
            f"{counted(len(failures), 'stored run')} gave no cost. Where the race went on past such a run "
            f"and no retry replaced it, it counts as {counts_as}."
        )
        tables.append(
            Table(_by_cause(failures), "Messages that differ only in numbers are one cause.", MOST_CAUSES)
        )
    if race.result.capped:
        paragraphs.append(
            f"To save time, the race capped {counted(race.result.capped, 'run')} at a limit below the "
            f"cutoff, and made {race.taken['replaced'].sum():,} of them again with a higher one. A capped "
            "run has not failed. It shows only that the effort is at least its limit, so while it stands, "
            "its candidate has no mean or median."
        )
    return [Section("Runs without a cost", paragraphs, tables)] if paragraphs else []


def _failures(race: Snapshot) -> pd.DataFrame:
    stored, runs = race.stored, schema.runs.c
    only: sa.ColumnElement[bool] = runs.status.not_in(["ok", "capped"])
    if race.result.status == "running":  # otherwise, a run that the race has not taken may be what stopped it
        only &= runs.trial <= total_at_summary(stored, "taken")
    rows = ledger.read(stored.database, schema.runs, stored.id, stored.heads["runs"].rows, COLUMNS, only=only)
    return pd.DataFrame(list(rows), columns=COLUMNS, dtype=object)


def _by_cause(failures: pd.DataFrame) -> pd.DataFrame:
    causes = {message: cause(message or "") for message in failures["message"].unique()}
    failures = failures.assign(message=[causes[each] for each in failures["message"]])
    alike = failures["message"].str.replace(_NUMBERS, "0", regex=True).rename("alike")
    table = failures.groupby(["status", alike], sort=False).agg(
        runs=("block", "size"),
        cause=("message", "first"),
        **{f"first {name}": (name, "first") for name in ("candidate", "block")},
    )
    return table.sort_values("runs", ascending=False, kind="stable").droplevel("alike").reset_index()


def cause(message: str) -> str:
    """An exception's type and first line; or what became of a command, and its last word on stderr."""
    lines = _TRACEBACK.split(message)[-1].splitlines()
    first = next((line for line in lines if line and line[0] not in " …"), "".join(lines[-1:]))
    return text(f"{first} {lines[-1].strip()}" if "End of its stderr:" in lines else first)
