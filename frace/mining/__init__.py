"""Which parameters matter, after van Rijn, Wang, van Stein and Bäck (GECCO 2017)."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from frace.errors import InputError, require
from frace.formats.tables import SUFFIXES, read_table
from frace.mining.analyse import analyse
from frace.mining.dataset import Dataset, Question
from frace.mining.race_source import race_dataset, read_race
from frace.mining.result import Mining
from frace.mining.table_source import table_dataset
from frace.results.result import Result
from frace.stored import find, opened
from frace_storage.location import Location

__all__ = ["Mining", "Question", "Source", "mine"]

Source: TypeAlias = str | Path | pd.DataFrame | Result


def mine(sources: Sequence[Source], db: Location, question: Question) -> Mining:
    require("sklearn", "mining")
    return analyse(_dataset(sources, db, question), question.trees)


def _is_table(source: Source) -> bool:
    if isinstance(source, str):
        return source.lower().endswith(SUFFIXES) or (os.sep in source and Path(source).exists())
    return not isinstance(source, Result)


def _dataset(sources: Sequence[Source], db: Location, question: Question) -> Dataset:
    if not sources or (len(sources) > 1 and any(map(_is_table, sources))):
        raise InputError("Give one or more races, or a single table.")
    first = sources[0]
    if isinstance(first, pd.DataFrame):
        return table_dataset("a table", first, question)
    if not isinstance(first, Result) and _is_table(first):
        return table_dataset(Path(first).name, read_table(first), question)
    races = []
    for source in sources:
        name, location = (source.name, source.db) if isinstance(source, Result) else (str(source), db)
        with opened(location) as database:
            races.append(read_race(find(database, name), question))
    return race_dataset(races, question)
