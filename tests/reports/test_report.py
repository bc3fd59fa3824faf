import random
import re
import shutil
import warnings
from html.parser import HTMLParser

import pandas as pd
import pytest

import frace
from frace.reports import course, failures, mining_plots, parameters, progress, records, summary
from frace.reports.snapshot import snapshot
from frace.stored import opened
from tests.support import ROOT, SPACE, noisy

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


@pytest.fixture
def read(db):
    """Takes snapshots, from which a test can make just the part of a report that it is about."""
    frace.register(noisy, SPACE, name="empty", db=db)
    with opened(db) as database:
        yield lambda name="r": snapshot(database, name)


def scaled(job):
    if job.params["x"] > 0.8 and job.block % 2:
        raise ValueError(f"diverged at step {job.seed}\nTry a lower rate.")
    luck = random.Random(f"{job.seed} {job.params}").gauss(0, 0.02)
    return job.instance * (1 + 4 * (job.params["x"] - 0.3) ** 2 + luck)


def awkward(job):
    if job.params["x"] == 3:
        raise ValueError(MARKUP)
    return float("inf") if job.params["x"] == 2 else random.Random(f"{job.seed} {job.params}").random()


def test_an_aos_report_is_whole_and_self_contained(db, tmp_path):
    target = frace.AosTarget("long-k-path", "mab", "xabs", length=25)
    result = frace.race(target, target.space(), name="r", db=db, max_runs=15)
    frace.validate("r", db=db, runs=10)
    report = frace.report("r", db=db, out=tmp_path / "r.html")
    wanted = {
        "Progress",
        "Survivors",
        "Rank map",
        "Costs of the best",
        "Cost against each parameter",
        "Operator use",
    }
    assert wanted <= report.figures.keys()
    assert len(report.figures["Operator use"][0].axes) == 3  # used, optimal, fitness
    page = Page((tmp_path / "r.html").read_text())
    assert re.search(rf"Candidate {result.best.candidate} .* won, .* on 10 fresh runs", page.text)
    assert all(each in page.text for each in ("Comparisons", "Definition", "optimal", "mportance"))
    assert re.search(r"As it stood on [\d-]+ at [\d:]+ UTC: finished", page.text)
    assert all(address.startswith(("data:", "#")) for address in page.addresses)


def test_the_figures_hold_the_races_own_counts(db, read):
    result = frace.race(noisy, SPACE, name="r", db=db)
    taken, runs = read(), result.to_frame().groupby("block").size().tolist()
    assert course.survivors(taken).tolist() == [*runs, len(result.survivors)]
    cells = course.rank_cells(taken)[0]
    assert cells.count(axis=0).tolist() == runs
    assert cells[0].mean() < cells[-1].mean()


def test_users_text_stays_text_and_failures_are_shown(db):
    space = {"x": [0, 1, 2, 3], MARKUP: [MARKUP, None]}
    frace.race(
        awkward, space, name=MARKUP, db=db, on_error="worst", instances=[MARKUP, 2], budget=100, maximize=True
    )
    page = Page(frace.report(MARKUP, db=db).html())
    assert "script" not in page.tags
    assert f"ValueError: {MARKUP}" in page.text


def test_races_without_a_winner_say_so(db):
    frace.register(noisy, SPACE, name="empty", db=db)
    frace.race(lambda job: 1, {"x": [1, 2, 3]}, name="tied", db=db, max_runs=11)
    for name in ("empty", "tied"):
        text = Page(frace.report(name, db=db).html()).text
        assert "There is no winner" in text
        assert "best" not in text.lower()


def test_candidates_are_compared_within_blocks_and_failures_by_cause(db, read):
    space = {"x": [0, 0.3, 0.5, 0.7, 0.9, 1]}
    frace.race(scaled, space, name="r", db=db, instances=[0.01, 1, 10_000], on_error="worst")
    assert list(parameters.heights_of(read()).by_candidate) == [3, 1, 2, 4, 5, 6]
    (section,) = parameters.sections(read())
    low, high = section.figures[0].figure.axes[0].get_ylim()
    assert low > high  # place 1 is on top
    ((status, runs, cause, *_),) = failures.sections(read())[0].tables[0].rows
    assert (status, runs) == ("failed", "12")
    assert re.fullmatch(r"ValueError: diverged at step \d+", cause)


def test_progress_follows_the_leaders_whatever_their_instances(db, read):
    options = {"instances": [0.01, 1, 10_000], "on_error": "worst", "start": [{"x": 0.7}]}
    result = frace.tune(scaled, {"x": frace.Real(0, 1)}, name="r", db=db, budget=150, **options)
    found = progress.progress_of(read())
    assert (found.leaders[-1].candidate, found.spent) == (result.best.candidate, result.total_runs)
    assert found.leaders[-1].cost == pytest.approx(result.best.median)
    assert found.default.cost / result.best.median == pytest.approx(1.64, rel=0.1)
    assert all(0.8 < each.cost / result.best.median < 2 for each in found.leaders)
    assert "still improving" not in progress.convergence(read(), found)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_search_that_is_cut_short_is_still_improving(db, read, sign):
    space = {name: frace.Real(-1, 1) for name in "abcdefgh"}

    def sphere(job):
        return sign * sum(value**2 for value in job.params.values())

    frace.tune(sphere, space, name="r", db=db, budget=60, deterministic=True, maximize=sign < 0)
    assert "still improving" in progress.convergence(read(), progress.progress_of(read()))


