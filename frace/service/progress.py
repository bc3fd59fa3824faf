"""How a race stands: what is stored of it, together with what the service has been asked to do with it."""

from frace.results.listing import overview
from frace.service.child import task_lock
from frace.service.wording import respelt
from frace.stored import StoredRace
from frace.targets.absent import NoTarget
from frace_storage import locks
from frace_storage.queries import Record
from frace_storage.queue import Entry

LAST_RUNS = 200  # among which the failure of a race that ran elsewhere is looked for


def progress_of(race: StoredRace, entry: Entry | None, fresh_runs: int) -> Record:
    """`entry` must be read before `race`, since a race is finished before its entry goes."""
    record, target = overview(race), race.first["target"]
    if entry and entry.state == "failed" and entry.request.get("mark") not in (None, mark(race, fresh_runs)):
        entry = None  # someone has gone on with it since
    status = _status(race, record["status"], entry)
    # A failure that release 0.1.0 stored has no mark.
    failed = entry and entry.state == "failed" and (status == "failed" or "mark" in entry.request)
    message = entry.message if entry and failed else _last_failure(race) if status == "failed" else None
    is_about_entry = entry and (entry.state == "queued" or failed)
    parts = [target.get(role) for role in ("selection", "credit") if target["kind"] in ("aos", "own_aos")]
    return record | {
        "status": status,
        "task": entry.request.get("task", "race") if entry and is_about_entry else "race",
        "combo": " ".join(each if isinstance(each, str) else ",".join(each) for each in parts if each)
        or None,
        "seed": race.first["options"]["seed"],
        "fresh_runs": fresh_runs,
        "done": _done(race),
        "stop_reason": race.summary.stop_reason,
        "message": (message and status != "running" and respelt(message)) or None,
    }


def mark(race: StoredRace, fresh_runs: int) -> list[int]:
    """Changes whenever anyone goes on with the race, or validates it."""
    return [race.heads["events"].rows, race.heads["runs"].rows, fresh_runs]


def _status(race: StoredRace, stored: str, entry: Entry | None) -> str:
    if race.first["target"]["kind"] == NoTarget.kind:
        return "finished" if stored == "finished" else "waiting"
    if entry is None or stored == "running":
        return stored
    if entry.state != "failed" and locks.is_held(race.database, task_lock(race.name)):
        return "running"
    return entry.state if entry.state == "queued" or stored != "finished" else stored


def _done(race: StoredRace) -> float:
    summary, first = race.summary, race.first["options"]
    if race.status == "finished":
        return 1.0
    by_runs = summary.total_runs / (summary.total_runs + summary.runs_left or 1)
    if not (first.get("time_budget") or first.get("wall_time")):
        return by_runs
    options = race.options
    shares = [(summary.spent, options.time_budget), (race.clock, options.wall_time)]
    shares.append((summary.total_runs, options.budget))
    return min(max(used / limit for used, limit in shares if limit), 1.0)


def _last_failure(race: StoredRace) -> str | None:
    runs = race.runs(after=max(race.heads["runs"].rows - LAST_RUNS, 0))
    if not (failed := [run for run in runs if run["status"] == "failed"]):
        return None
    return (
        "The run of candidate {candidate} on block {block} failed.\n\n{message}\n\n".format(**failed[-1])
        + "Resume it with `accept_changed_target` after a fix, or with `on_error` worst to rank it last."
    )
