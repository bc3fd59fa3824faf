"""What the service adds to stored races: accepting work on them, and stopping it."""

import time
from collections.abc import Callable

from frace.api.changes import asked_changes
from frace.api.running import Running
from frace.driver.limits import amended
from frace.errors import InputError, choose
from frace.service import limits, permitted
from frace.service.child import ConflictError, Settings, run_task
from frace.service.lending import Lenders
from frace.service.models import Ablate, Launch, Resume, Validate
from frace.service.progress import progress_of
from frace.service.storing import store
from frace.stored import StoredRace, find, stored_races
from frace.stored.replay import Replay
from frace.targets.absent import NoTarget
from frace_storage import Database, queries, queue
from frace_storage.queries import Record
from frace_storage.queue import Entry

STOP_PATIENCE = 10.0
BUSY = ("queued", "running")


class Races:
    def __init__(self, settings: Settings, database: Database, wake: Callable[[], None]):
        self.settings, self.database, self._wake = settings, database, wake
        self.lenders = Lenders(database, settings.db)

    def named(self, name: str) -> str:
        with self.database.read() as connection:
            return choose("race", name, queries.race_names(connection))

    def all(self) -> list[Record]:
        return self._listed(parent_id=None)

    def progress(self, name: str) -> Record:
        if found := self._listed(name=name):
            return found[0]
        raise InputError(f"The race {name!r} has just been deleted.")

    def launch(self, wanted: Launch) -> Record:
        """The same request again resumes the race, or leaves it as it is. A higher limit extends it."""
        self._check_room(wanted.jobs)
        jobs, accepts = wanted.jobs or self.settings.cores, bool(wanted.accept_changed_target)
        file = None if wanted.file is None else self._file(wanted.file)
        if file:
            name, changes = run_task(
                self.settings, "register", file=file, options=wanted.options(), jobs=jobs, accepts=accepts
            )
        else:
            make = permitted.built_in_request if wanted.aos or wanted.cmaes else permitted.untargeted_request
            name, changes = store(
                make(wanted), Running(self.settings.db, jobs, accept_changed_target=accepts)
            )
        progress = self.progress(name)
        if not changes and progress["status"] in ("finished", "waiting", *BUSY):
            return progress
        return self._go_on(find(self.database, name), changes, wanted.jobs, file)

    def resume(self, name: str, wanted: Resume) -> Record:
        self._check_room(wanted.jobs)
        race = find(self.database, name)
        changes = asked_changes(race, wanted.given("jobs", "accept_changed_target"))
        self._check_limits(race, changes)
        has_target = race.target["kind"] != NoTarget.kind
        file = self._file_of(race) if has_target else None
        if has_target and wanted.accept_changed_target:
            # Before it is queued: a race that starts anew is another, and would have no entry.
            self._check_idle(name)
            run_task(self.settings, "accept", name=name, file=file, jobs=wanted.jobs or self.settings.cores)
            race = find(self.database, name)
        progress = self.progress(name)
        if progress["status"] == "finished" and not changes:
            return progress
        return self._go_on(race, changes, wanted.jobs, file)

    def examine(self, name: str, task: str, wanted: Validate | Ablate) -> Record:
        """Queue a validation or an ablation."""
        self._check_room(wanted.jobs)
        race = find(self.database, name)
        if race.target["kind"] == NoTarget.kind:
            raise ConflictError(f"The race {name!r} has no target to make fresh runs with.")
        file = self._file_of(race)
        self._check_idle(name)
        if race.status != "finished":
            raise ConflictError(f"The race {name!r} is not finished. Resume it first.")
        if isinstance(wanted, Ablate) and wanted.start:
            race.definition.space.completed(wanted.start, like=race.standings(1)[0]["params"])
        elif isinstance(wanted, Ablate) and not race.first["space"]["start"]:
            raise InputError(f"The race {name!r} has no default to walk from. Give a candidate as `start`.")
        return self._accept(race, wanted.given() | {"task": task, "file": file})

    def stop(self, name: str) -> Record:
        """Take a race out of the queue, and give its driver some time to end."""
        entry = self._entries().get(name)
        if entry is None or entry.state != "queued":
            progress = self.progress(name)
            if progress["status"] == "running":
                raise ConflictError(f"The service is not running {name!r}. Stop it where it was started.")
            return progress
        with self.database.write() as connection:
            queue.end(connection, entry, "stopped")
        self._wake()
        deadline = time.monotonic() + STOP_PATIENCE
        while (progress := self.progress(name))["status"] == "running" and time.monotonic() < deadline:
            time.sleep(0.05)
        return progress

    def _go_on(self, race: StoredRace, changes: Record, jobs: int | None, file: str | None) -> Record:
        if race.target["kind"] == NoTarget.kind:
            self.lenders.submit(race.name, lambda lender: lender.amend(changes)).result()
            return self.progress(race.name)
        self._check_idle(race.name)
        earlier = self._entries().get(race.name)
        jobs = jobs or (earlier.request.get("jobs") if earlier else None)
        return self._accept(race, changes | {"jobs": jobs, "file": file})

    def _accept(self, race: StoredRace, request: Record) -> Record:
        with self.database.write() as connection:
            queue.add(connection, race.id, {key: each for key, each in request.items() if each is not None})
        self._wake()
        return self.progress(race.name)

    def _listed(self, **equal: object) -> list[Record]:
        with self.database.read() as connection:
            entries, fresh = queue.entries(connection), queue.fresh_runs(connection)
        found = stored_races(self.database, **equal)
        return [progress_of(race, entries.get(race.name), fresh.get(race.id, 0)) for race in found]

    def _entries(self) -> dict[str, Entry]:
        with self.database.read() as connection:
            return queue.entries(connection)

    def _file(self, name: str) -> str:
        if self.settings.folder is None:
            raise InputError(
                "This service has no race files. Its operator can start it with a folder of them."
            )
        return choose("race file", name, permitted.files(self.settings.folder))

    def _file_of(self, race: StoredRace) -> str | None:
        """The race file that gives a race's target: that of its last request, or else the likeliest."""
        if race.target["kind"] in permitted.BUILT_IN:
            return None
        earlier = self._entries().get(race.name)
        if earlier and earlier.request.get("file") in permitted.files(self.settings.folder):
            return str(earlier.request["file"])
        return str(run_task(self.settings, "find_file", name=race.name))

    def _check_idle(self, name: str) -> None:
        if (status := self.progress(name)["status"]) in BUSY:
            raise ConflictError(f"The race {name!r} is already {status}. Stop it first.")

    def _check_limits(self, race: StoredRace, changes: Record) -> None:
        """Refuse now what the driver would refuse later. Only a tighter limit needs the race's history."""
        options = race.options
        limits.check_time_budget(changes.get("time_budget"), options)
        if "max_runs" in changes and not options.samples:
            limits.check_size(race.summary.survivors, changes["max_runs"])
        counted = changes.keys() & {"max_runs", "budget", "time_budget"}
        if any(getattr(options, key) is None or changes[key] < getattr(options, key) for key in counted):
            amended(race.definition, Replay(race).whole(), changes)

    def _check_room(self, jobs: int | None) -> None:
        if (jobs or 0) > self.settings.cores:
            raise InputError(f"`jobs` cannot be {jobs}: this service has {self.settings.cores} in all.")
        if sum(entry.state == "queued" for entry in self._entries().values()) >= limits.QUEUED:
            raise ConflictError(f"The queue is full, with {limits.QUEUED:,} races. Wait, or stop some.")
