"""The stored form of a race's facts, there and back."""

import json
import math
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from frace.racing.blocks import Block
from frace.racing.history import History
from frace.racing.records import Candidate, Comparison, Step, Trial
from frace_storage.ledger import Row, spans

to_json = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode


class StepRow(NamedTuple):
    """The first four are the race's totals once the step is taken."""

    taken: int
    candidates: int
    trials: int
    comparisons: int
    due: int
    certain: int | None
    withdrawn: str
    leaders: str | None
    stop_reason: str | None


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def candidate_row(params: Candidate) -> Row:
    return (to_json(params),)


def block_row(block: Block) -> Row:
    return (to_json(block.instance), block.seed)


def event_row(step: int, kind: str, detail: dict[str, Any]) -> Row:
    return (step, now(), kind, to_json(detail))


def trial_rows(step: Step, after: History) -> list[Row]:
    """One row, if the step has trials. The list of cutoffs is empty if none has any."""
    if not step.trials:
        return []
    first = after.trial_count - len(step.trials)
    _, candidates, blocks, limits = (column[first:] for column in after.trials)
    cutoffs = (
        [None if each == math.inf else each for each in limits.tolist()] if limits.min() < math.inf else []
    )
    return [(first + 1, *map(to_json, (candidates.tolist(), blocks.tolist(), cutoffs)))]


def trials(row: Row) -> list[Trial]:
    candidates, blocks, cutoffs = map(json.loads, row[1:])
    return list(map(Trial._make, zip(candidates, blocks, cutoffs or [None] * len(blocks), strict=True)))


def step_row(step: Step, after: History) -> Row:
    due, certain = int(step.due), None if step.certain is None else int(step.certain)  # not numpy's
    totals = (int(after.taken), len(after.candidates), after.trial_count, len(after.comparisons))
    leaders = None if step.leaders is None else to_json(step.leaders)
    return (*totals, due, certain, to_json(step.withdrawn), leaders, step.stop_reason)


def comparison_row(made: Comparison) -> Row:
    figures = (made.statistic, made.p_value, made.critical_difference)
    return (
        made.blocks[-1] if made.blocks else 0,
        made.test,
        made.best,
        *(None if figure is None else float(figure) + 0.0 for figure in figures),
        *map(to_json, (made.eliminated, made.candidates)),
        _numbers(made.scores),
        to_json(spans(made.blocks)),
        None if made.margins is None else _numbers(made.margins),
    )


def comparison(row: Row) -> Comparison:
    _, test, best, statistic, p_value, critical, eliminated, candidates, scores, blocks, margins = row
    lists = json.loads(candidates), json.loads(scores), json.loads(eliminated)
    figures = statistic, p_value, critical, margins and json.loads(margins)
    return Comparison(test, _blocks(blocks), best, *lists, *figures)


def _numbers(values: list[float]) -> str:
    """JSON has no infinity, but a number too large for a float is read as one."""
    return json.dumps(values, separators=(",", ":")).replace("Infinity", "1e999")


def _blocks(stored: str) -> Sequence[int]:
    ranges = [range(first, last + 1) for first, last in json.loads(stored)]
    return ranges[0] if len(ranges) == 1 else [block for each in ranges for block in each]
