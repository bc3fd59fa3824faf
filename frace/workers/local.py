"""Worker processes on this machine."""

import queue
from concurrent.futures import Future, ThreadPoolExecutor

from frace.workers.execution import BATCH_SECONDS, Assignment, Report, Task
from frace.workers.slot import Slot


class LocalWorkers:
    """A process starts when its slot first gets work. The threads only wait."""

    batch_seconds = BATCH_SECONDS

    def __init__(self, assignment: Assignment, jobs: int):
        self.spare = jobs
        self._slots = [Slot(assignment) for _ in range(jobs)]
        self._free: queue.LifoQueue[Slot] = queue.LifoQueue()
        for slot in self._slots:
            self._free.put(slot)
        self._threads = ThreadPoolExecutor(jobs)

    def slots(self) -> int:
        return len(self._slots)

    def expected_slots(self) -> int:
        return len(self._slots)

    def submit(self, batch: list[Task]) -> Future[list[Report | None]]:
        return self._threads.submit(self._run, batch)

    def close(self) -> None:
        with ThreadPoolExecutor(len(self._slots)) as closing:
            list(closing.map(Slot.close, self._slots))
        self._threads.shutdown()

    def _run(self, batch: list[Task]) -> list[Report | None]:
        slot = self._free.get()
        try:
            return slot.run(batch)
        finally:
            self._free.put(slot)
