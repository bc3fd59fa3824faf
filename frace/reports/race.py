"""One self-contained page for any race."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from frace.errors import InputError, require
from frace.mining import Mining, Question
from frace.mining.analyse import analyse
from frace.mining.race_source import race_dataset, read_race
from frace.reports import (
    ablation,
    costs,
    course,
    failures,
    mining_page,
    operators,
    parameters,
    progress,
    records,
    summary,
)
from frace.reports.page import Section, check_page_path, render, write_page
from frace.reports.snapshot import Snapshot, snapshot
from frace.stored import opened
from frace.words import counted
from frace_storage.location import Location

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_MINED_RUNS = 200_000
MOST_IMAGE_BYTES = 3_400_000  # base64 adds a third, and the page stays under 5 MB
ELSEWHERE = "The command frace mine --out writes this part as a page of its own."


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    sections: list[Section] = field(repr=False)

    @property
    def figures(self) -> dict[str, list["Figure"]]:
        """The matplotlib figures, by the title of their section."""
        return {
            each.title: [image.figure for image in each.figures] for each in self.sections if each.figures
        }

    def html(self) -> str:
        return render(self.title, self.sections, self.subtitle)


def report(name: str, *, out: str | Path | None = None, db: Location = None) -> Report:
    """A race's report as it stands now, written to `out` if that is given."""
    if out is not None:
        check_page_path(out)
    with opened(db) as database:
        if out is not None and database.path and Path(out).exists() and Path(out).samefile(database.path):
            raise InputError(f"{out} is the race's database. Name another file for the report.")
        race = snapshot(database, name)
        made = Report(f"Race {race.result.name}", _moment(race), _sections(race))
    if out is not None:
        write_page(out, made.html())
    return made


def _moment(race: Snapshot) -> str:
    moment = f"As it stood on {race.at:%Y-%m-%d at %H:%M:%S} UTC: {race.result.status}, after "
    return moment + counted(race.result.total_runs, "run") + "."


def _sections(race: Snapshot) -> list[Section]:
    standings = [summary.standings(race), *failures.sections(race)]
    if not race.has_leader:  # then no figure could tell the candidates apart
        return [summary.result(race, None, None), *standings, records.definition(race)]
    course_of_leaders = progress.progress_of(race)
    sections = [progress.section(race, course_of_leaders)] if course_of_leaders else []
    sections += [
        *ablation.sections(race),
        *standings,
        *course.sections(race),
        costs.section(race),
        *parameters.sections(race),
    ]
    sections += [*operators.sections(race), records.comparisons(race), *records.fresh(race)]
    mining = None
    try:
        mining = _mined(race)
        findings = mining_page.sections(mining)
        if _image_bytes([*sections, *findings]) > MOST_IMAGE_BYTES:
            raise InputError(f"Its figures would take the page past 5 MB. {ELSEWHERE}")
    except InputError as error:
        findings = [Section("Which parameters matter", [f"Not mined here. {error}"])]
    return [summary.result(race, course_of_leaders, mining), *sections, *findings, records.definition(race)]


def _mined(race: Snapshot) -> Mining:
    require("sklearn", "mining")
    if len(race.runs) > MOST_MINED_RUNS:
        raise InputError(
            f"The race has over {MOST_MINED_RUNS:,} runs, which would make the report slow. {ELSEWHERE}"
        )
    return analyse(race_dataset([read_race(race.stored, Question(), race.taken)], Question()))


def _image_bytes(sections: list[Section]) -> int:
    return sum(len(image.png) for section in sections for image in section.figures)
