"""What a race has found, as plain values."""

from dataclasses import asdict, replace

import frace
from frace.results.result import result_of
from frace.service.models import Comparing
from frace.service.wording import respelt
from frace.stored import find
from frace_storage import Database
from frace_storage.queries import Record

SURVIVORS_READ = 200  # the result needs the others only to count them, in one sentence


def result(database: Database, name: str) -> Record:
    race = find(database, name)
    read = min(race.summary.survivors, SURVIVORS_READ)
    found = result_of(replace(race, summary=race.summary._replace(survivors=read)))
    options, wording = found.definition["options"], found.wording
    if read < race.summary.survivors:
        wording = wording._replace(rivals=f"In all, {race.summary.survivors:,} candidates survive.")
    return {
        "best": asdict(found.best) if found.has_winner and not found.all_tied else None,
        "default": found.default and asdict(found.default),
        "verdict": found.verdict and asdict(found.verdict),
        "baselines": {label: asdict(verdict) for label, verdict in found.baselines.items()},
        "wording": wording._replace(notes=list(map(respelt, wording.notes)))._asdict(),
        "options": {key: value for key, value in options.items() if not key.endswith("instances")},
    }


def ablation(db: str, name: str) -> Record | None:
    found = frace.ablation(name, db=db)
    return asdict(found) | {"sentences": list(map(respelt, found.sentences))} if found else None


def compared(db: str, wanted: Comparing) -> Record:
    found = frace.compare(*wanted.names, db=db, **wanted.model_dump(exclude={"names"}, exclude_none=True))
    return asdict(found) | {"notes": list(map(respelt, found.notes))}
