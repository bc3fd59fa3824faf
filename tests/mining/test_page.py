import pandas as pd
import pytest

import frace
from frace.reports.labels import costs_apart, shortened
from frace.reports.page import Section, Table, render, write_page
from tests.mining.tables import factorial, stacked

MARKUP = "<script>alert(1)</script>"
BAD_FORMULA = r"$\frac{$ 名"


def test_the_page_has_a_plot_for_each_finding_and_keeps_text_as_text(tmp_path):
    grid = factorial(**{MARKUP: [BAD_FORMULA, MARKUP], BAD_FORMULA: [0, 1], "c": [1, 2, 3]})
    table = stacked([grid.assign(cost=range(12)), grid.assign(cost=range(12, 0, -1))])
    frace.mine(
        table.replace({"problem": {1: MARKUP, 2: BAD_FORMULA}}),
        by="problem",
        trees=1,
        out=tmp_path / "a.html",
    )
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert page.count("<img") == page.count('src="data:image/png;base64,iVBOR') == 11
    assert "http://" not in page and "https://" not in page


def test_long_labels_still_differ():
    paths = [f"/data/models/experiment-{number}/checkpoints/final.bin" for number in (1, 2, 12)]
    labels = shortened([*paths, "short", paths[0] + "x" * 40 + "a", paths[0] + "x" * 40 + "b"], 16)
    assert len(set(labels)) == 6
    assert max(map(len, labels)) <= 16
    assert "-12/" in labels[2]
    assert costs_apart([1000.01, 1000.04, None]) == ["1000.01", "1000.04", "–"]


def test_a_long_table_says_what_it_leaves_out():
    table = Table(pd.DataFrame({"cost": [1234.5678, None, 3.0]}), most_rows=2)
    page = render("Title", [Section("Costs", tables=[table])])
    assert "The first 2 of 3 rows." in page
    assert table.rows == [["1,235"], ["–"]]


def test_a_page_never_replaces_another_kind_of_file(tmp_path):
    (tmp_path / "frace.db").write_text("runs")
    with pytest.raises(frace.InputError, match=r"end in \.html"):
        write_page(tmp_path / "frace.db", "<p>")
    with pytest.raises(frace.InputError, match="no folder"):
        write_page(tmp_path / "absent" / "page.html", "<p>")
    assert (tmp_path / "frace.db").read_text() == "runs"
