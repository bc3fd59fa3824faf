"""A Gaussian process that predicts a candidate's score.

A score is the sum of each parameter's own effect, the hints, a smooth and a rough joint effect, what is the
candidate's alone, the level of the group, how the group's blocks differ from others, and noise.
Results that steer a race are rounded, so that the last bits of a processor's arithmetic do not.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from frace.racing.records import Floats, Ints
from frace.racing.search.evidence import Evidence, means
from frace.racing.search.features import Features, Layout

# The variances to begin with: all parameters' own effects together; then the smooth and the rough joint
# effect, the candidate's own, the blocks' differences as a share of the effects, and noise.
EFFECTS = 0.4
OTHERS = (0.4, 0.05, 0.03, 0.1, 0.5)
LEVEL = 4.0  # the variance of a level that nothing is known about
FEW_GROUPS = 6
PRIOR_WEIGHT = 0.3  # of those variances, in observations
SCALE_WEIGHT = 2.0  # of the guess that all groups' scores have one scale, in observations
SCATTER_WEIGHT = 12  # the most that a group's scatter counts towards its scale, in observations
ROUGHNESS = 1.2  # of the smooth joint effect, shared among the parameters by their relevance
HINT_WEIGHT, HINT_VARIANCE = 0.5, 0.25

Hint = Callable[[Floats], Floats]  # a guess at the scores of points, with a spread of about 1


class Model:
    def __init__(self, layout: Layout, hints: Sequence[Hint], variances: Sequence[float] | None, exact: bool):
        """`exact`: every candidate has run on all blocks, so there is no noise."""
        self._layout, self._hints, self._exact = layout, hints, exact
        count = len(layout.levels)
        self._prior = np.array([*[EFFECTS / max(count, 1)] * count, *OTHERS])
        if exact:
            self._prior[-3:] = 1e-3, 1e-6, 1e-6
        self.variances = self._prior if variances is None else np.array(variances)

    def fit(self, evidence: Evidence, points: Floats, rounds: int) -> None:
        """Each round conditions on the evidence, and then makes one MacKay update of the variances."""
        self._candidates, self._seen = evidence.candidates, self._features(points)
        for _ in range(rounds):
            if self._exact:
                self.variances[-2:] = self._prior[-2:]
            self._fit_once(evidence)

    def _fit_once(self, evidence: Evidence) -> None:
        layout, variances, effects = self._layout, self.variances, self._seen.effects
        relevance, (self._smooth, self._rough, self._own, differing, self.noise) = np.split(variances, [-5])
        self._stretch = np.sqrt(ROUGHNESS * relevance / relevance.sum())[layout.place_owners]
        self._spread = np.append(relevance[layout.effect_owners], [HINT_VARIANCE] * len(self._hints))
        smooth, rough = self._nearness(self._seen, self._seen)
        covariance = (effects * self._spread) @ effects.T + self._smooth * smooth + self._rough * rough
        same = np.nonzero(evidence.candidates[:, None] == evidence.candidates)
        together = np.nonzero(evidence.groups[:, None] == evidence.groups)
        differences = covariance[together] / evidence.blocks[together[0]]
        levels = means(evidence.groups, evidence.scores)[evidence.groups].round(6)
        covariance[together] += differing * differences + _level_variances(evidence, levels)[together[0]]
        covariance += LEVEL
        covariance[same] += self._own
        covariance[np.diag_indices_from(covariance)] += self.noise / evidence.blocks
        self._whiten = dtrtri(dpotrf(covariance.T, lower=True, overwrite_a=True)[0], lower=True)[0]
        inverse = self._whiten.T @ self._whiten
        self._weights = weights = inverse @ (
            self._rescaled(evidence, levels, inverse) - self._guess(self._seen)
        )
        effects = effects[:, : len(layout.effect_owners)]
        explained = [
            *np.bincount(layout.effect_owners, np.square(weights @ effects), len(relevance)),
            weights @ smooth @ weights,
            weights @ rough @ weights,
            weights[same[0]] @ weights[same[1]],
            weights[together[0]] * weights[together[1]] @ differences,
            weights @ (weights / evidence.blocks),
        ]
        used = [
            *np.bincount(layout.effect_owners, (inverse @ effects * effects).sum(axis=0), len(relevance)),
            np.vdot(inverse, smooth),
            np.vdot(inverse, rough),
            inverse[same].sum(),
            inverse[together] @ differences,
            inverse.diagonal() @ (1 / evidence.blocks),
        ]
        updated = (variances**2 * explained + PRIOR_WEIGHT * self._prior) / (variances * used + PRIOR_WEIGHT)
        self.variances = np.clip(updated.round(6), 1e-5, 30)

    def estimate(self, points: Floats, candidates: Ints | None = None) -> Floats:
        """Expected scores. `candidates` is 0 for a point that has not been run."""
        features = self._features(points)
        return (self._guess(features) + self._against_seen(features, candidates) @ self._weights).round(6)

    def posterior(self, points: Floats, candidates: Ints) -> tuple[Floats, Floats]:
        """The scores' means and covariance."""
        features = self._features(points)
        against = self._against_seen(features, candidates)
        known = against @ self._whiten.T
        covariance = self._between(features, features) - known @ known.T
        covariance[np.diag_indices_from(covariance)] += self._own
        return self._guess(features) + against @ self._weights, covariance

    def gaps(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of each point's score minus the first point's."""
        features = self._features(points)
        against, guess = self._between(features, self._seen), self._guess(features)
        against -= against[0]
        smooth, rough = self._nearness(features, Features(features.effects[:1], features.places[:1]))
        prior = np.square(features.effects - features.effects[0]) @ self._spread
        prior += 2 * (self._smooth * (1 - smooth) + self._rough * (1 - rough))[:, 0]
        known = np.square(against @ self._whiten.T).sum(axis=1)
        return guess - guess[0] + against @ self._weights, np.sqrt(np.maximum(prior - known, 0) + 1e-6)

    def _features(self, points: Floats) -> Features:
        effects, places = self._layout.features(points)
        return Features(np.column_stack([effects, *(hint(points) for hint in self._hints)]), places)

    def _guess(self, features: Features) -> Floats:
        return HINT_WEIGHT * features.effects[:, len(self._layout.effect_owners) :].sum(axis=1)

    def _nearness(self, first: Features, second: Features) -> tuple[Floats, Floats]:
        a, b = first.places * self._stretch, second.places * self._stretch
        closeness = 2 * a @ b.T
        closeness -= np.square(a).sum(axis=1)[:, None]
        closeness -= np.square(b).sum(axis=1)
        return np.exp(closeness), 1 / (1 - 16 * closeness) ** 2

    def _between(self, first: Features, second: Features) -> Floats:
        smooth, rough = self._nearness(first, second)
        return (first.effects * self._spread) @ second.effects.T + self._smooth * smooth + self._rough * rough

    def _against_seen(self, features: Features, candidates: Ints | None) -> Floats:
        covariance = self._between(features, self._seen)
        if candidates is not None:
            covariance[candidates[:, None] == self._candidates] += self._own
        return covariance

    def _rescaled(self, evidence: Evidence, levels: Floats, inverse: Floats) -> Floats:
        """The scores, with each group's stretched by its likeliest factor.

        Scores spread as widely among near neighbours as among candidates that are far apart. The factor makes
        them fit the other groups' scores, and their scatter fit the noise.
        """
        groups = evidence.groups
        by_group = (evidence.scores - levels)[:, None] * (groups[:, None] == np.arange(groups.max() + 1))
        others = np.maximum(np.bincount(groups) - 1, 1)
        scatter = np.bincount(groups, evidence.scatter) / others
        repeats = np.bincount(groups, (evidence.blocks - 1) * (evidence.scatter > 0) * (not self._exact))
        weights = np.minimum(repeats * others / (others + 1), SCATTER_WEIGHT)
        misfit = by_group.T @ inverse @ by_group + np.diag(SCALE_WEIGHT + weights * scatter / self.noise)
        informative = np.maximum((np.abs(by_group) > 1e-5).sum(axis=0) - 1, 0)
        freedom = informative + SCALE_WEIGHT + weights
        own, factors = misfit.diagonal(), np.ones(len(misfit))
        from_levels = levels @ inverse @ by_group
        for _ in range(8):  # each factor moves halfway to its best value, given the others
            pull = misfit @ factors - own * factors + from_levels
            factors = (factors + (np.sqrt(pull**2 + 4 * own * freedom) - pull) / (2 * own)) / 2
        # A group of ties fits any factor, so it has no say in the common scale.
        return levels + by_group @ factors / np.exp(informative @ np.log(factors) / max(informative.sum(), 1))


def _level_variances(evidence: Evidence, levels: Floats) -> Floats:
    """Of each row's group. Where blocks are alike, a higher level means worse candidates."""
    first = np.unique(evidence.groups, return_index=True)[1]
    if len(first) < FEW_GROUPS or not levels.any():
        return np.full(len(levels), LEVEL + levels.var())
    # Steps that follow each other have much the same candidates, so what differs between them is the blocks.
    first = first[np.argsort(evidence.latest[first], kind="stable")]
    shares = 1 / evidence.blocks[first]
    of_one_block = np.mean(np.diff(levels[first]) ** 2 / (shares[1:] + shares[:-1]))
    return of_one_block / evidence.blocks + 1e-3
