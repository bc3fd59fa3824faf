import json
import warnings

import numpy as np
import pytest

from frace.errors import InputError
from frace.files.smac import read_space
from frace.space import Categorical, Integer, Ordinal, Real, Space, as_space

cs = pytest.importorskip("ConfigSpace")

OLD = """
@1:mode {fast, 1.0, 1} [fast]  # a comment
depth [1, 100][10]il
rate [0, 1] [0.25]
on {yes, no} [yes]
Conditionals:
depth | @1:mode in {1.0, 1}
Forbidden:
{@1:mode=1, on=no}
"""
NEW = """
level ordinal {low, mid, high} [mid]
my-mode categorical {a, b} [a]
rate real [1e-3, 1] [0.1] log
n integer [1, 9] [2]
n | level > low && rate < 0.5 || my-mode == b
{my-mode == b && n > 4}
"""


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, name="space.pcs"):
        (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text))
        return read_space(tmp_path / name)

    return write_and_read


def assert_agrees(space, theirs, draws=40):
    """ConfigSpace has the same default, and the same verdict on what is active and what is forbidden."""
    assert space.real(space.start[0]) == pytest.approx(dict(theirs.get_default_configuration()))
    unruled = Space.as_written(space.parameters)
    for candidate in unruled.decode(np.random.default_rng(0).random((draws, len(space.parameters)))):
        if space.forbidden_by(candidate):
            with pytest.raises(cs.exceptions.ForbiddenValueError):
                cs.Configuration(theirs, values=space.real(candidate))
        else:
            cs.Configuration(theirs, values=space.real(candidate))
    theirs.seed(0)
    for drawn in theirs.sample_configuration(draws):
        assert space.checked(dict(drawn)).keys() == dict(drawn).keys()


def test_the_older_dialect(read):
    space = read(OLD)
    assert space.parameters == {
        "@1:mode": Categorical(["fast", "1.0", "1"]),
        "on": Categorical(["yes", "no"]),
        "rate": Real(0, 1),
        "depth": Integer(1, 100, log=True, when="`@1:mode` in ['1.0', '1']"),
    }
    assert space.start == [{"@1:mode": "fast", "on": "yes", "rate": 0.25}]
    assert [bool(space.forbidden_by({"@1:mode": mode, "on": "no"})) for mode in ("1", "1.0")] == [True, False]


def test_the_newer_dialect_with_an_expression_forbidden(read):
    space = read(NEW)
    assert space.parameters["level"] == Ordinal(["low", "mid", "high"])
    assert space.parameters["n"].when == "(level in ['mid', 'high'] and rate < 0.5 or `my-mode` == 'b')"
    assert space.forbidden == ("`my-mode` == 'b' && n > 4",)
    assert space.start == [{"level": "mid", "my-mode": "a", "rate": 0.1, "n": 2}]


def test_an_object_and_its_files_agree_with_configspace(tmp_path):
    theirs = cs.ConfigurationSpace({"mode": ["a", "it's", None], "x": (0.0, 1.0), "y": (0.0, 1.0), "k": 3})
    size, other = (cs.OrdinalHyperparameter(name, [8, 2, 4]) for name in ("size", "other"))
    n, m, deep = (cs.Integer(name, (-2, 2)) for name in ("n", "m", "deep"))
    theirs.add(size, other, n, m, deep)
    theirs.add(
        cs.NotEqualsCondition(n, theirs["mode"], None),
        cs.OrConjunction(cs.LessThanCondition(m, size, 4), cs.InCondition(m, n, [-1, 2])),
        cs.NotEqualsCondition(deep, m, 1),
        cs.ForbiddenGreaterThanRelation(theirs["x"], theirs["y"]),
        cs.ForbiddenLessThanRelation(size, other),
        cs.ForbiddenAndConjunction(
            cs.ForbiddenInClause(n, [1, 2]), cs.ForbiddenEqualsClause(theirs["mode"], "it's")
        ),
    )
    space = as_space(theirs, samples=True)
    assert_agrees(space, theirs, draws=200)
    theirs.to_json(tmp_path / "space.json")
    theirs.to_yaml(tmp_path / "space.yaml")
    assert read_space(tmp_path / "space.json") == read_space(tmp_path / "space.yaml") == space


def test_yaml_as_people_write_it(read):
    space = read(
        "hyperparameters:\n  lr: {type: uniform_float, lower: 1e-5, upper: 1, default: 1e-3}", "s.yml"
    )
    assert space == Space({"lr": Real(1e-5, 1)}, start={"lr": 1e-3})


def test_the_old_field_q_is_a_step(read):
    item = {"type": "uniform_int", "lower": 16, "upper": 64, "default": 32, "q": 16}
    assert [each["n"] for each in read({"hyperparameters": {"n": item}}, "s.json").grid()] == [32, 16, 48, 64]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a real [1, 2] [1] lg", "Line 1.*lg"),
        ("a {x, y} [x]\nb 0 1", "Line 2"),
        ("a {x, y} [x]\nb [0, 1] [0]\nb | a in {x} || a in {y}", "Line 3"),
        ("a {x, y} [z]", "default value"),
        ("a {x, y} [x]\na | c in {x}", "'c'"),
        ("# nothing", "no parameter"),
        ([], "no list of hyperparameters"),
        (
            {"hyperparameters": [{"name": "a", "type": "normal_float", "mu": 0, "sigma": 1}]},
            "'a'.*without bounds",
        ),
        ({"hyperparameters": [{"name": "a", "type": "constant", "value": "${a}"}]}, "'a'.*Hydra"),
        ({"hyperparameters": [{"name": "a", "type": "poisson"}]}, "'a'.*poisson"),
    ],
)
def test_refusal(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, "space.pcs" if isinstance(text, str) else "space.json")


@pytest.mark.long
def test_public_spaces_agree_with_configspace_or_are_refused_by_name(shared):
    warnings.simplefilter("ignore")
    from ConfigSpace.read_and_write import pcs, pcs_new

    refused = {"mlp.yaml": "interpolation", "configspace.json": "normal_float without bounds"}
    paths = [path for kind in ("pcs", "json", "yaml") for path in shared.glob(f"data/projects/*/*.{kind}")]
    assert len(paths) == 16
    for path in paths:
        if path.name in refused:
            with pytest.raises(InputError, match=refused[path.name]):
                read_space(path)
            continue
        if path.suffix == ".pcs":
            text = path.read_text()
            if "PbO" in path.name:  # its one forbidden expression, in the syntax that ConfigSpace knows
                text = text.replace(" == 2 && ", "=2, ").replace(" == 0}", "=0}")
            theirs = (pcs_new if path.name.startswith(("PbO", "configspace")) else pcs).read(text.split("\n"))
        else:
            theirs = getattr(cs.ConfigurationSpace, f"from_{path.suffix[1:]}")(path)
        assert_agrees(read_space(path), theirs, draws=200)
