"""What a race has found, as plain values."""

from dataclasses import asdict

import frace
from frace.results.result import result_of
from frace.service.models import Comparing
from frace.service.wording import respelt
from frace.stored import find
from frace_storage import Database
from frace_storage.queries import Record


def result(database: Database, name: str) -> Record:
    found = result_of(find(database, name))
    options, wording = found.definition["options"], found.wording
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
