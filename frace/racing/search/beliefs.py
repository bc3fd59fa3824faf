"""What the runs so far say about the candidates."""

from collections.abc import Sequence

import numpy as np

from frace.options import Options
from frace.racing.search import evidence
from frace.racing.search.coverage import Coverage
from frace.racing.search.features import Layout
from frace.racing.search.model import Hint, Model
from frace.racing.search.roster import Roster

# A fit takes time in the cube of its rows, so the model reads only so many.
ROWS, ROWS_PER_PARAMETER, MOST_ROWS = 200, 16, 600
# A noisy race that forgets its early steps can drift off a better region. Only a long one, whose runs are
# cheap and whose scores are precise, saves that time. Runs that are tuned for time are seldom cheap.
NOISY_ROWS, LONG_RACE, LONG_TIMED_RACE = 800, 5_000, 10_000
FEW_ROWS = 100  # so few can be fitted several times a step


class Beliefs:
    """`estimates` has the candidates that are in the model or survive, best first."""

    def __init__(
        self,
        options: Options,
        roster: Roster,
        coverage: Coverage,
        layout: Layout,
        hints: Sequence[Hint],
        variances: Sequence[float] | None,
        total_runs: float,
    ) -> None:
        history, self._roster = roster.history, roster
        self.evidence = found = evidence.read(options, history, coverage)
        self.exact = bool((found.blocks >= coverage.limit).all())
        room = min(ROWS + ROWS_PER_PARAMETER * len(layout.levels), MOST_ROWS)
        if not self.exact:
            long = LONG_TIMED_RACE if options.objective == "time" else LONG_RACE
            room = max(room, int(NOISY_ROWS * min(long / total_runs, 1) ** 2))
        kept = found.within(room, levels=options.objective == "time")
        self.model = Model(layout, hints, variances, self.exact)
        rounds = 3 if variances is None or len(kept.scores) < FEW_ROWS else 1
        self.model.fit(kept, roster.points(kept.candidates), rounds)
        if self.exact:
            numbers, scores = found.candidates, found.scores
        else:
            numbers = np.unique([*kept.candidates, *history.survivors])
            numbers = numbers[np.isin(numbers, history.observed.candidate)]
            scores = self.model.estimate(roster.points(numbers), numbers)
        order = np.argsort(scores, kind="stable")
        self.estimates: dict[int, float] = dict(
            zip(numbers[order].tolist(), scores[order].tolist(), strict=True)
        )
        for number in coverage.rejected:
            self.estimates.pop(number, None)

    def lead(self, first: int, second: int) -> float:
        """By how many standard deviations `first` is better than `second`."""
        numbers = np.array([first, second])
        means, covariance = self.model.posterior(self._roster.points(numbers), numbers)
        variance = covariance[0, 0] + covariance[1, 1] - 2 * covariance[0, 1]
        return round(float((means[1] - means[0]) / np.sqrt(max(variance, 1e-12))), 4)
