"""Where runs are made. Each slot is one process, so a crash or a timeout is blamed on one run."""

from concurrent.futures import Future
from typing import Protocol

from frace.targets import Job
from frace.workers.execution import Attempt

__all__ = ["Attempt", "Workers"]


class Workers(Protocol):
    batch_seconds: float  # short runs are grouped into batches of about this length
    spare: int  # batches that may wait their turn, so that a slot need not wait for the driver

    def slots(self) -> int:
        """How many batches can run at once, as of now."""

    def expected_slots(self) -> int:
        """The slots to plan a race for: a cluster may yet grow."""

    def submit(self, batch: list[Job]) -> Future[list[Attempt | None]]:
        """Run a batch on the next free slot. A None in the answer marks a job that is still to be run."""

    def close(self) -> None:
        """End all runs, and every process that they started."""
