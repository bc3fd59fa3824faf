"""What is known before any run: the default, and earlier races. The model learns how far to trust each."""

from collections.abc import Sequence

import numpy as np

from frace.racing.records import Floats, Lesson
from frace.racing.search.draws import Draws
from frace.racing.search.evidence import Evidence
from frace.racing.search.features import Layout
from frace.racing.search.model import Hint, Model
from frace.space import Integer, Real, Space

BEST_OF_EARLIER = 8


class Hints:
    def __init__(self, space: Space, layout: Layout, earlier: Sequence[Sequence[Lesson]]) -> None:
        self.guesses: list[Hint] = []
        self.points = np.empty((0, len(space.parameters)))  # where the earlier races did best
        everywhere = Draws(0).latin_hypercube(100, len(space.parameters))
        if space.start:
            self._add(_distance_from(space.encode(space.start[:1]), layout), everywhere)
        for lessons in filter(None, earlier):
            points, scores = _located(space, lessons), np.array([each.score for each in lessons])
            self._add(_imitation(points, scores, layout), everywhere)
            self.points = np.vstack(
                [self.points, points[np.argsort(scores, kind="stable")[:BEST_OF_EARLIER]]]
            )

    def _add(self, guess: Hint, everywhere: Floats) -> None:
        usual = guess(everywhere)
        if usual.std() > 1e-3:
            self.guesses.append(lambda points: (guess(points) - usual.mean()) / usual.std())


def _distance_from(default: Floats, layout: Layout) -> Hint:
    place = layout.features(default).places
    return lambda points: np.abs(layout.features(points).places - place).sum(axis=1)


def _imitation(points: Floats, scores: Floats, layout: Layout) -> Hint:
    rows, model = np.arange(len(scores)), Model(layout, (), None, exact=False)
    evidence = Evidence(rows + 1, scores, np.zeros_like(rows), np.ones(len(rows)), rows, np.zeros(len(rows)))
    model.fit(evidence.within(len(rows)), points, rounds=4)
    return model.estimate


def _located(space: Space, lessons: Sequence[Lesson]) -> Floats:
    """The nearest points of this space, with NaN for a value that it has no place for."""
    settings = []
    for lesson in lessons:
        fitting = {}
        for name, value in lesson.params.items():
            parameter = space.parameters.get(name)
            if isinstance(parameter, Integer | Real):
                if type(value) in (int, float) and (value > 0 or not parameter.log):
                    fitting[name] = value
            elif parameter is not None and value in parameter.values:
                fitting[name] = value
        settings.append(fitting)
    return space.encode(settings).round(12)
