"""A Gaussian process that predicts how a candidate ranks."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from frace.racing.policy import Floats
from frace.racing.tuning.draws import Ints
from frace.racing.tuning.features import Features, Layout

OFFSET = 4.0
ITERATIONS = 1
PRIOR = 1.0
REACH = 2.0
OWN = 0.03
JOINT = 0.4
ADD = 0.4
ARD = 1.0


class Sample(NamedTuple):
    """One row for each candidate of each step."""

    candidates: Ints
    points: Floats
    scores: Floats
    steps: Ints
    blocks: Floats


class Model:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        count = max(len(layout.levels), 1)
        self._prior = np.array([*[ADD / count] * len(layout.levels), JOINT, OWN, 0.5])
        self._next = self._prior

    def fit(self, sample: Sample) -> None:
        self._sample = sample
        self._knots = self._layout.knots(sample.points)
        self._seen = self._layout.features(sample.points, self._knots)
        for _ in range(ITERATIONS):
            self._solve()

    def _solve(self) -> None:
        sample, seen = self._sample, self._seen
        variances = self._next
        self.relevance, (self._joint, self._own, noise) = variances[:-3], variances[-3:]
        weights = self.relevance**ARD
        self._stretch = np.sqrt(REACH * 3 * weights / weights.sum())[self._layout.place_owners]
        self._spread = self.relevance[self._layout.effect_owners]
        near = self._nearness(seen, seen)
        same = sample.candidates[:, None] == sample.candidates
        covariance = (seen.effects * self._spread) @ seen.effects.T + self._joint * near
        covariance += self._own * same + OFFSET * (sample.steps[:, None] == sample.steps)
        covariance[np.diag_indices_from(covariance)] += noise / sample.blocks
        self._whiten = dtrtri(dpotrf(covariance, lower=True)[0], lower=True)[0]
        inverse = self._whiten.T @ self._whiten
        self._weights = weights = inverse @ sample.scores
        owners, count = self._layout.effect_owners, len(self.relevance)
        explained = [
            *np.bincount(owners, np.square(weights @ seen.effects), count),
            weights @ near @ weights,
            np.square(np.bincount(np.unique(sample.candidates, return_inverse=True)[1], weights)).sum(),
            weights @ (weights / sample.blocks),
        ]
        used = [
            *np.bincount(owners, (inverse @ seen.effects * seen.effects).sum(axis=0), count),
            np.vdot(inverse, near),
            inverse[same].sum(),
            inverse.diagonal() @ (1 / sample.blocks),
        ]
        updated = (variances**2 * explained + PRIOR * self._prior * 0.3) / (variances * used + PRIOR * 0.3)
        self._next = np.round(updated, 5) + 1e-5

    def _nearness(self, first: Features, second: Features) -> Floats:
        a, b = first.places * self._stretch, second.places * self._stretch
        squared = np.square(a).sum(axis=1)[:, None] + np.square(b).sum(axis=1) - 2 * a @ b.T
        distance = np.sqrt(np.maximum(squared, 0))
        return (1 + distance) * np.exp(-distance)

    def _between(self, first: Features, second: Features) -> Floats:
        return (first.effects * self._spread) @ second.effects.T + self._joint * self._nearness(first, second)

    def _against_sample(self, features: Features, candidates: Ints) -> Floats:
        same = candidates[:, None] == self._sample.candidates
        return self._between(features, self._seen) + self._own * same

    def estimate(self, points: Floats, candidates: Ints) -> Floats:
        """Expected scores. `candidates` is 0 for a point that has not been run."""
        features = self._layout.features(points, self._knots)
        return np.round(self._against_sample(features, candidates) @ self._weights, 6)

    def imagine(self, points: Floats, candidates: Ints, normal: Floats) -> Floats:
        """Scores that the evidence would allow: one row for each row of standard normal numbers."""
        features = self._layout.features(points, self._knots)
        against = self._against_sample(features, candidates)
        known = against @ self._whiten.T
        covariance = self._between(features, features) - known @ known.T
        covariance[np.diag_indices_from(covariance)] += self._own
        return np.round(against @ self._weights + normal @ dpotrf(covariance, lower=True)[0].T, 6)
