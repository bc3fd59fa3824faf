"""The figures of a race's fresh runs, with intervals, beside the race's own."""

import math

import numpy as np
from scipy.special import bdtr, stdtrit

from frace.database import find, opened
from frace.results.listing import runs
from frace_storage import queries
from frace_storage.location import Location
from frace_storage.queries import Record

CONFIDENCE = 0.95

Interval = tuple[float | None, float | None]


def validation(name: str, *, db: Location = None) -> list[Record]:
    """One row per validated candidate, best in the race first, then the baselines. Nothing is run."""
    with opened(db) as database:
        race = find(database, name)
        with database.read() as connection:
            entrants = [
                (
                    child,
                    queries.best(connection, child["name"])[0],
                    child["parent_candidate"]
                    and queries.best(connection, race["name"], candidate=child["parent_candidate"])[0],
                )
                for child in queries.children(connection, race["id"])
            ]
    entrants.sort(key=lambda entrant: entrant[2]["place"] if entrant[2] else math.inf)
    return [_row(child, fresh, own or {}, db) for child, fresh, own in entrants if fresh["runs"]]


def median_interval(costs: np.ndarray) -> Interval:
    """Between order statistics, so it assumes no distribution. It takes six runs."""
    ordered = np.sort(costs)
    outside = int((bdtr(np.arange(len(costs)), len(costs), 0.5) <= (1 - CONFIDENCE) / 2).sum())
    return (float(ordered[outside - 1]), float(ordered[-outside])) if outside else (None, None)


def mean_interval(costs: np.ndarray) -> Interval:
    """Student's t."""
    if len(costs) < 2 or not np.isfinite(costs).all():
        return None, None
    half = stdtrit(len(costs) - 1, (1 + CONFIDENCE) / 2) * costs.std(ddof=1) / math.sqrt(len(costs))
    return float(costs.mean() - half), float(costs.mean() + half)


def counted_cost(cost: float | None, maximize: bool) -> float:
    """A stored cost as the standings count it: a run without one is the worst possible."""
    return (-math.inf if maximize else math.inf) if cost is None or cost == math.inf else cost


def is_capped(run: Record) -> bool:
    """Whether a run was cut off: by the race's timeout, or by the target's own cap."""
    return run["status"] == "timeout" or (run["details"] or {}).get("solved") is False


def _row(child: Record, fresh: Record, own: Record, db: Location) -> Record:
    used = {run["block"]: run for run in runs(child["name"], db=db) if run["used"]}.values()
    costs = np.array([counted_cost(run["cost"], child["options"]["maximize"]) for run in used])
    (median_low, median_high), (mean_low, mean_high) = median_interval(costs), mean_interval(costs)
    return {
        "validation": child["name"],
        "candidate": child["parent_candidate"],
        "baseline": None if own else child["name"].rpartition("/")[2],
        "params": fresh["params"],
        "own_runs": own.get("runs"),
        "own_median": own.get("median"),
        "own_mean": own.get("mean"),
        "fresh_runs": fresh["runs"],
        "fresh_median": fresh["median"],
        "median_low": median_low,
        "median_high": median_high,
        "fresh_mean": fresh["mean"],
        "mean_low": mean_low,
        "mean_high": mean_high,
        "capped": sum(map(is_capped, used)),
        "failed": sum(run["status"] in ("failed", "rejected") for run in used),
    }
