"""What a race is: its target, space and options."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, Self

from frace.options import Options, checked
from frace.racing.blocks import Blocks
from frace.racing.records import Candidate
from frace.space import Space
from frace.targets import Job


@dataclass(frozen=True)
class Definition:
    target: dict[str, Any]
    space: Space
    options: Options

    def to_stored(self) -> dict[str, Any]:
        return {"target": self.target, "space": self.space.to_json(), "options": self.options.model_dump()}

    def amended(self, changes: dict[str, Any]) -> Self:
        return replace(self, options=checked(Options, self.options.model_dump() | changes))

    @cached_property
    def blocks(self) -> Blocks:
        options = self.options
        return Blocks(options.seed, options.instances, shuffle=options.shuffle, fresh=options.fresh_seeds)

    def job(self, params: Candidate, trial: tuple[int, int, float | None], number: int) -> Job:
        candidate, block, limit = trial
        instance, seed, instance_number = self.blocks[block]
        return Job(self.space.real(params), instance, seed, block, candidate, instance_number, limit, number)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def with_paths(instances: Any, change: Any) -> Any:
    """The instances, with each absolute path in them passed through `change`."""
    if isinstance(instances, list):
        return [with_paths(each, change) for each in instances]
    if isinstance(instances, dict):
        return {key: with_paths(each, change) for key, each in instances.items()}
    return change(instances) if isinstance(instances, str) and instances.startswith("/") else instances


def placeless(instances: Any) -> Any:
    """The same wherever the files lie. The fingerprint tells files of one name apart."""
    return with_paths(instances, lambda path: f"/{PurePosixPath(path).name}")
