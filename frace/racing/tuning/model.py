"""A Gaussian process that predicts how a candidate ranks.

A score is the sum of each parameter's own effect, a smooth joint effect, the candidate's quirk, the level of
the step (since ranks only compare a step's candidates), the taste of the step's blocks, and noise.
Results that steer a race are rounded, so that the last bits of a processor's arithmetic do not.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from frace.racing.policy import Floats
from frace.racing.tuning.draws import Ints
from frace.racing.tuning.features import Features, Layout

# The variances to begin with: all parameters' own effects together; then joint, taste, quirk and noise.
EFFECTS = 0.4
OTHERS = (0.4, 0.1, 0.03, 0.5)
STEP_LEVEL = 4.0
PRIOR_WEIGHT = 0.3  # of those variances, in observations
SCALE_WEIGHT = 2.0  # of the guess that all steps' scores have one scale, in observations
ROUGHNESS = 1.2  # of the joint effect, shared among the parameters by their relevance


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
        count = len(layout.levels)
        self._prior = self._variances = np.array([*[EFFECTS / max(count, 1)] * count, *OTHERS])

    def fit(self, sample: Sample) -> None:
        """Condition on the sample, then make one MacKay update of the variances, for the next fit."""
        layout, variances = self._layout, self._variances
        relevance, (self._joint, taste, self._quirk, self.noise) = variances[:-4], variances[-4:]
        self._stretch = np.sqrt(ROUGHNESS * relevance / relevance.sum())[layout.place_owners]
        self._spread = relevance[layout.effect_owners]
        self._candidates, self._seen = sample.candidates, layout.features(sample.points)
        effects, near = self._seen.effects, self._nearness(self._seen, self._seen)
        covariance = (effects * self._spread) @ effects.T + self._joint * near
        same = np.nonzero(sample.candidates[:, None] == sample.candidates)
        together = np.nonzero(sample.steps[:, None] == sample.steps)
        tastes = covariance[together] / sample.blocks[together[0]]
        covariance[together] += taste * tastes + STEP_LEVEL
        covariance[same] += self._quirk
        covariance[np.diag_indices_from(covariance)] += self.noise / sample.blocks
        self._whiten = dtrtri(dpotrf(covariance.T, lower=True, overwrite_a=True)[0], lower=True)[0]
        inverse = self._whiten.T @ self._whiten
        self._weights = weights = inverse @ _rescaled(sample, inverse)
        explained = [
            *np.bincount(layout.effect_owners, np.square(weights @ effects), len(relevance)),
            weights @ near @ weights,
            weights[together[0]] * weights[together[1]] @ tastes,
            weights[same[0]] @ weights[same[1]],
            weights @ (weights / sample.blocks),
        ]
        used = [
            *np.bincount(layout.effect_owners, (inverse @ effects * effects).sum(axis=0), len(relevance)),
            np.vdot(inverse, near),
            inverse[together] @ tastes,
            inverse[same].sum(),
            inverse.diagonal() @ (1 / sample.blocks),
        ]
        updated = (variances**2 * explained + PRIOR_WEIGHT * self._prior) / (variances * used + PRIOR_WEIGHT)
        self._variances = np.clip(updated.round(5), 1e-4, 30)

    def estimate(self, points: Floats, candidates: Ints) -> Floats:
        """Expected scores. `candidates` is 0 for a point that has not been run."""
        return (self._against_sample(self._layout.features(points), candidates) @ self._weights).round(6)

    def posterior(self, points: Floats, candidates: Ints) -> tuple[Floats, Floats]:
        """The scores' means and covariance."""
        features = self._layout.features(points)
        against = self._against_sample(features, candidates)
        known = against @ self._whiten.T
        covariance = self._between(features, features) - known @ known.T
        covariance[np.diag_indices_from(covariance)] += self._quirk
        return against @ self._weights, covariance

    def gaps(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of each point's score minus the first point's, quirks aside."""
        features = self._layout.features(points)
        against = self._between(features, self._seen)
        against -= against[0]
        first = Features(features.effects[:1], features.places[:1])
        prior = np.square(features.effects - first.effects) @ self._spread
        prior += 2 * self._joint * (1 - self._nearness(features, first)[:, 0])
        known = np.square(against @ self._whiten.T).sum(axis=1)
        return against @ self._weights, np.sqrt(np.maximum(prior - known, 0) + 1e-4)

    def _nearness(self, first: Features, second: Features) -> Floats:
        a, b = first.places * self._stretch, second.places * self._stretch
        closeness = 2 * a @ b.T
        closeness -= np.square(a).sum(axis=1)[:, None]
        closeness -= np.square(b).sum(axis=1)
        return np.exp(closeness, out=closeness)

    def _between(self, first: Features, second: Features) -> Floats:
        return (first.effects * self._spread) @ second.effects.T + self._joint * self._nearness(first, second)

    def _against_sample(self, features: Features, candidates: Ints) -> Floats:
        covariance = self._between(features, self._seen)
        covariance[candidates[:, None] == self._candidates] += self._quirk
        return covariance


def _rescaled(sample: Sample, inverse: Floats) -> Floats:
    """The scores, with each step's stretched by its likeliest factor.

    Ranks spread as widely among near neighbours as among candidates that are far apart.
    """
    by_step = sample.scores[:, None] * (sample.steps[:, None] == np.arange(sample.steps[-1] + 1))
    misfit = by_step.T @ inverse @ by_step + SCALE_WEIGHT * np.eye(by_step.shape[1])
    freedom = np.maximum(np.count_nonzero(by_step, axis=0) - 1, 0) + SCALE_WEIGHT
    own, factors = misfit.diagonal(), np.ones(len(misfit))
    for _ in range(8):  # each factor moves halfway to its best value, given the others
        others = misfit @ factors - own * factors
        factors = (factors + (np.sqrt(others**2 + 4 * own * freedom) - others) / (2 * own)) / 2
    return by_step @ factors / np.sqrt(np.mean(factors**2))
