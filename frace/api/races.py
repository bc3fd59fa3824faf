"""Racing, tuning, resuming and deleting."""

from contextlib import ExitStack
from typing import Any

from frace.api.changes import changed_options, changed_target
from frace.api.request import AnySpace, request
from frace.api.running import Running
from frace.database import exists, find, opened
from frace.errors import InputError, choose
from frace.results.history import read
from frace.results.result import Result, load
from frace.targets.function import AnyTarget, as_target, stop_if_loading_script
from frace_storage import locks, queries, writer
from frace_storage.location import Location


def race(
    target: AnyTarget,
    space: AnySpace,
    *,
    name: str | None = None,
    db: Location = None,
    jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
    accept_changed_target: bool = False,
    **options: Any,
) -> Result:
    """Race every candidate of a grid. The same call again resumes the race, or returns its result.

    `options` are seed, min_runs, max_runs, confidence, eliminate, instances, test_instances, shuffle,
    deterministic, maximize, timeout, retries and on_error.
    """
    running = Running(db, jobs, scheduler, progress, accept_changed_target)
    return load(running.launch(request(target, space, name, options)), db=db)


def tune(target: AnyTarget, space: AnySpace, *, budget: int, **options: Any) -> Result:
    """Sample and race candidates within `budget` runs in all. It takes the keywords of `race`."""
    if budget is None:
        raise InputError("tune needs a budget: the number of runs that it may make in all.")
    return race(target, space, budget=budget, **options)


def resume(
    name: str,
    *,
    db: Location = None,
    target: AnyTarget | None = None,
    max_runs: int | None = None,
    budget: int | None = None,
    on_error: str | None = None,
    accept_changed_target: bool = False,
    jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
) -> Result:
    """Go on with a race, or extend a finished one. Pass `target` if it cannot be imported."""
    stop_if_loading_script()
    running = Running(db, jobs, scheduler, progress, accept_changed_target)
    on_error = on_error and choose("on-error", on_error, ["stop", "worst"])
    asked = {"max_runs": max_runs, "budget": budget, "on_error": on_error}
    return load(running.resume(name, None if target is None else as_target(target), asked), db=db)


def register(
    target: AnyTarget, space: AnySpace, *, name: str | None = None, db: Location = None, **options: Any
) -> str:
    """Store a race without running it, for `resume` to run. Returns its name."""
    wanted = request(target, space, name, options)
    with opened(db, create=True) as database:
        if not exists(database, wanted.name):
            with locks.hold(database, wanted.name):
                if not exists(database, wanted.name):
                    wanted.store(database)
        stored, events = read(database, wanted.name)
    changed_target(wanted.target, stored, events, accept=False)
    if changes := changed_options(wanted.definition, stored, events):
        raise InputError(f"The race {stored['name']!r} exists. Resume it to change {' and '.join(changes)}.")
    return stored["name"]


def delete(name: str, *, db: Location = None) -> None:
    """Remove a race, with its runs and validations, for good."""
    with opened(db) as database, ExitStack() as held:
        doomed = find(database, name)
        with database.read() as connection:
            validations = queries.children(connection, doomed["id"])
        for each in [doomed, *validations]:
            held.enter_context(locks.hold(database, each["name"]))
        writer.delete(database, doomed["id"])
