import pandas as pd
import pytest

import frace
from frace import study
from frace.study.claims import judge, summary
from frace.study.plan import plan
from tests.support import cli

pytestmark = pytest.mark.usefixtures("instant")


def test_the_whole_study_has_32_races_and_the_baselines():
    entries = plan(None, None, None, None, 0, 200).entries()
    assert (sum(entry.is_combo for entry in entries), len(set(entries))) == (32, 32 + 7 + 6)


def test_a_subset_is_written_and_never_run_twice(tmp_path):
    options = {"problem": "LONG-K-PATH", "selection": "mab,pm", "credit": "xabs", "cap": 400, "fresh_runs": 8}
    done = study.run(tmp_path, **options)
    assert {"study.md", "table2.csv", "table3.csv", "tests.csv", "long-k-path-rules.png"} <= {
        file.name for file in done.files if file.stat().st_size
    }
    table = pd.read_csv(tmp_path / "table2.csv").set_index("combo")
    stored = frace.load("study-long-k-path-mab-xabs-cap400", db=done.db)
    assert table.loc["mab xabs", ["runs", "paper_runs"]].tolist() == [stored.total_runs, 1088]
    assert set(pd.read_csv(tmp_path / "table3.csv")["fresh_runs"]) == {8}
    assert [claim["own runs"] for claim in done.claims] == ["not judged"] * 6
    page, before = done.files[0].read_text(), frace.races(db=done.db, validations=True)
    assert "nothing for or against the paper" in page
    assert study.run(tmp_path, **options).files[0].read_text() == page
    assert frace.races(db=done.db, validations=True) == before


@pytest.mark.parametrize(
    ("low", "high", "capped", "beats", "level"),
    [
        (0.55, 0.8, 0, "holds", "fails"),
        (0.2, 0.45, 0, "fails", "fails"),
        (0.4, 0.6, 0, "undecided", "holds"),
        (0.2, 0.8, 0, "undecided", "undecided"),  # no difference shown is not the same as none
        (0.4, 0.6, 40, "undecided", "undecided"),
    ],
)
def test_claims_are_judged_by_intervals(low, high, capped, beats, level):
    pair = {"superiority": (low + high) / 2, "superiority_low": low, "superiority_high": high}
    pair |= {"first_runs": 50, "second_runs": 50, "first_capped": capped, "second_capped": capped}
    assert (judge(pair, level=False)[0], judge(pair, level=True)[0]) == (beats, level)


def test_a_claim_holds_only_if_all_its_parts_do():
    assert summary(["holds", "holds"]) == "holds"
    assert summary(["holds", "undecided"]).startswith("undecided")
    assert summary(["holds", "undecided", "fails"]).startswith("fails in part")


def test_a_wrong_name_makes_nothing(tmp_path):
    refused = cli("study", "--out", tmp_path / "out", "--selection", "dmap")
    assert (refused.returncode, "dmab" in refused.stderr, list(tmp_path.iterdir())) == (2, True, [])
