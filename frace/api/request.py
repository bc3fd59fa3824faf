"""A request for a race: checked in full before anything is stored, and matched against a stored race."""

import importlib.metadata
import json
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from frace.definition import Definition, digest
from frace.driver import rows
from frace.driver.recorder import Recorder
from frace.driver.state import RaceState
from frace.errors import InputError, choose
from frace.files.instances import read_instances
from frace.options import Options, checked
from frace.racing import tuning
from frace.space import Space
from frace.targets import Target, stored_form
from frace.targets.function import AnyTarget, as_target, stop_if_loading_script
from frace_storage import Database, writer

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
        name = definition.default_name(target.title(), target.identity(target.spec()))
    if not (isinstance(name, str) and name.isprintable() and name.strip() and len(name) <= LONGEST_NAME):
        raise InputError(f"A race's name is 1 to {LONGEST_NAME} printable characters, not {name!r:.80}.")
    return Request(name, target, state)


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), "tuner": tuning.VERSION} | {
        name: importlib.metadata.version(name) for name in LIBRARIES
    }


def _options(given: dict[str, Any]) -> Options:
    for key in ("instances", "test_instances"):
        if key in given:
            given[key] = _instances(given[key])
    if isinstance(given.get("on_error"), str):
        given["on_error"] = choose("on-error", given["on_error"], ["stop", "worst"])
    options = checked(Options, given)
    if options.deterministic:  # an instance listed twice would be a repeat
        distinct = list({rows.to_json(instance): instance for instance in options.instances}.values())
        options = options.model_copy(update={"instances": distinct})
    return options.model_copy(update={"max_runs": options.run_limit})


def _instances(source: Any) -> list[Any]:
    """As they will be after a resume, when a tuple has become a list."""
    instances = [] if source is None else read_instances(source)
    try:
        return json.loads(rows.to_json(instances))
    except (TypeError, ValueError) as error:
        fix = "Pass names, and load the data in the target."
        raise InputError(f"Instances are stored as JSON: {error}. {fix}") from None
