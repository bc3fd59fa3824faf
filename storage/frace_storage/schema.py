"""The tables and views, as docs/schema.md describes them. A change here needs a migration."""

from typing import Any

import sqlalchemy as sa

VERSION = 2
VERSION_TABLE = "frace_version"

metadata = sa.MetaData()

version = sa.Table(VERSION_TABLE, sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True))


def required(name: str, kind: Any) -> sa.Column:
    return sa.Column(name, kind, nullable=False)


races = sa.Table(
    "races",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    required("created_at", sa.Text),
    required("status", sa.Text),
    required("problem", sa.Text),
    sa.Column("parent_id", sa.Integer, sa.ForeignKey("races.id", ondelete="CASCADE")),
    sa.Column("parent_candidate", sa.Integer),
    required("target", sa.Text),
    required("space", sa.Text),
    required("options", sa.Text),
    required("format", sa.Integer),
    sa.UniqueConstraint("parent_id", "parent_candidate"),
    sqlite_autoincrement=True,
)


def race_table(name: str, *columns: sa.Column) -> sa.Table:
    owner = sa.Column("race_id", sa.Integer, sa.ForeignKey("races.id", ondelete="CASCADE"), primary_key=True)
    return sa.Table(name, metadata, owner, *columns, sqlite_with_rowid=False)


def ledger(name: str, key: str, *columns: sa.Column) -> sa.Table:
    """A table that only grows. Its rows count from 1 within a race, and each carries a running hash."""
    number = sa.Column(key, sa.Integer, primary_key=True)
    return race_table(name, number, required("digest", sa.BigInteger), *columns)


candidates = ledger("candidates", "candidate", required("params", sa.Text))
blocks = ledger("blocks", "block", required("instance", sa.Text), required("seed", sa.Integer))
# A step's trials share a row, since a row each would double what storing a run costs.
trials = ledger(
    "trials",
    "batch",
    required("first_trial", sa.Integer),
    *(required(name, sa.Text) for name in ("candidates", "blocks", "cutoffs")),
)
runs = ledger(
    "runs",
    "run",
    required("candidate", sa.Integer),
    required("block", sa.Integer),
    required("status", sa.Text),
    sa.Column("cost", sa.Double),
    required("seconds", sa.Double),
    sa.Column("message", sa.Text),
    sa.Column("details", sa.Text),
    required("trial", sa.Integer),
    sa.Column("cutoff", sa.Double),
    sa.Column("used", sa.Boolean, nullable=False, server_default=sa.false()),
)
comparisons = ledger(
    "comparisons",
    "comparison",
    required("block", sa.Integer),
    required("test", sa.Text),
    sa.Column("best", sa.Integer),
    sa.Column("statistic", sa.Double),
    sa.Column("p_value", sa.Double),
    sa.Column("critical_difference", sa.Double),
    required("eliminated", sa.Text),
    required("candidates", sa.Text),
    required("scores", sa.Text),
    required("blocks", sa.Text),
    sa.Column("margins", sa.Text),
)
steps = ledger(
    "steps",
    "step",
    *(required(name, sa.Integer) for name in ("taken", "candidates", "trials", "comparisons", "due")),
    sa.Column("certain", sa.Integer),
    required("withdrawn", sa.Text),
    sa.Column("leaders", sa.Text),
    sa.Column("stop_reason", sa.Text),
)
events = ledger(
    "events",
    "event",
    required("step", sa.Integer),
    required("at", sa.Text),
    required("kind", sa.Text),
    required("detail", sa.Text),
)
LEDGERS = (events, candidates, blocks, trials, runs, comparisons, steps)

# How many columns after `digest` a row's hash covers. A run is marked as used later, so that is left out.
HASHED = {table.name: len(table.columns) - 3 - (table is runs) for table in LEDGERS}
HASHED_IN_FORMAT_1 = {"events": 4, "candidates": 1, "blocks": 2, "runs": 7, "comparisons": 9}

# Apart from `races`, whose rows can be large, because every commit rewrites it.
heads = race_table(
    "heads",
    required("epoch", sa.Integer),
    required("ledgers", sa.Text),
    required("clock", sa.Double),
    required("memo", sa.Text),
)

# The last two are derived from the ledgers, so that queries need not replay a race.
summaries = race_table(
    "summaries",
    required("step", sa.Integer),
    required("candidates", sa.Integer),
    required("blocks", sa.Integer),
    required("survivors", sa.Integer),
    required("identical", sa.Integer),
    required("all_tied", sa.Boolean),
    required("total_runs", sa.Integer),
    required("runs_left", sa.BigInteger),
    sa.Column("stop_reason", sa.Text),
    sa.Column("arguments", sa.Text),
    *(required(name, sa.Integer) for name in ("failed", "timeouts", "capped")),
    required("spent", sa.Double),
    required("findings", sa.Text),
)
standings = race_table(
    "standings",
    sa.Column("candidate", sa.Integer, primary_key=True),
    required("place", sa.Integer),
    required("survivor", sa.Boolean),
    required("runs", sa.Integer),
    required("last_block", sa.Integer),
    sa.Column("mean_rank", sa.Double),
    sa.Column("median", sa.Double),
    sa.Column("mean", sa.Double),
    sa.Column("eliminated_in", sa.Integer),
    required("finished", sa.Integer),
    required("capped", sa.Integer),
)

# What `frace serve` has accepted and not yet finished. It is no part of a race's record.
queue = race_table(
    "queue",
    required("ticket", sa.BigInteger),
    required("state", sa.Text),
    required("request", sa.Text),
    sa.Column("message", sa.Text),
)

VIEWS = {
    "best_candidates": """
        SELECT races.name AS race, s.place, s.candidate, c.params, s.runs, s.mean_rank, s.median, s.mean,
               s.survivor, f.runs AS fresh_runs, f.median AS fresh_median, f.mean AS fresh_mean,
               s.finished, s.capped
        FROM races
        JOIN standings s ON s.race_id = races.id
        JOIN candidates c ON c.race_id = s.race_id AND c.candidate = s.candidate
        LEFT JOIN races v ON v.parent_id = s.race_id AND v.parent_candidate = s.candidate
        LEFT JOIN standings f ON f.race_id = v.id AND f.runs > 0
    """,
    "all_runs": """
        SELECT races.name AS race, r.run, r.candidate, c.params, r.block, b.instance, b.seed, r.status,
               r.cost, r.seconds, r.used, r.message, r.details, r.trial, r.cutoff
        FROM races
        JOIN runs r ON r.race_id = races.id
        JOIN candidates c ON c.race_id = r.race_id AND c.candidate = r.candidate
        JOIN blocks b ON b.race_id = r.race_id AND b.block = r.block
    """,
}


def create_views(connection: sa.Connection) -> None:
    for name, query in VIEWS.items():
        connection.exec_driver_sql(f"CREATE VIEW {name} AS {query}")
