"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


Name = Annotated[str, Argument(help="The race's name.")]
Db = Annotated[str | None, Option(help="A SQLite file or a database URL. Default: $FRACE_DB, or frace.db.")]
AsFormat = Annotated[Format, Option("--format", case_sensitive=False, help="The form of the output.")]
Jobs = Annotated[int | None, Option(help="Worker processes. Default: all cores.")]
Scheduler = Annotated[str | None, Option(help="Send the runs to the Dask scheduler at this address.")]
MaxRuns = Annotated[
    int | None, Option(help="Runs per candidate at most. Default: 50, or none under a budget.")
]
Budget = Annotated[int | None, Option(help="Runs in all. With a budget, candidates are sampled.")]
TimeBudget = Annotated[
    str | None, Option(help="A budget of the runs' summed effort or seconds, as 90, 30m or 2h.")
]
WallTime = Annotated[str | None, Option(help="A budget of time on the clock, as 90, 30m or 2h.")]
Width = Annotated[
    int | None, Option(help="Runs that may be open at once. Default: from the budget, and from many workers.")
]
FunctionTarget = Annotated[
    str | None, Option("--target", help="The race's function, as FILE.py:NAME. This imports the file.")
]
OnError = Annotated[str | None, Option(help="At a failed run: stop (the default), or rank it worst.")]
Accept = Annotated[
    bool, Option("--accept-changed-target", help="Go on although the target has changed, and record that.")
]


@dataclass(frozen=True)
class RaceOptions:
    """The options of every `frace run` command. None leaves the choice to the race's file, or the default."""

    name: Annotated[str | None, Option(help="The race's name. Default: made from its definition.")] = None
    db: Db = None
    seed: Annotated[int | None, Option(help="Decides the blocks' seeds and order. Default: 0.")] = None
    jobs: Jobs = None
    min_runs: Annotated[int | None, Option(help="Runs per candidate before the first test. Default: 11.")] = (
        None
    )
    max_runs: MaxRuns = None
    confidence: Annotated[float | None, Option(help="The confidence of each test. Default: 0.95.")] = None
    budget: Budget = None
    time_budget: TimeBudget = None
    wall_time: WallTime = None
    width: Width = None
    objective: Annotated[
        str | None, Option(help="rank, mean or time. Default: time for a cost in seconds, otherwise rank.")
    ] = None
    cutoff: Annotated[str | None, Option(help="For time: the effort at which a run has not finished.")] = None
    penalty: Annotated[
        float | None, Option(help="For time: an unfinished run counts this many cutoffs. Default: 10.")
    ] = None
    capping: Annotated[
        bool | None, Option("--capping/--no-capping", help="Without capping, every run gets the full cutoff.")
    ] = None
    cutoff_digits: Annotated[int | None, Option(help="Round each run's limit up to this many decimals.")] = (
        None
    )
    start: Annotated[
        list[str] | None, Option(help="A starting candidate, as a=1,b=x. The first is the default to beat.")
    ] = None
    learn_from: Annotated[
        list[str] | None, Option(help="An earlier race whose results guide the search. Repeat for several.")
    ] = None
    eliminate: Annotated[
        bool | None,
        Option("--eliminate/--no-eliminate", help="Without elimination, the full factorial is run."),
    ] = None
    timeout: Annotated[str | None, Option(help="Seconds after which a run is killed and ranks last.")] = None
    retries: Annotated[int | None, Option(help="Further attempts at a failed run. Default: 0.")] = None
    on_error: OnError = None
    scheduler: Scheduler = None
    accept_changed_target: Accept = False
    check: Annotated[
        bool, Option("--check", help="Make one run, estimate the race's size, store nothing.")
    ] = False


def with_race_options(command: Callable[..., None]) -> Callable[..., None]:
    """Spread a command's `shared: RaceOptions` into options of its own."""
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "shared"]
    shared = [
        each.replace(kind=each.KEYWORD_ONLY) for each in inspect.signature(RaceOptions).parameters.values()
    ]

    @functools.wraps(command)
    def spread(**arguments: Any) -> None:
        options = RaceOptions(**{field.name: arguments.pop(field.name) for field in fields(RaceOptions)})
        command(shared=options, **arguments)

    spread.__signature__ = inspect.Signature(own + shared)  # type: ignore[attr-defined]
    spread.__annotations__ = {each.name: each.annotation for each in own + shared}
    return spread
