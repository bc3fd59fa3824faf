"""frace mine."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import frace
from frace.cli.options import AsFormat, Db, Format
from frace.cli.output import note, say, show, show_one
from frace.errors import choose

if TYPE_CHECKING:
    import pandas as pd

    from frace.mining import Mining

OVERALL = ("parameters", "levels", "pairs", "experiments", "impacts", "clusters", "chance")
TABLES = (*OVERALL, "level_effects", "interactions", "correlations", "costs")
STRONGEST_PAIRS = 5
MOST_EXPERIMENTS_SHOWN = 8


def mine(
    sources: Annotated[
        list[str], Argument(metavar="NAME-OR-CSV...", help="Races, or one table: CSV or .xlsx.")
    ],
    cost: Annotated[str | None, Option(help="The column of costs. Default: cost, or q.")] = None,
    by: Annotated[
        str | None, Option(help="The columns that set experiments apart, as a,b. For races: race,instance.")
    ] = None,
    parameters: Annotated[str | None, Option(help="The parameters to mine, as a,b. Default: all.")] = None,
    trees: Annotated[
        int | None, Option(help="Trees per forest. Default: until the importances are stable.")
    ] = None,
    maximize: Annotated[bool, Option("--maximize", help="In the CSV, a higher cost is better.")] = False,
    ert_max: Annotated[
        float | None, Option(help="Runs times budget: form q from the CSV's columns ert and fce.")
    ] = None,
    all_runs: Annotated[
        bool, Option("--all-runs", help="Mine the mean costs of all runs. Descriptive only.")
    ] = False,
    table: Annotated[str | None, Option(help=f"Print one table: {', '.join(TABLES)}.")] = None,
    out: Annotated[Path | None, Option(help="Also write the plots to this HTML page.")] = None,
    db: Db = None,
    form: AsFormat = Format.TABLE,
) -> None:
    """Show which parameters matter, which help or hurt, and which work together."""
    options = {key: value for key, value in locals().items() if key not in ("sources", "table", "form")}
    name = table and choose("table", table, TABLES)
    mining = frace.mine(*sources, **options)
    if name or form is Format.CSV:
        _show(getattr(mining, name or "parameters"), form)
    elif form is Format.JSON:
        overall = {key: getattr(mining, key) for key in ("importance", "impact", "descriptive", "notes")}
        show_one(overall | {key: _records(getattr(mining, key)) for key in OVERALL}, form, "")
    else:
        _summarise(mining)
    if name or form is not Format.TABLE:
        note("\n".join([*mining.notes, mining.extent()]))
    if out:
        note(f"Wrote {out}.")


def _records(frame: "pd.DataFrame") -> list[dict[str, Any]]:
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def _show(frame: "pd.DataFrame", form: Format) -> None:
    show(_records(frame), form, list(frame.columns))


def _summarise(mining: "Mining") -> None:
    say("\n".join([*mining.notes, mining.extent(), mining.fit(), ""]))
    hidden = ["p", "helps", "hurts"] if len(mining.experiments) == 1 else ["p"]
    _show(mining.leading().drop(columns=hidden), Format.TABLE)
    say("\nA positive impact means that the setting under 'on' helps.")
    if "change_gain" in mining.parameters:
        say("change_gain estimates what the winner gained by leaving the default's value; those lead.")
    if 1 < len(mining.experiments) <= MOST_EXPERIMENTS_SHOWN:
        say("The same in each experiment:\n")
        _show(mining.impacts_by_experiment(), Format.TABLE)
        say("")
    pairs = mining.synergies().head(STRONGEST_PAIRS)
    if len(pairs):
        say("The clearest pairs; a positive synergy means better together than apart:\n")
        _show(pairs, Format.TABLE)
