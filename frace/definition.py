"""What a race is: its target, space and options, as stored."""

import hashlib
import json
import re
from dataclasses import dataclass, replace
from typing import Any, Self

from frace.options import Options, checked
from frace.racing.blocks import Blocks
from frace.racing.full import FRace
from frace.racing.policy import Policy
from frace.space import Space


@dataclass(frozen=True)
class Definition:
    target: dict[str, Any]
    space: Space
    options: Options

    @classmethod
    def from_stored(cls, race: dict[str, Any]) -> Self:
        return cls(race["target"], Space.from_json(race["space"]), checked(Options, race["options"]))

    def to_stored(self) -> dict[str, Any]:
        return {"target": self.target, "space": self.space.to_json(), "options": self.options.model_dump()}

    def amended(self, changes: dict[str, Any]) -> Self:
        return replace(self, options=checked(Options, self.options.model_dump() | changes))

    def blocks(self) -> Blocks:
        options = self.options
        return Blocks(options.seed, options.instances, shuffle=options.shuffle, fresh=options.fresh_seeds)

    def policy(self) -> Policy:
        options = self.options
        shared: dict[str, Any] = {
            "min_runs": options.min_runs,
            "max_runs": options.run_limit,
            "confidence": options.confidence,
            "blocks": max(len(options.instances), 1) if options.deterministic else None,
        }
        if options.budget is None:
            return FRace(self.space.grid(), eliminate=options.eliminate, **shared)
        from frace.racing.tuning.tuner import Tuner

        return Tuner(self.space, budget=options.budget, seed=options.seed, **shared)

    def default_name(self, title: str, identity: dict[str, Any]) -> str:
        # A raised budget, or going on past a failure, must find the same race.
        options = self.options.model_dump(exclude={"budget", "on_error"}, exclude_defaults=True)
        parts = [self.target["kind"], identity, self.space.to_json(), options, self.options.budget is None]
        words = re.sub(r"\W+", "-", title.lower()).strip("-")[:60] or "race"
        return f"{words}-{digest(parts)[:6]}"


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
