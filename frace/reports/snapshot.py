"""All that a report reads about a race. A live race goes on meanwhile, so later runs are left out."""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from frace.results.entrants import Entrant, validated_entrants
from frace.results.result import Result, result_of
from frace.stored import StoredRace, find, opened
from frace_storage import ledger, schema
from frace_storage.location import Location
from frace_storage.queries import Record

RUN_COLUMNS = ["candidate", "block", "status", "cost", "message", "used", "cutoff"]


@dataclass(frozen=True)
class Snapshot:
    result: Result
    fingerprint: object
    standings: list[Record]  # best first
    comparisons: list[Record]
    runs: pd.DataFrame  # the used ones, with costs as the standings count them
    failures: pd.DataFrame  # every stored run that has no cost
    validated: list[Entrant]

    @property
    def maximize(self) -> bool:
        return self.result.definition["options"]["maximize"]

    @property
    def tuned(self) -> bool:
        return self.result.samples

    @cached_property
    def has_instances(self) -> bool:
        return self.runs["instance"].nunique() > 1

    @property
    def own_kind(self) -> str:
        """A validation is a race too, and its own runs are the fresh ones."""
        fresh = self.result.definition["options"]["fresh_seeds"] and len(self.standings) == 1
        return "fresh" if fresh else "own"

    def cost_label(self, *, relative: bool = False) -> str:
        return (
            f"{'Relative cost' if relative else 'Cost'} ({'higher' if self.maximize else 'lower'} is better)"
        )


def snapshot(name: str, db: Location) -> Snapshot:
    with opened(db) as database:
        race = find(database, name)
        result, objective = result_of(race), race.objective
        rows = ledger.read(database, schema.runs, race.id, race.heads["runs"].rows, RUN_COLUMNS)
        stored = pd.DataFrame(list(rows), columns=RUN_COLUMNS, dtype=object)
        stored = stored.astype({"candidate": int, "block": int, "cost": float, "used": bool})
        runs = stored[stored["used"]].drop_duplicates(["candidate", "block"], keep="last")
        runs = runs[runs["status"] != "capped"][["candidate", "block", "cost"]]
        runs = runs.assign(
            cost=runs["cost"].fillna(objective.sign * objective.worst),
            instance=_instance_numbers(race)[runs["block"] - 1],
        )
        return Snapshot(
            result=result,
            fingerprint=race.fingerprint,
            standings=race.standings(),
            comparisons=result.comparisons()[: race.heads["comparisons"].rows],
            runs=runs,
            failures=stored[stored["status"] != "ok"],
            validated=validated_entrants(race),
        )


def _instance_numbers(race: StoredRace) -> np.ndarray:
    rows = ledger.read(race.database, schema.blocks, race.id, race.heads["blocks"].rows, ["instance"])
    return pd.factorize(np.array([instance for (instance,) in rows], dtype=object))[0]


def relative_costs(runs: pd.DataFrame) -> pd.Series:
    """Each cost less the median of its instance, so that an easy instance cannot pass for a good setting."""
    finite = runs["cost"].where(np.isfinite(runs["cost"]))
    return runs["cost"] - finite.groupby(runs["instance"]).transform("median").fillna(0)


def text(value: object, longest: int = 300) -> str:
    """A user's value on one line, with what cannot be shown spelt out."""
    whole = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in whole[: longest + 1])
    return shown[:longest] + "…" * (len(shown) > longest)
