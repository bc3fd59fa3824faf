"""Saying where in a user's input an error lies."""

from collections.abc import Iterator
from contextlib import contextmanager

from frace.errors import InputError


@contextmanager
def within(place: object) -> Iterator[None]:
    """Put `place` in front of the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
