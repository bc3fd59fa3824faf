"""Costs as the model reads them: scores from ranks within blocks, for the latest steps."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from frace.racing.policy import Floats
from frace.racing.statistics import ranks
from frace.racing.tuning.draws import Ints
from frace.racing.tuning.model import Sample


def normal_scores(costs: Floats) -> Floats:
    """Each candidate's mean over blocks of its rank's normal quantile. A rejection ranks last."""
    ranked = ranks(np.where(np.isnan(costs), np.inf, costs))
    return np.round(ndtri((ranked - 0.375) / (costs.shape[1] + 0.25)).mean(axis=0), 9)


class Batch(NamedTuple):
    candidates: Ints
    points: Floats
    scores: Floats
    blocks: int


class Evidence:
    def __init__(self, room: int) -> None:
        self.room = room
        self._batches: list[Batch] = []

    def add(self, batch: Batch, *, replace: bool) -> None:
        if replace:
            self._batches.clear()
        self._batches.append(batch)
        while sum(len(each.candidates) for each in self._batches) > self.room and len(self._batches) > 1:
            del self._batches[0]

    def sample(self) -> Sample:
        candidates, points, scores, blocks = zip(*self._batches, strict=True)
        sizes = list(map(len, candidates))
        return Sample(
            np.concatenate(candidates),
            np.concatenate(points),
            np.concatenate(scores),
            np.repeat(np.arange(len(sizes)), sizes),
            np.repeat(np.array(blocks, float), sizes),
        )
