"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

INTEGER, BIG, REAL, TEXT, FLAG = sa.Integer, sa.BigInteger, sa.Double, sa.Text, sa.Boolean

# Table: its key within a race, and its columns. A question mark marks those that may be NULL.
TABLES: dict[str, tuple[str | None, dict[str, type]]] = {
    "candidates": ("candidate", {"digest": BIG, "params": TEXT}),
    "blocks": ("block", {"digest": BIG, "instance": TEXT, "seed": INTEGER}),
    "runs": (
        "run",
        {
            "digest": BIG,
            "candidate": INTEGER,
            "block": INTEGER,
            "status": TEXT,
            "cost?": REAL,
            "seconds": REAL,
        }
        | {"message?": TEXT, "details?": TEXT},
    ),
    "comparisons": (
        "comparison",
        {
            "digest": BIG,
            "block": INTEGER,
            "test": TEXT,
            "best?": INTEGER,
            "statistic?": REAL,
            "p_value?": REAL,
        }
        | {"critical_difference?": REAL, "eliminated": TEXT, "candidates": TEXT, "scores": TEXT},
    ),
    "events": ("event", {"digest": BIG, "step": INTEGER, "at": TEXT, "kind": TEXT, "detail": TEXT}),
    "heads": (None, {"epoch": INTEGER, "ledgers": TEXT}),
    "summaries": (
        None,
        {
            "step": INTEGER,
            "candidates": INTEGER,
            "blocks": INTEGER,
            "survivors": INTEGER,
            "identical": INTEGER,
        }
        | {
            "all_tied": FLAG,
            "total_runs": INTEGER,
            "runs_left": BIG,
            "stop_reason?": TEXT,
            "arguments?": TEXT,
        },
    ),
    "standings": (
        "candidate",
        {"place": INTEGER, "survivor": FLAG, "runs": INTEGER, "last_block": INTEGER, "mean_rank?": REAL}
        | {"median?": REAL, "mean?": REAL, "eliminated_in?": INTEGER},
    ),
    "queue": (None, {"ticket": BIG, "state": TEXT, "request": TEXT, "message?": TEXT}),
}


def upgrade() -> None:
    op.create_table(
        "races",
        sa.Column("id", INTEGER, primary_key=True),
        sa.Column("name", TEXT, nullable=False, unique=True),
        *_columns({"created_at": TEXT, "status": TEXT, "problem": TEXT}),
        sa.Column("parent_id", INTEGER, _race()),
        *_columns({"parent_candidate?": INTEGER, "target": TEXT, "space": TEXT, "options": TEXT}),
        sa.UniqueConstraint("parent_id", "parent_candidate"),
        sqlite_autoincrement=True,
    )
    for name, (key, columns) in TABLES.items():
        keys = [sa.Column("race_id", INTEGER, _race(), primary_key=True)]
        keys += [sa.Column(key, INTEGER, primary_key=True)] if key else []
        op.create_table(name, *keys, *_columns(columns), sqlite_with_rowid=False)


def _race() -> sa.ForeignKey:
    return sa.ForeignKey("races.id", ondelete="CASCADE")


def _columns(kinds: dict[str, type]) -> list[sa.Column]:
    return [sa.Column(name.rstrip("?"), kind, nullable=name.endswith("?")) for name, kind in kinds.items()]
