"""One candidate's runs in one stored race, and its verdict against another's."""

import json
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from frace.racing.estimates import median_interval
from frace.racing.records import Answer, Floats
from frace.racing.verdicts import CONFIDENCE, Costs, Kind, Verdict, judged
from frace.stored import StoredRace
from frace.stored.definition import placeless
from frace_storage.queries import Record

ABLATION = "ablation"  # the races of an ablation are named RACE/ablation/…

Pairing = tuple[str, int]  # what makes a block the same in two races: its instance as JSON, and its seed


class Figures(NamedTuple):
    name: str
    kind: Kind
    params: dict[str, Any]
    runs: int
    median: float | None
    median_low: float | None
    median_high: float | None
    mean: float | None
    capped: int
    failed: int
    fresh_median: float | None


@dataclass(frozen=True)
class Entrant:
    name: str
    race: StoredRace
    standing: Record
    runs: dict[Pairing, Record]

    @property
    def selected(self) -> bool:
        """Whether these very runs chose it, and so flatter it."""
        return self.race.summary.candidates > 1

    @property
    def kind(self) -> Kind:
        return "fresh" if self.race.options.fresh_seeds and not self.selected else "own"

    @cached_property
    def costs(self) -> dict[Pairing, float]:
        """As the standings count them, in the target's own terms. A capped run's is a lower bound."""
        objective = self.race.objective
        answers = (
            Answer(run["status"], run["cost"], run["seconds"], run["cutoff"]) for run in self.runs.values()
        )
        counted = objective.observe(answers).cost
        costs = objective.sign * np.where(np.isnan(counted), np.inf, counted)
        return dict(zip(self.runs, costs.tolist(), strict=True))

    def costs_on(self, blocks: list[Pairing]) -> Floats:
        return np.array([self.costs[block] for block in blocks], dtype=float)

    def shared_with(self, other: "Entrant") -> list[Pairing]:
        return [block for block in self.runs if block in other.runs]

    def against(self, other: "Entrant", blank: Verdict, chances: int = 1, *, exact: bool = False) -> Verdict:
        """On the blocks of both. See `judged`."""
        shared = self.shared_with(other)
        return judged(
            blank, self._bounded(shared), other._bounded(shared), self.race.options, chances, exact=exact
        )

    def score(self, other: "Entrant") -> tuple[int, int]:
        """The shared blocks that it won, and that it lost."""
        shared = self.shared_with(other)
        own, theirs = self._bounded(shared), other._bounded(shared)
        return own.wins(theirs), theirs.wins(own)

    @cached_property
    def figures(self) -> Record:
        """With the fields of Figures."""
        costs = self.costs_on([] if self.standing["capped"] else list(self.runs))
        low, high = median_interval(costs, CONFIDENCE)
        return Figures(
            name=self.name,
            kind=self.kind,
            params=self.standing["params"],
            runs=len(self.runs),
            median=self.standing["median"],
            median_low=low,
            median_high=high,
            mean=self.standing["mean"],
            capped=sum(map(is_capped, self.runs.values())),
            failed=sum(run["status"] in ("failed", "rejected") for run in self.runs.values()),
            fresh_median=self.standing["median" if self.kind == "fresh" else "fresh_median"],
        )._asdict()

    def _bounded(self, blocks: list[Pairing]) -> Costs:
        objective = self.race.objective
        # A timeout has the cost that the objective gives it. A target's own cap is a bound, like the race's.
        capped = [is_capped(run) and run["status"] != "timeout" for run in map(self.runs.__getitem__, blocks)]
        return Costs(objective.sign * self.costs_on(blocks), np.array(capped, bool) & (objective.sign > 0))


def entrant(race: StoredRace, standing: Record, name: str) -> Entrant:
    stored = (run for run in race.runs(candidate=standing["candidate"]) if run["used"])
    # A run that was capped may have been made again, with a higher limit.
    runs = {(instance_key(run["instance"]), run["seed"]): run for run in stored}
    return Entrant(name, race, standing, runs)


def instance_key(instance: Any) -> str:
    return json.dumps(placeless(instance), sort_keys=True)


def is_capped(run: Record) -> bool:
    """Whether a run was cut off: by the race's timeout or a limit, or by the target's own cap."""
    return run["status"] in ("timeout", "capped") or (run["details"] or {}).get("solved") is False


def validations(race: StoredRace) -> list[StoredRace]:
    """The races of one candidate that hold its fresh runs."""
    return [child for child in _validations(race) if _is_still_fresh(child, race)]


def outdated(race: StoredRace) -> list[StoredRace]:
    """The validations of a deterministic race that has since been extended to their instances."""
    return [child for child in _validations(race) if not _is_still_fresh(child, race)]


def _validations(race: StoredRace) -> list[StoredRace]:
    return [child for child in race.children() if not child.name.startswith(f"{race.name}/{ABLATION}/")]


def _is_still_fresh(validation: StoredRace, race: StoredRace) -> bool:
    if race.options.test_instances or not race.options.deterministic:
        return True
    return len(validation.options.instances) == len(fresh_instances(race, race.options.instances))


def fresh_instances(race: StoredRace, instances: list[Any]) -> list[Any]:
    """Those of a race's `instances` on which a further run would tell something new."""
    if not race.options.deterministic:
        return instances
    blocks = race.definition.blocks
    seen = {blocks[block].instance_number for block in range(1, race.summary.blocks + 1)}
    return [each for number, each in enumerate(instances, 1) if number not in seen]


def validated_entrants(race: StoredRace) -> list[Entrant]:
    """A race's candidates that have fresh runs, best in the race first, then its baselines."""

    def place(child: StoredRace) -> float:
        own = child.parent_candidate and race.standings(candidate=child.parent_candidate)
        return own[0]["place"] if own else math.inf

    return [on_fresh_runs(child) for child in sorted(validations(race), key=place) if child.summary.blocks]


def on_fresh_runs(validation: StoredRace, name: str | None = None) -> Entrant:
    return entrant(validation, validation.standings(1)[0], name or validation.name)
