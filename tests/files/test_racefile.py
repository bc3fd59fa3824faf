import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from frace.errors import InputError
from frace.files.racefile import read_race_file
from frace.space import Integer, Ordinal, Real, Space
from frace.targets import Job

FULL = """
name = "démo"
budget = 500
min-runs = 5
on_error = "Worst"
instances = "data"
Test_Instances = ["x"]
forbidden = ["depth > 3 and mode == 'b'"]

[target]
command = "echo {instance} {params} best 4"
cost = 'best (\\d+)'

[parameters]
mode = ["a", "b"]
level = { type = "Ordinal", values = ["low", "high"], when = "mode == 'a'" }
depth = { type = "integer", low = 1, high = 9 }
rate = { type = "real", low = 1e-3, high = "1 / depth", log = true, digits = 3 }

[[start]]
mode = "b"
depth = 2
rate = 0.1
"""
TARGET = '[target]\ncommand = "echo {params}"\n'
SMALL = TARGET + "[parameters]\na = [1, 2]\n"


@pytest.fixture
def read(tmp_path):
    def write_and_read(text):
        (tmp_path / "race.toml").write_bytes(text.encode())
        return read_race_file(tmp_path / "race.toml")

    return write_and_read


@pytest.mark.parametrize("text", [FULL, "\ufeff" + FULL.replace("\n", "\r\n"), FULL.replace("\n", "\r")])
def test_everything_can_be_written(read, tmp_path, text):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/one").touch()
    target, space, options = read(text)
    assert (target.folder, target(Job({}, "x", 1, 1))) == (str(tmp_path), 4)
    assert options == {
        "name": "démo",
        "budget": 500,
        "min_runs": 5,
        "on_error": "worst",
        "instances": [f"{tmp_path}/data/one"],
        "test_instances": ["x"],
    }
    parameters = {
        "mode": ["a", "b"],
        "level": Ordinal(["low", "high"], "mode == 'a'"),
        "depth": Integer(1, 9),
        "rate": Real(1e-3, "1 / depth", log=True, digits=3),
    }
    assert space == Space(parameters, ["depth > 3 and mode == 'b'"], [{"mode": "b", "depth": 2, "rate": 0.1}])


def test_a_function_beside_the_file(read, tmp_path):
    (tmp_path / "beside.py").write_text("def cost(job):\n    return job.seed\n")
    target = read('[target]\nfunction = "beside.py:cost"\n[parameters]\na = [1]').target
    assert target(Job({}, None, 8, 1)) == 8


def test_running_time_and_a_space_from_smac(read, tmp_path):
    pytest.importorskip("ConfigSpace")
    (tmp_path / "solver.pcs").write_text("a {x, y} [y]")
    target, space, options = read(
        'space = "solver.pcs"\ncutoff = "2m"\nwall-time = "1h"\nlearn_from = "old"\n'
        '[target]\nfunction = "json:dumps"\ncost = "cpu"'
    )
    assert (target.clock(), space.start) == ("cpu", [{"a": "y"}])
    assert options == {"cutoff": "2m", "wall_time": "1h", "learn_from": ["old"]}


def test_a_table_brings_its_space_and_blocks(read, tmp_path):
    (tmp_path / "old.csv").write_text("a,b,seed,q\n1,,1,5\n1,,2,6\n2,x,1,7\n3,y,1,7\n")
    _, space, options = read(
        'forbidden = "a == 2"\nstart = {a = 3, b = "y"}\n[target]\ntable = "old.csv"\ncost = "q"'
    )
    assert space.grid() == [{"a": 3, "b": "y"}, {"a": 1}]
    assert options["instances"] == [1, 2]


def test_a_built_in_target_brings_its_space(read):
    target, space, _ = read(
        '[target]\nkind = "AOS"\nproblem = "royal-road"\nselection = "MAB"\ncredit = "xabs"'
    )
    assert target.kind == "aos"
    assert list(space.parameters) == ["window", "scaling"]
    several = '[target]\nkind = "aos"\nproblem = "royal-road"\nselection = ["mab", "dmab"]\ncredit = "xabs"\n'
    space = read(several + "[parameters]\ngamma = [1, 10]").space
    assert list(space.parameters) == ["gamma", "selection", "credit", "window", "scaling"]
    assert "dmab" in space.parameters["gamma"].when


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_run = 3\n" + SMALL, "race.toml: Unknown key 'max_run'. Did you mean 'max_runs'"),
        (SMALL.replace("command", "comand"), "Did you mean 'command'"),
        (SMALL.replace("parameters", "paramters"), "Did you mean 'parameters'"),
        (TARGET + "exit_code = [1]\n", "Did you mean 'exit_codes'"),
        (TARGET + "timeout = 1\n", "timeout belongs to the race"),
        (TARGET + 'table = "x.csv"\n', "exactly one"),
        ('[target]\nkind = "aos"\nproblme = "x"', "Did you mean 'problem'"),
        ("", "exactly one"),
        (TARGET, r"no \[parameters\]"),
        (SMALL + "b = { type = 'real', low = 0, hi = 1 }", "Parameter 'b'.*Did you mean 'high'"),
        (SMALL + "forbidden = ['a == 1']", "Move it to the top"),
        (SMALL + "max-runs = 20", "Move it to the top"),
        ("seed = 1\nSeed = 2\n" + SMALL, "set twice"),
        ("confidence = 95\n" + SMALL, "confidence cannot be 95"),
        ("wall_time = 'soon'\n" + SMALL, "wall_time cannot be 'soon'.*30m"),
        ("space = 'a.pcs'\n" + SMALL, "not both"),
        ("jobs = 2\n" + SMALL, "--jobs"),
        ("name = “x”\n" + SMALL, "line 1.*straight quotes"),
        ("a = " + "[" * 5000, "too deeply"),
        ("x = {" + "a." * 5000 + "b = 1}", "too deeply"),
        ("a." * 5000 + "b = 1", "too deeply"),
    ],
    ids=lambda value: value[-25:],
)
def test_refusal(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


ODD = [
    "1",
    "-1.5",
    "true",
    '""',
    '"x"',
    "[]",
    "[[1]]",
    '["x", 1]',
    "{}",
    "{ a = 1 }",
    "2020-01-01",
    "nan",
    "[{}]",
]


@settings(deadline=None)
@given(st.data())
def test_any_value_under_any_key_is_refused_or_read(tmp_path_factory, data):
    lines = FULL.replace('"data"', '["y"]').replace(", low", "\n#").splitlines()
    lines = [line for line in lines if not line.startswith(("#", "depth = {", "rate = {"))]
    position = data.draw(st.sampled_from([n for n, line in enumerate(lines) if " = " in line]))
    key = data.draw(st.sampled_from(["type", "low", "high", "log", "digits", "when", "values"]))
    odd = data.draw(st.sampled_from(ODD))
    table = {"type": '"real"', "low": 0.1, "high": 9}
    if data.draw(st.booleans()):
        table[key] = odd
    else:
        lines[position] = f"{lines[position].partition(' = ')[0]} = {odd}"
    lines += [
        "[parameters.rate]",
        "values = [0.1]",
        "[parameters.depth]",
        *(f"{k} = {v}" for k, v in table.items()),
    ]
    path = tmp_path_factory.getbasetemp() / "fuzz.toml"
    path.write_text("\n".join(lines))
    with contextlib.suppress(InputError):
        space = read_race_file(path).space
        assert Space.from_json(space.to_json()) == space
