"""A stored race's runs as a table, at the moment that its summary describes."""

import json

import numpy as np
import pandas as pd

from frace.racing.records import Candidate
from frace.stored import StoredRace
from frace_storage import ledger, schema

_TYPES = {
    **dict.fromkeys(("trial", "candidate", "block"), int),
    **dict.fromkeys(("cost", "seconds", "cutoff"), float),
    "status": "category",
    "used": bool,
}


def total_at_summary(race: StoredRace, column: str) -> int:
    """One of the totals in `steps`. A live race may have taken more steps than its summary knows of."""
    step = race.summary.step
    rows = ledger.read(race.database, schema.steps, race.id, step, [column], after=max(step - 1, 0))
    return sum(total for (total,) in rows)


def used_runs(race: StoredRace, *, details: bool = False) -> pd.DataFrame:
    """In trial order. `cost` is what a run counts, lower being better, and a bound if it is `capped`.

    `instance` is a position in the race's instances. A run is `replaced` once it has been made again.
    """
    columns = [*_TYPES, *["details"] * details]
    rows = ledger.read(race.database, schema.runs, race.id, race.heads["runs"].rows, columns)
    runs = pd.DataFrame(list(rows), columns=columns, dtype=object).astype(_TYPES)
    runs = runs[runs.pop("used") & (runs["trial"] <= total_at_summary(race, "taken"))]
    runs = runs.sort_values("trial", ignore_index=True)
    seen = race.objective.observe_columns(runs["status"], runs["cost"], runs["seconds"], runs["cutoff"])
    return runs.assign(
        cost=np.where(np.isnan(seen.cost), np.inf, seen.cost),
        spent=seen.spent,
        capped=runs["status"] == "capped",
        replaced=runs.duplicated(["candidate", "block"], keep="last"),
        instance=_instance_positions(race, runs["block"]),
    )


def _instance_positions(race: StoredRace, blocks: pd.Series) -> np.ndarray:
    if len(race.options.instances) < 2 or blocks.empty:
        return np.zeros(len(blocks), int)
    known = race.definition.blocks
    positions = [known[block].instance_number - 1 for block in range(1, blocks.max() + 1)]
    return np.array(positions)[blocks - 1]


def candidates(race: StoredRace) -> dict[int, Candidate]:
    rows = ledger.read(race.database, schema.candidates, race.id, race.summary.candidates, ["params"])
    return {number: json.loads(params) for number, (params,) in enumerate(rows, 1)}
