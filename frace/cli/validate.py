"""frace validate."""

from typing import Annotated

from typer import Option

import frace
from frace.cli.options import Accept, AsFormat, Db, Format, FunctionTarget, Jobs, Name, OnError, Scheduler
from frace.cli.output import note, say, show


def validate(
    name: Name,
    top: Annotated[int, Option(help="How many of the best candidates to run.")] = 1,
    runs: Annotated[int | None, Option(help="Fresh runs per candidate, in all. Default: 50.")] = None,
    baselines: Annotated[bool, Option(help="Also run the default, and the target's baselines.")] = True,
    target: FunctionTarget = None,
    on_error: OnError = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    accept_changed_target: Accept = False,
    db: Db = None,
    form: AsFormat = Format.TABLE,
) -> None:
    """Run the winner on fresh seeds and held-out instances, and show its figures beside the race's own."""
    options = {key: value for key, value in locals().items() if key != "form"}
    own = ["own_runs", "own_median", "own_mean"]
    fresh = ["fresh_runs", "fresh_median", "median_low", "median_high", "fresh_mean", "mean_low", "mean_high"]
    found = frace.validate(progress=True, **options)
    show(found, form, ["candidate", "baseline", "params", *own, *fresh, "capped", "failed"])
    if form is Format.TABLE:
        note("Own figures come from the race and favour its winner. Low and high bound 95% intervals.")
        for sentence in dict.fromkeys(row["verdict"] for row in found if row["verdict"]):
            say(sentence)
