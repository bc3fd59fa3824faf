"""A race's runs as a table, column by column, since a race may have a million."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from frace.garbage import rarely_collected
from frace.stored import StoredRace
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


def spread(values: list[Any], names: Mapping[str, str]) -> Columns:
    """A column for each of the dictionaries' keys, under the name that `names` gives it."""
    return {column: [each.get(key) if each else None for each in values] for key, column in names.items()}


def with_parameters(pages: Iterator[Columns], names: Mapping[str, str]) -> Iterator[Columns]:
    """Also a column for each detail of the first page's runs. All details stay in `details`."""
    details = None
    for page in pages:
        if details is None:
            details = {key: f"details.{key}" for each in page["details"] for key in each or ()}
        yield page | spread(page["params"], names) | spread(page["details"], details)


@rarely_collected()
def run_frame(race: StoredRace, names: Mapping[str, str], *, all_runs: bool) -> "pd.DataFrame":
    """By block and candidate. `names` gives each parameter's column."""
    import pandas as pd

    columns: Columns = {name: [] for name in ("candidate", "params", *RUN_COLUMNS, "details")}
    for page in race.run_pages():
        for name, column in columns.items():
            column += page[name]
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
