"""The names that frace gives to races, and the races that an unnamed call may have begun."""

import re
from collections.abc import Iterable, Iterator
from itertools import count

from frace.api.changes import comparable, option_differences
from frace.api.request import Request
from frace.options import BUDGETS
from frace.stored import StoredRace, exists, rows, stored_races
from frace.stored.definition import digest
from frace.targets import identity
from frace_storage import Database

_GIVEN_BY_US = re.compile(r"(.*)-[0-9a-f]{6}(-\d+)?")
# A raised budget, or going on past a failure, must find the same race.
_NO_PART_OF_THE_NAME = (*BUDGETS, "on_error")


def begun_by(wanted: Request, database: Database) -> Iterator[StoredRace]:
    """The races of the same unnamed call, latest first. Their problem may have changed since."""
    target, space = identity(wanted.definition.target), rows.to_json(wanted.definition.space.to_json())
    for race in reversed(stored_races(database, space=space, parent_id=None)):
        named = _GIVEN_BY_US.fullmatch(race.name)
        # A function is known by its name alone.
        if named and identity(race.target) == target and (len(target) > 1 or named[1] == _words(wanted)):
            raised, others = option_differences(wanted, race)
            alike = _budgets(race.first["options"]) == _budgets(dict(wanted.stated))
            if alike and {*raised, *others} <= set(_NO_PART_OF_THE_NAME):
                yield race


def new_name(wanted: Request, database: Database) -> str:
    definition = wanted.definition
    options = comparable(definition.options)
    kept = {key: value for key, value in options.items() if key not in _NO_PART_OF_THE_NAME}
    parts = [
        identity(definition.target),
        wanted.fingerprint,
        definition.space.to_json(),
        kept,
        _budgets(options),
    ]
    name = f"{_words(wanted)}-{digest(parts)[:6]}"
    return _free(database, (name if n == 1 else f"{name}-{n}" for n in count(1)))


def name_aside(race: StoredRace) -> str:
    return _free(race.database, (f"{race.name}~{n}" for n in count(1)))


def _budgets(options: dict[str, object]) -> list[str]:
    return [key for key in BUDGETS if options.get(key) is not None]


def _words(wanted: Request) -> str:
    return re.sub(r"\W+", "-", wanted.target.title().lower()).strip("-")[:60] or "race"


def _free(database: Database, names: Iterable[str]) -> str:
    return next(name for name in names if not exists(database, name))
