"""Where a database is: a file's path or a URL."""

import os

import sqlalchemy as sa

from frace_storage.errors import RefusedError

Location = str | os.PathLike[str] | None

DEFAULT = "frace.db"


def to_url(location: Location) -> sa.URL:
    text = os.fspath(location) if location is not None else os.environ.get("FRACE_DB") or DEFAULT
    if "://" not in text:
        url = sa.URL.create("sqlite", database=text)
    else:
        try:
            url = sa.make_url(text)
        except (sa.exc.ArgumentError, ValueError):
            raise RefusedError("Cannot read the database URL. Write postgresql://user@host/name.") from None
    if "@" in (url.host or ""):
        raise RefusedError("Cannot read the database URL. Write an @ in a password as %40.")
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite":
        raise RefusedError(f"Only SQLite and PostgreSQL (with psycopg) are supported, not {url.drivername}.")
    if url.database in (None, "", ":memory:"):
        raise RefusedError("A race is stored on disk so that it can be resumed. Name a file with --db.")
    return url


def label(location: Location) -> str:
    """The location, safe to show and good to paste: a URL comes without its password."""
    url = to_url(location)
    if url.get_backend_name() == "sqlite":
        return url.database or ""
    query = {key: value for key, value in url.query.items() if "password" not in key}
    return str(sa.URL.create("postgresql", url.username, None, url.host, url.port, url.database, query))
