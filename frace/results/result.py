"""A stored race, as `race`, `tune`, `resume` and `load` return it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from frace.errors import FraceError
from frace.options import BUDGETS
from frace.racing.findings import DEFAULT, NOT_STORED, BetterMean, Findings, findings
from frace.racing.standings import summarise
from frace.racing.verdicts import Verdict
from frace.results import listing
from frace.results.entrants import on_fresh_runs, validations
from frace.results.exports import run_frame
from frace.results.listing import Standing
from frace.results.validation import DEFAULT_LABEL, fresh_verdict, label
from frace.results.wording import Wording, why_no_winner, worded
from frace.stored import StoredRace, find, opened, rows
from frace.stored.replay import Replay
from frace.words import counted
from frace_storage import ledger, schema
from frace_storage.location import Location
from frace_storage.queries import Record

if TYPE_CHECKING:
    import pandas as pd

    from frace.space import Space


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
    level: int  # other survivors that a test could not tell from the winner
    default: Standing | None = field(repr=False)  # the first starting candidate
    verdict: Verdict | None = field(repr=False)  # against the default: on fresh runs once both have them
    baselines: dict[str, Verdict] = field(repr=False)  # the winner against each that is validated
    better_mean: BetterMean | None = field(repr=False)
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
            raise FraceError(f"The race {self.name!r} has no winner: {why_no_winner(self)}.")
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
        with opened(self.db) as database:
            race = find(database, self.name)
            stored = ledger.read(database, schema.comparisons, race.id, race.heads["comparisons"].rows)
            made = [(row[0], row[2], rows.comparison(row[2:])) for row in stored]
        return [
            {"comparison": position, "block": block, **vars(each), "blocks": list(each.blocks)}
            for position, block, each in made
        ]

    def to_frame(self, *, all_runs: bool = False) -> "pd.DataFrame":
        """The runs that the race used, one to a row, by block and candidate. `all_runs` adds the others."""
        return run_frame(self.name, self.db, all_runs=all_runs)

    @property
    def wording(self) -> Wording:
        return worded(self)

    def __str__(self) -> str:
        return str(self.wording)


def result_of(race: StoredRace, space: "Space | None" = None) -> Result:
    """`space` has the objects that stand behind the labels of its values."""
    space, summary, database = space or race.definition.space, race.summary, race.database
    survivors = [each for each in race.standings(max(summary.survivors, 1)) if each["survivor"]]
    fresh, found = {label(each): each for each in validations(race)}, _findings(race)
    baselines = _against_baselines(survivors[0]["candidate"], fresh) if survivors else {}
    default = race.standings(candidate=DEFAULT)[0] if space.start else None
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
        level=found.level,
        default=_standing(default, space, fresh) if default else None,
        verdict=baselines.get(DEFAULT_LABEL, found.verdict),
        baselines=baselines,
        better_mean=found.better_mean,
        notes=[*space.notes(), *_earlier_runs(race)],
        arguments=summary.arguments or "",
        survivors=[_standing(each, space, fresh) for each in survivors],
        definition={
            "target": race.target,
            "space": race.first["space"],
            "options": race.options.model_dump(),
        },
        events=[event._asdict() for event in race.events],
        db=database.path or database.url.render_as_string(hide_password=False),
    )


def against_default(race: StoredRace, *, own: bool = False) -> Verdict | None:
    """The winner's verdict. With `own`, on the race's own runs although there are fresh ones."""
    if not race.first["space"]["start"]:
        return None
    return _findings(race).verdict if own else result_of(race).verdict


def _standing(row: Record, space: "Space", fresh: dict[str, StoredRace]) -> Standing:
    row = row | {"params": space.real(row["params"])}
    if str(row["candidate"]) not in fresh:
        baseline = fresh.get(DEFAULT_LABEL) if row["candidate"] == DEFAULT else None
        figures = baseline.standings(1)[0] if baseline and baseline.summary.blocks else {}
        row |= {f"fresh_{key}": figures.get(key) for key in ("runs", "median", "mean")}
    return Standing(**row)


def _against_baselines(winner: int, fresh: dict[str, StoredRace]) -> dict[str, Verdict]:
    baselines = {
        key: each for key, each in fresh.items() if each.summary.blocks and not each.parent_candidate
    }
    if not (baselines and str(winner) in fresh and fresh[str(winner)].summary.blocks):
        return {}
    own = on_fresh_runs(fresh[str(winner)])
    return {key: fresh_verdict(own, on_fresh_runs(each), winner) for key, each in baselines.items()}


def _findings(race: StoredRace) -> Findings:
    if race.summary.findings != NOT_STORED:
        return Findings.from_json(race.summary.findings)
    try:
        history = Replay(race).whole()
    except (LookupError, TypeError, ValueError):  # edited rows can hold anything, and the audit names them
        return Findings()
    return findings(history, race.options, summarise(history, race.options)[1][0], race.definition.space)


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
