"""Workers on a Dask cluster. The coroutines run on the client's own event loop."""

import asyncio
import logging
import math
import os
import pickle
import uuid
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from typing import Any

import cloudpickle
import psutil

from frace.errors import FraceError, InputError, require
from frace.targets import Job
from frace.targets.python.ownership import in_library
from frace.workers.assignment import STEADY_ENVIRONMENT, Assignment, Surroundings
from frace.workers.execution import Attempt
from frace.workers.objects import References
from frace.workers.packing import Packed

distributed = require("distributed", "cluster")

from frace.workers import remote  # noqa: E402 (it needs distributed)

CONNECT_SECONDS = 5
SILENCE_SECONDS = 60
SURVEY_SECONDS = 0.25
# A few batches wait at a large worker, so that a free thread need not wait for the driver's next one.
THREADS_PER_SPARE = 8
# An adaptive cluster adds a thread for 5 seconds of waiting work, and guesses half a second for a new task.
REQUESTS_PER_THREAD = 10

log = logging.getLogger("frace")


class ClusterWorkers:
    """One slot for each thread of each Dask worker. `scheduler` is an address, a cluster or a client."""

    batch_seconds = remote.BATCH_SECONDS
    spare = 0  # they count as slots, since runs made ahead must wait ready too

    def __init__(self, assignment: Assignment, packed: Packed, references: References, scheduler: Any):
        self._references = references
        self._client = _connect(scheduler)
        self._own_client = self._client is not scheduler
        self._address = self._client.scheduler.address
        surroundings = _portable(assignment.surroundings, packed.texts)
        self._target = [
            pickle.dumps(assignment._replace(surroundings=surroundings)),
            *map(bytes, packed.pieces),
        ]
        self._requests: list[Any] = []
        self._race, self._numbers = uuid.uuid4().hex, count()
        self._pools: dict[str, Any] = {}  # by worker: the Dask future that keeps its pool open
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
        present = sum(self._start(self._survey()).result().values())
        return max(present, _planned_threads(self._client.cluster), 1)

    def submit(self, batch: list[Job]) -> Future[list[Attempt | None]]:
        return self._start(self._run(self._references.put_into(batch)))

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

    async def _run(self, batch: list[Job]) -> list[Attempt | None]:
        handed_back: list[Attempt | None] = [None] * len(batch)
        if not self._threads or self._client.status != "running":
            return handed_back
        # As bytes, or Dask would search the parameters for its own keys and tasks.
        future = self._client.submit(
            remote.run_batch,
            self._race,
            cloudpickle.dumps(batch),
            key=self._key("runs"),
            workers=list(self._threads),
            allow_other_workers=True,  # if those die, another hands the batch back
        )
        try:
            # Waiting within gather would log a traceback if the race ends first.
            await future.exception(asynchronous=True)
            worker, made, refusal = pickle.loads(await self._client.gather(future, asynchronous=True))
        except (distributed.KilledWorker, distributed.client.FutureCancelledError, OSError):
            return handed_back
        finally:
            future.release()
        if refusal:
            self._refuse(worker, refusal)
        return made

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
                self._requests = self._requests or self._request_workers(waiting)
                await self._update(present)
                await asyncio.sleep(SURVEY_SECONDS if self._threads or waiting else SURVEY_SECONDS / 10)
        finally:
            for future in [*self._pools.values(), *self._requests]:
                future.release()

    def _request_workers(self, none_present: bool) -> list[Any]:
        """An adaptive cluster grows only for tasks that wait. These ask for a resource that no worker has."""
        cluster = self._client.cluster
        wanted = REQUESTS_PER_THREAD * _planned_threads(cluster) if _adaptive_limit(cluster) else none_present
        keys = [self._key("request") for _ in range(wanted)]
        return self._client.map(abs, range(wanted), key=keys, resources={"frace-request": 1}) if keys else []

    async def _survey(self) -> dict[str, int]:
        try:
            async with asyncio.timeout(SILENCE_SECONDS):
                return await self._client.nthreads(asynchronous=True)
        except OSError:
            raise self._lost() from None

    async def _update(self, present: dict[str, int]) -> None:
        for worker, future in list(self._pools.items()):
            if worker in present and future.status == "error":
                cause = await future.exception(asynchronous=True)
                self._refuse(worker, f"Is the same frace installed there and on the scheduler? {cause!r}")
            if worker not in present or worker in self._refusals or future.status == "cancelled":
                self._pools.pop(worker).release()
        for worker in present.keys() - self._pools.keys() - self._refusals.keys():
            self._pools[worker] = self._open_pool(worker)
        ready = [worker for worker, future in self._pools.items() if future.status == "finished"]
        self._threads = {worker: present[worker] for worker in ready}

    def _open_pool(self, worker: str) -> Any:
        key = self._key("target")
        arguments = (self._race, key, *self._target)
        return self._client.submit(remote.open_pool, *arguments, key=key, workers=[worker], priority=1)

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


def _portable(surroundings: Surroundings, texts: set[str]) -> Surroundings:
    """Another machine keeps its libraries, and the variables that the caller has neither set nor named."""
    inherited = psutil.Process().environ()
    environment = {
        name: value
        for name, value in surroundings.environment.items()
        if name in STEADY_ENVIRONMENT or name in texts or inherited.get(name) != value
    }
    path = [folder for folder in surroundings.path if not in_library(os.path.abspath(folder))]  # noqa: PTH100
    return surroundings._replace(environment=environment, path=path)


# Dask offers no public way to ask a cluster object for these two figures.
def _adaptive_limit(cluster: Any) -> int:
    """The workers that a cluster may grow to by itself, or 0 if that is unknown."""
    with suppress(AttributeError):
        if cluster._adaptive.periodic_callback and math.isfinite(cluster._adaptive.maximum):
            return int(cluster._adaptive.maximum)
    return 0


def _planned_threads(cluster: Any) -> int:
    with suppress(AttributeError, RuntimeError, TypeError, ValueError):
        return max(_adaptive_limit(cluster), len(cluster.plan)) * cluster._threads_per_worker()
    return 0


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
