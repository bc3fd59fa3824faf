import contextlib
import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from frace.errors import InputError
from frace.files.irace.configurations import read_configurations
from frace.files.irace.parameters import read_parameters
from frace.space import Categorical, Integer, Ordinal, Real, Space

CLEAN = """# A comment
method "--method " c (tabu, "hill, steep", "")
size   "-n"        i,log (2, 2^6)  # 64
keep   "--keep="   i ("size / 3", max(size, 4)) | method %in% c("tabu")
heat   "--heat "   r (0, 1.5) | method != "tabu" & size > 4
level  "--"        o (0.5, 1, 10)
fixed  "--v "      c (2)
[forbidden]
level == 10 & size < 8
[global]
digits = 2
"""
SPACE = Space(
    {
        "method": Categorical(["tabu", "hill, steep", ""]),
        "size": Integer(2, 64, log=True),
        "keep": Integer("trunc(size / 3)", "trunc(max(size, 4))", when='method %in% c("tabu")'),
        "heat": Real(0, 1.5, digits=2, when='method != "tabu" & size > 4'),
        "level": Ordinal(["0.5", "1", "10"]),
        "fixed": Categorical(["2"]),
    },
    ["level == 10 & size < 8"],
)


@pytest.fixture
def write(tmp_path):
    def to_file(text):
        (tmp_path / "file.txt").write_bytes(text.encode())
        return tmp_path / "file.txt"

    return to_file


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", " \r\n\r\n"),
        CLEAN.replace("c (", "C(").replace("i,log", "i, LOG").replace("[global]", "[Global]"),
    ],
)
def test_a_parameter_file(write, text):
    space, switches = read_parameters(write(text))
    assert space == SPACE
    assert list(switches.values()) == ["--method ", "-n", "--keep=", "--heat ", "--", "--v "]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a "" c (x)\nb c (x)', "line 2: Expected NAME"),
        ('a "" r (0,5, 1,5)', "points for decimals"),
        ('a "" x (1, 2)', "Unknown type"),
        ('a "" c (x,,y)', "value is missing"),
        ('a "" o (3, 1)', "ascending"),
        ('a "" r (1e-5, 1)', "raise digits"),
        ('a "" c (x)\n[forbidden]\nb > 1', "line 3.*Unknown parameter 'b'"),
        ('a "" c (x)\n[global]\ndigits = 16', "from 1 to 15"),
        ("# nothing", "no parameter"),
        ('a "" c (' + "x" * 20_000 + ")", "20,000 characters"),
    ],
    ids=lambda value: value[:25],
)
def test_refusal(write, text, message):
    with pytest.raises(InputError, match=message):
        read_parameters(write(text))


def test_configurations(write):
    text = "Level size method keep heat\nA 0.50 9 'hill, steep' <NA> 0.123 # note\nB 10 3 tabu 1 1.0\n"
    assert read_configurations(write(text), SPACE) == [
        {"method": "hill, steep", "size": 9, "heat": 0.12, "level": "0.5", "fixed": "2"},
        {"method": "tabu", "size": 3, "keep": 1, "level": "10", "fixed": "2"},
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("method size level\ntabu 9 1", "line 2: Parameter 'keep': It is active"),
        ("method size level keep\ntabu 99 1 1", "not between 2 and 64"),
        ("method sise\n", "Did you mean 'size'"),
        ("method size\ntabu", "1 values for 2"),
    ],
)
def test_a_bad_configuration(write, text, message):
    with pytest.raises(InputError, match=message):
        read_configurations(write(text), SPACE)


@settings(deadline=None, max_examples=150)
@given(st.integers(0, len(CLEAN)), st.integers(0, 4), st.text("\"'(),|#[]\n -.019acirx%&^", max_size=3))
def test_a_damaged_file_is_refused_or_gives_a_working_space(tmp_path_factory, position, cut, added):
    path = tmp_path_factory.getbasetemp() / "fuzz.txt"
    path.write_text(CLEAN[:position] + added + CLEAN[position + cut :])
    space = None
    with contextlib.suppress(InputError):
        space = read_parameters(path).space
    if space:
        for candidate in filter(
            None, space.decode(np.random.default_rng(0).random((3, len(space.parameters))))
        ):
            assert space.checked(candidate) == candidate


def squeezed(text):
    """An expression without what R's reprint changes: spaces, doubled operators and the style of numbers."""
    text = re.sub(r"\s", "", text or "").replace("&&", "&").replace("||", "|")
    return re.sub(r"(?<![\w.])\d[\d.]*(e-?\d+)?", lambda number: str(float(number[0])), text)


def assert_as_irace_parses(path, expected):
    space, switches = read_parameters(path)
    assert list(switches.items()) == [(each["name"], each["switch"]) for each in expected["parameters"]]
    assert list(map(squeezed, space.forbidden)) == list(map(squeezed, expected["forbidden"]))
    for each, parameter in zip(expected["parameters"], space.parameters.values(), strict=True):
        assert squeezed(parameter.when) == squeezed(each["condition"])
        domain, when = each["domain"], parameter.when
        if each["type"] == "i":
            bounds = [f"trunc({bound})" if isinstance(bound, str) else bound for bound in domain]
            assert parameter == Integer(*bounds, each["log"], when)
        elif each["type"] == "r":
            assert parameter == Real(*domain, each["log"], each["digits"], when)
        else:
            assert parameter == {"c": Categorical, "o": Ordinal}[each["type"]](domain, when)


def test_iraces_own_files_parse_as_in_irace(shared):
    compared = 0
    for stored in (shared / "data/irace").glob("*/*.expected.json"):
        expected, path = (
            json.loads(stored.read_text()),
            stored.with_name(stored.name.removesuffix(".expected.json")),
        )
        if "parameters" in expected:
            assert_as_irace_parses(path, expected)
        elif "configurations" in expected:
            space = read_parameters(path.with_name(expected["parameters_file"])).space
            rows = [{k: v for k, v in row.items() if v is not None} for row in expected["configurations"]]
            assert read_configurations(path, space) == rows
        compared += "rejected" not in expected
    assert compared == 13


def test_iraces_files_that_it_rejects_over_a_spelling_are_read(shared):
    folder = shared / "data/irace"
    assert len(read_parameters(folder / "moaco/parameters.txt").switches) == 16
    space = read_parameters(folder / "acotsp/parameters-acotsp.txt").space
    assert "q0" not in read_configurations(folder / "acotsp/default.txt", space)[0]


# irace rejects a file with one of these, though its meaning is plain.
HARMLESS = [
    "x#1",
    "x|y",
    "c(x,y)",
    "a-b",
    "i, log",
    "||",
    'i,log (1, "a")',
    "sqrt",
    "i (1,1)",
    'c (1,2)\nb "" i (1, "a")',
]


def test_edge_cases_end_as_in_irace(shared, write):
    for case in json.loads((shared / "data/irace/parameter-edge-cases.json").read_text()):
        path = write(case["text"])
        if "parameters" in case["expected"]:
            assert_as_irace_parses(path, case["expected"])
        elif any(spelling in case["text"] for spelling in HARMLESS):
            assert read_parameters(path).space.parameters
        else:
            with pytest.raises(InputError):
                read_parameters(path)
