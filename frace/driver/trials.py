"""The open trials of a race: which may be handed out, and which have their results."""

import heapq
import math
from collections import Counter

from frace.racing.history import History
from frace.racing.records import Answer


class OpenTrials:
    """Trials go out in their order, and no further than `width` past the first that has no answer."""

    def __init__(self, history: History, width: int | None):
        self._history, self.width = history, width
        self.answers: dict[int, Answer] = {}
        self.runs: dict[int, int] = {}  # the number of the run behind each answer
        self.failures: Counter[int] = Counter()
        self._answered = self._handed = history.taken
        self._returned: list[int] = []  # a heap

    @property
    def answered(self) -> int:
        """All trials up to this number are answered or withdrawn."""
        answers, withdrawn, number = (
            self.answers,
            self._history.withdrawn,
            max(self._answered, self._history.taken),
        )
        while number + 1 in answers or number + 1 in withdrawn:
            number += 1
        self._answered = number
        return number

    def lacks(self, number: int) -> bool:
        """Whether the race still waits for this trial."""
        return (
            number > self._history.taken
            and number not in self.answers
            and number not in self._history.withdrawn
        )

    def ready(self, *, ahead: bool = False) -> int:
        """At most this many can be handed out now. `ahead` counts those that may yet be withdrawn."""
        return len(self._returned) + max(self._reach(ahead) - self._handed, 0)

    def hand_out(self, count: int, *, ahead: bool = False) -> list[int]:
        numbers: list[int] = []
        reach = self._reach(ahead)
        while self._returned and self._returned[0] <= reach and len(numbers) < count:
            if self.lacks(number := heapq.heappop(self._returned)):
                numbers.append(number)
        while self._handed < reach and len(numbers) < count:
            first, self._handed = self._handed + 1, min(self._handed + count - len(numbers), reach)
            numbers += filter(self.lacks, range(first, self._handed + 1))
        return numbers

    def hand_back(self, number: int) -> None:
        if number <= self._handed and number not in self._returned:
            heapq.heappush(self._returned, number)

    def _reach(self, ahead: bool) -> int:
        history = self._history
        certain = history.last.certain
        last = history.trial_count if ahead or certain is None else max(certain, history.last.due)
        return int(min(last, self.answered + (self.width or math.inf)))
