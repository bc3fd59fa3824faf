"""The commands for a race whose runs the user makes."""

import math
from itertools import islice
from typing import Annotated

from typer import Argument, Option

import frace
from frace.cli.options import AsFormat, Db, Format, Name, RaceOptions, with_race_options
from frace.cli.output import note, say, show, show_one
from frace.cli.run import Deterministic, Instances, Maximize, Param, SpaceFile, chosen_space, keywords
from frace.errors import InputError

COLUMNS = ["job", "candidate", "params", "block", "instance", "seed", "cutoff"]


@with_race_options
def open_(
    shared: RaceOptions,
    param: Param = None,
    space: SpaceFile = None,
    instances: Instances = None,
    maximize: Maximize = False,
    deterministic: Deterministic = False,
) -> None:
    """Start a race without a target, for ask and tell. Prints its name."""
    given = keywords(shared, {"instances": instances, "maximize": maximize, "deterministic": deterministic})
    for key in ("jobs", "scheduler", "accept_changed_target", "check"):
        if given.pop(key, None):
            raise InputError(f"--{key.replace('_', '-')} is for races with a target.")
    with frace.open_race(chosen_space(param, space), **given) as race:
        say(race.name)


def ask(
    name: Name,
    count: Annotated[
        int | None, Option(min=1, help="List up to this many jobs, to run side by side.")
    ] = None,
    db: Db = None,
    form: AsFormat = Format.TABLE,
) -> None:
    """Print the first job that has not been told. Once the race has finished, there is none."""
    with frace.open_race(name=name, db=db) as race:
        jobs = [{"job": job.number, **job._asdict()} for job in islice(iter(race.ask, None), count or 1)]
        if race.finished:
            note(f"The race {race.name} has finished. See: frace best")
    if form is Format.JSON and count is None:
        show_one(jobs[0] if jobs else None, form, "")
    elif jobs or form is Format.JSON:
        show(jobs, form, COLUMNS)


def tell(
    name: Name,
    job: Annotated[int, Argument(help="The job's number, from frace ask.")],
    cost: Annotated[str, Argument(help="A number, or failed, or rejected.")],
    seconds: Annotated[float | None, Option(help="What the run counts against a time budget.")] = None,
    db: Db = None,
) -> None:
    """Store the cost of a job."""
    word = cost.strip().lower()
    try:
        value = math.nan if word in ("failed", "rejected") else float(word)
    except ValueError:
        raise InputError(
            f"A cost is a number such as 1.5, or failed, or rejected, not {cost!r:.80}."
        ) from None
    outcome = frace.Outcome(value, rejected=word == "rejected", seconds=seconds)
    with frace.open_race(name=name, db=db) as race:
        race.tell(job, outcome if outcome.rejected or not math.isnan(value) else None)
        if race.finished:
            say(race.result())
