"""Where runs are made. Each slot is one process, so a crash or a timeout is blamed on one run."""

from concurrent.futures import Future
from typing import Protocol

from frace.workers.execution import Report, Task


class Workers(Protocol):
    batch_seconds: float  # short runs are grouped into batches of about this length
    spare: int  # batches that may wait their turn, so that a slot need not wait for the driver

    def slots(self) -> int:
        """How many batches can run at once, as of now."""

    def submit(self, batch: list[Task]) -> Future[list[Report | None]]:
        """Run a batch on the next free slot. A None in the answer marks a task that is still to be run."""

    def close(self) -> None:
        """End all runs, and every process that they started."""
