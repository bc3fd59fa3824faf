"""The curve of a report's Progress figure, kept up to date while a race runs."""

from time import monotonic, thread_time
from typing import NamedTuple

from frace.service.models import Curve, Leader
from frace.stored import find
from frace_storage import Database, locks

# A curve reads every run, so a large live race's is renewed for this share of the time at most.
SHARE = 0.05
ALWAYS_RENEWED = 0.2  # CPU seconds
KEPT = 32


class _Kept(NamedTuple):
    moment: tuple[int, int]
    until: float
    curve: Curve | None


class Curves:
    """For one thread at a time."""

    def __init__(self, database: Database):
        self._database = database
        self._kept: dict[tuple[int, str, str], _Kept] = {}  # the latest used is last

    def of(self, name: str) -> Curve | None:
        race = find(self._database, name)
        key, moment = (race.id, race.name, race.created_at), (race.summary.step, race.summary.total_runs)
        kept = self._kept.pop(key, None)
        is_live = race.status != "finished" and locks.is_held(self._database, name)
        if not (kept and (kept.moment == moment or (is_live and monotonic() < kept.until))):
            curve, seconds = _timed_curve(self._database, name)
            kept = _Kept(moment, monotonic() + (seconds / SHARE if seconds > ALWAYS_RENEWED else 0), curve)
        self._kept = dict([*self._kept.items(), (key, kept)][-KEPT:])
        return kept.curve


def _timed_curve(database: Database, name: str) -> tuple[Curve | None, float]:
    from frace.reports.progress import convergence, progress_of
    from frace.reports.snapshot import snapshot

    began = thread_time()
    race = snapshot(database, name)
    if not (race.has_leader and (progress := progress_of(race))):
        return None, thread_time() - began
    leaders = [
        Leader(since=since, **each._asdict())
        for since, each in zip(progress.since.tolist(), progress.leaders, strict=True)
    ]
    curve = Curve(
        average=race.average,
        unit=progress.unit,
        spent=float(progress.spent),
        leaders=leaders,
        default=progress.default and Leader(since=0, **progress.default._asdict()),
        convergence=convergence(race, progress),
    )
    return curve, thread_time() - began
