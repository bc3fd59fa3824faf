"""Bring an older database up to date. Revisions are numbered 1, 2, … in `versions/`."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from frace_storage import schema


def upgrade(connection: sa.Connection, revision: str = "head") -> None:
    """Run within the caller's transaction, so that a failed upgrade leaves the database as it was."""
    # Views hold no data, so they are rebuilt instead of migrated.
    for name in schema.VIEWS:
        connection.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, revision)
    if revision == "head":
        schema.create_views(connection)
