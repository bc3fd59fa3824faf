"""Where to look next."""

from itertools import islice

import numpy as np

from frace.racing.policy import Floats
from frace.racing.tuning.breeding import breed
from frace.racing.tuning.draws import Draws
from frace.racing.tuning.evidence import Batch, Evidence, normal_scores
from frace.racing.tuning.features import Layout
from frace.racing.tuning.model import Model
from frace.racing.tuning.roster import Candidate, Roster, Step
from frace.racing.tuning.sampler import Sampler
from frace.space import Space

PARENTS = 16
BROOD = 60
OPTIMISM = 4  # in standard deviations
MOST_MODELLED = 64  # of a step's candidates; any more are bred without asking the model
# A fit takes time in the cube of its rows, so the oldest steps are forgotten.
ROWS, ROWS_PER_PARAMETER, MOST_ROWS = 160, 16, 700


class Search:
    def __init__(self, space: Space, roster: Roster, seed: int) -> None:
        self._space, self._roster, self._draws = space, roster, Draws(seed)
        self.sampler = Sampler(space, roster, self._draws)
        self._layout = Layout(space)
        self._model = Model(self._layout)
        self._evidence = Evidence(min(ROWS + ROWS_PER_PARAMETER * len(space.parameters), MOST_ROWS))
        self._points: dict[int, Floats] = {}
        self._latest: list[int] = []
        self._complete: list[int] = []
        self.estimates: dict[int, float] = {}  # best first

    def learn(self, step: Step, *, complete: bool, watched: list[int]) -> None:
        """`complete`: the step has every block, so its costs compare directly with earlier such steps."""
        roster, room = self._roster, self._evidence.room
        self._latest = step.candidates
        numbers = list(dict.fromkeys([*self._complete, *step.candidates])) if complete else step.candidates
        costs = roster.costs(Step(numbers, step.blocks))
        scores = normal_scores(costs)
        exact = dict(zip(numbers, scores.tolist(), strict=True)) if complete else {}
        if len(numbers) > room:
            kept = np.sort(np.argsort(scores, kind="stable")[:room])
            numbers, scores = np.array(numbers)[kept].tolist(), normal_scores(costs[:, kept])
        self._complete = numbers if complete else []
        batch = Batch(np.array(numbers), self._locate(numbers), scores, len(step.blocks))
        self._evidence.add(batch, replace=complete)
        sample = self._evidence.sample()
        self._model.fit(sample)
        numbers = list(dict.fromkeys([*watched, *step.candidates, *sample.candidates.tolist()]))
        values = self._model.estimate(self._locate(numbers), np.array(numbers))
        estimates = dict(zip(numbers, values.tolist(), strict=True)) | exact
        order = sorted(estimates, key=estimates.__getitem__)
        self.estimates = {number: estimates[number] for number in order if number not in roster.rejected}

    def leaders(self, count: int) -> list[int]:
        return list(islice(self.estimates, count))

    def choose(self, count: int, blocks: list[int]) -> list[int]:
        """Up to `count` candidates, old or new, that are worth running on `blocks`."""
        roster, chosen = self._roster, []
        if parents := self.leaders(PARENTS):
            points = self._locate(parents)
            if pool := self._eligible([*roster.settings(parents), *self._offspring(points)], blocks):
                promising = self._promising(pool, min(count, len(pool), MOST_MODELLED), len(blocks))
                chosen = [roster.enter(each) for each in promising]
            if len(chosen) < count:
                chosen += roster.enter_new(self._children((points, 2 * count)), count - len(chosen))
        return chosen + self.sampler.untried(count - len(chosen))

    def _offspring(self, parents: Floats) -> list[Candidate]:
        """Two generations, the second from those of the first that might be best or are expected to be."""
        brood = self._children((parents, BROOD), (self._locate(self._latest), BROOD))
        if not brood:
            return []
        points = self._encode(brood)
        means, spreads = (each[1:] for each in self._model.gaps(np.vstack([parents[:1], points])))
        bold, safe = (
            np.argsort(values.round(6), kind="stable")[:PARENTS]
            for values in (means - OPTIMISM * spreads, means)
        )
        second = self._children((points[bold], BROOD), (points[safe], BROOD // 2))
        return [brood[position] for position in [*bold, *safe[:4]]] + second

    def _children(self, *families: tuple[Floats, int]) -> list[Candidate]:
        units = [breed(parents, count, self._layout.levels > 0, self._draws) for parents, count in families]
        return [each for each in self._space.decode(np.vstack(units)) if each is not None]

    def _eligible(self, candidates: list[Candidate], blocks: list[int]) -> list[Candidate]:
        roster, wanted = self._roster, set(blocks)
        return [
            each
            for each in {tuple(each.items()): each for each in candidates}.values()
            if (number := roster.find(each)) is None
            or not (number in roster.rejected or roster.blocks_of(number).keys() >= wanted)
        ]

    def _promising(self, pool: list[Candidate], count: int, blocks: int) -> list[Candidate]:
        """The expected best, then those that could beat it by most.

        Each choice shrinks the doubt about its neighbours as its runs will, so that the choices differ.
        """
        numbers = np.array([self._roster.find(each) or 0 for each in pool])
        means, covariance = self._model.posterior(self._encode(pool), numbers)
        best = int(means.round(6).argmin())
        covariance = covariance - covariance[best] - covariance[best][:, None] + covariance[best, best]
        variances, explained = covariance.diagonal().copy(), np.zeros((count, len(pool)))
        chosen = [best]
        for turn in range(1, count):
            means[chosen[-1]] = np.inf
            variances = np.maximum(variances, 1e-9)
            chosen.append(pick := int((means - OPTIMISM * np.sqrt(variances)).round(6).argmin()))
            doubt = np.sqrt(variances[pick] + self._model.noise / blocks)
            explained[turn] = (covariance[pick] - explained[:, pick] @ explained) / doubt
            variances -= explained[turn] ** 2
        return [pool[position] for position in chosen]

    def _encode(self, candidates: list[Candidate]) -> Floats:
        return self._space.encode(candidates).round(10)

    def _locate(self, numbers: list[int]) -> Floats:
        if new := [number for number in numbers if number not in self._points]:
            self._points.update(zip(new, self._encode(self._roster.settings(new)), strict=True))
        return np.array([self._points[number] for number in numbers])
