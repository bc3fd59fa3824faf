"""How a race ends on the command line. An AOS race validates its winner first, which takes seconds."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

import frace
from frace.cli.output import say

if TYPE_CHECKING:
    from frace.results.result import Result

Validate = Annotated[
    bool, Option(help="End an AOS race by running its winner and the baselines on fresh seeds.")
]
AOS_KINDS = ("aos", "own_aos")
STANDINGS = {"better": "beats", "worse": "loses to", "undecided": "cannot be told from"}


def conclude(result: "Result", validate: bool, workers: dict[str, Any]) -> "Result":
    """`workers` has the jobs and the scheduler."""
    validating = validate and result.has_winner and result.definition["target"]["kind"] in AOS_KINDS
    try:
        if validating:
            frace.validate(result.name, db=result.db, **workers)
            result = frace.load(result.name, db=result.db)
    finally:
        say(result)
    if validating:
        verdicts = [result.baselines[name] for name in ("naive", "optimal") if name in result.baselines]
        standings = " and ".join(f"{STANDINGS[each.outcome]} {each.baseline}" for each in verdicts)
        say(f"On {verdicts[0].blocks} fresh seeds, the winner {standings}.")
    if result.survivors and not result.has_winner:
        raise Exit(1)
    return result
