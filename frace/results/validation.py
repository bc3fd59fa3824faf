"""The figures of a race's fresh runs, with intervals, beside the race's own."""

import math

import numpy as np
from scipy.special import bdtr, stdtrit

from frace.stored import StoredRace, find, opened
from frace_storage.location import Location
from frace_storage.queries import Record

CONFIDENCE = 0.95

Interval = tuple[float | None, float | None]


def validation(name: str, *, db: Location = None) -> list[Record]:
    """One row per validated candidate, best in the race first, then the baselines. Nothing is run."""
    with opened(db) as database:
        race = find(database, name)
        return [_row(child, fresh, own) for child, fresh, own in validated(race)]


def validated(race: StoredRace) -> list[tuple[StoredRace, Record, Record]]:
    """The validations that have runs, each with its only standing and, unless a baseline, the race's own."""
    found = [
        (
            child,
            child.standings(1)[0],
            race.standings(candidate=child.parent_candidate)[0] if child.parent_candidate else {},
        )
        for child in race.children()
    ]
    return sorted(
        (each for each in found if each[1]["runs"]), key=lambda each: each[2].get("place", math.inf)
    )


def median_interval(costs: np.ndarray) -> Interval:
    """Between order statistics, so it assumes no distribution. It takes six runs."""
    ordered = np.sort(costs)
    outside = int((bdtr(np.arange(len(costs)), len(costs), 0.5) <= (1 - CONFIDENCE) / 2).sum())
    return (float(ordered[outside - 1]), float(ordered[-outside])) if outside else (None, None)


def mean_interval(costs: np.ndarray) -> Interval:
    """Student's t."""
    if len(costs) < 2 or not np.isfinite(costs).all():
        return None, None
    scale = max(float(np.abs(costs).max()), 1.0)  # the squares of the largest floats would overflow
    mean, spread = float((costs / scale).mean()), float((costs / scale).std(ddof=1))
    half = float(stdtrit(len(costs) - 1, (1 + CONFIDENCE) / 2)) * spread / math.sqrt(len(costs))
    return (mean - half) * scale, (mean + half) * scale


def counted_cost(race: StoredRace, run: Record) -> float:
    """A run's cost as the standings count it, in the target's own terms. A capped run's is a lower bound."""
    objective = race.objective
    cost = objective.observe(run["status"], run["cost"], run["seconds"], run["cutoff"]).cost
    return objective.sign * (math.inf if math.isnan(cost) else cost)


def is_capped(run: Record) -> bool:
    """Whether a run was cut off: by the race's timeout or a limit, or by the target's own cap."""
    return run["status"] in ("timeout", "capped") or (run["details"] or {}).get("solved") is False


def _row(child: StoredRace, fresh: Record, own: Record) -> Record:
    used = [run for run in child.runs() if run["used"]]
    costs = np.array([counted_cost(child, run) for run in used])
    (median_low, median_high), (mean_low, mean_high) = median_interval(costs), mean_interval(costs)
    return {
        "validation": child.name,
        "candidate": child.parent_candidate,
        "baseline": None if own else child.name.rpartition("/")[2],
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
