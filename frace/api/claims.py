"""Finding or making the race that a request means, and taking its lock.

Stored costs belong to one problem: a race is gone on with only while its target computes the same thing.
"""

import importlib.metadata
import logging
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from frace.api.changes import (
    changed_options,
    learning_offer,
    target_differences,
)
from frace.api.naming import begun_by, name_aside, new_name
from frace.api.recall import home, remember
from frace.api.request import Request
from frace.api.reruns import spot_check
from frace.driver.race import OpenRace, create
from frace.errors import InputError
from frace.racing import search
from frace.stored import StoredRace, exists, find, rows
from frace.stored.definition import Definition, digest
from frace.stored.replay import Replay
from frace.targets.absent import NoTarget
from frace.workers import Workers
from frace_storage import Database, locks, writer
from frace_storage.queries import Record

LIBRARIES = ("frace-tuner", "numpy", "scipy", "joblib", "sqlalchemy", "numba")

log = logging.getLogger("frace")


class OnChange(Enum):
    """What becomes of a named race whose target has changed."""

    REFUSE = auto()
    ACCEPT = auto()  # go on if its costs still hold; otherwise set it aside and race anew
    ACCEPT_IF_COSTS_HOLD = auto()
    REPLACE = auto()  # set it aside and race anew


class Change(NamedTuple):
    """How a request's problem differs from a stored race's."""

    differences: list[str]
    costs_hold: bool = True  # or nothing shows otherwise


@dataclass
class Claim:
    """A stored race whose lock is held, with what is to be recorded when it is opened."""

    race: StoredRace
    wanted: Request
    check_lock: Callable[[], object]
    is_new: bool = False
    changes: Record = field(default_factory=dict)
    events: dict[str, Record] = field(default_factory=dict)

    @property
    def is_over(self) -> bool:
        return self.race.status == "finished" and not self.changes

    def open(self) -> OpenRace:
        given, stored = self.wanted.definition, self.race.options
        definition = Definition(given.target, given.space, stored.model_copy(update=given.options.paths))
        opened = OpenRace(self.race, definition, self.changes, self.check_lock, self.wanted.target.arguments)
        # A shell opens a race anew for each job that it asks for or tells.
        by_hand = isinstance(self.wanted.target, NoTarget) and self.race.latest("versions") == versions()
        if not (self.is_new or self.is_over or by_hand):
            self.events["resumed"] = {"versions": versions()} | self._other_search()
        for kind, detail in self.events.items():
            opened.note(kind, detail)
        if not self.is_new:
            opened.commit(whole=True)
        return opened

    def record(self) -> None:
        """Store the events of a race that is not to go on now."""
        if self.events:
            changes = writer.Changes(clock=self.race.clock, memo=rows.to_json(self.race.memo))
            step = self.race.heads["steps"].rows
            changes.rows["events"] += [rows.event_row(step, *each) for each in self.events.items()]
            writer.Writer(self.race.database, self.race.id, self.check_lock).commit(changes)

    def _other_search(self) -> Record:
        earlier = self.race.latest("versions", {}).get("tuner")
        return (
            {"search": [earlier, search.VERSION]}
            if self.race.options.samples and earlier != search.VERSION
            else {}
        )


