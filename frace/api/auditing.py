"""An audit that also makes runs again."""

import random
from contextlib import closing

from frace.api.changes import target_differences
from frace.api.recall import recall
from frace.api.reruns import rerun as make_again
from frace.api.running import Running
from frace.errors import InputError
from frace.results.auditing import MOST_FAULTS, Audit, audit_of
from frace.stored import StoredRace, find, opened
from frace.targets.function import AnyTarget
from frace_storage.location import Location


def audit(
    name: str,
    *,
    db: Location = None,
    rerun: int = 0,
    target: AnyTarget | None = None,
    jobs: int | None = None,
) -> Audit:
    """Recompute a race and its validations from the stored runs. `rerun` makes that many runs again."""
    if rerun < 0:
        raise InputError(f"rerun cannot be {rerun}.")
    with opened(db) as database:
        report = audit_of(database, name)
        if rerun and report.ok:
            _rerun(report, find(database, name), rerun, target, Running(db, jobs))
    if len(report.faults) > MOST_FAULTS:
        report.faults[MOST_FAULTS:] = ["… and more."]
    return report


def _rerun(report: Audit, race: StoredRace, count: int, target: AnyTarget | None, running: Running) -> None:
    wanted = recall(race, target)
    if differences := target_differences(wanted, race):
        report.faults.append(f"The target has changed: {'; '.join(differences)}.")
    if not wanted.target.repeatable():
        report.repeats = False
        return
    finished = [run for run in race.runs() if run["status"] == "ok"]
    with closing(running.workers(wanted)) as workers:
        found = make_again(wanted, random.sample(finished, min(count, len(finished))), workers)
    report.reruns, report.repeats = found.made, found.repeat
    report.faults += [f"C{difference[1:]}." for difference in found.differences]
