import math
import pickle

import pytest

from frace.errors import InputError
from frace.files.replay import read_results
from frace.space import Space
from frace.targets import Job, Outcome, TargetError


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
    assert target(Job(first, 2, 0, 2)) == Outcome(math.inf)
    assert target(Job(third, 1, 0, 1)).rejected
    with pytest.raises(TargetError, match="no cost in the row"):
        target(Job(second, 2, 0, 2))
    with pytest.raises(TargetError, match="no row for"):
        target(Job(third, 2, 0, 2))
    with pytest.raises(InputError, match="no row for"):
        target.check({"mode": "other"})


def test_a_parameter_may_share_its_name_with_a_column_of_the_export(read):
    assert read("params.cost,block,cost,details\n2,1,5,{}\n").space.grid() == [{"cost": 2}]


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
        ("a,seed,cost\n1,1,1\n1,2,2\nTotal,,3\n", "a=Total, cost=3 has no seed"),
        ("a,seed,cost\n1,1,1\n1,2,2\n1,3,crashed\n", "holds 'crashed'"),
    ],
)
def test_refusal(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
