"""Ask and tell for many clients at once.

A job is lent for a while, so that nobody else gets it. The loans are stored, and so outlast the service.
Opening a race replays it, so it stays open, on a thread of its own, until requests pause.
"""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

import frace
from frace.errors import FraceError, InputError, RunFailedError
from frace.service.child import ConflictError
from frace.service.models import Ask, Job, Tell
from frace.stored import find
from frace.targets.absent import NoTarget
from frace_storage import Database, StorageError, queue
from frace_storage.queries import Record
from frace_storage.queue import Loan

IDLE_SECONDS = 2.0  # then the race's lock is free again, for a shell or another service


class Lender:
    """One race. Only its own thread may use it, since a lock belongs to the thread that took it."""

    def __init__(self, database: Database, db: str, name: str):
        self._database, self._db, self._name = database, db, name
        self._race: frace.Race | None = None
        self._loans: dict[int, Loan] = {}
        self._id, self._timed = 0, False

    def ask(self, wanted: Ask) -> Record:
        now = time.time()
        if any(loan.until <= now for loan in self._loans.values()):
            self.close()  # a reopened race hands its unanswered jobs out again
        race = self._opened()
        self._loans = {number: loan for number, loan in self._loans.items() if loan.until > now}
        free = (job for job in iter(race.ask, None) if job.number not in self._loans)
        jobs = list(islice(free, wanted.count))
        if jobs:
            self._loans |= {job.number: Loan(now, now + wanted.lease) for job in jobs}
            self._save()
        listed = [Job(job=job.number, **job._asdict()).model_dump() for job in jobs]
        return {"jobs": listed, "finished": race.finished}

    def tell(self, told: Tell) -> Record:
        race, again = self._opened(), False
        loan = self._loans.get(told.job)
        seconds = told.seconds if told.seconds is not None or not loan else max(time.time() - loan.since, 0)
        rejected = told.cost == "rejected"
        cost = math.nan if rejected or told.cost == "failed" else float(told.cost)
        try:
            outcome = frace.Outcome(cost, told.details, rejected, seconds)
            race.tell(told.job, None if told.cost == "failed" else outcome)
        except RunFailedError:
            again = True
        # The loan of an answered job does no harm, so it can wait for the next save.
        if self._loans.pop(told.job, None) and (told.cost == "failed" or race.finished):
            self._save()
        return {"finished": race.finished, "again": again}

    def amend(self, changes: Record) -> None:
        self.close()
        self._opened(changes)
        self.close()

    @property
    def may_close(self) -> bool:
        """A wall time passes only while the race is open."""
        return not (self._timed and any(loan.until > time.time() for loan in self._loans.values()))

    def close(self) -> None:
        race, self._race, self._loans = self._race, None, {}
        if race:
            race.close()

    def _opened(self, changes: Record | None = None) -> frace.Race:
        if self._race is None:
            stored = find(self._database, self._name)
            if stored.target["kind"] != NoTarget.kind:
                raise ConflictError(f"The race {self._name!r} has a target, which makes its runs.")
            self._race = frace.open_race(name=self._name, db=self._db, **changes or {})
            self._id, self._timed = stored.id, stored.options.wall_time is not None
            with self._database.read() as connection:
                self._loans = queue.loans(connection, self._id)
        return self._race

    def _save(self) -> None:
        finished = self._race is not None and self._race.finished
        with self._database.write() as connection:
            queue.lend(connection, self._id, {} if finished else self._loans)


class Lenders:
    def __init__(self, database: Database, db: str):
        self._database, self._db = database, db
        self._waiting: dict[str, SimpleQueue] = {}
        self._lock = threading.Lock()

    def submit(self, name: str, work: Callable[[Lender], Any]) -> Future:
        answer: Future = Future()
        with self._lock:
            if name not in self._waiting:
                self._waiting[name] = SimpleQueue()
                threading.Thread(target=self._serve, args=(name, self._waiting[name]), daemon=True).start()
            self._waiting[name].put((work, answer))
        return answer

    def _serve(self, name: str, waiting: SimpleQueue) -> None:
        lender = Lender(self._database, self._db, name)
        while True:
            try:
                _answer(lender, *waiting.get(timeout=IDLE_SECONDS))
            except Empty:
                with self._lock:
                    if waiting.empty() and lender.may_close:
                        del self._waiting[name]
                        break
        lender.close()


def _answer(lender: Lender, work: Callable[[Lender], Any], answer: Future) -> None:
    if not answer.set_running_or_notify_cancel():
        return
    try:
        answer.set_result(work(lender))
    except Exception as error:
        answer.set_exception(error)
        if not isinstance(error, InputError):  # what is in memory may no longer be what is stored
            with suppress(FraceError, StorageError):
                lender.close()
