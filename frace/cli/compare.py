"""frace compare."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Annotated, Any

from typer import Argument, Option

import frace
from frace.cli.options import AsFormat, Db, Format
from frace.cli.output import say, show, show_one
from frace.words import number

FIGURES = ["name", "kind", "runs", "median", "median_low", "median_high", "mean", "capped", "failed"]
TESTS = {"signed-rank": "p_signed_rank_holm", "rank-sum": "p_rank_sum_holm", "KS": "p_ks_holm"}
LEGEND = """
Won, lost and ratio are of the first against the second, block by block. Shift is the typical cost of the
first less that of the second. Superiority is the chance that any run of the first beats any of the second.
The intervals are of {confidence:g}%. The p-values carry Holm's correction.
An empty "better" means that no difference was shown, not that there is none."""


def compare(
    names: Annotated[
        list[str], Argument(help="Races, for their winners, or such as NAME/17, NAME/default and NAME/naive.")
    ],
    own: Annotated[bool, Option("--own", help="Use the races' own runs although fresh ones exist.")] = False,
    confidence: Annotated[float, Option(help="The confidence of the verdicts and effect sizes.")] = 0.95,
    accept_changed_target: Annotated[
        bool, Option("--accept-changed-target", help="Compare races although their targets differ.")
    ] = False,
    db: Db = None,
    form: AsFormat = Format.TABLE,
) -> None:
    """Test winners, candidates and baselines against each other. One race alone: its best and its default."""
    found = frace.compare(
        *names, db=db, own=own, confidence=confidence, accept_changed_target=accept_changed_target
    )
    if form is Format.JSON:
        show_one(asdict(found), form, "")
    elif form is Format.CSV:
        show(found.pairs, form, list(found.pairs[0]))
    else:
        fresh = found.kind == "own" and any(each["fresh_median"] is not None for each in found.entrants)
        say("\n".join([*map(str, found.verdicts), *found.notes, ""]))
        show(found.entrants, form, [*FIGURES, *["fresh_median"] * fresh, "params"])
        say("")
        rows = [_readable(pair) for pair in found.pairs]
        show(rows, form, list(rows[0]))
        say(LEGEND.format(confidence=100 * confidence))


def _readable(pair: Mapping[str, Any]) -> dict:
    return {
        **{key: pair[key] for key in ("first", "second", "better", "shared_blocks", "won", "lost")},
        "ratio": pair["ratio"] and "{ratio:.3g} [{ratio_low:.3g}, {ratio_high:.3g}]".format(**pair),
        "shift": "{} [{}, {}]".format(*(number(pair[f"shift{end}"]) for end in ("", "_low", "_high"))),
        "superiority": "{superiority:.2f} [{superiority_low:.2f}, {superiority_high:.2f}]".format(**pair),
        **{label: pair[key] and float(f"{pair[key]:.2g}") for label, key in TESTS.items()},
    }
