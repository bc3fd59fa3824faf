import csv
import io
import json
import math
import os
import pty
import subprocess
import sys

import pytest

import frace
from frace.cli import main
from frace.cli.values import parse_values
from tests.support import FRACE, SPACE, cli, noisy, sql

AOS = ["run", "aos", "--problem", "long-k-path"]
HOSTILE = ["=cmd|' /C calc'!A0", "\x1b[2J[bold]x", "a,b\n'c'"]


@pytest.fixture
def call(monkeypatch, capsys, db):
    """Run a command within this process. Gives its status, stdout and stderr."""
    monkeypatch.setenv("FRACE_DB", str(db))
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["frace", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


def test_the_main_job(call):
    combo = [
        *AOS,
        "--selection",
        "DMAB",
        "--credit",
        "XAbs",
        "--length",
        25,
        "--gamma",
        "1,10",
        "--window",
        50,
    ]
    status, out, err = call(*combo)
    ((name, candidates),) = [
        (race["name"], race["candidates"]) for race in json.loads(call("list", "--format", "json")[1])
    ]
    assert (status, candidates) == (0, 28)
    assert name.startswith("long-k-path-dmab-xabs-")
    assert "Winner: candidate" in out
    assert "28 of 28 survivors" in err
    assert call(*combo)[1] == call("resume", name)[1] == out
    best = json.loads(call("best", name, "--top", 5, "--format", "JSON")[1])
    assert len(best) == 5
    assert best[0].keys() >= {
        "race",
        "candidate",
        "params",
        "runs",
        "mean_rank",
        "median",
        "mean",
        "survivor",
    }
    assert name in call("best", "--problem", "Long-K-Path", "--selection", "dmab", "--credit", "xabs")[1]
    assert name not in call("best", "--problem", "royal-road")[1]
    runs = list(csv.DictReader(io.StringIO(call("runs", name, "--format", "csv")[1])))
    assert runs[0].keys() >= {"candidate", "window", "gamma", "seed", "status", "cost", "details.solved"}
    assert call("why", name, 17)[1].startswith("Candidate 17 (")
    assert "20 runs made again" in call("audit", name, "--rerun", 20, "--jobs", 1)[1]
    assert call("delete", name)[0] == 0
    assert call("list", "--format", "json")[1] == "[]\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*AOS, "--selection", "dmap", "--credit", "xabs"], "Did you mean 'dmab'"),
        ([*AOS, "--selection", "mab"], "credit"),
        ([*AOS, "--selection", "pm", "--credit", "xabs", "--p-min", "0.1,0.3"], "p_min"),
        ([*AOS, "--selection", "pm", "--credit", "xabs", "--gamma", "1"], "pm has no gamma"),
        ([*AOS, "--selection", "pm", "--credit", "xabs", "--window", ""], "window"),
        ([*AOS, "--selection", "pm", "--credit", "xabs", "--min-runs", 51], "above max-runs"),
        ([*AOS, "--selection", "naive", "--length", 50], "divid"),
        (["best", "r"], "no database at"),
        (["resume", "r"], "no database at"),
        (["run", "file", "nowhere.toml"], "nowhere.toml"),
    ],
)
def test_bad_input_exits_with_2_and_creates_nothing(call, db, arguments, message):
    status, out, err = call(*arguments)
    assert (status, out) == (2, "")
    assert message in err
    assert not list(db.parent.iterdir())


def test_a_failed_run_or_audit_exits_with_1(call, db):
    status, _, err = call("run", "command", "false {x}", "--param", "x=1,2", "--name", "r", "--jobs", 1)
    assert (status, "false 1" in err) == (1, True)
    sql(db, "DELETE FROM runs")
    assert call("audit", "r")[0] == 1


def test_users_text_stays_text(call, db, instant):
    frace.race(
        lambda job: math.inf if job.candidate == 1 else job.candidate, {"v": HOSTILE}, name="[r]", db=db
    )
    for command in (["best", "[r]"], ["runs", "[r]"], ["why", "[r]", 2], ["resume", "[r]"]):
        assert "\\x1b[2J[bold]x" in call(*command)[1]
        assert "\x1b" not in call(*command)[1]
    rows = csv.DictReader(io.StringIO(call("runs", "[r]", "--format", "csv")[1]))
    assert {row["v"] for row in rows} == {"'" + HOSTILE[0], *HOSTILE[1:]}
    runs = json.loads(call("runs", "[r]", "--format", "json")[1], parse_constant=pytest.fail)
    assert {run["cost"] for run in runs if run["params"] == {"v": HOSTILE[0]}} == {"Infinity"}


def test_output_is_utf_8_in_any_locale(db, instant):
    frace.race(lambda job: job.candidate, {"v": ["Größe", "x"]}, name="r", db=db)
    done = cli("best", "r", "--db", db, "--format", "csv", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "Größe" in done.stdout


def test_an_exported_race_replays_to_the_same_decisions(call, db, tmp_path, instant):
    original = frace.race(noisy, SPACE, name="r", db=db, instances=["a", "b"])
    (tmp_path / "runs.csv").write_text(call("runs", "r", "--format", "csv")[1])
    assert call("run", "table", tmp_path / "runs.csv", "--name", "again")[0] == 0
    assert frace.load("again", db=db).comparisons() == original.comparisons()


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1, 2.5,a,007,1e-3,nan", [1, 2.5, "a", "007", 0.001, "nan"]),
        ("1:9", frace.Integer(1, 9)),
        ("1e-4:1:log", frace.Real(1e-4, 1, log=True)),
        ("a:b,c", ["a:b", "c"]),
    ],
)
def test_values(text, values):
    assert parse_values(text) == values


def test_a_query_imports_no_heavy_library(db, instant):
    frace.race(noisy, SPACE, name="r", db=db, max_runs=11)
    commands = [["list"], ["best", "r"], ["best", "--credit", "xabs"], ["runs", "r"], ["why", "r", 1]]
    for command in [*commands, ["runs", "r", "--format", "csv"]]:
        done = cli(*command, "--db", db, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert (done.returncode, "sqlalchemy" in imported) == (0, True)
        assert not imported & {"numba", "scipy", "pandas", "alembic", "joblib", "matplotlib"}


def test_a_terminal_gets_a_live_line(db):
    screen, terminal = pty.openpty()
    command = [*FRACE, "run", "command", "echo {x}", "--param", "x=1,2", "--db", db, "--jobs", "1"]
    subprocess.run(command, stderr=terminal, check=True, env=os.environ | {"TERM": "xterm"}, timeout=60)
    shown = os.read(screen, 65536).decode(errors="replace")
    os.close(screen)
    os.close(terminal)
    assert "survivors" in shown
    assert "\x1b[2K" in shown
