"""All that a report reads about a race. A live race goes on meanwhile, so later runs are left out."""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from frace.database import find, opened
from frace.results.entrants import Entrant, validated
from frace.results.history import current_target
from frace.results.result import Result, load
from frace.results.validation import counted_cost
from frace_storage import Database, ledger, queries, schema
from frace_storage.location import Location
from frace_storage.queries import Record

RUN_COLUMNS = ["candidate", "block", "status", "cost", "message"]


@dataclass(frozen=True)
class Snapshot:
    result: Result
    fingerprint: str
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
        return self.result.definition["options"]["budget"] is not None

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
    result = load(name, db=db)
    with opened(db) as database:
        race_id = find(database, result.name)["id"]
        with database.read() as connection:
            race = queries.race(connection, result.name) or {}
            standings = queries.best(connection, result.name)
            last_blocks = np.array([0, *(row[4] for row in queries.standings(connection, race_id))])
        rows = ledger.read(database, schema.runs, race_id, race["heads"]["runs"].rows, RUN_COLUMNS)
        stored = pd.DataFrame(list(rows), columns=RUN_COLUMNS, dtype=object)
        stored = stored.astype({"candidate": int, "block": int, "cost": float})
        runs = stored[stored["block"] <= last_blocks[stored["candidate"]]]
        runs = runs.drop_duplicates(["candidate", "block"], keep="last")[["candidate", "block", "cost"]]
        worst = counted_cost(None, race["options"]["maximize"])
        runs = runs.assign(
            cost=runs["cost"].where(runs["cost"] < np.inf, worst),
            instance=_instance_numbers(database, race)[runs["block"] - 1],
        )
        return Snapshot(
            result=result,
            fingerprint=current_target(race, result.events)[1],
            standings=standings,
            comparisons=result.comparisons()[: race["heads"]["comparisons"].rows],
            runs=runs,
            failures=stored[stored["status"] != "ok"],
            validated=validated(database, race),
        )


def _instance_numbers(database: Database, race: Record) -> np.ndarray:
    rows = ledger.read(database, schema.blocks, race["id"], race["heads"]["blocks"].rows, ["instance"])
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
