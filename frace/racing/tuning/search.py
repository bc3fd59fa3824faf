"""Where to look next."""

import numpy as np

from frace.racing.policy import Floats
from frace.racing.tuning.draws import Draws, Ints
from frace.racing.tuning.evidence import Batch, Evidence, normal_scores
from frace.racing.tuning.features import Layout
from frace.racing.tuning.ledger import Candidate, Ledger, Step
from frace.racing.tuning.model import Model
from frace.racing.tuning.sampler import Sampler
from frace.space import Space

PARENTS = 16
POOL = 160
HEAT = 1.0
ROOM = 160
ROOM_PER = 10
MOST_MODELLED = 64
CLIMBS = 1


class Search:
    def __init__(self, space: Space, ledger: Ledger, seed: int) -> None:
        self._space, self._ledger = space, ledger
        self._draws = Draws(seed)
        self.sampler = Sampler(space, ledger, self._draws)
        self._layout = Layout(space)
        self._model = Model(self._layout)
        self._evidence = Evidence(min(ROOM + ROOM_PER * len(space.parameters), 450))
        self._points: dict[int, Floats] = {}
        self._complete: list[int] = []
        self.estimates: dict[int, float] = {}  # best first

    def learn(self, step: Step, *, complete: bool, watched: list[int]) -> None:
        """`complete`: the step has every block, so its costs compare directly with earlier such steps."""
        ledger, room = self._ledger, self._evidence.room
        numbers = list(dict.fromkeys([*self._complete, *step.candidates])) if complete else step.candidates
        costs = ledger.costs(Step(numbers, step.blocks))
        scores = normal_scores(costs)
        exact = dict(zip(numbers, scores.tolist(), strict=True))
        if len(numbers) > room:
            kept = np.sort(np.argsort(scores, kind="stable")[:room])
            numbers, scores = np.array(numbers)[kept].tolist(), normal_scores(costs[:, kept])
        self._complete = numbers if complete else []
        batch = Batch(np.array(numbers), self._locate(numbers), scores, len(step.blocks))
        self._evidence.add(batch, replace=complete)
        sample = self._evidence.sample()
        self._model.fit(sample)
        if not complete:
            numbers = list(dict.fromkeys([*watched, *step.candidates, *sample.candidates.tolist()]))
            values = self._model.estimate(self._locate(numbers), np.array(numbers))
            exact = dict(zip(numbers, values.tolist(), strict=True))
        order = sorted(exact, key=exact.__getitem__)
        self.estimates = {number: exact[number] for number in order if number not in ledger.rejected}

    def choose(self, count: int, blocks: list[int]) -> list[int]:
        """Up to `count` candidates, old or new, that are worth running on `blocks`."""
        ledger = self._ledger
        parents = list(self.estimates)[:PARENTS]
        chosen: list[int] = []
        if parents:
            points = self._locate(parents)
            bred = self._space.decode(self._offspring(points, POOL))
            pool = self._eligible([*ledger.settings(parents), *bred], blocks)
            if pool:
                chosen = [ledger.enter(each) for each in self._promising(pool, min(count, MOST_MODELLED))]
            if len(chosen) < count:
                more = self._eligible(self._space.decode(self._breed(points, 2 * count)), blocks)
                more = [each for each in more if ledger.find(each) is None]
                chosen += [ledger.enter(each) for each in more[: count - len(chosen)]]
        return chosen + self.sampler.untried(count - len(chosen))

    def _offspring(self, parents: Floats, count: int) -> Floats:
        for _ in range(CLIMBS):
            bred = self._breed(parents, count)
            values = self._model.estimate(bred, np.zeros(count, int))
            parents = np.vstack(
                [parents[: PARENTS // 2], bred[np.argsort(values, kind="stable")[: PARENTS // 2]]]
            )
        return self._breed(parents, count)

    def _breed(self, parents: Floats, count: int) -> Floats:
        draws, columns = self._draws, parents.shape[1]
        first, second, third = parents[(draws.uniform(3, count) ** 1.5 * len(parents)).astype(int)]
        children = np.where(draws.uniform(count, columns) < 0.5 * draws.uniform(count, 1), second, first)
        fresh = draws.uniform(count, columns)
        children = np.where(np.isnan(children), np.where(np.isnan(second), fresh, second), children)
        rate = np.maximum(draws.uniform(count, 1) ** 2, 1.5 / max(columns, 1))
        changed = draws.uniform(count, columns) < rate
        scale = 0.5 * draws.uniform(count, 1) ** 2
        moved = children + changed * scale * draws.normal(count, columns)
        moved += np.nan_to_num(second - third) * np.maximum(draws.uniform(count, 1) - 0.5, 0)
        switched = changed & (draws.uniform(count, columns) < 0.2 + scale)
        children = np.where(self._layout.levels > 0, np.where(switched, fresh, children), moved)
        children = np.where(draws.uniform(count, 1) < 0.1, fresh, children)
        return np.clip(np.round(children, 8), 0, 1)

    def _eligible(self, candidates: list[Candidate | None], blocks: list[int]) -> list[Candidate]:
        ledger, wanted = self._ledger, set(blocks)
        distinct = {tuple(each.items()): each for each in candidates if each is not None}
        return [
            each
            for each in distinct.values()
            if (number := ledger.find(each)) is None
            or not (number in ledger.rejected or ledger.blocks_of(number).keys() >= wanted)
        ]

    def _promising(self, pool: list[Candidate], count: int) -> list[Candidate]:
        """Thompson sampling: the best of the pool in each of `count` worlds that the evidence allows."""
        numbers: Ints = np.array([self._ledger.find(each) or 0 for each in pool])
        normal = HEAT * self._draws.normal(min(count, len(pool)), len(pool))
        worlds = self._model.imagine(self._encode(pool), numbers, normal)
        chosen = []
        for world in worlds:
            chosen.append(int(world.argmin()))
            worlds[:, chosen[-1]] = np.inf
        return [pool[position] for position in chosen]

    def _encode(self, candidates: list[Candidate]) -> Floats:
        return np.round(self._space.encode(candidates), 10)

    def _locate(self, numbers: list[int]) -> Floats:
        if new := [number for number in numbers if number not in self._points]:
            self._points.update(zip(new, self._encode(self._ledger.settings(new)), strict=True))
        return np.array([self._points[number] for number in numbers])
