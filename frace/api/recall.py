"""The request that a stored race stands for: with its target, and its files where they now lie."""

import os
from collections.abc import Callable
from pathlib import Path

from frace.api.request import Parent, Request
from frace.errors import InputError
from frace.space import Space
from frace.stored import StoredRace
from frace.stored.definition import Definition, with_paths
from frace.targets import Target, restore, stored_form
from frace.targets.absent import NoTarget
from frace.targets.function import AnyTarget, FunctionTarget, as_target

_raced: dict[tuple[object, ...], tuple[Target, Space]] = {}  # by this process


class NoTargetError(InputError):
    """The race's target cannot be had from the database."""


def remember(race: StoredRace, wanted: Request) -> None:
    if not isinstance(wanted.target, NoTarget) or race.target["kind"] == NoTarget.kind:
        _raced[_key(race)] = wanted.target, wanted.definition.space


def forget(race: StoredRace) -> None:
    _raced.pop(_key(race), None)


def remembered_space(race: StoredRace) -> Space | None:
    """It has the objects that the stored one knows by their labels."""
    return _raced.get(_key(race), (None, None))[1]


def recall(race: StoredRace, target: AnyTarget | None = None) -> Request:
    """`target` replaces the race's own. Without it, this may import the user's modules, but no script."""
    moved = _mover(race)
    raced, space = _raced.get(_key(race)) or (None, race.definition.space)
    made = _target(race, target, raced, moved)
    if not isinstance(made, NoTarget) and (lacking := set(space.labelled) - set(space.objects)):
        raise NoTargetError(
            f"The values of {min(lacking)!r} are Python objects, and only their labels are stored. "
            "Make the same call again to go on."
        )
    paths = with_paths(race.options.paths, moved)
    definition = Definition(stored_form(made), space, race.options.model_copy(update=paths))
    parent = Parent(race.parent_id, race.parent_candidate) if race.parent_id else None
    return Request(race.name, made, definition, definition.options, parent)


def _target(
    race: StoredRace, given: AnyTarget | None, raced: Target | None, moved: Callable[[str], str]
) -> Target:
    if given is not None:
        timed = race.target["kind"] == FunctionTarget.kind and not isinstance(given, Target)
        return as_target(given, race.target.get("cost") if timed else None)
    if race.target["kind"] == NoTarget.kind:
        raise NoTargetError(
            f"The race {race.name!r} has no target: its costs are told. Go on with: {race.command('ask')}"
        )
    if isinstance(raced, FunctionTarget):  # made anew, so that its fingerprint shows any change since
        return FunctionTarget(raced.function, raced.spec())
    try:
        return raced or restore(race.target, moved)
    except InputError as error:
        raise NoTargetError(str(error)) from None


def home(database_file: Path | None) -> str | None:
    return str(database_file.parent) if database_file else None


def _mover(race: StoredRace) -> Callable[[str], str]:
    """A file that has moved along with the database, or been copied with it, is used where it now lies."""
    then, now = race.latest("home") or race.target.get("folder"), home(race.database.path)

    def moved(path: str) -> str:
        if not (then and now) or then == now:
            return path
        here = os.path.normpath(Path(now, os.path.relpath(path, then)))
        # An irace instance may have arguments after its path.
        return here if any(map(os.path.exists, (here, here.rpartition(" -")[0]))) else path

    return moved


def _key(race: StoredRace) -> tuple[object, ...]:
    return race.database.path or race.database.label, race.id, race.name, race.created_at
