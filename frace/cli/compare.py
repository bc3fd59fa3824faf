"""frace compare."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

import frace
from frace.cli.options import AsFormat, Db, Format
from frace.cli.output import say, show, show_one
from frace.words import number

FIGURES = ["name", "kind", "runs", "median", "median_low", "median_high", "mean", "capped", "failed"]
TESTS = {"signed-rank": "p_signed_rank_holm", "rank-sum": "p_rank_sum_holm", "KS": "p_ks_holm"}
LEGEND = """
Shift is the typical cost of the first less that of the second. Superiority is the chance that a run of the
first beats a run of the second. Both have {confidence:g}% intervals. The p-values carry Holm's correction.
An empty "better" means that no difference was shown, not that there is none."""


def compare(
    names: Annotated[
        list[str], Argument(help="Races, for their winners, or validations such as NAME/naive.")
    ],
    own: Annotated[bool, Option("--own", help="Use the races' own runs although fresh ones exist.")] = False,
    confidence: Annotated[float, Option(help="The confidence of the verdicts and effect sizes.")] = 0.95,
    db: Db = None,
    form: AsFormat = Format.TABLE,
) -> None:
    """Test winners and baselines against each other. One race alone: all that it has validated."""
    found = frace.compare(*names, db=db, own=own, confidence=confidence)
    if form is Format.JSON:
        show_one(asdict(found), form, "")
    elif form is Format.CSV:
        show(found.pairs, form, list(found.pairs[0]))
    else:
        fresh = found.kind == "own" and any(each["fresh_median"] is not None for each in found.entrants)
        say("\n".join([*found.notes, ""]))
        show(found.entrants, form, [*FIGURES, *["fresh_median"] * fresh, "params"])
        say("")
        rows = [_readable(pair) for pair in found.pairs]
        show(rows, form, list(rows[0]))
        say(LEGEND.format(confidence=100 * confidence))


def _readable(pair: dict) -> dict:
    return {
        **{key: pair[key] for key in ("first", "second", "better", "shared_blocks")},
        "shift": "{} [{}, {}]".format(*(number(pair[f"shift{end}"]) for end in ("", "_low", "_high"))),
        "superiority": "{superiority:.2f} [{superiority_low:.2f}, {superiority_high:.2f}]".format(**pair),
        **{label: pair[key] and float(f"{pair[key]:.2g}") for label, key in TESTS.items()},
    }
