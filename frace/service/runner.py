"""Works through the queue: one driver process for each race, in order and within the cores."""

import logging
import threading
from collections import Counter
from concurrent.futures import wait
from typing import NamedTuple

from frace.errors import InputError, RunFailedError
from frace.service.child import STOP_SECONDS, Child, Settings, task_lock
from frace.service.progress import mark
from frace.stored import stored_races
from frace.workers.execution import storable
from frace_storage import Database, RefusedError, StorageError, locks, queue
from frace_storage.queue import Entry

POLL_SECONDS = 0.5
STARTS = 3
LOCK = "\0queue"  # no race can have this name

log = logging.getLogger("frace")


class _Driver(NamedTuple):
    entry: Entry
    jobs: int
    child: Child


class Runner:
    """Of several services on one database, one holds the queue's lock and the others stand by."""

    def __init__(self, settings: Settings, database: Database):
        self._settings, self._database = settings, database
        self._drivers: dict[str, _Driver] = {}
        self._deaths: Counter[tuple[int, int]] = Counter()  # by race and ticket
        self._woken, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def wake(self, *_: object) -> None:
        self._woken.set()

    def close(self) -> None:
        """Stop the drivers. Their races stay queued, for the next start."""
        self._closing.set()
        self.wake()
        self._thread.join()

    def _run(self) -> None:
        said = None
        while not self._closing.is_set():
            try:
                self._work()
            except (StorageError, OSError) as error:
                standby = "Another service runs this database's queue. This one takes over when it ends."
                trouble = standby if isinstance(error, RefusedError) else f"The queue is waiting: {error}"
                if trouble != said:
                    log.warning(trouble)
                said = trouble
                self._closing.wait(POLL_SECONDS)

    def _work(self) -> None:
        with locks.hold(self._database, LOCK) as check_lock:
            try:
                while not self._closing.is_set():
                    self._woken.clear()
                    check_lock()
                    self._reap()
                    self._follow_queue()
                    self._woken.wait(POLL_SECONDS)
            finally:
                for driver in self._drivers.values():
                    driver.child.stop()
                wait([driver.child.answer for driver in self._drivers.values()], 2 * STOP_SECONDS)
                self._drivers.clear()

    def _reap(self) -> None:
        for name, (entry, _, child) in list(self._drivers.items()):
            if child.answer.done():
                self._settle(entry, child.answer.exception())
                child.stop()
                del self._drivers[name]

    def _settle(self, entry: Entry, error: BaseException | None) -> None:
        if error and self._is_taken(entry.name):
            return  # the command line was quicker
        if error and not isinstance(error, InputError | RunFailedError):
            # A killed driver or a database that was away says nothing about the race.
            self._deaths[entry.race_id, entry.ticket] += 1
            if self._deaths[entry.race_id, entry.ticket] < STARTS:
                return
        ending = ("failed", storable(str(error))) if error else ("finished", None)
        marked = self._marked(entry) if error else entry
        with self._database.write() as connection:
            queue.end(connection, marked, *ending)

    def _marked(self, entry: Entry) -> Entry:
        """With the moment of its failure, by which that is later known to be over."""
        with self._database.read() as connection:
            fresh_runs = queue.fresh_runs(connection).get(entry.race_id, 0)
        for race in stored_races(self._database, id=entry.race_id):
            return entry._replace(request=entry.request | {"mark": mark(race, fresh_runs)})
        return entry

    def _is_taken(self, name: str) -> bool:
        """By the command line, or by the last moments of a killed service's child."""
        return locks.is_held(self._database, name) or locks.is_held(self._database, task_lock(name))

    def _follow_queue(self) -> None:
        with self._database.read() as connection:
            entries = queue.entries(connection)
        for name, driver in self._drivers.items():
            if entries.get(name) != driver.entry:
                driver.child.stop()
        free = self._settings.cores - sum(driver.jobs for driver in self._drivers.values())
        for name, entry in entries.items():
            if entry.state != "queued" or name in self._drivers:
                continue
            jobs = min(entry.request.get("jobs", self._settings.cores), self._settings.cores)
            if jobs > free:
                return  # or smaller races could pass it for ever
            free -= jobs
            if not self._is_taken(name):
                child = Child(self._settings, "drive", name=name, **entry.request | {"jobs": jobs})
                child.answer.add_done_callback(self.wake)
                self._drivers[name] = _Driver(entry, jobs, child)
