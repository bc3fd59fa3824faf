"""Opening a database with frace's errors, and the races in it. Heavy modules load late, for queries."""

import json
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from frace.errors import FraceError, InputError, choose
from frace.options import Options, checked
from frace_storage import Database, RefusedError, StorageError, ledger, queries, schema
from frace_storage.ledger import Head
from frace_storage.location import DEFAULT, Location
from frace_storage.queries import Columns, Record

if TYPE_CHECKING:
    from frace.racing.objectives import Objective
    from frace.stored.definition import Definition


class Summary(NamedTuple):
    """A row of `summaries`."""

    step: int
    candidates: int
    blocks: int
    survivors: int
    identical: int  # other survivors with the leader's very costs
    all_tied: bool
    total_runs: int
    runs_left: int
    stop_reason: str | None
    arguments: str | None
    failed: int
    timeouts: int
    capped: int
    spent: float
    findings: str  # JSON


class Event(NamedTuple):
    """docs/schema.md lists the kinds, and their details."""

    event: int
    step: int
    at: str
    kind: str
    detail: Record


@dataclass(frozen=True)
class StoredRace:
    """One moment of a race. Its ledgers only grow, so they can be read later, up to `heads`."""

    database: Database = field(repr=False)
    id: int
    name: str
    created_at: str
    status: str  # unfinished, failed or finished
    problem: str
    parent_id: int | None
    parent_candidate: int | None
    format: int  # in which it was begun
    first: Record = field(repr=False)  # the target, space and options that it began with
    summary: Summary = field(repr=False)
    heads: dict[str, Head] = field(repr=False)
    clock: float = field(repr=False)
    memo: Record = field(repr=False)

    @cached_property
    def events(self) -> list[Event]:
        rows = ledger.read(self.database, schema.events, self.id, self.heads["events"].rows)
        return [
            Event(number, step, at, kind, json.loads(detail)) for number, _, step, at, kind, detail in rows
        ]

    def latest(self, key: str, default: Any = None) -> Any:
        """The value of `key` in the last event that has one."""
        return next((each.detail[key] for each in reversed(self.events) if key in each.detail), default)

    @cached_property
    def options(self) -> Options:
        changes = {
            key: value for each in self.events if each.kind == "options" for key, value in each.detail.items()
        }
        return checked(Options, self.first["options"] | changes | self.latest("paths", {}))

    @property
    def target(self) -> Record:
        return self.latest("target", self.first["target"])

    @property
    def fingerprint(self) -> dict[str, str] | None:
        """None for a race of format 1 that no spot check has vouched for yet."""
        stored = self.latest("fingerprint")
        return stored if isinstance(stored, dict) else None

    @cached_property
    def definition(self) -> "Definition":
        from frace.stored.definition import Definition, Space

        return Definition(self.target, Space.from_json(self.first["space"]), self.options)

    @cached_property
    def objective(self) -> "Objective":
        from frace.racing.objectives import Objective

        return Objective.of(self.options, infinity_is_worst=self.format == 1)

    def standings(self, top: int | None = None, candidate: int | None = None) -> list[Record]:
        """Rows of the view `best_candidates`, as they are now."""
        with self.database.read() as connection:
            return queries.best(connection, self.name, top, candidate)

    def run_pages(self, **filters: Any) -> Iterator[Columns]:
        return queries.run_pages(self.database, self.id, self.heads["runs"].rows, **filters)

    def runs(self, **filters: Any) -> Iterator[Record]:
        return records(self.run_pages(**filters))

    def children(self) -> list["StoredRace"]:
        """The races that hold its fresh runs."""
        return stored_races(self.database, parent_id=self.id)

    def command(self, verb: str, *words: str) -> str:
        return command_line(self.database, verb, self.name, *words)


@contextmanager
def opened(db: Location, *, create: bool = False) -> Iterator[Database]:
    try:
        with Database(db, create=create) as database:
            yield database
    except RefusedError as error:
        raise InputError(str(error)) from None
    except StorageError as error:
        raise FraceError(str(error)) from None


def records(pages: Iterable[Columns]) -> Iterator[Record]:
    for page in pages:
        names = list(page)
        yield from [dict(zip(names, row)) for row in zip(*page.values(), strict=True)]  # noqa: B905  (it is slow)


def stored_races(database: Database, **equal: object) -> list[StoredRace]:
    """The races whose columns have these values, oldest first."""
    with database.read() as connection:
        return [typed(database, record) for record in queries.races(connection, **equal)]


def typed(database: Database, record: Record) -> StoredRace:
    first = {key: record.pop(key) for key in ("target", "space", "options")}
    return StoredRace(database, first=first, summary=Summary(*record.pop("summary")), **record)


def find(database: Database, name: str) -> StoredRace:
    """The race of that name, in any letter case."""
    with database.read() as connection:
        (record,) = queries.races(connection, name=choose("race", name, queries.race_names(connection)))
    return typed(database, record)


def exists(database: Database, name: str) -> bool:
    with database.read() as connection:
        return name.casefold() in map(str.casefold, queries.race_names(connection))


def command_line(database: Database, *words: str) -> str:
    """A frace command on this database, ready to paste."""
    return shlex.join(["frace", *words, *([] if database.label == DEFAULT else ["--db", database.label])])
