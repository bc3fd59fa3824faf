"""Commands and irace projects, raced on real workers."""

import pytest

import frace
from tests.support import cli, sql

RUNNER = """#!/bin/sh
mkdir "busy$1" || exit 1
sleep 0.02
rmdir "busy$1"
echo "$5" >> bounds
awk -v bound="$5" -v x="$6" 'BEGIN { t = x < bound ? x : bound; print t, t }'
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A capped one that has been run, and has written among its instances."""
    tmp_path = tmp_path_factory.mktemp("irace")
    (tmp_path / "scenario.txt").write_text(
        'trainInstancesDir = "./"; maxTime = 200; boundMax = 20; parallel = 2\n'
        "testInstances = 1:2; testNbElites = 0"
    )
    (tmp_path / "parameters.txt").write_text('x "" r (1.5, 40)')
    (tmp_path / "target-runner").write_text(RUNNER)
    (tmp_path / "target-runner").chmod(0o755)
    ran = cli("run", "irace", "scenario.txt", "--db", "results", cwd=tmp_path)
    assert ran.returncode == 0, ran.stderr
    return tmp_path


def test_an_irace_project_goes_on_among_its_own_output(project):
    db = project / "results"
    assert "already finished" in cli("run", "irace", "scenario.txt", "--db", db, cwd=project).stderr
    ((name,),) = sql(db, "select name from races")
    assert frace.load(name, db=db).best.params["x"] < 10
    assert ("capped",) in sql(db, "select status from runs")


def test_a_runner_gets_the_stored_limits_and_keeps_within_max_time(project):
    runs = sql(project / "results", "select seconds, cutoff from runs")
    assert sum(seconds for seconds, _ in runs) <= 200
    assert sorted((project / "bounds").read_text().split()) == sorted(f"{limit:g}" for _, limit in runs)


def test_a_timeout_keeps_the_worker(tmp_path, db):
    target = frace.Command(["sh", "-c", "echo $PPID >> workers; exec sleep {x}"], "time", tmp_path)
    frace.race(
        target, {"x": [600, 700]}, objective="rank", timeout=0.2, min_runs=2, max_runs=2, jobs=1, db=db
    )
    assert sql(db, "select status from runs") == [("timeout",)] * 4
    assert len(set((tmp_path / "workers").read_text().split())) == 1
