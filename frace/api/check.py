"""Trying one run before a race. Nothing is stored."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from frace.api.request import AnySpace, request
from frace.api.running import Running, describe_failure
from frace.driver.race import Failure
from frace.errors import RunFailedError
from frace.racing.standings import runs_left
from frace.targets import Job
from frace.targets.function import AnyTarget
from frace.workers.start import count, run_each


@dataclass(frozen=True)
class Check:
    job: Job
    command: str | None
    status: str
    cost: float | None
    seconds: float
    candidates: int | None  # unknown in advance under a budget
    fewest_runs: int
    most_runs: int | None  # unknown under a budget of time alone
    jobs: int
    notes: list[str]

    def __str__(self) -> str:
        lines = [*self.notes, f"Params: {self.job.params}", f"Seed: {self.job.seed}"]
        if self.job.instance is not None:
            lines.append(f"Instance: {self.job.instance}")
        if self.command:
            lines.append(f"Command: {self.command}")
        lines.append(f"Cost: {self.status if self.cost is None else self.cost} (in {self.seconds:.3g} s)")
        if self.most_runs is None:
            return "\n".join([*lines, "Size: as many runs as the time allows."])
        size = f"{self.candidates:,} candidates, {self.fewest_runs:,} to" if self.candidates else "up to"
        longest = timedelta(seconds=round(self.most_runs * self.seconds / self.jobs))
        lines.append(
            f"Size: {size} {self.most_runs:,} runs; at this speed up to {longest} with jobs={self.jobs}."
        )
        return "\n".join(lines)


def check(target: AnyTarget, space: AnySpace, *, jobs: int | None = None, **options: Any) -> Check:
    """Make a race's first run, and estimate the race's size."""
    wanted = request(target, space, None, options)
    definition, history = wanted.definition, wanted.begun()
    settings, first = definition.options, history.last.trials[0]
    job = definition.job(history.candidates[first.candidate - 1], first._replace(limit=settings.cutoff), 1)
    (attempt,) = run_each(Running(jobs=jobs).workers(wanted), [job])
    if attempt.status == "failed":
        raise RunFailedError(describe_failure(wanted.target, Failure(job, attempt)))
    candidates, most = len(history.candidates), runs_left(history, settings)
    fewest = min(most, candidates * settings.min_runs) if settings.eliminate else most
    return Check(
        job,
        wanted.target.command(job),
        attempt.status,
        attempt.cost,
        attempt.seconds,
        None if settings.samples else candidates,
        fewest,
        settings.budget if settings.samples else most,
        count(jobs),
        definition.space.notes(),
    )
