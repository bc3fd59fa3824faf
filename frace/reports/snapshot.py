"""All that a report reads about a race, at one moment. A live race goes on meanwhile."""

import json
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property

import pandas as pd

from frace.mining.runs import total_at_summary, used_runs
from frace.mining.scores import groups_of
from frace.options import Options
from frace.results.ablation import Ablation, ablation_of
from frace.results.entrants import Entrant, validated_entrants
from frace.results.result import Result, result_of
from frace.stored import StoredRace, find
from frace.stored.race import typed
from frace_storage import Database, ledger, queries, schema
from frace_storage.queries import Record

COMPARISON_COLUMNS = ["block", "test", "candidates", "p_value", "critical_difference", "best", "eliminated"]


@dataclass(frozen=True)
class _HeldRace(StoredRace):
    """Its standings are those that were read together with its summary."""

    held: list[Record] = field(repr=False)

    def standings(self, top: int | None = None, candidate: int | None = None) -> list[Record]:
        return [dict(each) for each in self.held[:top] if candidate in (None, each["candidate"])]


@dataclass(frozen=True)
class Snapshot:
    stored: StoredRace
    at: datetime
    result: Result
    standings: list[Record]  # best first
    taken: pd.DataFrame  # from `used_runs`

    @property
    def options(self) -> Options:
        return self.stored.options

    @property
    def has_leader(self) -> bool:
        return self.result.has_winner and not self.result.all_tied

    @property
    def leader_word(self) -> str:
        return "winner" if self.result.stop_reason else "leader"

    @property
    def average(self) -> str:
        """The figure that suits the objective."""
        return "median" if self.options.objective == "rank" else "mean"

    @property
    def own_kind(self) -> str:
        """A validation is a race too, and its own runs are the fresh ones."""
        return "fresh" if self.options.fresh_seeds and len(self.standings) == 1 else "own"

    @property
    def direction(self) -> str:
        return f"{'higher' if self.options.maximize else 'lower'} is better"

    @cached_property
    def runs(self) -> pd.DataFrame:
        """Those that stand. `given` is the cost in the target's terms, and `group` is from `groups_of`."""
        runs = self.taken[~self.taken["replaced"]]
        return runs.assign(given=self.stored.objective.sign * runs["cost"], group=groups_of(runs))

    @cached_property
    def has_groups(self) -> bool:
        """Whether costs mean different things on different blocks."""
        return self.runs["group"].nunique() > 1

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Indexed by their numbers. `candidates` is how many were compared."""
        race, count = self.stored, total_at_summary(self.stored, "comparisons")
        rows = ledger.read(race.database, schema.comparisons, race.id, count, COMPARISON_COLUMNS)
        made = pd.DataFrame(list(rows), range(1, count + 1), COMPARISON_COLUMNS, dtype=object)
        return made.assign(
            candidates=[0 if each == "[]" else each.count(",") + 1 for each in made["candidates"].tolist()],
            eliminated=[() if each == "[]" else json.loads(each) for each in made["eliminated"].tolist()],
        )

    @cached_property
    def ablation(self) -> Ablation | None:
        return ablation_of(self.stored)

    @cached_property
    def validated(self) -> list[Entrant]:
        return validated_entrants(self.stored)


def snapshot(database: Database, name: str) -> Snapshot:
    name = find(database, name).name
    with database.read() as connection:
        (record,), standings = queries.races(connection, name=name), queries.best(connection, name)
    at, race = datetime.now(UTC), _HeldRace(**vars(typed(database, record)), held=standings)
    result = result_of(race)
    if result.status == "finished" and race.status != "finished":
        result = replace(result, status="running")  # it has finished since
    return Snapshot(race, at, result, standings, used_runs(race))
