"""`frace.mine`: mining, and its page if one is asked for."""

from collections.abc import Sequence
from pathlib import Path

from frace import mining
from frace.reports.page import check_page_path, render, write_page
from frace_storage.location import Location

Names = str | Sequence[str] | None


def mine(
    *sources: mining.Source,
    db: Location = None,
    cost: str | None = None,
    by: Names = None,
    parameters: Names = None,
    trees: int | None = None,
    maximize: bool = False,
    ert_max: float | None = None,
    all_runs: bool = False,
    out: str | Path | None = None,
) -> mining.Mining:
    """Mine stored races, or one table of configurations and costs (a file's path or a DataFrame).

    `by` names the columns that set experiments apart, and `out` the HTML page to write.
    """
    if out is not None:
        check_page_path(out)
    question = mining.Question(cost, _names(by), _names(parameters), maximize, ert_max, all_runs, trees)
    found = mining.mine(sources, db, question)
    if out is not None:
        from frace.reports.mining_page import sections  # matplotlib takes a while to load

        write_page(out, render(f"Which parameters matter: {found.title}", sections(found)))
    return found


def _names(given: Names) -> list[str] | None:
    if isinstance(given, str):
        return [name.strip() for name in given.split(",") if name.strip()]
    return None if given is None else list(given)
