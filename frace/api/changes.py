"""How a request differs from the stored race of the same name, and whether it may."""

import json
from typing import Any

from frace.definition import Definition
from frace.errors import InputError
from frace.options import Options, checked
from frace.results.history import current_target
from frace.targets import Target, stored_form
from frace_storage.queries import Record

# These may change in mid-race, as stored events.
AMENDABLE = ("max_runs", "budget", "on_error")


def changed_options(definition: Definition, race: Record, events: list[Record]) -> Record:
    """The options to change. Any other difference is refused."""
    # An option that is newer than the race has its default there.
    given, stored = definition.to_stored(), checked(Options, race["options"]).model_dump()
    history = [race["options"]] + [event["detail"] for event in events if event["kind"] == "options"]
    changes = {}
    for key in AMENDABLE:
        # The command that began a race must still resume it after it has been extended.
        value, earlier = given["options"][key], [each[key] for each in history if key in each]
        if value not in earlier and _goes_further(value, earlier[-1]):
            changes[key] = value
        stored[key] = value if value in earlier or key in changes else earlier[-1]
    found = _differences(race["space"], given["space"], "space") + _differences(stored, given["options"])
    if found:
        raise InputError(
            f"The race {race['name']!r} has another definition: {'; '.join(found[:5])}. "
            "Restore that to resume it, or give this race another name."
        )
    return changes


def changed_target(target: Target, race: Record, events: list[Record], accept: bool) -> Record | None:
    """The detail of the event that records a changed target. Without `accept`, a change is refused."""
    spec, fingerprint = current_target(race, events)
    given = stored_form(target)
    keys = ["kind", *target.identity(target.spec())]
    found = _differences({key: spec.get(key) for key in keys}, {key: given[key] for key in keys}, "its")
    if isinstance(fingerprint, dict) and fingerprint != target.fingerprint():
        found.append(f"its fingerprint was {fingerprint}, now {target.fingerprint()}")
    if not found:
        return None
    if not accept:
        raise InputError(
            f"The target of {race['name']!r} has changed: {'; '.join(found[:5])}. Use another name or, "
            "if the stored runs still hold (after a bug fix), go on with --accept-changed-target "
            "(in Python: accept_changed_target=True)."
        )
    return {"target": given, "fingerprint": target.fingerprint(), "previous": fingerprint}


def _goes_further(new: Any, old: Any) -> bool:
    return new == "worst" or (isinstance(new, int) and isinstance(old, int) and new > old)


def _differences(stored: Any, given: Any, path: str = "") -> list[str]:
    """Where two JSON values differ, in words."""
    if json.dumps(stored, sort_keys=True) == json.dumps(given, sort_keys=True):
        return []
    if isinstance(stored, dict) and isinstance(given, dict):
        return [
            difference
            for key in stored | given
            for difference in _differences(stored.get(key), given.get(key), f"{path} {key}".strip())
        ]
    if isinstance(stored, list) and isinstance(given, list) and len(repr(stored) + repr(given)) > 160:
        if len(stored) != len(given):
            return [f"{path} had {len(stored)} entries, now {len(given)}"]
        for position, (old, new) in enumerate(zip(stored, given, strict=True), 1):
            entry = old.get("name", position) if isinstance(old, dict) else position
            if found := _differences(old, new, f"{path} [{entry}]"):
                return found
    return [f"{path} was {stored!r:.200}, now {given!r:.200}"]
