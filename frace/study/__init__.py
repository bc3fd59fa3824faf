"""The experiment of Fialho, Schoenauer and Sebag (GECCO 2009), as a user of the public API."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import frace
from frace.study import tables
from frace.study.claims import claims
from frace.study.evidence import Evidence
from frace.study.plan import FRESH_RUNS, Names, plan, run_races
from frace.study.writing import write

__all__ = ["Study", "run"]

DATABASE = "study.db"


@dataclass(frozen=True)
class Study:
    claims: list[dict[str, Any]]
    files: list[Path]  # the Markdown page first
    db: str | os.PathLike[str]


def run(
    out: str | os.PathLike[str],
    *,
    problem: Names = None,
    selection: Names = None,
    credit: Names = None,
    cap: int | None = None,
    seed: int = 0,
    fresh_runs: int = FRESH_RUNS,
    db: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    progress: bool = False,
) -> Study:
    """Race, validate and write the results into the folder `out`. The same call again resumes."""
    wanted, folder = plan(problem, selection, credit, cap, seed, fresh_runs), Path(out)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise frace.InputError(f"Cannot make the folder {folder}: {error.strerror}. Name another.") from None
    db = db or os.environ.get("FRACE_DB") or folder / DATABASE
    if Path(db).suffix in (".md", ".csv", ".png"):
        raise frace.InputError(f"The study's results could overwrite a database named {db}. End it in .db.")
    try:
        run_races(wanted, db, jobs, progress)
        evidence = Evidence(wanted, db)
        judged = claims(evidence)
        return Study(tables.verdicts(judged), write(folder, evidence, judged), db)
    except KeyboardInterrupt:
        raise frace.Interrupted(
            "Interrupted. The finished runs are stored: the same `frace study` command goes on from here."
        ) from None
