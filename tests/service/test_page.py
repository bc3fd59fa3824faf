"""The page in headless Chromium. With FRACE_SCREENSHOTS set to a folder, pictures are left there."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import frace
from frace.service.models import Launch
from tests.service.running import BEFORE_THE_GATE, SMALL, TARGET
from tests.support import noisy

pytestmark = pytest.mark.slow

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, service):
    """A tab that must have no script error, break no policy and call no other address."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 860}), []
    own = (service.url, f"blob:{service.url}", "data:")
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on("request", lambda call: call.url.startswith(own) or faults.append(call.url))
    page.on("request", lambda call: service.token in call.url and faults.append(call.url))
    yield page
    page.close()
    assert not faults


def picture(page, name):
    if folder := os.environ.get("FRACE_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    button(page, name).click()


def field(page, part, label):
    return page.locator(part).get_by_label(label, exact=True)


def fits_a_phone(page):
    """Also turns it dark, for the pictures."""
    page.set_viewport_size({"width": 390, "height": 900})
    page.emulate_media(color_scheme="dark")
    return page.evaluate("[...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= 390)")


def test_launching_a_combo_and_reading_its_result(page, service, home):
    page.goto(service.link)
    press(page, "New race")
    assert page.url == service.url
    assert not page.context.cookies()
    controls = page.locator("#options [name]")
    expect(controls.first).to_be_visible()
    targets = {"aos", "cmaes", "file", "space", "forbidden"}
    assert set(controls.evaluate_all("all => all.map(each => each.name)")) == {*Launch.model_fields} - targets
    page.get_by_label("Selection").select_option("dmab")
    expect(page.locator("#size")).to_contain_text("476")
    page.get_by_label("Values of window").fill("50")
    page.get_by_label("Values of gamma").fill("1, 100")
    page.get_by_label("Values of scaling").fill("0.1, 1, ten")
    for group in ("Problem sizes", "Workers and failures"):
        page.locator("#launch").get_by_text(group).click()
    filled = {"Name": "from the page", "Workers": "1", "Max runs": "4", "Seed": "7", "Cap": "300"}
    for label, text in filled.items():
        field(page, "#launch", label).fill(text)
    press(page, "Launch")
    expect(page.locator("#launch-error")).to_contain_text("“ten” is not a number")
    page.get_by_label("Values of scaling").fill("0.1, 1, 10")
    press(page, "Launch")
    expect(page.locator("#launch-error")).to_contain_text("“Min runs” (11) is above “Max runs” (4)")
    picture(page, "launch")
    field(page, "#launch", "Min runs").fill("3")
    press(page, "Launch")
    expect(page.locator("#race h2")).to_have_text("from the page")
    expect(page.locator("#races li").first).to_contain_text("dmab xabs · seed 7")
    expect(page.locator("#race .status")).to_have_text("finished")
    best = frace.best("from the page", db=home / "db")
    numbers = page.locator("#best [data-column=candidate]")
    expect(numbers).to_have_text([str(each["candidate"]) for each in best])

    before = service.statuses()
    press(page, "New race")
    expect(field(page, "#launch", "Seed")).to_have_value("")  # or it would override a file's own
    field(page, "#launch", "Name").fill("from the page")
    press(page, "Launch")
    expect(page.locator("#launch-error")).to_contain_text("The name 'from the page' is taken")
    field(page, "#launch", "Name").fill("cancelled")
    press(page, "Cancel")
    expect(page.locator("#launch")).to_be_hidden()
    assert service.statuses() == before


def test_a_failing_file_is_fixed_stopped_extended_and_validated(page, service, folder):
    name = "<img src=x onerror=alert(1)>/../ops"
    (folder / "broken").touch()
    service.launch(file="gated.toml", name=name, jobs=1, eliminate=False)
    page.goto(service.link)
    status, runs = page.locator("#race .status"), page.locator("#race dd[data-show=runs]")
    expect(page.locator("#race h2")).to_have_text(name)
    expect(page.locator("#race pre")).to_contain_text("<b>out of order</b>")
    expect(page.locator("#race pre")).to_contain_text("“Accept a changed target”")
    expect(page.locator("#race pre")).not_to_contain_text("--")
    expect(page.locator("#standings")).to_be_hidden()
    picture(page, "failed")
    (folder / "gated.py").write_text(TARGET.replace("raise RuntimeError", "str"))
    field(page, "#changes", "Accept a changed target").check()
    button(page, "Resume").dblclick(delay=100)
    expect(runs).to_have_text(str(BEFORE_THE_GATE))
    expect(page.locator("#curve path")).to_be_attached()
    picture(page, "running")
    button(page, "Stop").dblclick(delay=100)
    expect(status).to_have_text("stopped")
    (folder / "gate").touch()
    page.get_by_text("Changes to resume with").click()
    field(page, "#changes", "Max runs").fill("10")
    press(page, "Resume")
    expect(status).to_have_text("finished")
    expect(runs).to_have_text("40")
    field(page, "#validation", "Fresh runs").fill("6")
    press(page, "Validate")
    expect(page.locator("#validation [data-column=fresh_runs]")).to_have_text(["6"])
    expect(status).to_have_text("finished")


def test_statements_follow_a_race_that_goes_on_elsewhere(page, service, home, instant):
    db = home / "db"

    def cost(job):
        return noisy(job) / (job.block < 5 or not os.environ.get("BROKEN"))

    with pytest.MonkeyPatch.context() as patch, pytest.raises(frace.RunFailedError):
        patch.setenv("BROKEN", "1")
        frace.race(cost, {"x": [1, 9], "mode": ["a"]}, name="onward", db=db)
    page.goto(service.link)
    expect(page.locator("#race pre")).to_contain_text("ZeroDivisionError")
    page.get_by_role("button", name="Why?").last.click()
    expect(page.locator("#explanation")).to_have_text(frace.why("onward", 2, db=db)["explanation"])
    press(page, "Audit")
    expect(page.locator("#outcome")).to_contain_text("passed")
    frace.resume("onward", db=db)
    expect(page.locator("#explanation")).to_have_text(frace.why("onward", 2, db=db)["explanation"])
    expect(page.locator("#race pre")).to_be_hidden()
    expect(page.locator("#outcome")).to_be_hidden()

    press(page, "Report")
    report = page.frame_locator("iframe")
    expect(report.locator("h1")).to_contain_text("onward")
    assert report.locator("img").first.evaluate("image => image.naturalWidth") > 0
    picture(page, "report")
    press(page, "Close")

    page.route("**/api/**", lambda route: route.abort())
    press(page, "Audit")
    expect(page.locator("#outcome")).to_contain_text("does not answer")
    page.unroute("**/api/**")
    expect(page.get_by_text("does not answer")).to_have_count(0)


def test_the_verdict_curve_validation_ablation_and_comparison(page, service, home, instant):
    def cost(job):
        return 20 + (job.params["x"] - 3) ** 2 + 5 * (job.params["mode"] == "b") + job.seed % 7 / 3

    space, db = {"x": frace.Real(-9, 9, digits=2), "mode": ["a", "b"]}, home / "db"
    frace.race(cost, {"x": [0, 1], "mode": ["a"]}, name="rival", db=db)
    frace.tune(cost, space, budget=150, start={"x": -4, "mode": "b"}, name="tuned", db=db)
    page.goto(service.link)
    expect(page.locator("#verdicts")).to_have_text(frace.load("tuned", db=db).verdict.sentence)
    expect(page.locator("#default")).to_contain_text("mode=b")
    expect(page.locator("#curve figcaption")).to_contain_text("The dashed line is the default")
    frace.validate("tuned", runs=12, db=db)
    ablation = frace.ablate("tuned", runs=12, db=db)
    expect(page.locator("#ablation tbody tr")).to_have_count(1 + len(ablation.steps))
    expect(page.locator("#validation tbody tr")).to_have_count(2)
    expect(page.locator("#verdicts")).to_have_text(frace.load("tuned", db=db).verdict.sentence)
    field(page, "#rivals", "rival").check()
    press(page, "Compare")
    expect(page.locator("#pairs tr")).to_contain_text(["tuned and rival"])
    expect(page.locator("#comparison .lines")).to_contain_text("Validate 'rival'")
    picture(page, "finished")
    assert fits_a_phone(page)
    picture(page, "narrow")


def test_extending_validating_and_ablating_from_the_page(page, service):
    aos = SMALL["aos"] | {"cap": 100_000}
    service.launch(**SMALL | {"aos": aos}, name="examined", start={"scaling": 0.01}, eliminate=False)
    page.goto(service.link)
    expect(page.locator("#race .status")).to_have_text("finished")
    press(page, "Resume")
    expect(page.locator("#outcome")).to_contain_text("raise “Max runs”")
    field(page, "#changes", "Max runs").fill("6")
    press(page, "Resume")
    expect(page.locator("#race dd[data-show=runs]")).to_have_text("18")
    for part, action in (("#validation", "Validate"), ("#ablation", "Ablate")):
        field(page, part, "Fresh runs").fill("6")
        press(page, action)
        expect(page.locator("#race .status")).to_have_text(re.compile(f"{part[1:]} (queued|running)"))
        expect(page.locator("#race .status")).to_have_text("finished")
        expect(page.locator("#race pre")).to_be_hidden()
        expect(page.locator(f"{part} tbody tr").first).to_be_visible()
    press(page, "Compare")
    expect(page.locator("#entrants")).to_contain_text("examined/naive")


def test_a_command_that_fails_on_one_setting_is_ranked_last(page, service, folder):
    (folder / "slow.sh").write_text('test "$1" != 3 && echo $(($1 * 7 < $2 ? $1 * 7 : $2))')
    (file := folder / "slow.toml").write_text(
        'objective = "time"\ncutoff = 500\ncutoff_digits = 0\n[target]\ncommand = "sh slow.sh {x} {cutoff}"\n'
        "[parameters]\nx = [9, 3, 2, 60]"
    )
    try:
        page.goto(service.link)
        press(page, "New race")
        page.locator("#launch [name=source]").select_option(file.name)
        field(page, "#launch", "Default").fill("x=9")
        field(page, "#launch", "Name").fill("one bad setting")
        press(page, "Launch")
        expect(page.locator("#race pre")).to_contain_text("“On a failed run” worst")
        field(page, "#changes", "On a failed run").select_option("worst")
        press(page, "Resume")
        expect(page.locator("#winner")).to_contain_text(re.compile(r"Winner: candidate \d \(x=2\)"))
        expect(page.locator("#verdicts")).to_contain_text("the default")
        expect(page.locator("#curve svg")).to_contain_text("Effort spent")
        picture(page, "timed")
    finally:
        file.unlink()


def test_telling_costs_and_reading_them_exactly(page, service):
    page.goto(service.link)
    press(page, "New race")
    page.locator("#launch [name=source]").select_option("none")
    page.get_by_label("Parameters, one to a line").fill("n = 9007199254740993, 5\nmode = <b>a</b>")
    field(page, "#launch", "Name").fill("..")
    field(page, "#launch", "Max runs").fill("1")
    field(page, "#launch", "Eliminate").select_option("no")
    assert fits_a_phone(page)
    picture(page, "narrow-launch")
    held = []
    page.route(
        "**/api/races", lambda route: held.append(route) if route.request.post_data else route.fallback()
    )
    press(page, "Launch")
    expect(button(page, "Cancel")).to_be_disabled()  # it could not call the request back
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    for number, cost in ((1, "1000.1"), (2, "1000.4")):
        press(page, "Ask")
        expect(page.locator("#job")).to_contain_text(f"Job {number}: n=")
        field(page, "#jobs", "Cost").fill(cost)
        picture(page, "telling")
        press(page, "Tell")
        expect(page.locator("#job")).to_be_hidden()
    expect(page.locator("#best [data-column=median]")).to_have_text(["1,000.1", "1,000.4"])
    expect(page.locator("#best")).to_contain_text("n=9007199254740993, mode=<b>a</b>")
    assert fits_a_phone(page)


def test_signing_in_and_out(page, service):
    service.launch(space={"x": [1]}, name="confidential")
    for ending in ("…", "%", "x"):
        page.goto(service.link + ending)
        expect(page.locator("#sign-in-error")).to_contain_text(
            "does not know" if ending == "x" else "cut off"
        )
    picture(page, "sign-in")
    page.get_by_label("Token").fill(service.token)
    press(page, "Sign in")
    page.reload()
    expect(page.locator("#race h2")).to_have_text("confidential")
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()
    kept = page.content() + page.evaluate("JSON.stringify([sessionStorage, localStorage])")
    assert service.token not in kept and "confidential" not in kept
