"""A stored race, as `race`, `tune`, `resume` and `load` return it."""

import json
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from frace.database import find, opened
from frace.errors import FraceError
from frace.results import listing
from frace.results.history import current_options, current_target
from frace.results.words import counted, number, settings
from frace_storage import ledger, queries, schema
from frace_storage.location import Location
from frace_storage.queries import Record

if TYPE_CHECKING:
    import pandas as pd

RUN_COLUMNS = ("block", "instance", "seed", "status", "cost", "seconds", "used", "run", "message")


@dataclass(frozen=True)
class Standing:
    """A candidate's figures from its own race, and from validation where there has been one."""

    race: str
    place: int
    candidate: int
    params: dict[str, Any]
    runs: int
    mean_rank: float | None
    median: float | None
    mean: float | None
    survivor: bool
    fresh_runs: int | None
    fresh_median: float | None
    fresh_mean: float | None


@dataclass(frozen=True)
class Result:
    name: str
    status: str
    stop_reason: str | None
    total_runs: int  # those that the race needed
    stored_runs: int  # also those made ahead in vain, and failed attempts
    blocks: int
    candidate_count: int
    identical: int  # survivors with the winner's very costs
    all_tied: bool
    arguments: str = field(repr=False)  # the winner, ready to paste
    survivors: list[Standing] = field(repr=False)
    definition: dict[str, Any] = field(repr=False)  # target, space and options, as they now stand
    events: list[Record] = field(repr=False)
    db: Location = field(repr=False)

    @property
    def best(self) -> Standing:
        if not self.survivors or not self.survivors[0].runs:
            raise FraceError(
                f"The race {self.name!r} has no winner: {self.stop_reason or 'it has no results yet'}."
            )
        return self.survivors[0]

    @property
    def full_factorial(self) -> int | None:
        """The runs that every candidate on every block would take; None under a budget."""
        options = self.definition["options"]
        if options["budget"] is not None:
            return None
        blocks = max(len(options["instances"]), 1) if options["deterministic"] else options["max_runs"]
        return self.candidate_count * min(blocks, options["max_runs"])

    def candidates(self) -> list[Record]:
        """Every candidate's standing, best first."""
        return listing.best(self.name, db=self.db)

    def comparisons(self) -> list[Record]:
        """Every decision with its evidence, in order."""
        names = schema.comparisons.columns.keys()[1:]
        with opened(self.db) as database:
            race = find(database, self.name)
            rows = ledger.read(database, schema.comparisons, race["id"], race["heads"]["comparisons"].rows)
            found = [dict(zip(names, row, strict=True)) for row in rows]
        for comparison in found:
            del comparison["digest"]
            comparison |= {key: json.loads(comparison[key]) for key in ("eliminated", "candidates", "scores")}
        return found

    def parameter_columns(self) -> dict[str, str]:
        """Each parameter's column in a table of runs: its name, unless a column of ours has that."""
        names = [parameter["name"] for parameter in self.definition["space"]["parameters"]]
        taken = {"details", *RUN_COLUMNS, *(each.name for each in fields(Standing))}
        return {name: f"params.{name}" if name.casefold() in taken else name for name in names}

    def to_frame(self, *, all_runs: bool = False) -> "pd.DataFrame":
        """The runs that the race used, one to a row, by block and candidate. `all_runs` adds the others."""
        import pandas as pd

        runs = pd.DataFrame(
            listing.runs(self.name, db=self.db), columns=["candidate", "params", *RUN_COLUMNS, "details"]
        )
        if not all_runs:
            runs = runs[runs["used"].astype(bool)].drop_duplicates(["candidate", "block"], keep="last")
        runs = runs.sort_values(["block", "candidate", "run"], ignore_index=True).astype({"cost": float})
        columns = self.parameter_columns()
        first = runs.drop_duplicates("candidate")
        params = pd.DataFrame(first["params"].tolist(), index=first["candidate"], columns=list(columns))
        params = params.rename(columns=columns).loc[runs["candidate"]].reset_index(drop=True)
        details = runs["details"].dropna()
        details = pd.DataFrame(details.tolist(), index=details.index).add_prefix("details.")
        return pd.concat([runs[["candidate"]], params, runs[list(RUN_COLUMNS)], details], axis=1)

    def __str__(self) -> str:
        ending = f"stopped because {self.stop_reason}" if self.stop_reason else f"is {self.status}"
        return "\n".join([f"The race {self.name} {ending}.", *self._outcome(), self._effort()])

    def _outcome(self) -> list[str]:
        if not self.survivors or not self.survivors[0].runs:
            return ["There is no winner."]
        best, others = self.best, len(self.survivors) - 1
        if self.all_tied:
            return [
                f"There is no winner: on every block, all candidates had the same cost "
                f"(median {number(best.median)}), so the costs cannot tell them apart."
            ]
        title = "Winner" if self.stop_reason else "Leader"
        lines = [
            f"{title}: candidate {best.candidate} ({settings(best.params)})",
            f"  Ready to use: {self.arguments}",
            f"  On its own {counted(best.runs, 'run')}, which favour it: median {number(best.median)}, "
            f"mean {number(best.mean)}",
        ]
        if best.fresh_runs:
            lines.append(
                f"  On {counted(best.fresh_runs, 'fresh run')}: median {number(best.fresh_median)}, "
                f"mean {number(best.fresh_mean)}"
            )
        options = self.definition["options"]
        tested = options["eliminate"] and (self.blocks >= options["min_runs"] or options["budget"])
        standing = "Level with it" if tested else "No test was made. Still in the race"
        return [
            *lines,
            f"{standing}: {counted(others, 'other candidate')}, {self.identical:,} with identical costs.",
        ]

    def _effort(self) -> str:
        full = self.full_factorial
        line = f"Runs: {self.total_runs:,} on {counted(self.candidate_count, 'candidate')}"
        if full is None:
            line += f", of a budget of {self.definition['options']['budget']:,}"
        elif self.stop_reason:
            saved = full - self.total_runs
            line += f", which saved {saved:,} ({saved / full:.0%}) of the full factorial's {full:,}"
        spare = self.stored_runs - self.total_runs
        return f"{line}." + (
            f" {spare:,} more were made ahead or failed, and are stored too." if spare else ""
        )


def load(name: str, *, db: Location = None) -> Result:
    """A race as it stands now. Nothing is imported or run."""
    with opened(db) as database:
        name = find(database, name)["name"]
        with database.read() as connection:
            race = queries.race(connection, name) or {}
            events = queries.events(connection, race["id"])
            survivors = queries.best(connection, name, race["survivors"]) if race["survivors"] else []
        return Result(
            name=name,
            status=listing.status(database, race),
            stored_runs=race["heads"]["runs"].rows,
            candidate_count=race["candidates"],
            survivors=[Standing(**survivor) for survivor in survivors],
            definition={
                "target": current_target(race, events)[0],
                "space": race["space"],
                "options": current_options(race, events),
            },
            events=events,
            db=database.path or database.url.render_as_string(hide_password=False),
            **{
                key: race[key]
                for key in ("stop_reason", "total_runs", "blocks", "identical", "all_tied", "arguments")
            },
        )
