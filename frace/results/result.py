"""A stored race, as `race`, `tune`, `resume` and `load` return it."""

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from frace.errors import FraceError
from frace.options import BUDGETS
from frace.results import listing
from frace.stored import StoredRace, find, opened
from frace.words import counted, number, settings
from frace_storage import ledger, schema
from frace_storage.location import Location
from frace_storage.queries import Record

if TYPE_CHECKING:
    import pandas as pd

    from frace.space import Space

RUN_COLUMNS = (
    "block",
    "instance",
    "seed",
    "status",
    "cost",
    "seconds",
    "used",
    "run",
    "message",
    "trial",
    "cutoff",
)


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
    finished: int  # its runs that gave a cost
    capped: int  # while there are any, its median and mean are unknown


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
    failed: int  # of the runs that the race used, as are the next two
    timeouts: int
    capped: int
    spent: float  # what counts against a time budget
    notes: list[str] = field(repr=False)
    arguments: str = field(repr=False)  # the winner, ready to paste
    survivors: list[Standing] = field(repr=False)
    definition: dict[str, Any] = field(repr=False)  # target, space and options, as they now stand
    events: list[Record] = field(repr=False)
    db: Location = field(repr=False)

    @property
    def has_winner(self) -> bool:
        return bool(self.survivors and self.survivors[0].finished)

    @property
    def samples(self) -> bool:
        """Whether it has a budget."""
        return any(self.definition["options"][key] is not None for key in BUDGETS)

    @property
    def best(self) -> Standing:
        if not self.has_winner:
            raise FraceError(f"The race {self.name!r} has no winner: {self._why_no_winner()}.")
        return self.survivors[0]

    @property
    def full_factorial(self) -> int | None:
        """The runs that every candidate on every block would take; None under a budget."""
        options = self.definition["options"]
        if self.samples:
            return None
        blocks = max(len(options["instances"]), 1) if options["deterministic"] else options["max_runs"]
        return self.candidate_count * min(blocks, options["max_runs"])

    def candidates(self) -> list[Record]:
        """Every candidate's standing, best first."""
        return listing.best(self.name, db=self.db)

    def comparisons(self) -> list[Record]:
        """Every decision with its evidence, in order."""
        from frace.stored import rows

        with opened(self.db) as database:
            race = find(database, self.name)
            stored = ledger.read(database, schema.comparisons, race.id, race.heads["comparisons"].rows)
            made = [(row[0], row[2], rows.comparison(row[2:])) for row in stored]
        return [
            {"comparison": position, "block": block, **vars(each), "blocks": list(each.blocks)}
            for position, block, each in made
        ]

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
            runs = runs[runs["used"].astype(bool)]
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
        return "\n".join([f"The race {self.name} {ending}.", *self._outcome(), *self.notes, *self._effort()])

    def _why_no_winner(self) -> str:
        if not self.survivors:
            return self.stop_reason or "no candidate is left"
        return (
            "no run has finished with a cost"
            if self.failed or self.timeouts or self.capped
            else "it has no results yet"
        )

    def _outcome(self) -> list[str]:
        if not self.has_winner:
            return [f"There is no winner: {self._why_no_winner()}."]
        best = self.best
        if self.all_tied:
            return [
                f"There is no winner: on every block, all candidates had the same cost "
                f"(median {number(best.median)}), so the costs cannot tell them apart."
            ]
        figures = f"median {number(best.median)}, mean {number(best.mean)}"
        title = "Winner" if self.stop_reason else "Leader"
        lines = [
            f"{title}: candidate {best.candidate} ({settings(best.params)})",
            f"  Ready to use: {self.arguments}",
            f"  On its own {counted(best.runs, 'run')}, which favour it: "
            + (f"no median or mean, with {best.capped:,} capped" if best.capped else figures),
        ]
        if best.fresh_runs:
            lines.append(
                f"  On {counted(best.fresh_runs, 'fresh run')}: median {number(best.fresh_median)}, "
                f"mean {number(best.fresh_mean)}"
            )
        return [*lines, self._rivals()]

    def _rivals(self) -> str:
        options, others = self.definition["options"], sum(bool(each.runs) for each in self.survivors[1:])
        tested = options["eliminate"] and min(each.runs for each in self.survivors) >= options["min_runs"]
        standing = (
            "Still in the race"
            if not self.stop_reason
            else "Level with it"
            if tested or not others
            else "No test was made. Still in the race"
        )
        return f"{standing}: {counted(others, 'other candidate')}, {self.identical:,} with identical costs."

    def _effort(self) -> list[str]:
        full, options = self.full_factorial, self.definition["options"]
        line = f"Runs: {self.total_runs:,} on {counted(self.candidate_count, 'candidate')}"
        if options["budget"]:
            line += f", of a budget of {options['budget']:,}"
        elif full and self.stop_reason and (saved := full - self.total_runs) >= 0:
            line += f", which saved {saved:,} ({saved / full:.0%}) of the full factorial's {full:,}"
        if options["time_budget"]:
            line += f", taking {number(self.spent)} of a time budget of {number(options['time_budget'])}"
        spare = self.stored_runs - self.total_runs
        lines = [f"{line}." + f" {spare:,} more were made ahead or failed, and are stored too." * bool(spare)]
        unfinished = {"failed": self.failed, "timed out": self.timeouts, "were capped": self.capped}
        if listed := [f"{count:,} {what}" for what, count in unfinished.items() if count]:
            lines.append(f"Of these runs, {' and '.join(listed)}.")
        return lines


def result_of(race: StoredRace, space: "Space | None" = None) -> Result:
    """`space` has the objects that stand behind the labels of its values."""
    space, summary, database = space or race.definition.space, race.summary, race.database
    survivors = [each for each in race.standings(max(summary.survivors, 1)) if each["survivor"]]
    return Result(
        name=race.name,
        status=listing.status(race),
        stop_reason=summary.stop_reason,
        total_runs=summary.total_runs,
        stored_runs=race.heads["runs"].rows,
        blocks=summary.blocks,
        candidate_count=summary.candidates,
        identical=summary.identical,
        all_tied=summary.all_tied,
        failed=summary.failed,
        timeouts=summary.timeouts,
        capped=summary.capped,
        spent=summary.spent,
        notes=[*space.notes(), *_earlier_runs(race)],
        arguments=summary.arguments or "",
        survivors=[Standing(params=space.real(each.pop("params")), **each) for each in survivors],
        definition={
            "target": race.target,
            "space": race.first["space"],
            "options": race.options.model_dump(),
        },
        events=[event._asdict() for event in race.events],
        db=database.path or database.url.render_as_string(hide_password=False),
    )


def _earlier_runs(race: StoredRace) -> list[str]:
    """Old costs must never pass for those of the present target."""
    accepted = [each for each in race.events if each.kind == "target" and "earlier_race" not in each.detail]
    if not accepted or accepted[-1].detail.get("earlier_runs") == 0:
        return []
    runs = accepted[-1].detail.get("earlier_runs")
    which = "Some of the stored runs" if runs is None else f"The first {counted(runs, 'stored run')}"
    return [
        f"The target was changed at {accepted[-1].at}. {which} came before that, so these figures rest on "
        "the earlier target too."
    ]
