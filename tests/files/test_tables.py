import contextlib
import gzip

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from frace.errors import InputError
from frace.files.tables import find_column, read_table
from frace.files.text import read_text

CLEAN = "mode,rate,on,cost\nété,0.5,true,1200\nNone,0.25,false,3\nNA,1.125,true,-4\n"
EXPECTED = pd.DataFrame(
    {
        "mode": ["été", "None", "NA"],
        "rate": [0.5, 0.25, 1.125],
        "on": [True, False, True],
        "cost": [1200, 3, -4],
    }
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name)

    return write_and_read


VARIANTS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "tabs and decimal commas": EUROPEAN.replace(";", "\t").replace("1200", "1.200"),
    "quoted decimal commas": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "european thousands": EUROPEAN.replace("1200", "1.200"),
    "spaced thousands": EUROPEAN.replace("1200", "1\u00a0200").replace("-", "−"),
    "titles": "Results, second try\nExported,2024,,\n\n" + CLEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n  \n"),
    "padding": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "trailing separators below the header": CLEAN.replace("\n", ",\n").replace("cost,", "cost"),
    "row labels": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "capitals": CLEAN.replace("true", "TRUE").replace("false", "False"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_table(read, variant):
    pd.testing.assert_frame_equal(read(VARIANTS[variant]), EXPECTED)


def test_a_very_long_cell(read):
    assert read(CLEAN + "x" * 200_000 + ",1,true,2\n")["cost"].tolist() == [1200, 3, -4, 2]


def test_packed(read):
    pd.testing.assert_frame_equal(read(gzip.compress(CLEAN.encode()), "table.csv.gz"), EXPECTED)


def test_cells_keep_their_meaning(read):
    frame = read('a,b,c,d\n\'=1+1,0.30000000000000004,"64,32",NA\n\'-x,inf,"8,8",2\n')
    assert frame[["a", "b", "c"]].values.tolist() == [
        ["=1+1", 0.1 + 0.2, "64,32"],
        ["-x", float("inf"), "8,8"],
    ]
    assert frame["d"].isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a;cost\n1;1,250\n2;2,500\n", "'cost': 1,250 could have decimals or a thousands"),
        ("a;cost\n1;25.000\n", "25.000 could have"),
        ("a,cost\n1,2\n1,2,5\n3,4\n", "Column 3 holds 5"),
        ("Title\na,cost\n" + "1,2\n" * 300 + "1,2,5\n", "line 303"),
        ('a,cost\n1,2\n3,4\n5,6\n"7,8\n', "close every quote"),
        ("a,a\n1,2\n", "twice"),
        ("1,2\n3,4\n", "Found no table"),
        ("a,,cost\nx,1,2\ny,3,4\n", "Found no table"),
        ("", "Found no table"),
        (",".join(f"c{n}" for n in range(10_001)) + "\n" + "1," * 10_000, "10,000 columns"),
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        ("a,b\n1,2".encode("utf-16-le"), "CSV UTF-8"),
    ],
    ids=lambda value: repr(value)[:25],
)
def test_refusal(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_unreadable_and_oversized_files_are_refused(tmp_path):
    (tmp_path / "big.gz").write_bytes(gzip.compress(b"1" * 1_000_001))
    (tmp_path / "cut.gz").write_bytes(gzip.compress(CLEAN.encode())[:30])
    for name, message in [
        ("big.gz", "larger than 1 MB"),
        ("cut.gz", "Cannot read"),
        ("absent", "No such file"),
    ]:
        with pytest.raises(InputError, match=message):
            read_text(tmp_path / name, 1)


def test_columns_are_found_in_any_letter_case():
    assert (find_column(EXPECTED, "COST"), find_column(EXPECTED, "seed")) == ("cost", None)


@settings(deadline=None, max_examples=60)
@given(st.text('ab12.,,;\t"\n\n -', max_size=30))
def test_any_text_is_refused_or_gives_named_columns(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_text("a,b\n" + text)
    with contextlib.suppress(InputError):
        assert all(read_table(path).columns)
