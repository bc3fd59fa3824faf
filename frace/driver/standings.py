"""The standings and the summary of a race, worked out from what its policy has been told."""

import math
from typing import Any

import numpy as np

from frace.driver.state import RaceState
from frace.racing.policy import Floats


def summarise(state: RaceState) -> tuple[dict[str, Any], list[tuple[Any, ...]]]:
    """A row of `summaries`, and the rows of `standings`, best first."""
    candidates, blocks = np.array(state.told_candidates, dtype=int), np.array(state.told_blocks, dtype=int)
    costs = np.array(state.told_costs, dtype=float)
    costs[np.isnan(costs)] = np.inf
    size = len(state.policy.candidates) + 1
    runs = np.bincount(candidates, minlength=size)
    last_block = np.zeros(size, dtype=int)
    np.maximum.at(last_block, candidates, blocks)
    with np.errstate(all="ignore"):
        means = np.bincount(candidates, costs, size) / runs
        medians = _medians(candidates, costs, runs)
    figures = zip(
        runs.tolist(), last_block.tolist(), _shown(medians, state), _shown(means, state), strict=True
    )
    by_candidate = list(figures)
    ranking = state.policy.ranking()
    standings = []
    for place, (candidate, survivor, mean_rank) in enumerate(ranking, 1):
        count, last, median, mean = by_candidate[candidate]
        comparison = None if survivor else state.eliminated_in.get(candidate)
        standings.append((candidate, place, survivor, count, last, mean_rank, median, mean, comparison))
    survivors = [placing.candidate for placing in ranking if placing.survivor]
    summary = {
        "step": state.step,
        "candidates": size - 1,
        "blocks": int(last_block.max()),
        "survivors": len(survivors),
        "identical": _identical(survivors, candidates, blocks, costs),
        "all_tied": bool(np.count_nonzero(runs) > 1 and _all_tied(blocks, costs)),
        "total_runs": len(costs),
        "runs_left": state.policy.runs_left(),
        "stop_reason": None if state.needed else state.policy.stop_reason(),
    }
    return summary, standings


def _medians(candidates: np.ndarray, costs: Floats, runs: np.ndarray) -> Floats:
    by_cost = np.argsort(costs)
    ordered = np.append(costs[by_cost[np.argsort(candidates[by_cost], kind="stable")]], np.nan)
    starts = np.cumsum(runs) - runs
    middle = ordered[starts + (runs - 1) // 2] / 2 + ordered[starts + runs // 2] / 2
    return np.where(runs > 0, middle, np.nan)


def _shown(values: Floats, state: RaceState) -> list[float | None]:
    """In the target's own terms, also when maximising."""
    return [None if math.isnan(value) else value for value in (state.sign * values + 0.0).tolist()]


def _identical(survivors: list[int], candidates: np.ndarray, blocks: np.ndarray, costs: Floats) -> int:
    """How many other survivors had the winner's very cost on every block that they share with it."""
    if not survivors or not len(costs):
        return 0
    winners = np.full(blocks.max() + 1, np.nan)
    winners[blocks[candidates == survivors[0]]] = costs[candidates == survivors[0]]
    theirs = winners[blocks]
    size = max(*survivors, candidates.max()) + 1
    same = np.bincount(candidates[costs == theirs], minlength=size)
    shared = np.bincount(candidates[~np.isnan(theirs)], minlength=size)
    return int(((same == shared) & (shared > 0))[survivors[1:]].sum())


def _all_tied(blocks: np.ndarray, costs: Floats) -> bool:
    any_cost = np.empty(blocks.max() + 1)
    any_cost[blocks] = costs
    return bool((costs == any_cost[blocks]).all())
