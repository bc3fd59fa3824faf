"""The page in headless Chromium. With FRACE_SCREENSHOTS set to a folder, pictures are left there."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import frace
from tests.service.running import BEFORE_THE_GATE
from tests.support import noisy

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
        page.screenshot(path=f"{folder}/{name}.png")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_launching_a_combo_and_reading_its_result(page, service, home):
    page.goto(service.link)
    press(page, "New race")
    assert page.url == service.url
    assert not page.context.cookies()
    page.get_by_label("Selection").select_option("dmab")
    expect(page.locator("#size")).to_contain_text("476")
    page.get_by_label("Values of window").fill("50")
    page.get_by_label("Values of gamma").fill("1, 100")
    page.get_by_label("Values of scaling").fill("0.1, 1, ten")
    page.locator("#launch").get_by_label("Name").fill("from the page")
    page.get_by_label("Workers").fill("1")
    page.get_by_label("Max runs").fill("12")
    press(page, "Launch")
    expect(page.locator("#launch-error")).to_contain_text("“ten” is not a number")
    picture(page, "launch")
    page.get_by_label("Values of scaling").fill("0.1, 1, 10")
    press(page, "Launch")
    expect(page.locator("#race h2")).to_have_text("from the page")
    expect(page.locator("#race .status")).to_have_text("finished")
    best = frace.best("from the page", db=home / "db")
    expect(page.locator("#best [data-show=candidate]")).to_have_text(
        [str(each["candidate"]) for each in best]
    )
    page.get_by_role("button", name="Why?").last.click()
    why = frace.why("from the page", best[-1]["candidate"], db=home / "db")
    expect(page.locator("#explanation")).to_have_text(why["explanation"])
    press(page, "Audit")
    expect(page.locator("#outcome")).to_contain_text("passed")
    picture(page, "finished")
    press(page, "Report")
    report = page.frame_locator("iframe")
    expect(report.locator("h1")).to_contain_text("from the page")
    assert report.locator("img").first.evaluate("image => image.naturalWidth") > 0
    picture(page, "report")
    report.locator("nav a").last.click()
    expect(report.locator("h2").last).to_be_in_viewport()


def test_stopping_resuming_and_live_progress(page, service, folder):
    name = "<img src=x onerror=alert(1)>/../ops"
    service.launch(file="gated.toml", name=name, jobs=1, eliminate=False)
    page.goto(service.link)
    status, runs = page.locator("#race .status"), page.locator("#race dd[data-show=runs]")
    expect(page.locator("#race h2")).to_have_text(name)
    expect(runs).to_have_text(str(BEFORE_THE_GATE))
    picture(page, "running")
    press(page, "Stop")
    expect(status).to_have_text("stopped")
    (folder / "gate").touch()
    press(page, "Resume")
    expect(status).to_have_text("finished")
    expect(runs).to_have_text("32")


def test_signing_in_by_hand_and_odd_names(page, service, home, instant):
    frace.race(noisy, {"x": [1, 2], "mode": ["<b>a</b>"]}, name="..", db=home / "db")
    page.goto(service.url)
    page.get_by_label("Token").fill("wrong")
    press(page, "Sign in")
    expect(page.locator("#sign-in-error")).to_contain_text("does not know this token")
    picture(page, "sign-in")
    page.get_by_label("Token").fill(service.token)
    press(page, "Sign in")
    page.reload()
    expect(page.locator("#best")).to_contain_text("mode=<b>a</b>")
    page.set_viewport_size({"width": 390, "height": 900})
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    picture(page, "narrow")
    press(page, "Sign out")
    expect(page.locator("main")).to_be_hidden()
    assert service.token not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")
