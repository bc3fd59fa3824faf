"""Rebuilding a race from its stored runs, and holding the stored decisions against the rebuilt ones."""

import json
import math
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

from frace.definition import Definition
from frace.driver import rows
from frace.driver.state import RaceState
from frace.errors import FraceError
from frace.racing.policy import Comparison
from frace_storage import Database, ledger, schema
from frace_storage.ledger import Row
from frace_storage.queries import Record

TOLERANCE = 1e-9  # another machine's library may round a p-value differently


def restored(database: Database, race: Record, events: list[Record]) -> RaceState:
    """The race as it stood at its last commit."""
    state = RaceState(Definition.from_stored(race))

    def stored(table: Any, columns: list[str] | None = None) -> Iterator[Row]:
        return ledger.read(database, table, race["id"], race["heads"][table.name].rows, columns)

    for candidate, block, status, cost in stored(schema.runs, ["candidate", "block", "status", "cost"]):
        state.record((candidate, block), status, cost)
    faults = list(comparison_faults(state.replay(events), (row[2:] for row in stored(schema.comparisons))))
    faults += candidate_faults(state, stored(schema.candidates, ["params"]))
    if faults:
        raise FraceError(
            f"The race {race['name']!r} cannot go on, because its runs no longer give its stored decisions. "
            f"{faults[0]} It was edited, or begun by a version that decided otherwise; see frace audit."
        )
    return state


def comparison_faults(made: Iterable[Comparison], stored: Iterable[Row]) -> Iterator[str]:
    names = schema.comparisons.columns.keys()[3:]
    for number, (comparison, row) in enumerate(zip_longest(made, stored), 1):
        if comparison is None:
            yield f"Comparison {number} is stored, but the runs do not lead to it."
        elif row is None:
            yield f"The runs lead to a comparison {number}, which is not stored."
        else:
            for name, expected, found in zip(names, rows.comparison_row(comparison), row, strict=True):
                if not (agree(expected, found) or (name == "scores" and _scores_agree(expected, found))):
                    yield f"Comparison {number} has {name} {found!s:.60}, but the runs give {expected!s:.60}."
                    break


def candidate_faults(state: RaceState, stored: Iterable[Row]) -> Iterator[str]:
    expected = map(rows.candidate_row, state.policy.candidates)
    for number, (made, row) in enumerate(zip_longest(expected, stored, fillvalue=("nothing",)), 1):
        if made != tuple(row):
            yield f"Candidate {number} is stored as {row[0]!s:.100}, but the race gives {made[0]:.100}."


def agree(expected: Any, found: Any) -> bool:
    if expected == found:
        return True
    return type(expected) is type(found) is float and math.isclose(expected, found, rel_tol=TOLERANCE)


def _scores_agree(expected: str, found: str) -> bool:
    try:
        return all(agree(*pair) for pair in zip(json.loads(expected), json.loads(found), strict=True))
    except (TypeError, ValueError):
        return False
