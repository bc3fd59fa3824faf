"""Python's collector, which would take a third of the time that a million small rows need."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

ALLOCATIONS = 200_000


@contextmanager
def rarely_collected() -> Iterator[None]:
    thresholds = gc.get_threshold()
    if raised := 0 < thresholds[0] < ALLOCATIONS:  # if not, another thread or the user has seen to it
        gc.set_threshold(ALLOCATIONS)
    try:
        yield
    finally:
        if raised:
            gc.set_threshold(*thresholds)
