import json
import math
import random
import re

import pandas as pd
import pytest
from typer.testing import CliRunner

import frace
from frace.cli.app import app
from tests.mining.tables import factorial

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
    return (job.params["lr"] / 0.003 - 1) ** 2 + (job.params["depth"] - 7) ** 2 / 2


def solver(job):
    luck = random.Random(f"{job.seed} {job.params}").uniform(0.9, 1.1)
    slowness = (2 if job.params["restarts"] == "luby" else 1) * (0.95 / job.params["decay"]) ** 4
    return job.instance * slowness * luck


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


def test_a_tuned_race_shows_a_small_effect_beside_a_huge_one(db):
    idle = {name: frace.Real(0, 1) for name in "abcd"} | {"e": [False, True], "f": list("xyz")}
    space = {"lr": frace.Real(1e-5, 1, log=True), "depth": frace.Integer(1, 12), **idle}
    race = frace.tune(valley, space, budget=250, name="tuned", db=db, jobs=1)
    mining = frace.mine(race, trees=20)
    assert set(mining.leading().parameter[:2]) == {"lr", "depth"}
    best = mining.parameters.set_index("parameter").best_level.dropna()
    low, high = map(float, best["lr"].split(" to "))
    assert (low <= 0.003 <= high, best["depth"], len(best)) == (True, "7", 2)
    assert mining.descriptive
    assert len(mining.costs) == race.candidate_count


def test_a_race_for_time_uses_every_instance_and_leads_with_the_change_that_gained(db):
    space = {"restarts": ["luby", "plain"], "decay": [0.5, 0.7, 0.95], "idle": [1, 2, 3]}
    default = {"restarts": "luby", "decay": 0.95, "idle": 1}
    options = {"objective": "time", "cutoff": 500, "instances": list(range(1, 21)), "max_runs": 20}
    race = frace.race(solver, space, start=[default], name="time", db=db, jobs=1, **options)
    assert race.capped
    mining = frace.mine(race, trees=10)
    assert mining.measure == "lag"
    assert not any("cover" in note for note in mining.notes)
    assert list(mining.leading().parameter) == ["restarts", "decay", "idle"]
    assert mining.importance["decay"] > mining.importance["restarts"]


def test_opposite_impacts_are_each_shown_with_their_group(tmp_path):
    table = factorial(group=["north", "south"], a=[0, 1], b=range(4))
    table["cost"] = table.a * table.group.map({"north": -8, "south": 8}) + 100 * table.b
    table.to_csv(tmp_path / "costs.csv", index=False)
    shown = run("mine", tmp_path / "costs.csv", "--by", "group", "--trees", 1).stdout
    assert "a > 0 helps in group north (impact +8) and hurts in group south (-8)" in shown
    assert re.search(r"a > 0 +group north +8 +1 .*\na > 0 +group south +-8 +0 ", shown)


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
