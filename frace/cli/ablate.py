"""frace ablate."""

from dataclasses import asdict
from typing import Annotated

from typer import Option

import frace
from frace.cli.options import Accept, AsFormat, Db, Format, FunctionTarget, Jobs, Name, OnError, Scheduler
from frace.cli.output import show, show_one
from frace.cli.run import parse_candidate


def ablate(
    name: Name,
    start: Annotated[
        str | None, Option(help="Where to walk from, as NAME=VALUE,NAME=VALUE. Default: the race's default.")
    ] = None,
    runs: Annotated[int | None, Option(help="Fresh runs at each point, in all. Default: 50.")] = None,
    target: FunctionTarget = None,
    on_error: OnError = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    accept_changed_target: Accept = False,
    db: Db = None,
    form: AsFormat = Format.TABLE,
) -> None:
    """Walk from the default to the winner, the most useful change first, and name the changes that matter."""
    options = {key: value for key, value in locals().items() if key not in ("form", "start")}
    found = frace.ablate(progress=True, start=parse_candidate(start) if start else None, **options)
    if form is Format.CSV:
        show(map(vars, found.steps), form, ["parameter", "value", "cost", "changes"])
    else:
        show_one(asdict(found), form, found)
