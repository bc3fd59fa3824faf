import json
import random

import pytest
from typer.testing import CliRunner

import frace
from frace.cli.app import app
from frace.racing.blocks import Blocks
from frace.racing.moves import moves
from tests.support import sql

pytestmark = pytest.mark.usefixtures("instant")

GAINS = {"small": 0.8, "idle": 1.0, "large": 0.4, "spare": 1.0}
SWITCHES = {name: [0, 1] for name in GAINS}
OFF, ON = dict.fromkeys(GAINS, 0), dict.fromkeys(GAINS, 1)


def effort(job):
    cost = 10.0 ** ((job.instance or 0) % 4) * random.Random(f"{job.seed} {job.params}").uniform(0.95, 1.05)
    for name, factor in GAINS.items():
        cost *= factor if job.params[name] else 1
    return cost


def names(db):
    return [race["name"] for race in frace.races(db=db, validations=True)]


def prefers_all_on(job):
    """In the race itself, which has the seeds of no ablation, the idle switches seem to help."""
    return effort(job) * (0.5 if job.params == ON and job.seed in RACED_SEEDS else 1)


RACED_SEEDS = frozenset(Blocks(0, [])[block].seed for block in range(1, 51))


def raced(db, **options):
    return frace.race(prefers_all_on, SWITCHES, start=[OFF], name="r", db=db, **options)


def test_the_most_useful_changes_come_first_and_the_idle_ones_are_not_needed(db):
    raced(db, instances=range(8), test_instances=range(100, 120))
    assert frace.ablation("r", db=db) is None
    found = frace.ablate("r", db=db, runs=20)
    assert [(step.parameter, step.value) for step in found][:2] == [("large", 1), ("small", 1)]
    assert (len(found), found.enough, found.fewest) == (4, 2, {"small": 1, "large": 1})
    assert [step.cost / found.start_cost for step in found] == pytest.approx([0.4, 0.32, 0.32, 0.32], rel=0.1)
    assert (found.verdict.outcome, found.verdict.kind, found.verdict.won) == ("better", "fresh", 20)
    assert "2 of 4 steps do as well as the winner: small=1, large=1." in str(found)

    runs = {name: list(frace.runs(name, db=db)) for name in names(db)}
    chose, measured = (
        [run for name, each in runs.items() if any(kind in name for kind in kinds) for run in each]
        for kinds in (["order"], ["ends", "costs"])
    )
    assert {run["instance"] for run in chose} <= set(range(8))
    assert {run["instance"] for run in measured} == set(range(100, 120))
    seeds = [{run["seed"] for run in each} for each in (runs["r"], chose, measured)]
    assert len(set.union(*seeds)) == sum(map(len, seeds))

    assert frace.ablation("r", db=db) == found == frace.ablate("r", db=db, runs=10)
    assert frace.validation("r", db=db) == [] and frace.load("r", db=db).baselines == {}
    shown = json.loads(
        CliRunner().invoke(app, ["ablate", "r", "--runs=20", f"--db={db}", "--format=json"]).stdout
    )
    assert [step["cost"] for step in shown["steps"]] == [step.cost for step in found]
    assert frace.audit("r", db=db).ok
    sql(db, "UPDATE runs SET cost = 0 WHERE race_id = 3 AND run = 1")
    assert frace.audit("r", db=db).faults[0].startswith("r/ablation/order-")


def test_an_ablation_that_stopped_goes_on_to_the_same_end(db, tmp_path):
    def fragile(job):
        if job.params == OFF | {"large": 1, "small": 1} and (tmp_path / "broken").exists():
            raise OSError("no licence")
        return prefers_all_on(job)

    frace.race(fragile, SWITCHES, start=[OFF], name="r", db=db)
    (tmp_path / "broken").touch()
    with pytest.raises(frace.RunFailedError, match="frace ablate r"):
        frace.ablate("r", db=db, runs=12)
    partial = frace.ablation("r", db=db)
    assert (partial.finished, [step.parameter for step in partial]) == (False, ["large"])
    (tmp_path / "broken").unlink()
    raced(tmp_path / "unbroken.db")
    assert frace.ablate("r", db=db, runs=12) == frace.ablate("r", db=tmp_path / "unbroken.db", runs=12)


def test_no_cost_rests_on_capped_runs(db):
    raced(db, objective="time", cutoff=100, max_runs=11)
    found = frace.ablate("r", db=db, runs=12)
    assert (found.average, found.fewest) == ("mean", {"small": 1, "large": 1})
    limits = {name: {run["cutoff"] for run in frace.runs(name, db=db)} for name in names(db)[1:]}
    assert all((each == {100}) != ("order" in name) for name, each in limits.items())


def late_bloomer(job):
    return {0: 5, 1: 1 if job.block <= 3 else 4, 2: 2}[job.params["x"]]


def test_the_ablation_of_an_earlier_winner_does_not_pass_for_the_present_one(db):
    frace.race(late_bloomer, {"x": [0, 1, 2]}, start=[{"x": 0}], name="r", db=db, eliminate=False, max_runs=3)
    assert frace.ablate("r", db=db, runs=3)[0].value == 1
    frace.resume("r", db=db, max_runs=9)
    assert frace.ablation("r", db=db) is None
    assert frace.ablate("r", db=db, runs=3)[0].value == frace.ablation("r", db=db)[0].value == 2


def layered(job):
    return 10 - 4 * (job.params["shape"] == (2, 2)) - (job.params["act"] is abs)


def test_a_deterministic_race_without_a_default_is_ablated_from_a_given_start(db):
    frace.race(layered, {"act": [round, abs], "shape": [(1,), (2, 2)]}, deterministic=True, name="r", db=db)
    with pytest.raises(frace.InputError, match="no default to walk from"):
        frace.ablate("r", db=db)
    found = frace.ablate("r", db=db, start={"act": round, "shape": (1,)})
    assert [(step.value, step.cost) for step in found] == [((2, 2), 6), ("abs", 5)]
    assert (found.enough, found.blocks, found.verdict.outcome) == (2, 1, "better")
    assert frace.ablation("r", db=db) == found


def test_a_default_that_won_leaves_nothing_to_ablate(db):
    frace.race(prefers_all_on, SWITCHES, start=[ON], name="r", db=db)
    found = frace.ablate("r", db=db)
    assert (found.steps, found.verdict.outcome, names(db)) == ([], "itself", ["r"])


def test_moves_keep_to_conditions_and_forbidden_combinations():
    space = frace.Space(
        {
            "method": ["plain", "deep"],
            "depth": frace.Integer(1, 9, when="method == 'deep'"),
            "width": frace.Integer(1, 9, when="method == 'plain'"),
            "a": [0, 1],
            "b": [0, 1],
            "c": [0, 1],
        },
        ["a != b", "c == 1 and method == 'plain'"],
    )
    start = {"method": "plain", "width": 2, "a": 0, "b": 0, "c": 0}
    goal = {"method": "deep", "depth": 7, "a": 1, "b": 1, "c": 1}
    assert moves(space, start, goal) == {
        ("method",): {"method": "deep", "depth": 7, "a": 0, "b": 0, "c": 0},
        ("a", "b"): start | {"a": 1, "b": 1},
    }
