"""A request for a race: checked in full before anything is stored, and matched against a stored race."""

import importlib.metadata
import json
import os
import platform
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from frace.definition import AMENDABLE, Definition, differences, digest
from frace.driver import rows
from frace.driver.recorder import Recorder
from frace.driver.state import RaceState
from frace.errors import InputError, choose
from frace.options import Options, checked
from frace.space import Space
from frace.targets import Target, stored_form
from frace.targets.function import AnyTarget, as_target, stop_if_loading_script
from storage import Database, writer
from storage.queries import Record

AnySpace = Space | Mapping[str, Any]

LONGEST_NAME = 200
LIBRARIES = ("frace-tuner", "numpy", "scipy", "joblib", "sqlalchemy", "numba")


@dataclass(frozen=True)
class Request:
    name: str
    target: Target
    state: RaceState
    parent: tuple[int, int | None] | None = None  # for a validation: the race's id, and the candidate

    @property
    def definition(self) -> Definition:
        return self.state.definition

    def store(self, database: Database) -> None:
        stored = self.definition.to_stored()
        parent_id, parent_candidate = self.parent or (None, None)
        race = {key: rows.to_json(value) for key, value in stored.items()} | {
            "name": self.name,
            "created_at": rows.now(),
            "status": "unfinished",
            "problem": self.target.problem(),
            "parent_id": parent_id,
            "parent_candidate": parent_candidate,
        }
        recorder = Recorder(self.state, self.target)
        detail = {
            "definition": digest(stored),
            "fingerprint": self.target.fingerprint(),
            "versions": versions(),
        }
        recorder.add_event("created", detail)
        recorder.save(lambda changes: writer.create(database, race, changes))

    def amendments(self, race: Record, events: list[Record]) -> dict[str, Any]:
        """The options to change in a stored race of this name. Any other difference is refused."""
        given, stored = self.definition.to_stored(), dict(race["options"])
        history = [race["options"]] + [event["detail"] for event in events if event["kind"] == "options"]
        changes = {}
        for key in AMENDABLE:
            value, earlier = given["options"][key], [each[key] for each in history if key in each]
            if value not in earlier and _goes_further(value, earlier[-1]):
                changes[key] = value
            stored[key] = value if value in earlier or key in changes else earlier[-1]
        found = differences(race["space"], given["space"], "space") + differences(stored, given["options"])
        if found:
            raise InputError(
                f"The race {race['name']!r} has another definition: {'; '.join(found[:5])}. "
                "Restore that to resume it, or give this race another name."
            )
        return changes


def request(target: AnyTarget, space: AnySpace, name: str | None, options: Mapping[str, Any]) -> Request:
    stop_if_loading_script()
    target = as_target(target)
    space = space if isinstance(space, Space) else Space(space)
    definition = Definition(stored_form(target), space, _options(dict(options)))
    target.check_race(
        list(space.parameters), definition.options.instances + definition.options.test_instances
    )
    state = RaceState(definition)
    for params in state.policy.candidates:
        target.check(params)
    if name is None:
        name = definition.default_name(target.title(), target.identity())
    if not (isinstance(name, str) and name.isprintable() and name.strip() and len(name) <= LONGEST_NAME):
        raise InputError(f"A race's name is 1 to {LONGEST_NAME} printable characters, not {name!r:.80}.")
    return Request(name, target, state)


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {
        name: importlib.metadata.version(name) for name in LIBRARIES
    }


def _options(given: dict[str, Any]) -> Options:
    for key in ("instances", "test_instances"):
        if key in given:
            given[key] = _instances(given[key], key)
    if isinstance(given.get("on_error"), str):
        given["on_error"] = choose("on-error", given["on_error"], ["stop", "worst"])
    options = checked(Options, given)
    if options.deterministic:  # an instance listed twice would be a repeat
        distinct = list({rows.to_json(instance): instance for instance in options.instances}.values())
        options = options.model_copy(update={"instances": distinct})
    return options.model_copy(update={"max_runs": options.run_limit})


def _instances(source: Any, key: str) -> list[Any]:
    if source is None:
        return []
    if isinstance(source, str | os.PathLike):
        from frace.files.instances import read_instances

        return read_instances(os.fspath(source))
    if isinstance(source, set | frozenset | Mapping) or not isinstance(source, Iterable):
        raise InputError(f"{key} is a list, a file, a folder or a pattern, not {source!r:.80}.")
    try:
        return json.loads(json.dumps(list(source), allow_nan=False, default=_plain))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{key} are stored as JSON: {error}. Pass names, and load the data in the target."
        ) from None


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value)


def _goes_further(new: Any, old: Any) -> bool:
    return new == "worst" or (isinstance(new, int) and isinstance(old, int) and new > old)
