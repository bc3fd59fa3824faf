"""Workers on a Dask cluster. The coroutines run on the client's own event loop."""

import asyncio
import logging
import os
import pickle
import uuid
from collections.abc import Coroutine
from concurrent.futures import Future
from itertools import count
from typing import Any

from frace.errors import FraceError, InputError, require
from frace.workers.execution import Assignment, Report, Task
from frace.workers.slot import STEADY_ENVIRONMENT

distributed = require("distributed", "cluster")

from frace.workers import station  # noqa: E402 (it needs distributed)

CONNECT_SECONDS = 5
SILENCE_SECONDS = 60
SURVEY_SECONDS = 0.25
# A few batches wait at a large worker, so that a free thread need not wait for the driver's next one.
THREADS_PER_SPARE = 8

log = logging.getLogger("frace")


class ClusterWorkers:
    """One slot for each thread of each Dask worker. `scheduler` is an address, a cluster or a client."""

    batch_seconds = station.BATCH_SECONDS
    spare = 0  # they count as slots, since runs made ahead must wait ready too

    def __init__(self, assignment: Assignment, scheduler: Any):
        self._client = _connect(scheduler)
        self._own_client = self._client is not scheduler
        self._address = self._client.scheduler.address
        self._assignment = pickle.dumps(assignment)
        self._race, self._numbers = uuid.uuid4().hex, count()
        self._stations: dict[str, Any] = {}  # by worker: the Dask future that keeps its station open
        self._refusals: dict[str, str] = {}
        self._threads: dict[str, int] = {}  # of the workers that are ready
        self._pending: set[Future] = set()
        self._watching: Future | None = None

    def slots(self) -> int:
        self._watching = self._watching or self._start(self._watch())
        if self._client.status != "running":
            raise self._lost()
        if self._watching.done():
            self._watching.result()  # it only ends by an error
        return sum(threads + threads // THREADS_PER_SPARE for threads in self._threads.values())

    def expected_slots(self) -> int:
        return max(sum(self._start(self._survey()).result().values()), 1)

    def submit(self, batch: list[Task]) -> Future[list[Report | None]]:
        return self._start(self._run(batch))

    def close(self) -> None:
        for future in self._pending.copy():
            future.cancel()
        if self._own_client:
            self._client.close()

    def _start(self, work: Coroutine) -> Future:
        future = asyncio.run_coroutine_threadsafe(work, self._client.loop.asyncio_loop)
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        return future

    def _key(self, kind: str) -> str:
        return f"frace-{kind}-{self._race}{next(self._numbers):x}"

    async def _run(self, batch: list[Task]) -> list[Report | None]:
        handed_back: list[Report | None] = [None] * len(batch)
        if not self._threads or self._client.status != "running":
            return handed_back
        # As bytes, or Dask would search the parameters for its own keys and tasks.
        future = self._client.submit(
            station.run_batch,
            self._race,
            pickle.dumps(batch),
            key=self._key("runs"),
            workers=list(self._threads),
            allow_other_workers=True,  # if those die, another hands the batch back
        )
        try:
            # Waiting within gather would log a traceback if the race ends first.
            await future.exception(asynchronous=True)
            worker, reports, refusal = pickle.loads(await self._client.gather(future, asynchronous=True))
        except (distributed.KilledWorker, distributed.client.FutureCancelledError, OSError):
            return handed_back
        finally:
            future.release()
        if refusal:
            self._refuse(worker, refusal)
        return reports

    async def _watch(self) -> None:
        """Follow the workers that join and leave."""
        waiting = False
        try:
            while True:
                present = await self._survey()
                if present and present.keys() <= self._refusals.keys():
                    raise FraceError(self._refusals[next(iter(present))])
                if not present and not waiting:
                    log.warning("The scheduler at %s has no workers. Waiting for one to join.", self._address)
                waiting = not present
                await self._update(present)
                await asyncio.sleep(SURVEY_SECONDS if self._threads or waiting else SURVEY_SECONDS / 10)
        finally:
            while self._stations:
                self._stations.popitem()[1].release()

    async def _survey(self) -> dict[str, int]:
        try:
            async with asyncio.timeout(SILENCE_SECONDS):
                return await self._client.nthreads(asynchronous=True)
        except OSError:
            raise self._lost() from None

    async def _update(self, present: dict[str, int]) -> None:
        for worker, future in list(self._stations.items()):
            if worker in present and future.status == "error":
                cause = await future.exception(asynchronous=True)
                self._refuse(worker, f"Is the same frace installed there and on the scheduler? {cause!r}")
            if worker not in present or worker in self._refusals or future.status == "cancelled":
                self._stations.pop(worker).release()
        for worker in present.keys() - self._stations.keys() - self._refusals.keys():
            self._stations[worker] = self._open_station(worker)
        self._threads = {
            worker: present[worker]
            for worker, future in self._stations.items()
            if future.status == "finished"
        }

    def _open_station(self, worker: str) -> Any:
        key = self._key("target")
        environment = {name: os.environ.get(name, value) for name, value in STEADY_ENVIRONMENT.items()}
        arguments = (self._race, key, self._assignment, environment)
        return self._client.submit(station.open_station, *arguments, key=key, workers=[worker], priority=1)

    def _refuse(self, worker: str, reason: str) -> None:
        if worker not in self._refusals:
            log.warning("The worker at %s is refused, and gets no runs. %s", worker, reason)
        self._refusals[worker] = f"No worker of the cluster can run the target. {reason}"
        self._threads = {other: threads for other, threads in self._threads.items() if other != worker}

    def _lost(self) -> FraceError:
        return FraceError(
            f"The connection to the Dask scheduler at {self._address} was lost. All finished runs are "
            "stored. Resume the race, on a cluster or on this machine."
        )


def _connect(scheduler: Any) -> Any:
    if isinstance(scheduler, distributed.Client):
        if scheduler.asynchronous or scheduler.status != "running":
            raise InputError("The Dask client is closed or asynchronous. Pass an open, ordinary one.")
        return scheduler
    advice = "Give its address, as in tcp://host:8786."
    if not scheduler:
        raise InputError(f"The scheduler cannot be {scheduler!r}. {advice}")
    try:
        return distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"The scheduler cannot be {scheduler!r:.80}: {error}. {advice}") from None
    except OSError:
        raise FraceError(
            f"No Dask scheduler answered at {scheduler} within {CONNECT_SECONDS} seconds. "
            "Check the address, and that the scheduler is running."
        ) from None
