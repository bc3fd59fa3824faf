"""Runs in the calling thread, for a target that asks for no process."""

from concurrent.futures import Future

from frace.targets import Job, Target
from frace.workers.execution import BATCH_SECONDS, Attempt, make, run_batch


class InlineWorkers:
    """Nothing can stop such a run, and a crash ends the caller."""

    batch_seconds = BATCH_SECONDS
    spare = 0

    def __init__(self, target: Target):
        target.prepare()
        self._target = target

    def slots(self) -> int:
        return 1

    def expected_slots(self) -> int:
        return 1

    def submit(self, batch: list[Job]) -> Future[list[Attempt | None]]:
        future: Future[list[Attempt | None]] = Future()
        future.set_result(
            run_batch(batch, lambda _, job: make(self._target, job, None, (KeyboardInterrupt,)))
        )
        return future

    def close(self) -> None:
        pass
