"""The stored form of what a race makes. The recorder writes these rows, and the audit expects them."""

import json
from datetime import UTC, datetime
from typing import Any

from frace.racing.blocks import Block
from frace.racing.policy import Comparison
from frace.targets import Params
from frace_storage.ledger import Row

to_json = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def candidate_row(params: Params) -> Row:
    return (to_json(params),)


def block_row(block: Block) -> Row:
    return (to_json(block.instance), block.seed)


def event_row(step: int, kind: str, detail: dict[str, Any]) -> Row:
    return (step, now(), kind, to_json(detail))


def comparison_row(made: Comparison) -> Row:
    figures = (made.statistic, made.p_value, made.critical_difference)
    return (
        made.block,
        made.test,
        made.best,
        *(None if figure is None else float(figure) + 0.0 for figure in figures),
        *map(to_json, (made.eliminated, made.candidates, made.scores)),
    )
