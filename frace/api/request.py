"""A request for a race, checked in full before anything is stored."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from frace.errors import InputError, choose
from frace.files.instances import read_instances
from frace.options import Options, checked
from frace.racing.history import History
from frace.racing.policy import default_width, policy
from frace.space import Space, as_space
from frace.stored import rows
from frace.stored.definition import Definition
from frace.targets import Target, stored_form
from frace.targets.base import Fingerprint
from frace.targets.contents import instances_fingerprint
from frace.targets.function import AnyTarget, as_target

AnySpace = Space | Mapping[str, Any]

LONGEST_NAME = 200


class Parent(NamedTuple):
    """Whose fresh runs a race holds."""

    race_id: int
    candidate: int | None


@dataclass(frozen=True)
class Request:
    name: str | None
    target: Target
    definition: Definition
    stated: Options  # without those that the target implies, which format 1 did not know
    parent: Parent | None = None
    asked: dict[str, Any] = field(default_factory=dict)  # the limits that a resume changes

    @cached_property
    def fingerprint(self) -> Fingerprint:
        folder = self.definition.target.get("folder") or "."
        found = self.target.fingerprint() | instances_fingerprint(self.definition.options.instances, folder)
        if objects := self.definition.space.objects:
            from frace.targets.fingerprints import digest

            found |= {f"the values of {name}": digest(values) for name, values in objects.items()}
        return found

    def with_width(self, slots: int) -> Definition:
        definition = self.definition.amended(self.asked)
        width = definition.options.width or default_width(definition.space, definition.options, slots)
        return definition.amended({"width": width})

    def begun(self) -> History:
        """The race after its first step."""
        definition, history = self.with_width(1), History()
        history.apply(policy(definition.space, definition.options).step(history))
        return history


def request(target: AnyTarget, space: AnySpace, name: str | None, keywords: Mapping[str, Any]) -> Request:
    options = dict(keywords)
    target, start = as_target(target, options.pop("cost", None)), options.pop("start", None)
    for key in options.keys() & {"instances", "test_instances"}:
        options[key] = _instances(options[key])
    if isinstance(options.get("on_error"), str):
        options["on_error"] = choose("on-error", options["on_error"], ["stop", "worst"])
    implied = _options(_with_implied(target, options))
    stated = implied if options.get("cutoff") else _options(options)
    space = as_space(space, implied.samples)
    space = space.with_rules((), start) if start else space
    target.check_race(list(space.parameters), implied.instances + implied.test_instances)
    target.check_cutoff(list(space.parameters), implied.cutoff)
    is_name = isinstance(name, str) and name.isprintable() and name.strip() and len(name) <= LONGEST_NAME
    if not (name is None or is_name):
        raise InputError(f"A race's name is 1 to {LONGEST_NAME} printable characters, not {name!r:.80}.")
    wanted = Request(name, target, Definition(stored_form(target), space, implied), stated)
    for params in wanted.begun().candidates:
        target.check(space.real(params))
    return wanted


def _with_implied(target: Target, options: dict[str, Any]) -> dict[str, Any]:
    if isinstance(options.get("objective"), str):
        options = options | {"objective": options["objective"].lower()}
    if target.clock() and not options.get("maximize"):
        options = {"objective": "time"} | options
        if options["objective"] == "time" and not options.get("cutoff"):
            options |= {"cutoff": options.get("timeout"), "timeout": None}
    return target.default_options(options) | options


def _options(given: dict[str, Any]) -> Options:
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
