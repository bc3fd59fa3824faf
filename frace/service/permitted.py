"""The targets that a request may run: the built-in ones, and those of the operator's race files.

Targets leave this module as objects, never as text, which the library would take for a file to import.
"""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any

from frace.api.request import Request, request
from frace.errors import InputError, choose
from frace.files import Setup
from frace.files.racefile import read_race_file
from frace.options import BUDGETS, MAX_RUNS
from frace.service import limits
from frace.service.child import ForbiddenError
from frace.service.models import Launch
from frace.space import Space
from frace.stored import StoredRace, find, opened
from frace.targets import Target, identity, restore, stored_form
from frace.targets.absent import NoTarget
from frace.targets.base import Fingerprint

BUILT_IN = ("aos", "cmaes")


class _Untargeted(Request):
    @property
    def fingerprint(self) -> Fingerprint:
        """Its instances are a client's words. They must not be taken for files here, and read."""
        return {}


def files(folder: str | None) -> list[str]:
    """The names of the race files. Subfolders and hidden files do not count."""
    found = Path(folder).glob("[!.]*") if folder else []
    return sorted(path.name for path in found if path.suffix.lower() == ".toml" and path.is_file())


def built_in_request(launch: Launch) -> Request:
    kind = "aos" if launch.aos else "cmaes"
    given, options = launch.given(), launch.options()
    target: Any = restore({"kind": kind, **given[kind]})  # refuses a user's own classes
    grid = target.space()
    raced = [name for name in grid if name not in ("selection", "credit")]
    values = {choose("parameter", name, raced): each for name, each in given["space"].items()}
    if kind == "aos":
        return _within_limits(target, Space(target.space(values, ranges=_samples(options))), options)
    return _within_limits(target, Space(grid | values), {"instances": target.instances()} | options)


def untargeted_request(launch: Launch) -> Request:
    space = Space(launch.given()["space"], launch.forbidden)
    return _Untargeted(**vars(_within_limits(NoTarget(), space, launch.options())))


def file_request(folder: str | None, file: str, options: dict[str, Any]) -> Request:
    setup = from_file(folder, file)
    merged = setup.options | options
    own = [*setup.options.get("instances", []), *setup.options.get("test_instances", [])]
    for key in options.keys() & {"instances", "test_instances"}:
        merged[key] = _among(own, options[key])
    # The file's own size is the operator's choice.
    if "max_runs" in options and not _samples(merged) and math.isfinite(setup.space.size()):
        limits.check_grid(setup.space, options["max_runs"])
    wanted = request(setup.target, setup.space, merged.pop("name", None), merged)
    limits.check_time_budget(options.get("time_budget"), wanted.definition.options)
    return wanted


def from_file(folder: str | None, file: str) -> Setup:
    """This runs the operator's code, so the service leaves it to a child process."""
    # The path is built from the folder's listing, never from the request's text.
    return read_race_file(Path(folder or "", choose("race file", file, files(folder))))


def target_of(name: str, db: str, folder: str | None, file: str | None = None) -> tuple[Target, str | None]:
    """A stored race's target, and the race file that gives it. What the database names is never loaded."""
    with opened(db) as database:
        race = find(database, name)
        if race.target["kind"] in BUILT_IN:
            return restore(race.target), None
        if file is not None:
            return from_file(folder, file).target, file
        found = []
        for each in files(folder):
            with suppress(InputError):  # a broken file must not hide the others
                setup = from_file(folder, each)
                found.append((_likeness(race, setup), each, setup.target))
    likeness, file, target = max(found, key=lambda each: each[0]) if found else (0, None, NoTarget())
    if not likeness:
        raise ForbiddenError(
            f"The target of {name!r} is not built in, and no sound race file in the service's folder gives "
            "it, so a request may not run it. Use the command line."
        )
    return target, file


def _likeness(race: StoredRace, setup: Setup) -> int:
    """How sure it is that a file gives a race's target. It may have been moved since, or fixed, or both."""
    stored, given = race.target, stored_form(setup.target)
    if stored == given:
        return 3
    if identity(stored) != identity(given):
        return 0
    if (parts := setup.target.fingerprint()) and parts.items() <= (race.fingerprint or {}).items():
        return 2
    same_parameters = list(setup.space.parameters) == list(race.definition.space.parameters)
    return int(same_parameters and _function(stored) == _function(given))


def _function(spec: dict[str, Any]) -> tuple[str | None, str]:
    """A function's identity is its fingerprint alone, which a fix changes."""
    return spec.get("name"), Path(spec.get("source") or "").name


def _among(own: list[Any], names: list[Any]) -> list[Any]:
    """An instance reaches the operator's command, so a request can only pick among the file's own."""
    known = {Path(each).name: each for each in own if isinstance(each, str)}
    known |= {str(each): each for each in own}
    return [known[choose("instance", str(name), known)] for name in names]


def _samples(options: dict[str, Any]) -> bool:
    return any(options.get(key) is not None for key in BUDGETS)


def _within_limits(target: Target, space: Space, options: dict[str, Any]) -> Request:
    if not _samples(options):
        if space.size() == math.inf:
            raise InputError("A range of real values needs a budget. Give one, or list the values.")
        limits.check_grid(space, options.get("max_runs", MAX_RUNS))
    wanted = request(target, space, options.pop("name", None), options)
    limits.check_time_budget(options.get("time_budget"), wanted.definition.options)
    return wanted
