"""Commands and irace projects, raced on real workers."""

import frace
from tests.support import cli, sql

RUNNER = """#!/bin/sh
mkdir "busy$1" || exit 1
sleep 0.02
rmdir "busy$1"
echo "$5" >> bounds
awk -v bound="$5" -v x="$6" 'BEGIN { t = x < bound ? x : bound; print t, t }'
"""


def test_a_capped_irace_project_among_its_own_output(tmp_path):
    (tmp_path / "scenario.txt").write_text(
        'trainInstancesDir = "./"; maxTime = 500; boundMax = 20; parallel = 2\n'
        "testInstances = 1:2; testNbElites = 0"
    )
    (tmp_path / "parameters.txt").write_text('x "" r (1.5, 40)')
    (tmp_path / "target-runner").write_text(RUNNER)
    (tmp_path / "target-runner").chmod(0o755)
    db = tmp_path / "results"
    first, again = (cli("run", "irace", "scenario.txt", "--db", db, cwd=tmp_path) for _ in range(2))
    assert first.returncode == again.returncode == 0, first.stderr + again.stderr
    assert "already finished" in again.stderr
    ((name,),) = sql(db, "select name from races")
    assert frace.load(name, db=db).best.params["x"] < 5
    runs = sql(db, "select status, seconds, cutoff from runs")
    assert "capped" in {status for status, _, _ in runs}
    assert sum(seconds for _, seconds, _ in runs) <= 500
    assert sorted((tmp_path / "bounds").read_text().split()) == sorted(f"{limit:g}" for *_, limit in runs)


def test_a_timeout_keeps_the_worker(tmp_path, db):
    target = frace.Command(["sh", "-c", "echo $PPID >> workers; exec sleep {x}"], "time", tmp_path)
    frace.race(
        target, {"x": [600, 700]}, objective="rank", timeout=0.2, min_runs=2, max_runs=2, jobs=1, db=db
    )
    assert sql(db, "select status from runs") == [("timeout",)] * 4
    assert len(set((tmp_path / "workers").read_text().split())) == 1
