"""Observations as the model reads them.

Blocks on which the same candidates ran form a group, and each of those candidates has one score in it.
"""

import math
from typing import NamedTuple

import numpy as np

from frace.options import Options
from frace.racing.history import History
from frace.racing.records import Floats, Ints
from frace.racing.search.capping import expected_efforts
from frace.racing.search.coverage import Coverage

MOST_READ = 8_000  # observations: a fifth of the race's, if that is more
FAILURE = 2  # a failed run is this many times as far behind as its block's worst other one
FEW_RUNS = 300


class Evidence(NamedTuple):
    """One row for each candidate of each group. Lower scores are better."""

    candidates: Ints
    scores: Floats
    groups: Ints
    blocks: Floats
    latest: Ints  # the number of the row's last trial
    scatter: Floats  # the variance from block to block, where that shows the group's scale; otherwise 0

    def where(self, chosen: np.ndarray) -> "Evidence":
        return Evidence(*(column[chosen] for column in self))

    def within(self, room: int, *, levels: bool = False) -> "Evidence":
        """At most `room` rows, with scores that have a spread of 1 within the groups.

        Each group is centred on 0, unless its scores have `levels` that compare with those of others.
        """
        kept = self.where(self._most_useful(room))
        groups = np.unique(kept.groups, return_inverse=True)[1]
        centred = kept.scores - means(groups, kept.scores)[groups]
        spreads = np.sqrt(means(groups, centred**2))
        spreads = spreads[spreads > 1e-9 * np.abs(kept.scores).max()]
        if not len(spreads):
            return kept._replace(scores=np.zeros(len(groups)), groups=groups)
        # Efforts are not softened, so one timeout would set the scale of all.
        spread = np.median(spreads) if levels else centred.std()
        scores = (kept.scores - kept.scores.mean() if levels else centred) / spread
        return kept._replace(scores=scores.round(9), groups=groups, scatter=kept.scatter / spread**2)

    def _most_useful(self, room: int) -> Ints:
        """The rows of the candidates that ran last, and the best of a group that is too large for that."""
        last_seen = np.zeros(self.candidates.max() + 1, int)
        np.maximum.at(last_seen, self.candidates, self.latest)
        priority = last_seen[self.candidates]
        largest = np.flatnonzero(self.groups == np.bincount(self.groups).argmax())
        if len(largest) > room / 2:
            best = largest[np.argsort(self.scores[largest], kind="stable")[: 2 * room // 3]]
            priority[best] += priority.max()
        return np.sort(np.argsort(-priority, kind="stable")[:room])


def read(options: Options, history: History, coverage: Coverage) -> Evidence:
    observed, rows = history.observed, history.standing_rows()
    if coverage.last_block < coverage.limit:  # otherwise old blocks are in use again
        rows = rows[-max(MOST_READ, len(rows) // 5) :]
    blocks = np.unique(coverage.merged(observed.block[rows]), return_inverse=True)[1]
    # By block and then candidate, and only the last of any that repeat each other.
    cells = blocks * (len(history.candidates) + 1) + observed.candidate[rows]
    last = len(rows) - 1 - np.unique(cells[::-1], return_index=True)[1]
    rows, blocks = rows[last], blocks[last]
    candidates, costs = observed.candidate[rows], observed.cost[rows]
    if options.objective == "time":
        values = expected_efforts(options, costs, observed.having("capped")[rows], _power(len(rows)))
    elif options.objective == "rank" and coverage.limit > 1 and not (costs <= 0).any():
        values = _gaps(np.log(costs), blocks)  # the noise in positive costs tends to grow with them
    else:
        values = _gaps(costs, blocks)
    if options.objective == "rank":
        values = _softened(values, blocks) + (coverage.limit > 1) * _places(values, blocks)
    # Blocks with the same candidates have the same sum of these scattered numbers.
    signatures = np.bincount(blocks, candidates**2 % 1_000_003 * 7_919 % 999_983 + candidates / 1024)
    groups = np.unique(signatures, return_inverse=True)[1][blocks]
    _, first, row = np.unique(groups * (len(history.candidates) + 1) + candidates, True, True)
    latest = np.zeros(len(first), int)
    np.maximum.at(latest, row, observed.trial[rows])
    scores, counts, scatter = means(row, values), np.bincount(row).astype(float), np.zeros(len(first))
    if options.objective == "rank":
        residuals = values - scores[row]
        residuals -= means(blocks, residuals)[blocks]
        scatter = (np.bincount(row, residuals**2) / np.maximum(counts - 1, 1)).round(9)
    if options.objective == "mean":
        scores = _softened(_gaps(scores, groups[first]), np.zeros(len(first), int))
    return Evidence(candidates[first], scores, groups[first], counts, latest, scatter)


def _power(runs: int) -> float:
    """A mean of few efforts is mostly luck, so their square roots count. From ten times as many, they do."""
    return round(min(max(0.5 + 0.5 * math.log10(runs / FEW_RUNS), 0.5), 1), 2)


def means(labels: Ints, values: Floats) -> Floats:
    return np.bincount(labels, values) / np.bincount(labels)


def _gaps(costs: Floats, blocks: Ints) -> Floats:
    """How far each cost is behind its block's best. `blocks` is sorted. A failure is behind all others."""
    starts = np.flatnonzero(np.diff(blocks, prepend=-1))
    failed, costs = ~(costs < np.inf), costs.clip(-1e150, 1e150)
    best = np.minimum.reduceat(np.where(failed, 1e150, costs), starts)[blocks]
    gaps = np.where(failed, 0, costs - best)
    widest = np.maximum.reduceat(gaps, starts)[blocks]
    return np.where(failed, FAILURE * np.where(widest > 0, widest, gaps.max() or 1), gaps)


def _softened(gaps: Floats, blocks: Ints) -> Floats:
    """Gaps in units of their block's usual one. Large ones count by their logarithm."""
    ordered = gaps[np.lexsort((gaps, blocks))]
    sizes, behind = np.bincount(blocks), np.bincount(blocks, gaps > 0).astype(int)
    usual = ordered[np.cumsum(sizes) - 1 - behind // 2]
    return np.log1p(np.minimum(gaps / np.where(usual > 0, usual, 1)[blocks], 1e3))


def _places(gaps: Floats, blocks: Ints) -> Floats:
    """From 0 to 1 in each block. They tell apart the best few, whose gaps are tiny beside the usual one."""
    order, sizes = np.lexsort((gaps, blocks)), np.bincount(blocks)
    ties = np.cumsum((np.diff(gaps[order], prepend=-1) != 0) | (np.diff(blocks, prepend=-1) != 0)) - 1
    places = np.empty(len(gaps))
    places[order] = means(ties, np.arange(0.5, len(gaps), dtype=float))[ties]
    return (places - (np.cumsum(sizes) - sizes)[blocks]) / sizes[blocks]
