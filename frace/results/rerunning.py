"""Making stored runs again, to see that they were real."""

from collections.abc import Callable

from frace.driver.dispatcher import tasks
from frace.driver.state import RaceState
from frace.errors import InputError
from frace.racing.policy import Run
from frace.targets import restore
from frace.targets.function import as_target
from frace.workers.start import run_each, start
from frace_storage.queries import Record


def rerun_faults(
    state: RaceState,
    costs: dict[Run, float | None],
    stored_target: tuple[Record, str],
    given: Callable | None,
    jobs: int | None,
) -> list[str]:
    spec, fingerprint = stored_target
    target = restore(spec) if given is None else as_target(given)
    if not target.repeatable():
        raise InputError(
            "This race's cost is a measured time, which no rerun can match. Audit it without rerun."
        )
    faults = []
    if target.fingerprint() != fingerprint:
        faults.append(
            f"The target has changed: its fingerprint was {fingerprint}, now {target.fingerprint()}."
        )
    workers = start(target, state.definition.options.timeout, jobs)
    reports = run_each(workers, tasks(state, list(costs)))
    for ((candidate, block), stored), (status, cost, *_) in zip(costs.items(), reports, strict=True):
        if cost != stored:
            again = status if cost is None else repr(cost)
            faults.append(
                f"Candidate {candidate} on block {block} is stored as {stored!r}, but now gives {again}."
            )
    return faults
