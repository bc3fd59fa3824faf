"""A race's runs as a table, column by column, since a race may have a million."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from frace.formats.csv_text import csv_text
from frace.garbage import rarely_collected
from frace.results.listing import Standing, run_pages
from frace.stored import find, opened
from frace_storage.location import Location
from frace_storage.queries import Columns

if TYPE_CHECKING:
    import pandas as pd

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


def parameter_columns(name: str, db: Location) -> dict[str, str]:
    """Each parameter's column in a table of a race: its name, unless a column of ours has that."""
    with opened(db) as database:
        names = [parameter["name"] for parameter in find(database, name).first["space"]["parameters"]]
    taken = {"details", *RUN_COLUMNS, *(each.name for each in fields(Standing))}
    return {name: f"params.{name}" if name.casefold() in taken else name for name in names}


def run_csv(name: str, db: Location, **filters: Any) -> Iterator[str]:
    """Each detail of the first page's runs gets a column, and all stay in `details`."""
    names, pages = parameter_columns(name, db), run_pages(name, db, **filters)
    first = list(islice(pages, 1))
    details = {key: f"details.{key}" for page in first for each in page["details"] for key in each or ()}
    figures = [each for each in RUN_COLUMNS if each != "run"]
    whole = (
        page | _spread(page["params"], names) | _spread(page["details"], details)
        for page in chain(first, pages)
    )
    columns = ["candidate", *names.values(), *figures, *details.values(), "details"]
    return csv_text(whole, list(dict.fromkeys(columns)))


def _spread(values: list[Any], names: Mapping[str, str]) -> Columns:
    """A column for each of the dictionaries' keys, under the name that `names` gives it."""
    return {column: [each.get(key) if each else None for each in values] for key, column in names.items()}


@rarely_collected()
def run_frame(name: str, db: Location, *, all_runs: bool) -> "pd.DataFrame":
    """By block and candidate."""
    import pandas as pd

    names = parameter_columns(name, db)
    columns: Columns = {key: [] for key in ("candidate", "params", *RUN_COLUMNS, "details")}
    for page in run_pages(name, db):
        for key, column in columns.items():
            column += page[key]
    by_candidate = dict(zip(columns["candidate"], columns.pop("params"), strict=True))
    runs = pd.DataFrame(columns).astype({"cost": float, "cutoff": float, "used": bool})
    runs = runs if all_runs else runs[runs["used"]]
    runs = runs.sort_values(["block", "candidate", "run"], ignore_index=True)
    first = runs["candidate"].unique()
    params = pd.DataFrame([by_candidate[each] for each in first], index=first, columns=list(names))
    params = params.rename(columns=names).loc[runs["candidate"]].reset_index(drop=True)
    details = runs["details"].dropna()
    details = pd.DataFrame(details.tolist(), index=details.index).add_prefix("details.")
    return pd.concat([runs[["candidate"]], params, runs[list(RUN_COLUMNS)], details], axis=1)
