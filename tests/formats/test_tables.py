import contextlib
import gzip

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from frace.errors import InputError
from frace.formats.asides import remarks
from frace.formats.tables import find_column, read_table
from frace.formats.text import read_text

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
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "total": CLEAN + "Total,,,1199\n",
    "total out of date": CLEAN + "\nGrand total:,,,17\n",
    "total on top": CLEAN.replace("cost\n", "cost\nTOTAL,1.875,,1199\n"),
    "total in another language": CLEAN + "Yhteensä,,,1199\n",
    "subtotals": CLEAN.replace("1200\n", "1200\nété Total,,,1200\n"),
    "summaries": EUROPEAN + "Average;0,63;#DIV/0!;399,7\nMax;1,125;;1.200\n",
    "average without a label": CLEAN + ",,,399.67\n",
    "footnote": CLEAN + "Measured on the old machine\n",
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


@pytest.mark.parametrize("end", ["", "Total,44925.0\n", "\n,149.75\n"])
def test_a_long_column_of_measurements(read, end):
    costs = [n + 0.25 for n in range(300)]
    table = read("mode,cost\n" + "".join(f"a,{cost}\n" for cost in costs) + end)
    pd.testing.assert_frame_equal(table, pd.DataFrame({"mode": "a", "cost": costs}))


def test_packed(read):
    pd.testing.assert_frame_equal(read(gzip.compress(CLEAN.encode()), "table.csv.gz"), EXPECTED)


def test_a_workbook(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["A cover sheet"])
    sheet = book.create_sheet()
    for row in [
        ["Results"],
        [],
        list(EXPECTED),
        *EXPECTED.values.tolist(),
        ["Total", None, None, "=SUM(D4:D6)"],
    ]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    pd.testing.assert_frame_equal(table := read_table(tmp_path / "book.xlsx"), EXPECTED)
    assert table.attrs["notes"] == ["Row 7 (Total) is left out, as it is not data."]
    sheet["B5"] = "#REF!"
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="Row 5 has #REF!"):
        read_table(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="as an Excel workbook"):
        read(CLEAN, "renamed.xlsx")


@pytest.mark.parametrize("last", ["average,3,9", "max,,4", "sum,3,9", "none,,", "lp,,18", "total,3,9"])
def test_a_setting_is_not_taken_for_a_summary(read, last):
    assert len(read(f"pooling,p,cost\nlp,1,5\nlp,2,6\nlq,2,7\n{last}\n")) == 4


def test_remarks_are_known_by_name_or_by_their_text(read):
    rows = "a,,,,1\n" * 6 + "b,ok,ran it twice,tabu search,2\nb,ok,,tabu search,3\n"
    assert remarks(read("mode,Notes,misc,then,cost\n" + rows)) == ["Notes", "misc"]


def test_names_and_long_numbers_keep_their_digits(read):
    assert read(f"id,seed\n007,{2**62 + 1}\n7,1\n").values.tolist() == [["007", 2**62 + 1], ["7", 1]]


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
        ("a;cost\n1;1,250\n2;2,500\n", "Row 2 has 1,250 in the column 'cost', which could have decimals"),
        ("a;cost\n1;25.000\n", "25.000.*could have"),
        ("a,cost\n1,2\n1,2,5\n3,4\n", "Column 3 holds 5"),
        ("Title\na,cost\n" + "1,2\n" * 300 + "1,2,5\n", "line 303"),
        ('a,cost\n1,2\n3,4\n5,6\n"7,8\n', "close every quote"),
        ("a,a\n1,2\n", "twice"),
        ("1,2\n3,4\n", "Found no table"),
        ("a,,cost\nx,1,2\ny,3,4\n", "Found no table"),
        ("", "Found no table"),
        (",".join(f"c{n}" for n in range(10_001)) + "\n" + "1," * 10_000, "10,000 columns"),
        (CLEAN.replace("0.25", "#DIV/0!"), "Row 3 has #DIV/0! in the column 'rate'"),
        (CLEAN + "\nAverage,,,7\n", r"Row 6 \(Average\) looks like a summary"),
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
