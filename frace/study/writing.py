"""The study's files."""

from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from frace.study import tables
from frace.study.claims import MARGIN, Claim
from frace.study.evidence import Evidence
from frace.study.paper import PATH, ROAD
from frace.study.plots import box_plot
from frace.study.tables import Row

PAGE = "study.md"
TABLE_NUMBERS = {PATH: 3, ROAD: 4}
FAMILIES = {"rules": "selection rules under xabs", "schemes": "credit schemes under dmab"}


def write(folder: Path, evidence: Evidence, claims: list[Claim]) -> list[Path]:
    """Returns the files, the page first."""
    problems = evidence.plan.problems
    tests = [row for problem in problems for row in tables.tests(evidence, problem)]
    parts = [tables.parts(claim) for claim in claims]
    sheets = {
        "table2": tables.races(evidence),
        **{f"table{TABLE_NUMBERS[problem]}": tables.winners(evidence, problem) for problem in problems},
        "tests": tests,
        "claims": tables.verdicts(claims),
        "claim-parts": [{"claim": number} | row for number, rows in enumerate(parts, 1) for row in rows],
    }
    files = [folder / PAGE]
    for name, rows in sheets.items():
        files.append(folder / f"{name}.csv")
        pd.DataFrame(rows, dtype=object).to_csv(files[-1], index=False)
    figures = []
    for problem in problems:
        for family, entries in tables.families(evidence, problem).items():
            title = f"{problem}: {FAMILIES[family]}"
            files.append(folder / f"{problem}-{family}.png")
            box_plot(evidence, entries, title).savefig(files[-1])
            rows = [_readable(row) for row in tests if (row["problem"], row["family"]) == (problem, family)]
            figures.append({"title": title, "file": files[-1].name, "tests": rows})
    page = _template().render(
        plan=evidence.plan, sheets=sheets, parts=parts, figures=figures, numbers=TABLE_NUMBERS, margin=MARGIN
    )
    files[0].write_text(page, encoding="utf-8")
    return files


def _template() -> Any:
    environment = Environment(
        loader=PackageLoader(__package__, "."), undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["table"] = markdown
    return environment.get_template(f"{PAGE}.jinja")


def markdown(rows: list[Row]) -> str:
    columns = [name for name in rows[0] if any(row[name] not in (None, "") for row in rows)]
    rules = ["---" if any(isinstance(row[name], str) for row in rows) else "---:" for name in columns]
    lines = [[name.replace("_", " ") for name in columns], rules]
    lines += [[_cell(row[name]) for name in columns] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: Any) -> str:
    if isinstance(value, str | None):
        return value or ""
    return f"{value:.2g}" if 0 < abs(value) < 1 else f"{value:,.0f}"


def _readable(test: Row) -> Row:
    return {
        "runs": test["kind"],
        **{key: test[key] for key in ("first", "second", "better")},
        "superiority": "{superiority:.2f} [{superiority_low:.2f}, {superiority_high:.2f}]".format(**test),
        "signed-rank p": test["p_signed_rank_holm"],
        "rank-sum p": test["p_rank_sum_holm"],
        "KS p": test["p_ks_holm"],
    }
