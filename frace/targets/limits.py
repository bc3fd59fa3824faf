"""When a running program must be stopped."""

import math
import os
from time import perf_counter
from typing import NamedTuple

from frace.targets.tree import Tree, Usage

IDLE_SECONDS = 5.0  # a run under a CPU limit alone may sit idle for this much longer than that limit
_IDLE_SHARE = 0.02  # of a processor
_LEAST_PAUSE, _MOST_PAUSE = 0.01, 1.0


class Limits(NamedTuple):
    """In seconds."""

    wall: float = math.inf
    cpu: float | None = None  # None: not counted


class Watch:
    """Looks at a run no more often than its limits demand."""

    def __init__(self, limits: Limits, tree: Tree, started: float) -> None:
        self.cpu_seconds = 0.0  # as last seen
        self._tree = tree
        self._deadline = started + limits.wall
        self._cpu_limit = math.inf if limits.cpu is None else limits.cpu
        # A wall limit of the user's own replaces the rule for idle runs.
        self._idle_left = IDLE_SECONDS + self._cpu_limit if limits.wall == math.inf else math.inf
        self._period = (started, 0.0)  # the clock and the CPU seconds when idleness was last judged
        self._look_at = math.inf if self._cpu_limit == math.inf else started + self._pause(0)

    @property
    def due(self) -> float:
        """When to ask `passed` again."""
        return min(self._deadline, self._look_at)

    def passed(self, now: float) -> str | None:
        """The name of the limit that the run has reached, if any."""
        if now >= self._deadline:
            return "wall"
        if now < self._look_at:
            return None
        usage = self._tree.usage()
        self.cpu_seconds = max(self.cpu_seconds, usage.cpu_seconds)
        self._count_idleness(now, usage)
        self._look_at = now + self._pause(perf_counter() - now)
        return "cpu" if self.cpu_seconds >= self._cpu_limit or self._idle_left <= 0 else None

    def _pause(self, looking_took: float) -> float:
        soonest = (self._cpu_limit - self.cpu_seconds) / (os.cpu_count() or 1)
        return min(max(soonest, _LEAST_PAUSE, 10 * looking_took), _MOST_PAUSE)

    def _count_idleness(self, now: float, usage: Usage) -> None:
        """Waiting for a processor is not idleness, so a busy machine stops no run."""
        since, used = self._period
        if usage.wants_processor or now - since >= _MOST_PAUSE / 2:
            if not usage.wants_processor and self.cpu_seconds - used < _IDLE_SHARE * (now - since):
                self._idle_left -= now - since
            self._period = (now, self.cpu_seconds)
