"""What proposes a race's trials."""

from collections.abc import Sequence
from typing import Protocol

from frace.options import Options
from frace.racing import search
from frace.racing.grid import GridRace
from frace.racing.history import History
from frace.racing.records import Lesson, Step
from frace.space import Space


class Policy(Protocol):
    def step(self, history: History) -> Step:
        """The same for the same history. Whatever a policy keeps between steps is only a cache."""


def policy(space: Space, options: Options, lessons: Sequence[Sequence[Lesson]] = ()) -> Policy:
    return search.Search(space, options, lessons) if options.samples else GridRace(space, options)


def default_width(space: Space, options: Options, slots: int = 1) -> int | None:
    """A grid race decides the same at any width, so it needs no limit."""
    return search.default_width(space, options, slots) if options.samples else None
