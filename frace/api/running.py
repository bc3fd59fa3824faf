"""Taking a stored race up where it stands, under its lock."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from frace.analysis.history import current_options, current_target, read
from frace.api.request import Request, versions
from frace.database import command_line, exists, find, opened
from frace.definition import differences
from frace.driver.loop import drive
from frace.driver.progress import display
from frace.driver.recorder import Recorder
from frace.driver.replay import restored
from frace.driver.state import RaceState
from frace.errors import InputError, Interrupted, RunFailedError
from frace.targets import Job, Target, restore, stored_form
from frace.workers import Workers
from frace.workers.execution import Report
from frace.workers.start import start
from storage import Database, locks
from storage.location import Location
from storage.queries import Record
from storage.writer import Writer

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
        workers = start(request.target, request.definition.options.timeout, self.jobs, self.scheduler)
        with (
            closing(workers),
            opened(self.db, create=True) as database,
            _held(database, request.name) as check,
        ):
            new = not exists(database, request.name)
            if new:
                request.store(database)
            race, events = read(database, request.name)
            changes = request.amendments(race, events)
            accepted = self.changed_target(request.target, race, events)
            if not _is_over(race, changes or accepted):
                state = request.state if new else restored(database, race, events)
                recorder = _recorder(state, request.target, race, changes, accepted, resumed=not new)
                self._drive(database, race, state, recorder, request.target, workers, check)
        return race["name"]

    def resume(self, name: str, target: Target | None, asked: dict[str, Any]) -> str:
        with opened(self.db) as database, _held(database, find(database, name)["name"]) as check:
            race, events = read(database, name)
            options = current_options(race, events)
            changes = {
                key: value for key, value in asked.items() if value is not None and value != options[key]
            }
            if changes.get("on_error") == "stop":
                raise InputError("This race ranks failures last, and cannot go back to stopping at them.")
            if target is None and _is_over(race, changes):
                return race["name"]
            target = target or restore(current_target(race, events)[0])
            accepted = self.changed_target(target, race, events)
            if not _is_over(race, changes or accepted):
                state = restored(database, race, events)
                recorder = _recorder(state, target, race, changes, accepted, resumed=True)
                with closing(start(target, options["timeout"], self.jobs, self.scheduler)) as workers:
                    self._drive(database, race, state, recorder, target, workers, check)
        return race["name"]

    def match(self, database: Database, request: Request) -> str:
        """The stored name of a race that must be just what `request` asks for."""
        race, events = read(database, request.name)
        self.changed_target(request.target, race, events)
        if changes := request.amendments(race, events):
            raise InputError(
                f"The race {race['name']!r} exists. Resume it to change {' and '.join(changes)}."
            )
        return race["name"]

    def changed_target(self, target: Target, race: Record, events: list[Record]) -> dict[str, Any] | None:
        """The event that records a changed target, if the change is accepted."""
        spec, fingerprint = current_target(race, events)
        given = stored_form(target)
        keys = ["kind", *target.identity()]
        found = differences({key: spec.get(key) for key in keys}, {key: given[key] for key in keys}, "its")
        if fingerprint != target.fingerprint():
            found.append(f"its fingerprint was {fingerprint}, now {target.fingerprint()}")
        if not found:
            return None
        if not self.accept_changed_target:
            raise InputError(
                f"The target of {race['name']!r} has changed: {'; '.join(found[:5])}. Use another "
                "name or, if the stored runs still hold (after a bug fix), go on with --accept-changed-target "
                "(in Python: accept_changed_target=True)."
            )
        return {"target": given, "fingerprint": target.fingerprint(), "previous": fingerprint}

    def _drive(
        self,
        database: Database,
        race: Record,
        state: RaceState,
        recorder: Recorder,
        target: Target,
        workers: Workers,
        check_lock: Callable[[], object],
    ) -> None:
        writer = Writer(database, race["id"], check_lock)
        recorder.save(writer.commit, "unfinished")
        with display(race["name"], state) if self.progress else nullcontext(lambda: None) as tick:
            failure = drive(state, recorder, writer, workers, tick)
        if failure:
            raise RunFailedError(
                f"{describe_failure(target, *failure)}\n\nAll finished runs are stored. To try again: "
                f"{command_line(database, 'resume', race['name'])}\n"
                "Add --accept-changed-target if you fix the target, or --on-error worst to rank it last."
            )


def describe_failure(target: Target, job: Job, report: Report) -> str:
    lines = [f"The run of candidate {job.candidate} on block {job.block} failed.", f"  params: {job.params}"]
    if job.instance is not None:
        lines.append(f"  instance: {job.instance}")
    lines.append(f"  seed: {job.seed}")
    message, command = report[3] or f"It ended as: {report[0]}.", target.command(job)
    if command and command not in message:
        lines.append(f"  command: {command}")
    return "\n".join([*lines, "", message])


@contextmanager
def _held(database: Database, name: str) -> Iterator[Callable[[], object]]:
    try:
        with locks.hold(database, name) as check:
            yield check
    except KeyboardInterrupt:
        if not exists(database, name):
            raise
        raise Interrupted(f"Interrupted. To go on: {command_line(database, 'resume', name)}") from None


def _is_over(race: Record, changes: object) -> bool:
    over = race["status"] == "finished" and not changes
    if over and race["parent_id"] is None:
        log.warning("The race %r had already finished; this is its stored result.", race["name"])
    return over


def _recorder(
    state: RaceState, target: Target, race: Record, changes: Record, accepted: Record | None, *, resumed: bool
) -> Recorder:
    recorder = Recorder(state, target, race["heads"])
    if resumed:
        recorder.add_event("resumed", {"versions": versions()})
    if accepted:
        recorder.add_event("target", accepted)
    if changes:
        recorder.amend(changes)
    return recorder
