"""What the service adds to stored races: accepting, stopping and resuming them."""

import time
from collections.abc import Callable
from typing import Any

import frace
from frace.errors import InputError, choose
from frace.results.listing import overview
from frace.service import limits, permitted
from frace.service.child import Settings, ask
from frace.service.models import Launch, Resume
from frace.stored import StoredRace, find, stored_races
from frace_storage import Database, queries, queue
from frace_storage.queries import Record
from frace_storage.queue import Entry

STOP_PATIENCE = 10.0


class ConflictError(InputError):
    """The request does not suit the race's present status."""


class Races:
    def __init__(self, settings: Settings, database: Database, wake: Callable[[], None]):
        self.settings, self._database, self._wake = settings, database, wake

    def named(self, name: str) -> str:
        with self._database.read() as connection:
            return choose("race", name, queries.race_names(connection))

    def all(self) -> list[Record]:
        entries, found = self._entries(), stored_races(self._database, parent_id=None)
        return [self._progress(race, entries.get(race.name)) for race in found]

    def progress(self, name: str) -> Record:
        entry = self._entries().get(name)  # first: the race is finished before its entry goes
        return self._progress(find(self._database, name), entry)

    def launch(self, wanted: Launch) -> Record:
        """The same request again resumes the race, or leaves it as it is."""
        self._check_room(wanted.jobs)
        request: dict[str, Any] = {"jobs": wanted.jobs}
        if target := wanted.aos or wanted.cmaes:
            kind = "aos" if wanted.aos else "cmaes"
            setup = permitted.built_in(kind, target.given(), wanted.given()["space"], wanted.options())
            name = frace.register(setup.target, setup.space, db=self.settings.db, **setup.options)
        else:
            request["file"] = self._file(wanted.file or "")
            name = ask(self.settings, "register", file=request["file"], options=wanted.options())
        progress = self.progress(name)
        return progress if progress["status"] in ("finished", "running") else self._accept(name, request)

    def resume(self, name: str, wanted: Resume) -> Record:
        self._check_room(wanted.jobs)
        race = find(self._database, name)
        request = wanted.given()
        if race.target["kind"] not in permitted.BUILT_IN:
            request["file"] = ask(self.settings, "find_file", name=name)
        if wanted.on_error is not None:
            choose("on_error", wanted.on_error, ["stop", "worst"])
        if not race.options.samples:
            if wanted.budget:
                raise InputError("This race covers a whole grid and has no budget. Change max_runs instead.")
            if wanted.max_runs:
                limits.check_size(race.summary.survivors, wanted.max_runs)
        progress = self.progress(name)
        if progress["status"] in ("queued", "running"):
            raise ConflictError(f"The race {name!r} is already {progress['status']}. Stop it first.")
        if progress["status"] == "finished" and not (wanted.max_runs or wanted.budget):
            return progress
        earlier = self._entries().get(name)
        return self._accept(name, {"jobs": earlier and earlier.request.get("jobs")} | request)

    def stop(self, name: str) -> Record:
        """Take a race out of the queue, and give its driver some time to end."""
        entry = self._entries().get(name)
        if entry is None or entry.state != "queued":
            progress = self.progress(name)
            if progress["status"] == "running":
                raise ConflictError(f"The service is not running {name!r}. Stop it where it was started.")
            return progress
        with self._database.write() as connection:
            queue.end(connection, entry, "stopped")
        self._wake()
        deadline = time.monotonic() + STOP_PATIENCE
        while (progress := self.progress(name))["status"] == "running" and time.monotonic() < deadline:
            time.sleep(0.05)
        return progress

    def _accept(self, name: str, request: dict[str, Any]) -> Record:
        race = find(self._database, name)
        with self._database.write() as connection:
            queue.add(connection, race.id, {key: each for key, each in request.items() if each is not None})
        self._wake()
        return self.progress(name)

    def _entries(self) -> dict[str, Entry]:
        with self._database.read() as connection:
            return queue.entries(connection)

    def _file(self, name: str) -> str:
        if self.settings.folder is None:
            raise InputError("This service has no race files. Its operator can name a folder with --folder.")
        return choose("race file", name, permitted.files(self.settings.folder))

    def _check_room(self, jobs: int | None) -> None:
        if (jobs or 0) > self.settings.cores:
            raise InputError(f"jobs cannot be {jobs}: this service has {self.settings.cores} in all.")
        if sum(entry.state == "queued" for entry in self._entries().values()) >= limits.QUEUED:
            raise ConflictError(f"The queue is full, with {limits.QUEUED:,} races. Wait, or stop some.")

    def _progress(self, race: StoredRace, entry: Entry | None) -> Record:
        progress = overview(race)
        status = progress["status"]
        if entry and status != "running":
            extension = entry.state == "queued" and entry.request.keys() & {"max_runs", "budget"}
            if status != "finished" or extension:
                status = entry.state
        message = entry.message if entry and status != "running" else None
        return progress | {"status": status, "stop_reason": race.summary.stop_reason, "message": message}
