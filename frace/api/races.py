"""Racing, tuning, resuming and deleting."""

from contextlib import ExitStack
from typing import Any

from frace.api.recall import forget, remembered_space
from frace.api.request import AnySpace, request
from frace.api.running import Running
from frace.errors import InputError
from frace.options import BUDGETS
from frace.results.result import Result, result_of
from frace.stored import find, opened
from frace.targets.function import AnyTarget
from frace_storage import locks, writer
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

    `options` are start, cost, and the fields of `frace.options.Options`.
    """
    running = Running(db, jobs, scheduler, progress, accept_changed_target)
    return load(running.launch(request(target, space, name, options)), db=db)


def tune(target: AnyTarget, space: AnySpace, **options: Any) -> Result:
    """Sample and race candidates within `budget` runs, a `time_budget` or a `wall_time`. See `race`."""
    if all(options.get(key) is None for key in BUDGETS):
        raise InputError(
            "tune needs a budget: the runs that it may make in all, a time_budget or a wall_time."
        )
    return race(target, space, **options)


def resume(
    name: str,
    *,
    db: Location = None,
    target: AnyTarget | None = None,
    max_runs: int | None = None,
    budget: int | None = None,
    time_budget: float | str | None = None,
    wall_time: float | str | None = None,
    width: int | None = None,
    on_error: str | None = None,
    accept_changed_target: bool = False,
    jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
) -> Result:
    """Go on with a race, or extend a finished one. A function from a script may need `target`."""
    running = Running(db, jobs, scheduler, progress, accept_changed_target)
    asked = {"max_runs": max_runs, "budget": budget, "time_budget": time_budget, "wall_time": wall_time}
    return load(running.resume(name, target, asked | {"width": width, "on_error": on_error}), db=db)


def register(
    target: AnyTarget,
    space: AnySpace,
    *,
    name: str | None = None,
    db: Location = None,
    jobs: int | None = None,
    **options: Any,
) -> str:
    """Store a race without running it, for `resume` to run on about `jobs` workers. Returns its name."""
    name, changes = Running(db, jobs).store(request(target, space, name, options))
    if changes:
        raise InputError(f"The race {name!r} exists. Resume it to change {' and '.join(changes)}.")
    return name


def load(name: str, *, db: Location = None) -> Result:
    """A race as it stands now. Nothing is imported or run."""
    with opened(db) as database:
        stored = find(database, name)
        return result_of(stored, remembered_space(stored))


def delete(name: str, *, db: Location = None) -> None:
    """Remove a race, with its runs and validations, for good."""
    with opened(db) as database, ExitStack() as held:
        doomed = find(database, name)
        for each in (family := [doomed, *doomed.children()]):
            held.enter_context(locks.hold(database, each.name))
        writer.delete(database, doomed.id)
        for each in family:
            forget(each)
