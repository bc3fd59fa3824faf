"""Storing the race that a launch asks for, or finding the one that it means."""

from frace.api.request import Request
from frace.api.running import Running
from frace.errors import InputError
from frace.service.child import ConflictError
from frace.stored import exists, opened
from frace_storage.queries import Record


def store(wanted: Request, running: Running) -> tuple[str, Record]:
    """As `Running.store`. A sound request can be refused under a stored name only because that is taken."""
    try:
        return running.store(wanted)
    except InputError as error:
        with opened(running.db) as database:
            if wanted.name and exists(database, wanted.name):
                raise ConflictError(f"The name {wanted.name!r} is taken. {error}") from None
        raise
