"""Trying one run before a race. Nothing is stored."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from frace.api.request import AnySpace, request
from frace.api.running import describe_failure
from frace.driver.dispatcher import tasks
from frace.errors import RunFailedError
from frace.targets import Job
from frace.targets.function import AnyTarget
from frace.workers.start import count, run_each, start


@dataclass(frozen=True)
class Check:
    job: Job
    command: str | None
    status: str
    cost: float | None
    seconds: float
    candidates: int | None  # unknown in advance under a budget
    fewest_runs: int
    most_runs: int
    jobs: int

    def __str__(self) -> str:
        lines = [f"Params: {self.job.params}", f"Seed: {self.job.seed}"]
        if self.job.instance is not None:
            lines.append(f"Instance: {self.job.instance}")
        if self.command:
            lines.append(f"Command: {self.command}")
        lines.append(f"Cost: {self.status if self.cost is None else self.cost} (in {self.seconds:.3g} s)")
        size = f"{self.candidates:,} candidates, {self.fewest_runs:,} to" if self.candidates else "up to"
        longest = timedelta(seconds=round(self.most_runs * self.seconds / self.jobs))
        lines.append(
            f"Size: {size} {self.most_runs:,} runs; at this speed up to {longest} with jobs={self.jobs}."
        )
        return "\n".join(lines)


def check(target: AnyTarget, space: AnySpace, *, jobs: int | None = None, **options: Any) -> Check:
    """Make a race's first run, and estimate the race's size."""
    wanted = request(target, space, None, options)
    state, settings = wanted.state, wanted.definition.options
    (task,) = tasks(state, state.needed[:1])
    (report,) = run_each(start(wanted.target, settings.timeout, jobs), [task])
    job = Job(*task)
    if report[0] == "failed":
        raise RunFailedError(describe_failure(wanted.target, job, report))
    candidates, most = len(state.policy.candidates), state.policy.runs_left()
    fewest = min(most, candidates * settings.min_runs) if settings.eliminate else most
    known = None if settings.budget else candidates
    return Check(job, wanted.target.command(job), *report[:3], known, fewest, most, count(jobs))
