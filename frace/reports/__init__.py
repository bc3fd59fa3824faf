"""One self-contained page for any race."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from frace.errors import InputError
from frace.pages import Section, check_page_path, render, write_page
from frace.reports import costs, course, operators, parameters, summary
from frace.reports.snapshot import Snapshot, snapshot
from frace_storage.location import Location

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["Report", "report"]

MOST_MINED_RUNS = 200_000
MOST_IMAGE_BYTES = 3_400_000  # base64 adds a third, and the page stays under 5 MB


@dataclass(frozen=True)
class Report:
    title: str
    sections: list[Section] = field(repr=False)

    @property
    def figures(self) -> dict[str, list["Figure"]]:
        """The matplotlib figures, by the title of their section."""
        return {
            each.title: [image.figure for image in each.figures] for each in self.sections if each.figures
        }

    def html(self) -> str:
        return render(self.title, self.sections)


def report(name: str, *, out: str | Path | None = None, db: Location = None) -> Report:
    """A race's report as it stands now, written to `out` if that is given."""
    if out is not None:
        check_page_path(out)
    race = snapshot(name, db)
    database = Path(str(race.result.db))
    if out is not None and Path(out).exists() and database.exists() and database.samefile(out):
        raise InputError(f"{out} is the race's database. Name another file for the report.")
    sections = [summary.result(race), *summary.failures(race)]
    if any(each["runs"] for each in race.standings[: costs.TOP]):
        sections += [*course.sections(race), costs.section(race), *parameters.sections(race)]
        sections += [*operators.sections(race), summary.comparisons(race), *summary.fresh(race)]
        sections += _mining(race, MOST_IMAGE_BYTES - _image_bytes(sections))
    made = Report(f"Race {race.result.name}", [*sections, summary.definition(race)])
    if out is not None:
        write_page(out, made.title, made.sections)
    return made


def _mining(race: Snapshot, room: int) -> list[Section]:
    from frace import mining

    reason = "The command frace mine --out writes this part as a page of its own."
    if len(race.runs) > MOST_MINED_RUNS:
        reason = f"The race has over {MOST_MINED_RUNS:,} runs, which would make the report slow. {reason}"
    else:
        try:
            sections = mining.sections(mining.mine(race.result))
        except InputError as error:
            reason = str(error)
        else:
            if _image_bytes(sections) <= room:
                return sections
            reason = f"Its figures would take the page past 5 MB. {reason}"
    return [Section("Which parameters matter", [f"Not mined here. {reason}"])]


def _image_bytes(sections: list[Section]) -> int:
    return sum(len(image.png) for section in sections for image in section.figures)
