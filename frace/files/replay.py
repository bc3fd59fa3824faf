"""A race on a table of earlier results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from frace.files import Setup
from frace.options import MAX_RUNS
from frace.space import ListedSpace, Space
from frace.targets.table import TableTarget


def read_results(path: str | Path, cost: str = "cost", parameters: Sequence[str] | None = None) -> Setup:
    """The candidates that the table holds, raced on its blocks, each at most once."""
    target = TableTarget(str(path), cost, list(parameters) if parameters else None)
    results = target.results
    options: dict[str, Any] = {"instances": results.blocks, "deterministic": True}
    if results.numbered:  # the record of a race, to be replayed in its order and to its end
        options["shuffle"] = False
        if len(results.blocks) > MAX_RUNS:
            options["max_runs"] = len(results.blocks)
    listed = ListedSpace(results.candidates, results.parameters)
    product = Space(listed.parameters)
    is_grid = product.size() == listed.size() and product.grid() == listed.grid()
    return Setup(target, product if is_grid else listed, options)
