"""Taking a race up where it stands, and driving it on workers."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from frace.api.changes import asked_changes, changed_options, target_differences
from frace.api.claims import Claim, Claimant, OnChange
from frace.api.recall import NoTargetError, recall
from frace.api.request import Request
from frace.driver.dispatcher import Dispatcher
from frace.driver.loop import drive
from frace.driver.progress import display
from frace.driver.race import Failure
from frace.errors import Interrupted, RunFailedError
from frace.stored import StoredRace, command_line, find, opened
from frace.targets import Target
from frace.targets.absent import NoTarget
from frace.targets.function import AnyTarget
from frace.workers import Workers
from frace.workers.start import start
from frace_storage import Database, locks
from frace_storage.location import Location
from frace_storage.queries import Record

log = logging.getLogger("frace")


@dataclass(frozen=True)
class Running:
    """How to run a race. Only a new race's default width depends on it."""

    db: Location = None
    jobs: int | None = None
    scheduler: Any = None
    progress: bool = False
    accept_changed_target: bool = False

    def launch(self, wanted: Request, on_change: OnChange | None = None) -> str:
        """Start a race or, if it is stored already, go on with it. Returns its name."""
        with (
            closing(self.workers(wanted)) as workers,
            opened(self.db, create=True) as database,
            self.claimed(database, wanted, on_change, workers) as claim,
        ):
            if claim.is_over:
                claim.record()
                _say_finished(claim.race)
            else:
                self._drive(claim, workers)
        return claim.race.name

    def resume(self, name: str, target: AnyTarget | None, asked: Record) -> str:
        with opened(self.db) as database:
            race = find(database, name)
            changes = asked_changes(race, asked)
            try:
                wanted = recall(race, target)
            except NoTargetError:
                if race.status != "finished" or changes:
                    raise
                _say_finished(race)
                return race.name
        return self.launch(replace(wanted, asked=changes))

    def store(self, wanted: Request) -> tuple[str, Record]:
        """Store a race, or find it, without running it. Returns its name, and the limits that are raised."""
        with opened(self.db, create=True) as database:
            try:
                with self.claimed(database, wanted) as claim:
                    claim.record()
                    return claim.race.name, claim.changes
            except locks.RunningError as running:
                race = find(database, running.name)
                if target_differences(wanted, race):
                    raise
                return race.name, changed_options(wanted, race)

    def confirmed(self, race: StoredRace, target: AnyTarget | None) -> Request:
        """What a race stands for, once it is sure that its problem is still the same."""
        wanted = recall(race, target)
        if race.target["kind"] != NoTarget.kind:
            on_change = OnChange.ACCEPT_IF_COSTS_HOLD if self.accept_changed_target else OnChange.REFUSE
            with self.claimed(race.database, wanted, on_change) as claim:
                claim.record()
        return wanted

    def workers(self, wanted: Request, jobs: int | None = None) -> Workers:
        timeout, labelled = wanted.definition.options.timeout, wanted.definition.space.objects.values()
        objects = [each for values in labelled for each in values.values()]
        return start(wanted.target, timeout, self.jobs if jobs is None else jobs, self.scheduler, objects)

    @contextmanager
    def claimed(
        self,
        database: Database,
        wanted: Request,
        on_change: OnChange | None = None,
        workers: Workers | None = None,
    ) -> Iterator[Claim]:
        on_change = on_change or (OnChange.ACCEPT if self.accept_changed_target else OnChange.REFUSE)
        with ExitStack() as held:
            with ExitStack() as checking:
                spot_worker = cache(lambda: checking.enter_context(closing(self.workers(wanted, 1))))
                slots = workers.expected_slots if workers else lambda: self.jobs or 1
                claimant = Claimant(database, wanted, on_change, spot_worker, slots)
                held.enter_context(_resumable(database, claimant.name))
                claim = held.enter_context(claimant.claim())
            yield claim

    def _drive(self, claim: Claim, workers: Workers) -> None:
        race, target, name = claim.open(), claim.wanted.target, claim.race.name
        if (width := race.definition.options.width) and not claim.is_new and width < workers.expected_slots():
            log.warning(
                "The race %r makes %d runs at once at most. To use all workers, raise its width.", name, width
            )
        with display(name, race) if self.progress else nullcontext(lambda: None) as tick:
            drive(race, Dispatcher(race, workers, target.one_run_per_candidate), tick)
        if race.failure:
            raise RunFailedError(
                f"{describe_failure(target, race.failure)}\n\nAll finished runs are stored. To try again: "
                f"{claim.race.command('resume')}\n"
                "Add --accept-changed-target if you fix the target, or --on-error worst to rank it last.",
                race.failure.job,
            )


def describe_failure(target: Target, failure: Failure) -> str:
    job = failure.job
    lines = [f"The run of candidate {job.candidate} on block {job.block} failed.", f"  params: {job.params}"]
    if job.instance is not None:
        lines.append(f"  instance: {job.instance}")
    lines.append(f"  seed: {job.seed}")
    message, command = failure.attempt.message or "", target.command(job)
    if command and command not in message:
        lines.append(f"  command: {command}")
    return "\n".join([*lines, "", message])


def _say_finished(race: StoredRace) -> None:
    if race.parent_id is None:
        log.warning("The race %r had already finished; this is its stored result.", race.name)


@contextmanager
def _resumable(database: Database, name: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise Interrupted(f"Interrupted. To go on: {command_line(database, 'resume', name)}") from None
