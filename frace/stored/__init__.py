"""A race as the database holds it, in typed form. Reading one imports and executes nothing that it names."""

from frace.stored.race import Event, StoredRace, Summary, command_line, exists, find, opened, stored_races

__all__ = ["Event", "StoredRace", "Summary", "command_line", "exists", "find", "opened", "stored_races"]
