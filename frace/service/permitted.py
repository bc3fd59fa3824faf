"""The targets that a request may run: the built-in ones, and those of the operator's race files."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import frace
from frace.errors import InputError, choose
from frace.files import Setup
from frace.files.racefile import read_race_file
from frace.options import MAX_RUNS
from frace.service import limits
from frace.service.child import ForbiddenError
from frace.stored import find, opened
from frace.targets import Target, restore, stored_form

BUILT_IN = ("aos", "cmaes")


def files(folder: str | None) -> list[str]:
    """The names of the race files. Subfolders and hidden files do not count."""
    found = Path(folder).glob("[!.]*") if folder else []
    return sorted(path.name for path in found if path.suffix.lower() == ".toml" and path.is_file())


def built_in(kind: str, spec: dict[str, Any], values: dict[str, Any], options: dict[str, Any]) -> Setup:
    target: Any = restore({"kind": kind, **spec})
    grid = target.space()
    space = frace.Space(grid | {choose("parameter", name, grid): each for name, each in values.items()})
    if "budget" not in options:
        if not all(isinstance(each, list) for each in values.values()):
            raise InputError("A range of values needs a budget. Give one, or list the values.")
        limits.check_size(space.size(), options.get("max_runs", MAX_RUNS))
    return Setup(target, space, ({"instances": target.instances()} if kind == "cmaes" else {}) | options)


def from_file(folder: str | None, file: str) -> Setup:
    """This runs the operator's code, so the service leaves it to a child process."""
    # The path is built from the folder's listing, never from the request's text.
    return read_race_file(Path(folder or "", choose("race file", file, files(folder))))


def target_of(name: str, db: str, folder: str | None, file: str | None = None) -> tuple[Target, str | None]:
    """A stored race's target, and the race file that gives it. What the database names is never loaded."""
    with opened(db) as database:
        stored = find(database, name).target
    if stored["kind"] in BUILT_IN:
        return restore(stored), None
    if file is not None:
        return from_file(folder, file).target, file
    for each in files(folder):
        with suppress(InputError):  # a broken file must not hide the others
            if stored_form(target := from_file(folder, each).target) == stored:
                return target, each
    raise ForbiddenError(
        f"The target of {name!r} is not built in, and no sound race file in the service's folder gives it, "
        "so a request may not run it. Use the command line."
    )
