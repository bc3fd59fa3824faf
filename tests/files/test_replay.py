import contextlib
import pickle
import random

import pytest

import frace
from frace.cli.options import Format
from frace.cli.queries import runs
from frace.errors import InputError
from frace.files.replay import read_results
from frace.space import Space
from frace.targets import Job, TargetError, identity, restore, stored_form
from frace.targets.base import TimedOutError


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, **options):
        (tmp_path / "results.csv").write_text(text)
        return read_results(tmp_path / "results.csv", **options)

    return write_and_read


def test_a_full_grid(read):
    target, space, options = read("Rate,Seed,Cost\n0.5,2,10\n0.5,1,11\n0.1,1,12\n0.1,2,13\n")
    assert space == Space({"Rate": [0.5, 0.1]})
    assert options == {"instances": [1, 2], "deterministic": True}
    assert pickle.loads(pickle.dumps(target))(Job({"Rate": 0.1}, 2, 0, 1)) == 13


def test_a_block_is_an_instance_with_a_seed(read):
    target, _, options = read("a,instance,seed,length\n1,x,1,5\n1,x,2,6\n1,y,1,7\n", cost="length")
    assert [target(Job({"a": 1}, block, 0, 1)) for block in options["instances"]] == [5, 6, 7]


EXPORT = """candidate,mode,depth,block,instance,seed,status,cost,seconds,attempt,details.steps
2,'-x,3,1,,55,failed,,0.1,1,
2,'-x,3,1,,55,ok,4,0.1,2,7
1,auto,,1,,55,ok,5,0.2,1,8
3,1,4,1,,55,rejected,,0.1,1,
1,auto,,2,,66,timeout,,9.0,1,
2,'-x,3,2,,66,failed,,0.1,1,
"""


def test_an_export_keeps_its_candidates_order_and_outcomes(read):
    target, space, options = read(EXPORT)
    first, second, third = space.grid()
    assert repr(space.grid()) == repr([{"mode": "auto"}, {"mode": "-x", "depth": 3}, {"mode": 1, "depth": 4}])
    assert options == {"instances": [1, 2], "deterministic": True, "shuffle": False}
    assert target(Job(second, 1, 0, 1)) == 4
    with pytest.raises(TimedOutError):
        target(Job(first, 2, 0, 2))
    assert target(Job(third, 1, 0, 1)).rejected
    with pytest.raises(TargetError, match="no cost in the row"):
        target(Job(second, 2, 0, 2))
    with pytest.raises(TargetError, match="no row for"):
        target(Job(third, 2, 0, 2))
    with pytest.raises(InputError, match="no row for"):
        target.check({"mode": "other"})


def test_an_export_gives_its_values_back_as_they_were(read):
    values = [["007", 1.0, "true", "1.10"], ["7.50", 2.0, "false", 2]]
    rows = "".join(f"{n},{','.join(map(str, row))},1,,5,ok,3,True\n" for n, row in enumerate(values))
    space = read("candidate,a,b,c,d,block,instance,seed,status,cost,used\n" + rows).space
    assert repr([list(each.values()) for each in space.grid()]) == repr(values)
    header = "candidate,a,block,instance,status,cost,used\n"
    space = read(header + "1,3,1,,ok,1,True\n2,,1,,ok,2,True\n").space
    assert repr(space.grid()) == "[{'a': 3}, {}]"


def test_runs_under_a_cutoff(read):
    rows = "1,1,capped,,2\n1,1,ok,3,4\n1,2,capped,,2\n1,2,capped,,4\n1,3,timeout,,9\n1,4,memout,1,9\n"
    target, space, _ = read("a,block,status,cost,cutoff\n" + rows)
    assert space.grid() == [{"a": 1}]
    assert [target(Job({"a": 1}, block, 0, 1, cutoff=4)) for block in (1, 2, 3)] == [3, 4, 4]
    for block, message in [(2, "capped at 4"), (4, "status memout")]:
        with pytest.raises(TargetError, match=message):
            target(Job({"a": 1}, block, 0, 1, cutoff=8))
    assert read("cutoff,block,cost\n50,1,1\n").space.grid() == [{"cutoff": 50}]


def test_a_table_can_move_and_its_remarks_are_no_parameter(read, tmp_path):
    stored = stored_form(read("a,seed,cost,Remarks\n1,1,5,\n1,2,6,again\n").target)
    (tmp_path / "moved").mkdir()
    path = (tmp_path / "results.csv").rename(tmp_path / "moved/results.csv")
    moved = restore(stored, lambda _: str(path))
    assert (moved(Job({"a": 1}, 2, 0, 1)), identity(stored_form(moved))) == (6, identity(stored))


def test_a_parameter_may_share_its_name_with_a_column_of_the_export(read):
    assert read("params.cost,block,cost,details\n2,1,5,{}\n").space.grid() == [{"cost": 2}]


def test_letter_case_tells_values_apart_only_where_the_table_does(read):
    slip = "mode,instance,cost\nfast,x,1\nFAST,y,2\nfast,z,3\nslow,x,4\nslow,y,5\nslow,Z,6\n"
    assert read(slip).space.grid() == [{"mode": "fast"}, {"mode": "slow"}]
    assert read(slip).options["instances"] == ["x", "y", "z"]
    meant = "mode,seed,cost\nk,1,1\nk,2,2\nK,1,3\nK,2,4\n"
    assert read(meant).space.grid() == [{"mode": "k"}, {"mode": "K"}]


def test_an_exported_race_replays_to_the_same_decisions(tmp_path, instant):
    def cost(job):
        noise = random.Random(f"{job.seed} {job.candidate}").gauss(0, 1)
        return job.params["cost"] + job.params.get("depth", 2) / 4 + noise

    db = str(tmp_path / "frace.db")
    space = {"mode": ["=a", "b, c"], "cost": [0.3, 0.1], "depth": frace.Integer(1, 3, when="mode == '=a'")}
    live = frace.race(cost, space, instances=["x", "y"], max_runs=60, name="live", db=db, jobs=1)
    with (tmp_path / "runs.csv").open("w") as file, contextlib.redirect_stdout(file):
        runs("live", db=db, form=Format.CSV)
    target, space, options = read_results(tmp_path / "runs.csv")
    replayed = frace.race(target, space, name="replay", db=db, jobs=1, **options)
    assert 8 * 11 < replayed.total_runs == live.total_runs < 8 * 60
    standings = [
        [{**row, "race": ""} for row in frace.best(name, db=db, top=8)] for name in ("live", "replay")
    ]
    assert len(standings[0]) == 8
    assert standings[0] == standings[1]


def test_measurements_are_not_taken_for_parameters(read):
    text = "a,seed,memory,cost\n1,1,31,5\n1,2,32,6\n"
    with pytest.raises(InputError, match="measurements"):
        read(text)
    assert read(text, parameters=["A"]).space.grid() == [{"a": 1}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,seed,costs\n1,1,1\n", "Did you mean 'costs'"),
        ("a,run,cost\n1,1,1\n", "block, instance or seed"),
        ("seed,cost\n1,1\n", "No column holds a parameter"),
        ("a,seed,cost\n1,1,1\n1,1,2\n", "a=1, seed=1 have different costs"),
        ("a,seed,cost\n1,1,1\n1,2,2\n2,,7\n", "a=2, cost=7 has no seed"),
        ("a,seed,cost\n1,1,1\n1,2,2\n1,3,crashed\n", "holds 'crashed'"),
    ],
)
def test_refusal(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
