"""A race's options and target as they stand after its stored events."""

from frace.database import find
from frace_storage import Database, queries
from frace_storage.queries import Record


def read(database: Database, name: str) -> tuple[Record, list[Record]]:
    """A race and its events."""
    race = find(database, name)
    with database.read() as connection:
        return race, queries.events(connection, race["id"])


def current_options(race: Record, events: list[Record]) -> Record:
    options = dict(race["options"])
    for event in events:
        if event["kind"] == "options":
            options |= event["detail"]
    return options


def current_target(race: Record, events: list[Record]) -> tuple[Record, str]:
    """The stored target and its fingerprint."""
    detail = [event["detail"] for event in events if event["kind"] in ("created", "target")][-1]
    return detail.get("target", race["target"]), detail["fingerprint"]