def test_capped_runs_are_bounds_and_an_ablation_is_shown(db):
    def effort(job):
        return (1 + job.params["x"] ** 2) * random.Random(job.seed).uniform(1, 2)

    options = {"objective": "time", "cutoff": 1000, "start": [{"x": 3, "mode": "a"}], "max_runs": 12}
    frace.race(effort, SPACE, name="r", db=db, **options)
    frace.ablate("r", db=db, runs=8)
    report = frace.report("r", db=db)
    answers, sections = report.sections[0].answers, {each.title: each for each in report.sections}
    assert "better than the default" in answers["Against the default"]
    assert answers["What mattered"] == frace.ablation("r", db=db).sentences[1]
    assert sections["From the default to the winner"].tables[0].rows[1][-1] == "x=0"
    standings = sections["Standings"].tables[0].frame
    assert set(standings["mean"][standings["capped"].notna()]) == {"–"}
    assert "A capped run has not failed" in sections["Runs without a cost"].paragraphs[0]


def test_a_capped_grids_leader_is_not_the_reference_of_its_tests(db, read):
    options = {"objective": "time", "cutoff": 500, "start": [{"x": 9}], "max_runs": 20}
    frace.race(lambda job: 7 * job.params["x"], {"x": [9, 2, 60]}, name="r", db=db, **options)
    assert 1 in set(read().comparisons["best"])
    assert [each.candidate for each in progress.progress_of(read()).leaders] == [2]


def test_every_validated_candidate_is_shown(db, read):
    frace.race(noisy, SPACE, name="r", db=db, max_runs=11)
    frace.validate("r", db=db, runs=6)
    assert [len(table.rows) for table in records.fresh(read())[0].tables] == [1]
    frace.validate("r", db=db, top=12, runs=6)
    entrants, pairs = records.fresh(read())[0].tables
    assert (len(entrants.rows), len(pairs.rows), len(summary.standings(read()).tables[0].rows)) == (
        12,
        66,
        12,
    )


def test_a_live_race_without_a_target_is_reported_at_one_moment(db, read):
    def go_on(runs):
        with frace.open_race(SPACE, name="r", db=db, budget=200) as live:
            for _ in range(runs):
                live.tell(job := live.ask(), noisy(job))

    go_on(40)
    early = read()
    go_on(100)
    assert len(early.taken) == early.result.total_runs == sum(each["runs"] for each in early.standings) <= 40
    assert early.comparisons["block"].max() <= early.runs["block"].max()
    assert progress.progress_of(early).leaders[-1].candidate == early.result.best.candidate


def test_a_tuned_race_of_the_first_release_has_its_progress(tmp_path):
    with opened(shutil.copy(ROOT / "tests/data/release-0.1.0.db", tmp_path)) as database:
        found = progress.progress_of(snapshot(database, "tuned"))
    assert [each.candidate for each in found.leaders[:4]] == [21, 27, 31, 28]
    assert found.spent == 199


def test_the_largest_costs_raise_no_warning(db):
    def huge(job):
        return job.params["sign"] * 1.7e308 * (1 - noisy(job) / 10)

    frace.race(huge, {"x": [0, 4], "sign": [1, -1]}, name="r", db=db, instances=[1, 2], max_runs=11)
    with warnings.catch_warnings(action="error"):
        assert "in units of 1e+308" in frace.report("r", db=db).html()


def test_maximised_findings_point_one_way_and_keep_their_signs():
    name, off = "a_long_name_" * 5, "off_value_" * 5
    table = pd.DataFrame({name: [off, "p", "q"] * 4, "seed": range(12), "cost": [0, 1, 2] * 4})
    mining = frace.mine(table, maximize=True, trees=1)
    (impact,), (levels,) = mining_plots.impact(mining).figure.axes, mining_plots.levels(mining)[0].figure.axes
    assert impact.patches[0].get_width() == pytest.approx(1.5)
    assert [bar.get_height() for bar in levels.patches] == pytest.approx([-1, 0, 1])
    assert "≠ off_val" in impact.get_yticklabels()[0].get_text()


def test_the_page_never_replaces_the_database(tmp_path):
    db = tmp_path / "races.html"
    frace.register(noisy, SPACE, name="r", db=db)
    with pytest.raises(frace.InputError, match="the race's database"):
        frace.report("r", db=db, out=db)
    assert frace.audit("r", db=db).ok


@pytest.mark.long
def test_five_thousand_candidates_fit_in_five_megabytes(db):
    space = {"x": range(10), "y": range(10), "z": range(10), "mode": list("abcde")}
    frace.race(noisy, space, name="r", db=db)
    assert len(frace.report("r", db=db).html().encode()) < 5e6
