"""Which candidates to run next."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from frace.racing.records import Candidate, Floats
from frace.racing.search.beliefs import Beliefs
from frace.racing.search.breeding import breed
from frace.racing.search.coverage import Coverage
from frace.racing.search.draws import Draws
from frace.racing.search.features import Layout
from frace.racing.search.refinement import refined, region_bests
from frace.racing.search.roster import Roster

PARENTS = 16
BROOD = 60
OPTIMISM = 4.5  # in standard deviations
MOST_MODELLED = 64  # of a step's candidates; any more are bred without asking the model
MOST_REFINED = 400
MOST_LISTED = 100_000
MOST_DRAWN = 250_000  # values, in one attempt


class Proposals:
    """Each method enters the candidates that it returns into the roster."""

    def __init__(self, roster: Roster, coverage: Coverage, layout: Layout, draws: Draws, size: float) -> None:
        self._roster, self._coverage, self._layout, self._draws = roster, coverage, layout, draws
        self._space, self._size = roster.space, size

    def first(self, count: int, hinted: Floats) -> list[int]:
        """Before there is a model: what earlier races found, the default's neighbours, and an even sample."""
        roster, space = self._roster, self._space
        chosen = roster.enter_new(space.start, count)
        if len(hinted):
            filled = np.where(np.isnan(hinted), self._draws.uniform(*hinted.shape), hinted)
            chosen += roster.enter_new(space.decode(filled), (count - len(chosen)) // 3)
        if space.start:
            neighbours = self._neighbours(roster.encode(space.start[:1]), 2 * count)
            chosen += roster.enter_new(neighbours, (count - len(chosen)) // 3)
        return chosen + self._untried(count - len(chosen))

    def promising(self, beliefs: Beliefs, count: int, blocks: list[int], hinted: Floats) -> list[int]:
        """Up to `count` candidates, old or new, that are worth running on `blocks`."""
        roster, chosen = self._roster, []
        if parents := list(islice(beliefs.estimates, PARENTS)):
            points = roster.points(parents)
            if beliefs.exact:
                chosen = self._refined(beliefs, count // 2)
            elif count > 2 and (leader := self._link(parents[0], blocks)):
                chosen = leader
            pool = self._eligible(
                [
                    *roster.settings(each for each in parents if each not in chosen),
                    *self._offspring(beliefs, points, hinted),
                ],
                blocks,
            )
            if pool:
                picks = self._picks(
                    beliefs, pool, min(count - len(chosen), len(pool), MOST_MODELLED), len(blocks)
                )
                chosen = list(dict.fromkeys([*chosen, *map(roster.enter, picks)]))
            if len(chosen) < count:
                chosen += roster.enter_new(self._children((points, 2 * count)), count - len(chosen))
        return chosen + self._untried(count - len(chosen))

    def _link(self, leader: int, blocks: list[int]) -> list[int]:
        """A leader with a single run goes again. Nothing else would compare its block with the later ones."""
        runs = np.count_nonzero(self._roster.history.trials.candidate == leader)
        return self._coverage.unfinished([leader], blocks) if runs == 1 else []

    def _refined(self, beliefs: Beliefs, count: int) -> list[int]:
        """Most around the best candidate, and the others around the best of another region."""
        numbers = list(islice(beliefs.estimates, MOST_REFINED))
        points = self._roster.points(numbers)
        costs = np.expm1([beliefs.estimates[each] for each in numbers])
        bests, elsewhere = region_bests(points[: len(points) // 2]), (count + 1) // 3
        other = bests[1 + int(self._draws.uniform(1)[0] * (len(bests) - 1))] if len(bests) > 1 else 0
        units = [
            refined(points, costs, best, self._layout.levels > 0, share, self._draws)
            for best, share in [(0, count - elsewhere), (other, elsewhere)]
        ]
        return self._roster.enter_new(self._space.decode(np.vstack(units)), count)

    def _untried(self, count: int) -> list[int]:
        """`count` new candidates without regard to any result, or all that can still be found."""
        roster, space, rows, columns = self._roster, self._space, count, len(self._space.parameters)
        found: list[int] = []
        while len(found) < count and len(roster.history.candidates) + len(roster.added) < self._size:
            found += roster.enter_new(
                space.decode(self._draws.latin_hypercube(rows, columns)), count - len(found)
            )
            if len(found) < count and rows > count and self._size <= MOST_LISTED:
                grid = space.grid()
                order = np.argsort(self._draws.uniform(len(grid)), kind="stable")
                return found + roster.enter_new(map(grid.__getitem__, order.tolist()), count - len(found))
            if rows * columns > MOST_DRAWN:
                break
            rows *= 4
        return found

    def _neighbours(self, point: Floats, count: int) -> list[Candidate]:
        """Each differs from `point` in one parameter, and in those that this makes active."""
        fresh = self._draws.uniform(count, point.shape[1])
        order = self._draws.uniform(*fresh.shape) * ~np.isnan(point)
        changed = order == order.max(axis=1, keepdims=True, initial=0)
        return self._decoded(np.where(changed | np.isnan(point), fresh, point))

    def _offspring(self, beliefs: Beliefs, parents: Floats, hinted: Floats) -> list[Candidate]:
        """Two generations, the second from those of the first that might be best or are expected to be."""
        roster = self._roster
        latest = roster.points(np.unique(roster.history.observed.candidate[-PARENTS:]))
        brood = self._children((parents, BROOD), (np.vstack([latest, hinted]), BROOD))
        brood += self._neighbours(parents[:1], BROOD // 4)
        if self._space.start:
            brood += self._neighbours(roster.points([1]), BROOD // 4)
        if not brood:
            return []
        points = roster.encode(brood)
        means, spreads = (each[1:] for each in beliefs.model.gaps(np.vstack([parents[:1], points])))
        bold, safe = (
            np.argsort(values.round(6), kind="stable")[:PARENTS]
            for values in (means - OPTIMISM * spreads, means)
        )
        second = self._children((points[bold], BROOD), (points[safe], BROOD // 2))
        return [brood[position] for position in [*bold, *safe[:4]]] + second

    def _children(self, *families: tuple[Floats, int]) -> list[Candidate]:
        units = [breed(parents, count, self._layout.levels > 0, self._draws) for parents, count in families]
        return self._decoded(np.vstack(units))

    def _decoded(self, units: Floats) -> list[Candidate]:
        return [each for each in self._space.decode(units) if each is not None]

    def _eligible(self, candidates: list[Candidate], blocks: list[int]) -> list[Candidate]:
        distinct = list({frozenset(each.items()): each for each in candidates}.values())
        numbers = list(map(self._roster.number, distinct))
        known = [number for number in numbers if 0 < number <= len(self._roster.history.candidates)]
        allowed = {0, *self._coverage.unfinished(known, blocks)} - self._coverage.rejected
        return [each for each, number in zip(distinct, numbers, strict=True) if number in allowed]

    def _picks(self, beliefs: Beliefs, pool: Sequence[Candidate], count: int, blocks: int) -> list[Candidate]:
        """The expected best, then those that could beat it by most.

        Each pick and each open trial shrinks the doubt about its neighbours as its runs will.
        """
        roster, waiting = self._roster, self._coverage.waiting[-MOST_MODELLED:]
        numbers = np.array([*map(roster.number, pool), *waiting])
        points = np.vstack([roster.encode(pool), roster.points(waiting)])
        means, covariance = beliefs.model.posterior(points, numbers)
        means[len(pool) :] = np.inf
        best = int(means.round(6).argmin())
        covariance = covariance - covariance[best] - covariance[best][:, None] + covariance[best, best]
        variances, explained = covariance.diagonal().copy(), np.zeros((len(waiting) + count, len(means)))
        chosen = [best]
        for turn in range(len(waiting) + count - 1):
            means[chosen[-1]] = np.inf
            variances = np.maximum(variances, 1e-9)
            pick = len(pool) + turn
            if turn >= len(waiting):
                chosen.append(pick := int((means - OPTIMISM * np.sqrt(variances)).round(6).argmin()))
            doubt = np.sqrt(variances[pick] + beliefs.model.noise / blocks)
            shared, most = (covariance[pick] - explained[:, pick] @ explained) / doubt, np.sqrt(variances)
            explained[turn] = shared.clip(-most, most)  # without noise, rounding errors would grow
            variances -= explained[turn] ** 2
        return [pool[position] for position in chosen]
