"""Taking a stored race up where it stands, under its lock."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from frace.api.changes import changed_options, changed_target
from frace.api.request import Request, versions
from frace.database import command_line, exists, find, opened
from frace.driver.loop import drive
from frace.driver.progress import display
from frace.driver.recorder import Recorder
from frace.driver.replay import restored
from frace.driver.state import RaceState
from frace.errors import InputError, Interrupted, RunFailedError
from frace.results.history import current_options, current_target, read
from frace.targets import Job, Target, restore
from frace.workers import Workers
from frace.workers.execution import Report
from frace.workers.start import start
from frace_storage import Database, locks
from frace_storage.location import Location
from frace_storage.queries import Record
from frace_storage.writer import Writer

log = logging.getLogger("frace")


@dataclass(frozen=True)
class Running:
    """How to run a race. None of it changes the result."""

    db: Location = None
    jobs: int | None = None
    scheduler: Any = None
    progress: bool = False
    accept_changed_target: bool = False

    def launch(self, request: Request) -> str:
        """Start a race or, if it is stored already, go on with it. Returns its name."""
        with (
            closing(self._workers(request.target, request.definition.options.timeout)) as workers,
            opened(self.db, create=True) as database,
            locks.hold(database, request.name) as check_lock,
        ):
            new = not exists(database, request.name)
            if new:
                request.store(database)
            with _resumable(database, request.name):
                claim = _Claim(database, check_lock, *read(database, request.name))
                changes = changed_options(request.definition, claim.race, claim.events)
                accepted = changed_target(
                    request.target, claim.race, claim.events, self.accept_changed_target
                )
                if not claim.is_over(changes or accepted):
                    state = request.state if new else None
                    claim.drive(request.target, workers, changes, accepted, self.progress, state)
        return claim.race["name"]

    def resume(self, name: str, target: Target | None, asked: Record) -> str:
        with opened(self.db) as database:
            name = find(database, name)["name"]
            with locks.hold(database, name) as check_lock, _resumable(database, name):
                claim = _Claim(database, check_lock, *read(database, name))
                options = current_options(claim.race, claim.events)
                changes = {key: value for key, value in asked.items() if value not in (None, options[key])}
                if changes.get("on_error") == "stop":
                    raise InputError("This race ranks failures last, and cannot go back to stopping at them.")
                if target is None and claim.is_over(changes):
                    return name
                target = target or restore(current_target(claim.race, claim.events)[0])
                accepted = changed_target(target, claim.race, claim.events, self.accept_changed_target)
                if not claim.is_over(changes or accepted):
                    with closing(self._workers(target, options["timeout"])) as workers:
                        claim.drive(target, workers, changes, accepted, self.progress)
        return name

    def _workers(self, target: Target, timeout: float | None) -> Workers:
        return start(target, timeout, self.jobs, self.scheduler)


@dataclass(frozen=True)
class _Claim:
    """A stored race whose lock is held."""

    database: Database
    check_lock: Callable[[], object]
    race: Record
    events: list[Record]

    def is_over(self, changes: object) -> bool:
        over = self.race["status"] == "finished" and not changes
        if over and self.race["parent_id"] is None:
            log.warning("The race %r had already finished; this is its stored result.", self.race["name"])
        return over

    def drive(
        self,
        target: Target,
        workers: Workers,
        changes: Record,
        accepted: Record | None,
        progress: bool,
        new: RaceState | None = None,
    ) -> None:
        race = self.race
        state = new or restored(self.database, race, self.events)
        recorder = Recorder(state, target, race["heads"], up_to_date=bool(new))
        if accepted:
            recorder.add_event("target", accepted)
        if changes:
            recorder.amend(changes)  # refuses what cannot be, before anything is written
        writer = Writer(self.database, race["id"], self.check_lock)
        if not new:
            recorder.add_event("resumed", {"versions": versions()})
            recorder.save(writer.commit, "unfinished" if state.needed else "finished")
        with display(race["name"], state) if progress else nullcontext(lambda: None) as tick:
            failure = drive(state, recorder, writer, workers, tick)
        if failure:
            raise RunFailedError(
                f"{describe_failure(target, *failure)}\n\nAll finished runs are stored. To try again: "
                f"{command_line(self.database, 'resume', race['name'])}\n"
                "Add --accept-changed-target if you fix the target, or --on-error worst to rank it last."
            )


def describe_failure(target: Target, job: Job, report: Report) -> str:
    lines = [f"The run of candidate {job.candidate} on block {job.block} failed.", f"  params: {job.params}"]
    if job.instance is not None:
        lines.append(f"  instance: {job.instance}")
    lines.append(f"  seed: {job.seed}")
    message, command = report[3] or "", target.command(job)
    if command and command not in message:
        lines.append(f"  command: {command}")
    return "\n".join([*lines, "", message])


@contextmanager
def _resumable(database: Database, name: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise Interrupted(f"Interrupted. To go on: {command_line(database, 'resume', name)}") from None
