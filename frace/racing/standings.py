"""Where each candidate stands, and the race's totals, worked out from its history."""

import math
from typing import NamedTuple

import numpy as np

from frace.options import Options
from frace.racing.history import History, Observed
from frace.racing.judge import RANK_TESTS, Judge
from frace.racing.records import Comparison, Floats, Ints


class Placing(NamedTuple):
    """A row of `standings`. Median and mean are in the target's own terms, also when maximising."""

    candidate: int
    place: int
    survivor: bool
    runs: int
    last_block: int
    mean_rank: float | None
    median: float | None  # unknown while a capped run stands, as is the mean
    mean: float | None
    eliminated_in: int | None
    finished: int
    capped: int


class Totals(NamedTuple):
    step: int
    candidates: int
    blocks: int
    survivors: int
    identical: int
    all_tied: bool
    total_runs: int
    runs_left: int
    stop_reason: str | None
    failed: int
    timeouts: int
    capped: int
    spent: float


def summarise(history: History, options: Options) -> tuple[Totals, list[Placing]]:
    """The placings come best first."""
    seen, size = standing_observations(history), len(history.candidates) + 1
    runs, finished, capped = (
        np.bincount(seen.candidate[chosen], minlength=size)
        for chosen in (slice(None), seen.having("ok"), seen.having("capped"))
    )
    last_block = np.zeros(size, dtype=int)
    np.maximum.at(last_block, seen.candidate, seen.block)
    with np.errstate(all="ignore"):
        medians, means = _medians(seen, runs), _means(seen, runs)
    survivors, mean_ranks = _survivors(history, options, means, last_block)
    order = survivors + _eliminated(history, mean_ranks)
    sign = -1 if options.maximize else 1
    shown = [_shown(np.where(capped, np.nan, sign * each)[order]) for each in (medians, means)]
    placings = map(
        Placing,
        order,
        range(1, size),
        map(history.survivors.__contains__, order),
        *(each[order].tolist() for each in (runs, last_block)),
        map(mean_ranks.get, order),
        *shown,
        map(history.eliminated_in.get, order),
        *(each[order].tolist() for each in (finished, capped)),
    )
    observed = history.observed
    totals = Totals(
        history.steps,
        size - 1,
        int(last_block.max()),
        len(survivors),
        _identical(survivors, seen),
        bool(np.count_nonzero(runs) > 1 and _all_tied(seen)),
        len(observed.trial),
        runs_left(history, options),
        history.last.stop_reason,
        int(observed.having("failed").sum()),
        int(observed.having("timeout").sum()),
        int(observed.having("capped").sum()),
        history.spent,
    )
    return totals, list(placings)


def standing_observations(history: History) -> Observed:
    """Those that no later one has replaced. A rejection counts as the worst cost."""
    rows = history.standing_rows()
    seen = Observed._make(column[rows] for column in history.observed)
    return seen._replace(cost=np.where(np.isnan(seen.cost), np.inf, seen.cost))


def runs_left(history: History, options: Options) -> int:
    """At most; but without a limit on the runs, just those that are open."""
    taken = len(history.observed.trial)
    if history.last.stop_reason or (options.samples and options.budget is None):
        return history.committed - taken
    if options.budget is not None:
        return options.budget - taken
    done = int(history.observed.block.max(initial=0))
    return max(len(history.survivors) * (int(options.block_limit) - done), history.committed - taken)


def _survivors(
    history: History, options: Options, means: Floats, last_block: Ints
) -> tuple[list[int], dict[int, float]]:
    """Best first, with their mean ranks where they have any."""
    survivors = sorted(history.survivors)
    if history.leaders is not None or options.samples:
        leaders = [each for each in history.leaders or () if each in history.survivors]
        final = next((each for each in reversed(history.comparisons) if each.test in RANK_TESTS), None)
        return list(dict.fromkeys([*leaders, *survivors])), _mean_ranks(final) if final else {}
    if not survivors or not (done := int(last_block[survivors].min())):
        return survivors, {}
    ranks = Judge(options).mean_ranks(history, survivors, range(1, done + 1))
    order = np.argsort(ranks if options.objective == "rank" else means[survivors], kind="stable")
    return np.array(survivors)[order].tolist(), dict(zip(survivors, ranks.tolist(), strict=True))


def _eliminated(history: History, mean_ranks: dict[int, float]) -> list[int]:
    """The latest to leave first, and by their scores. Adds the mean rank that each had when it left."""
    order = []
    for number in sorted(set(history.eliminated_in.values()), reverse=True):
        made = history.comparisons[number - 1]
        scores = dict(zip(made.candidates, made.scores, strict=True))
        left = [each for each in made.eliminated if history.eliminated_in.get(each) == number]
        order += sorted(left, key=lambda each: scores.get(each, 0.0))
        if made.test in RANK_TESTS:
            mean_ranks |= {each: scores[each] / len(made.blocks) for each in left}
    return order


def _mean_ranks(made: Comparison) -> dict[int, float]:
    return {each: score / len(made.blocks) for each, score in zip(made.candidates, made.scores, strict=True)}


def _means(seen: Observed, runs: Ints) -> Floats:
    means = np.bincount(seen.candidate, seen.cost, len(runs)) / runs
    # Dividing first rounds more, but keeps the largest floats finite.
    return np.where(
        np.isinf(means), np.bincount(seen.candidate, seen.cost / runs[seen.candidate], len(runs)), means
    )


def _medians(seen: Observed, runs: Ints) -> Floats:
    by_cost = np.argsort(seen.cost)
    ordered = np.append(seen.cost[by_cost[np.argsort(seen.candidate[by_cost], kind="stable")]], np.nan)
    starts = np.cumsum(runs) - runs
    middle = ordered[starts + (runs - 1) // 2] / 2 + ordered[starts + runs // 2] / 2
    return np.where(runs > 0, middle, np.nan)


def _shown(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in (values + 0.0).tolist()]


def _identical(survivors: list[int], seen: Observed) -> int:
    """How many other survivors had the leader's very cost on every block that they share with it."""
    if not survivors or not len(seen.cost):
        return 0
    leader = seen.candidate == survivors[0]
    by_block = np.full(seen.block.max() + 1, np.nan)
    by_block[seen.block[leader]] = seen.cost[leader]
    theirs = by_block[seen.block]
    size = max(*survivors, seen.candidate.max()) + 1
    same = np.bincount(seen.candidate[seen.cost == theirs], minlength=size)
    shared = np.bincount(seen.candidate[~np.isnan(theirs)], minlength=size)
    return int(((same == shared) & (shared > 0))[survivors[1:]].sum())


def _all_tied(seen: Observed) -> bool:
    any_cost = np.empty(seen.block.max() + 1)
    any_cost[seen.block] = seen.cost
    return bool((seen.cost == any_cost[seen.block]).all())
