"""The commands that read stored races, and the one that deletes them."""

from dataclasses import asdict
from itertools import islice
from typing import Annotated

import typer
from typer import Argument, Option

import frace
from frace.cli.options import AsFormat, Db, Format, FunctionTarget, Jobs, Name
from frace.cli.output import flattened, note, show, show_one, write

TABLE_TOP = 10
TABLE_RUNS = 1_000

FIGURES = ["runs", "mean_rank", "median", "mean", "survivor"]
FRESH = ["fresh_runs", "fresh_median", "fresh_mean"]


def list_(
    validations: Annotated[
        bool, Option("--validations", help="Also list the races that hold fresh runs.")
    ] = False,
    db: Db = None,
    form: AsFormat = Format.TABLE,
) -> None:
    """List the races."""
    columns = ["name", "status", "problem", "candidates", "survivors", "blocks", "runs", "created_at"]
    show(frace.races(db=db, validations=validations), form, columns)


def best(
    name: Annotated[str | None, Argument(help="A race. Without one, every race's winner is listed.")] = None,
    top: Annotated[
        int | None, Option(help="How many to list. Default: 10 in a race's table, else all.")
    ] = None,
    problem: Annotated[str | None, Option(help="Only races on this problem.")] = None,
    selection: Annotated[str | None, Option(help="Only races of this selection rule.")] = None,
    credit: Annotated[str | None, Option(help="Only races of this credit scheme.")] = None,
    db: Db = None,
    form: AsFormat = Format.TABLE,
) -> None:
    """List the best candidates of a race, or the winners of all races."""
    if top is None and name and form is Format.TABLE:
        top = TABLE_TOP
    found = frace.best(name, db=db, top=top, problem=problem, selection=selection, credit=credit)
    fresh = FRESH if form is Format.CSV or any(each["fresh_runs"] for each in found) else []
    if name is None:
        show(
            found,
            form,
            ["problem", "race", "status", "candidate", "params", "runs", "median", "mean", *fresh],
        )
    elif form is Format.CSV:
        from frace.results.exports import parameter_columns

        params = parameter_columns(name, db)
        show(
            flattened(found, "params", params),
            form,
            ["race", "candidate", *params.values(), *FIGURES, *fresh],
        )
    else:
        show(found, form, ["place", "candidate", "params", *FIGURES, *fresh])
    if form is Format.TABLE:
        honest = "the fresh ones do not" if fresh else "frace validate gives fresh ones"
        note(f"Median and mean come from a race's own runs, which favour its winner; {honest}.")


def runs(
    name: Name,
    candidate: Annotated[int | None, Option(help="Only this candidate's runs.")] = None,
    after: Annotated[int, Option(help="Start after this run number.")] = 0,
    limit: Annotated[
        int | None, Option(help="How many to list. Default: 1,000 in a table, else all.")
    ] = None,
    db: Db = None,
    form: AsFormat = Format.TABLE,
) -> None:
    """List a race's runs, in the order stored."""
    if form is Format.CSV:
        from frace.results.exports import run_csv

        write(run_csv(name, db, candidate=candidate, after=after, limit=limit))
        return
    found = frace.runs(name, db=db, candidate=candidate, after=after, limit=limit)
    figures = ["block", "instance", "seed", "status", "cost", "seconds", "used"]
    if form is Format.TABLE and limit is None:
        show(islice(found, TABLE_RUNS), form, ["run", "candidate", "params", *figures])
        if next(found, None):
            note(f"These are the first {TABLE_RUNS:,}. For more, use --after, --limit or --format csv.")
    else:
        show(found, form, ["run", "candidate", "params", *figures])


def why(
    name: Name,
    candidate: Annotated[int, Argument(help="The candidate's number.")],
    db: Db = None,
    form: AsFormat = Format.TABLE,
) -> None:
    """Say which comparison removed a candidate, against whom, and by what margin."""
    answer = frace.why(name, candidate, db=db)
    show_one(answer, form, answer["explanation"])


def audit(
    name: Name,
    rerun: Annotated[int, Option(help="Also make this many stored runs again, chosen at random.")] = 0,
    target: FunctionTarget = None,
    jobs: Jobs = None,
    db: Db = None,
    form: AsFormat = Format.TABLE,
) -> None:
    """Recompute every decision from the stored runs. Exits with status 1 if anything differs."""
    report = frace.audit(name, db=db, rerun=rerun, target=target, jobs=jobs)
    show_one({"ok": report.ok} | asdict(report), form, report)
    if not report.ok:
        raise typer.Exit(1)


def delete(name: Name, db: Db = None) -> None:
    """Remove a race, with its runs and validations, for good."""
    frace.delete(name, db=db)
    note(f"Deleted {name}.")
