"""The slots of one race on one machine."""

import logging
import queue
import resource
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import joblib
import psutil

from frace.errors import FraceError
from frace.targets import Job
from frace.workers import parcel
from frace.workers.assignment import Assignment
from frace.workers.execution import Attempt
from frace.workers.process import DESCRIPTORS
from frace.workers.slot import Slot

SPARE_DESCRIPTORS = 32  # for the database, and for a process while it starts

log = logging.getLogger("frace")


class Pool:
    """A process starts when its slot first gets work. `pieces` are those of the packed target."""

    def __init__(self, assignment: Assignment, pieces: list[Any], size: int):
        if assignment.clock == "wall":  # runs that wait for a core would measure each other
            size = min(size, joblib.cpu_count())
        self.size = _within_file_limit(size)
        try:
            self._parcel = parcel.write(pieces)
        except OSError as error:
            raise FraceError(f"The target cannot be written to the temporary folder: {error}.") from None
        self._slots = [Slot(assignment, self._parcel) for _ in range(self.size)]
        self._free: queue.LifoQueue[Slot] = queue.LifoQueue()
        for slot in self._slots:
            self._free.put(slot)

    def run(self, batch: Sequence[Job]) -> list[Attempt | None]:
        """Wait for a free slot, and for the batch."""
        slot = self._free.get()
        try:
            return slot.run(batch)
        finally:
            self._free.put(slot)

    def close(self) -> None:
        with ThreadPoolExecutor(self.size) as closing:
            list(closing.map(Slot.close, self._slots))
        self._parcel.close()


def _within_file_limit(wanted: int) -> int:
    """Raise the limit on open files as far as that is needed and allowed."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    taken = psutil.Process().num_fds() + SPARE_DESCRIPTORS
    needed = taken + DESCRIPTORS * wanted
    if soft == resource.RLIM_INFINITY or needed <= soft:
        return wanted
    with suppress(OSError, ValueError):
        raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        soft = raised
    size = max((soft - taken) // DESCRIPTORS, 1)
    if size < wanted:
        log.warning(
            "Making %d runs at once, not %d, as only %d files may be open. Raise ulimit -n to %d.",
            *(size, wanted, soft, needed),
        )
    return size
