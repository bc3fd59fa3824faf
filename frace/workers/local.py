"""Worker processes on this machine."""

from concurrent.futures import Future, ThreadPoolExecutor

from frace.targets import Job
from frace.workers.execution import BATCH_SECONDS, Attempt
from frace.workers.objects import References
from frace.workers.pool import Pool


class LocalWorkers:
    """The threads only wait."""

    batch_seconds = BATCH_SECONDS

    def __init__(self, pool: Pool, references: References):
        self._references = references
        self._pool, self._threads = pool, ThreadPoolExecutor(pool.size)
        self.spare = pool.size

    def slots(self) -> int:
        return self._pool.size

    def expected_slots(self) -> int:
        return self._pool.size

    def submit(self, batch: list[Job]) -> Future[list[Attempt | None]]:
        return self._threads.submit(self._pool.run, self._references.put_into(batch))

    def close(self) -> None:
        self._pool.close()
        self._threads.shutdown()
