"""How a request's definition differs from a stored race's, and whether it may."""

import json
from typing import Any

from frace.api.request import Request
from frace.errors import InputError, unknown
from frace.options import BUDGETS, Options, checked
from frace.stored import StoredRace
from frace.stored.definition import placeless
from frace.targets import identity
from frace_storage.queries import Record

# These may change in mid-race, as stored events.
AMENDABLE = ("max_runs", *BUDGETS, "on_error", "width")


def asked_changes(race: StoredRace, asked: Record) -> Record:
    """Those of the limits given to a resume that differ from the race's."""
    for key in asked.keys() - set(AMENDABLE):
        raise unknown("option of a stored race", key, AMENDABLE)
    given = {key: value for key, value in asked.items() if value is not None}
    if not race.options.samples and given.keys() & set(BUDGETS):
        raise InputError("This race covers a whole grid and has no budget. Change max-runs instead.")
    options = checked(Options, race.options.model_dump() | given)
    if (options.on_error, race.options.on_error) == ("stop", "worst"):
        raise InputError("This race ranks failures last, and cannot go back to stopping at them.")
    return {key: value for key, value in options if key in given and value != getattr(race.options, key)}


def changed_options(wanted: Request, race: StoredRace) -> Record:
    """The options to change. Any other difference is refused."""
    changes, others = option_differences(wanted, race)
    found = [words for each in others.values() for words in each]
    found = differences(race.first["space"], wanted.definition.space.to_json(), "space") + found
    if found:
        raise InputError(
            f"The race {race.name!r} has another definition: {'; '.join(found[:5])}. "
            f"Restore that to resume it, or give this race another name{learning_offer(wanted, race)}."
        )
    return changes | wanted.asked


def option_differences(wanted: Request, race: StoredRace) -> tuple[Record, dict[str, list[str]]]:
    """The limits that the request raises, and how each other option differs, in words."""
    given = comparable(wanted.stated if race.format == 1 else wanted.definition.options)
    stored, changes = comparable(race.options), {}
    history = [checked(Options, race.first["options"]).model_dump()]
    history += [event.detail for event in race.events if event.kind == "options"]
    for key in AMENDABLE:
        # The command that began a race must still resume it after it has been extended.
        value = given[key]
        if value in [each[key] for each in history if key in each] or (key, value) == ("width", None):
            stored[key] = value
        elif key != "width" and _goes_further(value, stored[key], race.options):
            stored[key] = changes[key] = value
    return changes, {key: found for key in given if (found := differences(stored[key], given[key], key))}


def comparable(options: Options) -> Record:
    return {key: placeless(value) if key.endswith("instances") else value for key, value in options}


def target_differences(wanted: Request, race: StoredRace) -> list[str]:
    """What the definitions and fingerprints show, without making a run."""
    found = differences(identity(race.target), identity(wanted.definition.target), "its")
    # A part that only the new one has is no change: a run may have written a file.
    parts = [
        part for part, stored in (race.fingerprint or {}).items() if wanted.fingerprint.get(part) != stored
    ]
    return found + [f"its fingerprint differs in {', '.join(parts[:5])}"] * bool(parts)


def learning_offer(wanted: Request, race: StoredRace) -> str:
    if not wanted.definition.options.samples:
        return ""
    return f". With --learn-from {race.name!r} (in Python: learn_from=), it starts from this one's results"


def differences(stored: Any, given: Any, path: str = "") -> list[str]:
    """Where two JSON values differ, in words."""
    if json.dumps(stored, sort_keys=True) == json.dumps(given, sort_keys=True):
        return []
    if isinstance(stored, dict) and isinstance(given, dict):
        return [
            difference
            for key in stored | given
            for difference in differences(stored.get(key), given.get(key), f"{path} {key}".strip())
        ]
    if isinstance(stored, list) and isinstance(given, list) and len(repr(stored) + repr(given)) > 160:
        if len(stored) != len(given):
            return [f"{path} had {len(stored)} entries, now {len(given)}"]
        for position, (old, new) in enumerate(zip(stored, given, strict=True), 1):
            entry = old.get("name", position) if isinstance(old, dict) else position
            if found := differences(old, new, f"{path} [{entry}]"):
                return found
    return [f"{path} was {stored!r:.200}, now {given!r:.200}"]


def _goes_further(new: Any, old: Any, options: Options) -> bool:
    if not isinstance(new, int | float):
        return bool(new == "worst")
    return options.samples if old is None else bool(new > old)
