"""The races under a finished race that hold its validations and ablations."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from frace.api.claims import OnChange
from frace.api.request import Parent, Request
from frace.api.running import Running
from frace.errors import InputError, Interrupted, RunFailedError, choose
from frace.options import Options, checked
from frace.results.entrants import fresh_instances
from frace.space import Space
from frace.stored import StoredRace, find
from frace.stored.definition import Definition
from frace.targets import Job
from frace.targets.function import AnyTarget
from frace.workers import Attempt, Workers

RUNS = 50
INHERITED = (
    *("seed", "shuffle", "deterministic", "maximize", "timeout", "retries", "on_error"),
    *("objective", "cutoff", "penalty"),
)


def finished_race(race: StoredRace) -> StoredRace:
    if race.parent_id is not None:
        raise InputError(f"{race.name!r} is itself part of a validation or ablation. Name its race instead.")
    if race.status != "finished":
        raise InputError(f"The race is not finished. First: {race.command('resume')}")
    return race


class FreshRuns:
    """Runs the races under `race`, on one set of workers, once it is sure that its problem is unchanged."""

    def __init__(self, race: StoredRace, running: Running, target: AnyTarget | None, on_error: str | None):
        self._race, self.wanted = race, running.confirmed(race, target)
        self._running = _Sharing(**vars(running), parent=self.wanted)
        self._stored = {child.name: child for child in race.children()}
        options = self.wanted.definition.options
        self.runs = max(RUNS, len(options.test_instances))
        # For runs on blocks that the race has never seen, each with the full cutoff.
        self.options: dict[str, Any] = {key: getattr(options, key) for key in INHERITED} | {
            "instances": options.test_instances or fresh_instances(race, options.instances),
            "capping": options.objective != "time",
            "eliminate": False,
            "fresh_seeds": True,
        }
        if on_error:
            self.options["on_error"] = choose("on-error", on_error, ["stop", "worst"])

    @property
    def has_fresh_blocks(self) -> bool:
        return bool(self.options["instances"]) or not self.options["deterministic"]

    def stored_runs(self, label: str) -> int:
        """The blocks that a race under this one was last asked for."""
        child = self._stored.get(f"{self._race.name}/{label}")
        return (child and child.options.max_runs) or 0

    def run(
        self, label: str, space: Space, options: dict[str, Any], candidate: int | None = None
    ) -> StoredRace:
        race, name = self._race, f"{self._race.name}/{label}"
        stored = self._stored.get(name)
        if stored and stored.options.on_error == "worst":
            options = options | {"on_error": "worst"}
        limit = checked(Options, options | {"max_runs": max(options["max_runs"], self.stored_runs(label))})
        definition = Definition(self.wanted.definition.target, space, limit)
        child = Request(name, self.wanted.target, definition, limit, Parent(race.id, candidate))
        self._running.launch(child, OnChange.REPLACE)
        return find(race.database, name)

    @contextmanager
    def resumed_by(self, verb: str) -> Iterator[None]:
        again = f"with the same options: {self._race.command(verb)}"
        try:
            yield
        except KeyboardInterrupt:
            raise Interrupted(f"Interrupted. To go on, {again}") from None
        except RunFailedError as error:
            told = str(error).rpartition("To try again: ")[0]
            fix = "Add --on-error worst to count a failed run as the worst."
            raise RunFailedError(f"{told}To try again, {again}\n{fix}", error.job) from None
        finally:
            self._running.close()


@dataclass(frozen=True, kw_only=True)
class _Sharing(Running):
    parent: Request
    kept: dict[int | None, "_Lent"] = field(default_factory=dict)  # spot checks have one worker of their own

    def workers(self, wanted: Request, jobs: int | None = None) -> Workers:
        if jobs not in self.kept or self.kept[jobs].closed:
            self.kept[jobs] = _Lent(super().workers(self.parent, jobs))
        return self.kept[jobs]

    def close(self) -> None:
        for each in self.kept.values():
            each.workers.close()


class _Lent:
    """Workers that outlast a race, unless it ends with runs under way: only closing them stops those."""

    def __init__(self, workers: Workers):
        self.workers, self.closed = workers, False
        self.batch_seconds, self.spare = workers.batch_seconds, workers.spare
        self.slots, self.expected_slots = workers.slots, workers.expected_slots
        self._under_way: list[Future] = []

    def submit(self, batch: list[Job]) -> Future[list[Attempt | None]]:
        future = self.workers.submit(batch)
        self._under_way = [*(each for each in self._under_way if not each.done()), future]
        return future

    def close(self) -> None:
        if not all(each.done() for each in self._under_way):
            self.closed = True
            self.workers.close()