class Claimant:
    """`spot_worker` gives a worker for spot checks, and `slots` the number to plan a new race for."""

    def __init__(
        self,
        database: Database,
        wanted: Request,
        on_change: OnChange,
        spot_worker: Callable[[], Workers],
        slots: Callable[[], int] = lambda: 1,
    ):
        self._database, self._wanted, self._on_change = database, wanted, on_change
        self._spot_worker, self._slots = spot_worker, slots
        self._accepts = on_change in (OnChange.ACCEPT, OnChange.ACCEPT_IF_COSTS_HOLD)
        self._changes: dict[int, Change] = {}
        self.name = wanted.name or self._recognised() or new_name(wanted, database)

    @contextmanager
    def claim(self, patience: float = locks.PATIENCE) -> Iterator[Claim]:
        with locks.hold(self._database, self.name, patience) as check_lock:
            if exists(self._database, self.name):
                claim = self._stored(find(self._database, self.name), check_lock)
            else:
                claim = self._created(self.name, check_lock, {})
            remember(claim.race, self._wanted)
            yield claim

    def _stored(self, race: StoredRace, check_lock: Callable[[], object]) -> Claim:
        claim = Claim(race, self._wanted, check_lock, changes=changed_options(self._wanted, race))
        change = self._change(race)
        if not change.differences:
            return self._where_it_now_lies(claim)
        may_start_anew = self._on_change in (OnChange.ACCEPT, OnChange.REPLACE)
        detail: Record = {"differences": change.differences}
        if self._accepts and change.costs_hold:
            for child in race.children():
                set_aside(child)
            earlier = {"fingerprint": self._wanted.fingerprint, "earlier_runs": race.heads["runs"].rows}
            claim.events = {"target": self._whereabouts() | detail | earlier}
            return claim
        if not may_start_anew:
            raise self._refusal(race, change)
        detail["earlier_race"] = kept = set_aside(race)
        log.warning(
            "The stored costs of %r no longer hold, so it starts anew. They are kept as %r.", race.name, kept
        )
        return self._created(race.name, check_lock, {"target": detail})

    def _created(self, name: str, check_lock: Callable[[], object], events: dict[str, Record]) -> Claim:
        database, wanted = self._database, self._wanted
        definition = wanted.with_width(self._slots() if wanted.definition.options.samples else 1)
        created = {"definition": digest(definition.to_stored()), "fingerprint": self._wanted.fingerprint}
        events = {"created": created | {"versions": versions(), "home": home(database.path)}} | events
        if earlier := definition.options.learn_from:
            events["learned"] = {"lessons": [_lessons(find(database, each)) for each in earlier]}
        parent_id, candidate = wanted.parent or (None, None)
        problem = database.storable(wanted.target.problem())
        columns = {"name": name, "problem": problem, "parent_id": parent_id, "parent_candidate": candidate}
        create(database, columns, definition, events, wanted.target.arguments)
        return Claim(find(database, name), wanted, check_lock, is_new=True)

    def _change(self, race: StoredRace) -> Change:
        if race.id not in self._changes:
            found, differing = target_differences(self._wanted, race), []
            if self._accepts or not found:
                differing = spot_check(
                    race, self._wanted, self._spot_worker, thorough=bool(found)
                ).differences
            self._changes[race.id] = Change(found + differing[:1], not differing)
        return self._changes[race.id]

    def _recognised(self) -> str | None:
        """The latest race that the same call has begun, if its problem is still the same."""
        for race in begun_by(self._wanted, self._database):
            # Beside a live driver, the spot check could be a second run of one candidate.
            busy = self._wanted.target.one_run_per_candidate and locks.is_held(self._database, race.name)
            if busy or self._accepts or not self._change(race).differences:
                return race.name
        return None

    def _where_it_now_lies(self, claim: Claim) -> Claim:
        """Record a move, so that the race can go on from here by name, and a fingerprint that it lacks."""
        race = claim.race
        stored = {"target": race.target, "home": race.latest("home"), "paths": race.options.paths}
        if race.fingerprint is None or stored != self._whereabouts():
            claim.events["found"] = self._whereabouts() | {
                "fingerprint": race.fingerprint or self._wanted.fingerprint
            }
        return claim

    def _whereabouts(self) -> Record:
        definition = self._wanted.definition
        return {
            "target": definition.target,
            "home": home(self._database.path),
            "paths": definition.options.paths,
        }

    def _refusal(self, race: StoredRace, change: Change) -> InputError:
        cause = f"The target of {race.name!r} has changed: {'; '.join(change.differences[:5])}."
        if self._accepts:
            return InputError(
                f"{cause} Race it anew first: {race.command('resume', '--accept-changed-target')}"
            )
        return InputError(
            f"{cause} Undo that, or use another name{learning_offer(self._wanted, race)}. After a bug fix, "
            "you can go on with --accept-changed-target (in Python: accept_changed_target=True), which keeps "
            "the stored runs if a sample of them still holds."
        )


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), "tuner": search.VERSION} | {
        name: importlib.metadata.version(name) for name in LIBRARIES
    }


def set_aside(race: StoredRace) -> str:
    writer.set_aside(race.database, race.id, name := name_aside(race), " (before a change)")
    return name


def _lessons(race: StoredRace) -> list:
    return search.lessons(race.definition.space, race.options, Replay(race).whole())
