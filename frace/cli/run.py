"""The commands that make runs."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import frace
from frace.cli.ending import Validate, conclude
from frace.cli.options import (
    Accept,
    Budget,
    Db,
    FunctionTarget,
    Jobs,
    MaxRuns,
    Name,
    OnError,
    RaceOptions,
    Scheduler,
    TimeBudget,
    WallTime,
    Width,
    with_race_options,
)
from frace.cli.output import say
from frace.cli.values import parse_space
from frace.errors import InputError

if TYPE_CHECKING:
    from frace.results.result import Result

Param = Annotated[
    list[str] | None, Option(help="NAME=a,b,c or NAME=LOW:HIGH[:log]. Repeat for each parameter.")
]
SpaceFile = Annotated[Path | None, Option(help="A space of SMAC or ConfigSpace: .pcs, .json or .yaml.")]
Instances = Annotated[str | None, Option(help="A file that lists them, a folder or a pattern.")]
Maximize = Annotated[bool, Option("--maximize", help="A higher cost is better.")]
Deterministic = Annotated[bool, Option("--deterministic", help="The seed changes nothing.")]

RUNNING = ("name", "db", "scheduler", "accept_changed_target")


def start(
    target: Any,
    space: Any,
    shared: RaceOptions,
    options: Mapping[str, Any] | None = None,
    validate: bool = False,
) -> "Result | None":
    """Race, or with --check try one run. The command line's options override `options`."""
    given = keywords(shared, options)
    if given.pop("check"):
        say(frace.check(target, space, **{key: value for key, value in given.items() if key not in RUNNING}))
        return None
    result = frace.race(target, space, progress=True, **given)
    return conclude(result, validate, {"jobs": shared.jobs, "scheduler": shared.scheduler})


def keywords(shared: RaceOptions, options: Mapping[str, Any] | None) -> dict[str, Any]:
    given = {**(options or {}), **{key: value for key, value in asdict(shared).items() if value is not None}}
    return given | {"start": [parse_candidate(each) for each in shared.start or []]}


def parse_candidate(text: str) -> dict[str, Any]:
    values = parse_space(text.split(","))
    if not all(isinstance(each, list) and each for each in values.values()):
        raise InputError(f"Write a starting candidate as NAME=VALUE,NAME=VALUE, not {text!r}.")
    return {name: each[0] for name, each in values.items()}


def chosen_space(param: list[str] | None, space: Path | None) -> Any:
    if bool(param) == bool(space):
        raise InputError("Give the parameters either with --param, or in a file with --space.")
    if space is None:
        return parse_space(param or [])
    from frace.files.smac import read_space

    return read_space(space)


@with_race_options
def file(
    shared: RaceOptions, path: Annotated[Path, Argument(help="A race.toml.")], validate: Validate = True
) -> None:
    """Race what a TOML file describes."""
    from frace.files.racefile import read_race_file

    setup = read_race_file(path)
    start(setup.target, setup.space, shared, setup.options, validate)


@with_race_options
def command(
    shared: RaceOptions,
    template: Annotated[str, Argument(help="The command, with {name}, {seed} and {instance} in it.")],
    param: Param = None,
    space: SpaceFile = None,
    cost: Annotated[
        str, Option(help="last-line, time, cpu, or a regular expression with one group.")
    ] = "last-line",
    exit_code: Annotated[
        list[int] | None, Option(help="An exit status of a good run. Repeat for several. Default: 0.")
    ] = None,
    instances: Instances = None,
    test_instances: Annotated[str | None, Option(help="Instances held out for validate.")] = None,
    maximize: Maximize = False,
    deterministic: Deterministic = False,
) -> None:
    """Race a program's arguments."""
    options = {"instances": instances, "test_instances": test_instances}
    flags = {"maximize": maximize, "deterministic": deterministic}
    target = frace.Command(template, cost, exit_codes=exit_code or [0])
    start(target, chosen_space(param, space), shared, options | flags)


@with_race_options
def table(
    shared: RaceOptions,
    path: Annotated[Path, Argument(help="A CSV with one run to a row.")],
    cost: Annotated[str, Option(help="The column of costs.")] = "cost",
    parameters: Annotated[
        str | None, Option(help="The parameters' columns, as a,b,c. Default: all that mean nothing else.")
    ] = None,
    maximize: Maximize = False,
) -> None:
    """Replay a race on a CSV of earlier results."""
    from frace.files.replay import read_results

    setup = read_results(path, cost=cost, parameters=parameters.split(",") if parameters else None)
    start(setup.target, setup.space, shared, setup.options | {"maximize": maximize})


def resume(
    name: Name,
    max_runs: MaxRuns = None,
    budget: Budget = None,
    time_budget: TimeBudget = None,
    wall_time: WallTime = None,
    width: Width = None,
    target: FunctionTarget = None,
    on_error: OnError = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    accept_changed_target: Accept = False,
    validate: Validate = True,
    db: Db = None,
) -> None:
    """Go on with a race, or extend a finished one."""
    options = {key: value for key, value in locals().items() if key != "validate"}
    conclude(frace.resume(progress=True, **options), validate, {"jobs": jobs, "scheduler": scheduler})
