"""Which parameters matter, after van Rijn, Wang, van Stein and Bäck (GECCO 2017)."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from frace.api.races import load
from frace.errors import InputError, require
from frace.files.tables import read_table
from frace.mining.analyse import analyse, check_trees
from frace.mining.page import sections, write
from frace.mining.race_source import race_sample
from frace.mining.result import Mining
from frace.mining.sample import Request, Sample
from frace.mining.table_source import table_sample
from frace.pages import check_page_path
from frace.results.result import Result
from frace_storage.location import Location

__all__ = ["Mining", "mine", "sections"]

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".gz")

Source: TypeAlias = str | Path | pd.DataFrame | Result
Names = str | Sequence[str] | None


def mine(
    *sources: Source,
    db: Location = None,
    cost: str | None = None,
    by: Names = None,
    parameters: Names = None,
    trees: int | None = None,
    maximize: bool = False,
    ert_max: float | None = None,
    all_runs: bool = False,
    out: str | Path | None = None,
) -> Mining:
    """Mine stored races, or one table of configurations and costs (a CSV's path or a DataFrame).

    `by` names the columns that set experiments apart, and `out` the HTML page to write.
    """
    require("sklearn", "mining")
    check_trees(trees)
    if out is not None:
        check_page_path(out)
    if ert_max is not None and (cost or maximize or not 0 < ert_max < math.inf):
        raise InputError(
            "--ert-max is the runs times the budget, above 0, and replaces --cost and --maximize."
        )
    request = Request(cost, _names(by), _names(parameters), maximize, ert_max, all_runs)
    mining = analyse(_sample(sources, db, request), trees)
    if out is not None:
        write(mining, out)
    return mining


def _names(given: Names) -> list[str] | None:
    if isinstance(given, str):
        return [name.strip() for name in given.split(",") if name.strip()]
    return None if given is None else list(given)


def _is_table(source: Source) -> bool:
    if isinstance(source, str):
        return source.lower().endswith(TABLE_SUFFIXES) or (os.sep in source and Path(source).exists())
    return not isinstance(source, Result)


def _sample(sources: Sequence[Source], db: Location, request: Request) -> Sample:
    if not sources or (len(sources) > 1 and any(map(_is_table, sources))):
        raise InputError("Give one or more races, or a single table.")
    first = sources[0]
    if isinstance(first, pd.DataFrame):
        return table_sample("a table", first, request)
    if not isinstance(first, Result) and _is_table(first):
        return table_sample(Path(first).name, read_table(first), request)
    results = [each if isinstance(each, Result) else load(str(each), db=db) for each in sources]
    if len({result.name for result in results}) < len(results):
        raise InputError("A race's name occurs twice. Give each race once.")
    return race_sample(results, request)
