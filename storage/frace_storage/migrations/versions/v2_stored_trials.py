"""Trials and steps are stored, and so is whether a run was used. Format 1 left them to its policies."""

import sqlalchemy as sa
from alembic import op

from frace_storage.migrations.format_1 import convert

revision = "2"
down_revision = "1"

INTEGER, REAL, TEXT = sa.Integer, sa.Double, sa.Text

# Each added column, with its value in the existing rows. None: it may be NULL.
ADDED: dict[str, dict[str, tuple[type, str | None]]] = {
    "races": {"format": (INTEGER, "1")},
    "runs": {"trial": (INTEGER, "0"), "cutoff": (REAL, None), "used": (sa.Boolean, "false")},
    "comparisons": {"blocks": (TEXT, "'[]'"), "margins": (TEXT, None)},
    "heads": {"clock": (REAL, "0"), "memo": (TEXT, "'{}'")},
    "summaries": dict.fromkeys(("failed", "timeouts", "capped"), (INTEGER, "0"))
    | {"spent": (REAL, "0"), "findings": (TEXT, "'{}'")},
    "standings": dict.fromkeys(("finished", "capped"), (INTEGER, "0")),
}


def upgrade() -> None:
    for table, columns in ADDED.items():
        for name, (kind, value) in columns.items():
            default = None if value is None else sa.text(value)
            op.add_column(table, sa.Column(name, kind, nullable=value is None, server_default=default))
    lists = [sa.Column(name, TEXT, nullable=False) for name in ("candidates", "blocks", "cutoffs")]
    _create_ledger("trials", "batch", *_integers("first_trial"), *lists)
    _create_ledger(
        "steps",
        "step",
        *_integers("taken", "candidates", "trials", "comparisons", "due"),
        sa.Column("certain", INTEGER),
        sa.Column("withdrawn", TEXT, nullable=False),
        sa.Column("leaders", TEXT),
        sa.Column("stop_reason", TEXT),
    )
    connection = op.get_bind()
    for race_id in connection.scalars(sa.text("SELECT id FROM races")).all():
        convert(connection, race_id)


def _integers(*names: str) -> list[sa.Column]:
    return [sa.Column(name, INTEGER, nullable=False) for name in names]


def _create_ledger(name: str, key: str, *columns: sa.Column) -> None:
    op.create_table(
        name,
        sa.Column("race_id", INTEGER, sa.ForeignKey("races.id", ondelete="CASCADE"), primary_key=True),
        sa.Column(key, INTEGER, primary_key=True),
        sa.Column("digest", sa.BigInteger, nullable=False),
        *columns,
        sqlite_with_rowid=False,
    )
