import json
import math
import random

import pandas as pd
import pytest
from typer.testing import CliRunner

import frace
from frace.cli.app import app

SPACE = {"size": [1, 2, 3, 4], "mode": ["slow", "fast"], "idle": [None, 1]}


def cost(job):
    noise = random.Random(f"{job.seed} {job.params}").gauss(0, 0.3)
    return job.params["size"] - 3 * (job.params["mode"] == "fast") + noise


def gain(job):
    return -cost(job)


def fragile(job):
    if job.params["mode"] == "fast":
        raise RuntimeError("out of memory")
    return frace.Outcome(
        cost(job), {"memory": job.params["size"]}, rejected=job.params["size"] == 1 and job.block == 2
    )


def valley(job):
    return (job.params["x"] - 0.8) ** 2 + job.params.get("depth", 0) / 1000


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    path = str(tmp_path_factory.mktemp("mining") / "frace.db")
    frace.race(cost, SPACE, name="grid", db=path, jobs=1, min_runs=4, max_runs=20)
    frace.race(gain, SPACE, name="gain", db=path, jobs=1, min_runs=4, max_runs=20, maximize=True)
    return path


def run(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def test_only_the_blocks_before_the_first_elimination_are_mined(db):
    runs = frace.load("grid", db=db).to_frame()
    assert runs.block.max() > 4
    means = runs[runs.block <= 4].groupby("mode").cost.mean()
    mining = frace.mine("GRID", db=db, trees=5)
    assert mining.impact["mode"] == pytest.approx(means["slow"] - means["fast"])
    assert list(mining.parameters.on) == ["size > 2", "mode = fast", "idle = 1"]
    assert list(mining.parameters.p_blocks < 0.05) == [True, True, False]
    assert "16 candidates on 4 complete blocks, those before the first elimination" in mining.notes[0]
    assert not mining.descriptive
    assert frace.mine("grid", db=db, trees=1, all_runs=True).descriptive


def test_a_maximised_race_gives_its_mirrors_findings(db):
    low, high = (frace.mine(name, db=db, trees=2).parameters for name in ("grid", "gain"))
    pd.testing.assert_frame_equal(low, high)


def test_failed_and_rejected_runs_count_as_worst(db):
    race = frace.race(fragile, SPACE, name="fragile", db=db, jobs=1, min_runs=3, max_runs=3, on_error="worst")
    mining = frace.mine(race, trees=2)
    assert mining.impact["mode"] < 0
    assert "28 of 48 costs" in mining.notes[1]  # 8 fail on 3 blocks, and 2 are rejected on the last 2
    assert (
        frace.mine(race, cost="memory", by="mode", trees=1).impacts.query("parameter == 'size'").impact.min()
        < 0
    )


def test_races_and_instances_are_experiments_unless_pooled(db):
    options = {"instances": [{"n": 1}, "b", 3], "eliminate": False, "max_runs": 6}
    frace.race(cost, SPACE | {"extra": [0, 1]}, name="wide", db=db, jobs=1, **options)
    both = frace.mine("grid", "wide", db=db, trees=1)
    assert len(both.experiments) == 4
    assert 'race wide, instance {"n": 1}' in list(both.experiments.experiment)
    pooled = frace.mine("wide", db=db, by="race", trees=1)
    assert list(pooled.experiments.configurations) == [32]
    assert pooled.impact["extra"] == pytest.approx(both.impact["extra"])


def test_a_tuned_race_is_mined_on_its_first_sample_even_after_more_budget(db):
    parameters = {"x": frace.Real(0, 1), "deep": [False, True], "depth": frace.Integer(1, 9, when="deep")}
    space = frace.Space(parameters, start={"x": 0.8, "deep": False})
    first = frace.mine(frace.tune(valley, space, budget=300, name="tuned", db=db, jobs=1), trees=5)
    assert 0.8 not in list(first.costs.x)
    assert first.costs.x.astype(float).mean() == pytest.approx(0.5, abs=0.15)
    assert first.importance["x"] > 0.8
    assert not first.descriptive
    later = frace.resume("tuned", db=db, budget=400, jobs=1)
    pd.testing.assert_frame_equal(frace.mine(later, trees=1).costs, first.costs)
    everything = frace.mine(later, trees=1, all_runs=True)
    assert everything.descriptive
    assert len(everything.costs) == later.candidate_count


def test_races_that_cannot_be_mined_are_refused(db):
    for sources, options, message in [
        (["grid", "gain"], {}, "Some of these races maximise"),
        (["grid", "Grid"], {}, "twice"),
        (["grid", "results.csv"], {}, "a single table"),
        (["gird"], {}, "Did you mean 'grid'"),
        (["grid"], {"maximize": True}, "for tables"),
        (["grid"], {"by": "colour"}, "Unknown column"),
    ]:
        with pytest.raises(frace.InputError, match=message):
            frace.mine(*sources, db=db, **options)


def test_the_command_prints_a_table_csv_and_json(db):
    words = ["mine", "grid", "--db", db, "--trees", 3]
    mining = frace.mine("grid", db=db, trees=3)
    assert "before the first elimination" in run(*words).stdout
    found = json.loads(run(*words, "--format", "json").stdout)
    assert (found["importance"], found["impact"]) == (mining.importance, mining.impact)
    as_csv = run(*words, "--format", "csv", "--table", "Levels")
    assert as_csv.stdout.splitlines()[0] == "parameter,level,configurations,mean,effect"
    assert "before the first elimination" in as_csv.stderr


def test_exported_runs_are_labelled_descriptive(db, tmp_path):
    (tmp_path / "runs.csv").write_text(run("runs", "grid", "--db", db, "--format", "csv").stdout)
    mining = frace.mine(tmp_path / "runs.csv", trees=1)
    assert mining.descriptive
    assert mining.impact["size"] == pytest.approx(
        frace.mine("grid", db=db, trees=1, all_runs=True).impact["size"]
    )
    assert set(mining.impact) <= set(SPACE)


def test_a_cmaes_race_gives_ert_fce_and_q_from_the_database(db):
    pytest.importorskip("modcma")
    race = ["run", "cmaes", "--functions", "f1,23-24", "--dimension", 2, "--modules", "Elitism,base-sampler"]
    run(
        *race,
        "--evaluations",
        400,
        "--no-eliminate",
        "--max-runs",
        9,
        "--jobs",
        1,
        "--name",
        "es",
        "--db",
        db,
    )
    runs = frace.load("es", db=db).to_frame().query("candidate == 1")
    costs = frace.mine("es", db=db, trees=1).costs.groupby("experiment", observed=True)
    assert list(costs.size()) == [6, 6, 6]
    sphere, hard = (costs.get_group(f"function {number}") for number in (1, 24))
    assert sphere.ert.iloc[0] == pytest.approx(runs.query("instance == 1")["details.first_hit"].mean())
    assert sphere.cost.iloc[0] == pytest.approx(sphere.ert.iloc[0] / (3 * 400))
    assert hard.fce.iloc[0] == pytest.approx(runs.query("instance == 24")["details.best_error"].mean())
    assert hard.cost.iloc[0] == pytest.approx(1 + math.log(hard.fce.iloc[0] / 1e-8, hard.fce.max() / 1e-8))


@pytest.mark.parametrize("functions", ["", "3-1", "one", "0", "1-25"])
def test_bad_functions_create_no_database(tmp_path, functions):
    with pytest.raises(frace.InputError, match="1 to 24"):
        run("run", "cmaes", "--functions", functions, "--db", tmp_path / "new.db")
    assert not list(tmp_path.iterdir())
