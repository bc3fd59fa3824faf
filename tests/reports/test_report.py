import random
import re
from html.parser import HTMLParser

import pytest

import frace
from frace.reports import course
from frace.reports.snapshot import snapshot
from tests.support import SPACE, cli, noisy

pytestmark = pytest.mark.usefixtures("instant")

MARKUP = '<script>alert("$x^$")</script>'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def awkward(job):
    if job.params["x"] == 3:
        raise ValueError(MARKUP)
    return float("inf") if job.params["x"] == 2 else random.Random(f"{job.seed} {job.params}").random()


def test_an_aos_report_is_whole_and_self_contained(db, tmp_path):
    target = frace.AosTarget("long-k-path", "mab", "xabs", length=25)
    result = frace.race(target, target.space(), name="r", db=db, max_runs=15)
    frace.validate("r", db=db, runs=10)
    report = frace.report("r", db=db, out=tmp_path / "r.html")
    wanted = {"Survivors", "Rank map", "Costs of the best", "Cost against each parameter", "Operator use"}
    assert wanted <= report.figures.keys()
    assert len(report.figures["Operator use"][0].axes) == 3  # used, optimal, fitness
    page = Page((tmp_path / "r.html").read_text())
    assert re.search(rf"Candidate {result.best.candidate} .* won, .* on 10 fresh runs", page.text)
    assert all(each in page.text for each in ("Comparisons", "Definition", "optimal", "mportance"))
    assert all(address.startswith(("data:", "#")) for address in page.addresses)


def test_the_figures_hold_the_races_own_counts(db):
    result = frace.race(noisy, SPACE, name="r", db=db)
    race, runs = snapshot("r", db), result.to_frame().groupby("block").size().tolist()
    assert course.survivors(race).tolist() == [*runs, len(result.survivors)]
    cells = course.rank_cells(race)[0]
    assert cells.count(axis=0).tolist() == runs
    assert cells[0].mean() < cells[-1].mean()


@pytest.mark.parametrize("options", [{"max_runs": 12}, {"budget": 100, "maximize": True}])
def test_users_text_stays_text_and_failures_are_shown(db, options):
    space = {"x": [0, 1, 2, 3], MARKUP: [MARKUP, None]}
    frace.race(awkward, space, name=MARKUP, db=db, on_error="worst", instances=[MARKUP, 2], **options)
    page = Page(frace.report(MARKUP, db=db).html())
    assert "script" not in page.tags
    assert f"ValueError: {MARKUP}" in page.text


def test_races_without_a_winner_say_so(db):
    frace.register(noisy, SPACE, name="empty", db=db)
    frace.race(lambda job: 1, {"x": [1, 2, 3]}, name="tied", db=db, max_runs=11)
    for name in ("empty", "tied"):
        assert "There is no winner" in frace.report(name, db=db).html()


def test_the_page_never_replaces_the_database(tmp_path):
    db = tmp_path / "races.html"
    frace.register(noisy, SPACE, name="r", db=db)
    assert cli("report", "r", "--db", db, "--out", db).returncode == 2
    assert frace.audit("r", db=db).ok


@pytest.mark.long
def test_five_thousand_candidates_fit_in_five_megabytes(db):
    space = {"x": range(10), "y": range(10), "z": range(10), "mode": list("abcde")}
    frace.race(noisy, space, name="r", db=db)
    assert len(frace.report("r", db=db).html().encode()) < 5e6
