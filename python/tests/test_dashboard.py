"""The dashboard and reports in headless Chromium. `$DACD_SCREENSHOTS` is where pictures go."""

import json
import os
import re
from pathlib import Path
from urllib.request import urlopen

import pytest
from browsing import CHROMIUM, SPACE, Lab, chromium
from playwright.sync_api import expect

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
expect.set_options(timeout=60_000)

NAME = "<script>"
MARKUP = "<img src=x onerror=alert(1)>\"'</template>"
CAUSE = f"Traceback (most recent call last):\nValueError: {MARKUP}"
TABS = ["Overview", "Schedule", "Explain", "Runs"]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Has a finished study whose first run failed, and its report."""
    lab = Lab(tmp_path_factory.mktemp("lab"))
    try:
        space = {**SPACE, MARKUP: {"choices": ["</svg>", MARKUP]}}
        lab.create(NAME, 80, space=space, learner="one_step", instances={"a/b": {}, MARKUP: {}})
        lab.call("end", run=lab.start(NAME)["run"], ending={"failed": {"cause": CAUSE}})
        lab.finish(NAME)
        lab.command("report", NAME, "--out", "report.html")
        yield lab
    finally:
        lab.close()


@pytest.fixture
def page(browser):
    """A page that fails the test if it logs an error, opens a dialog or breaks its policy."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        yield page
        assert faults == []


@pytest.fixture(params=["live", "report"])
def study(request, lab, page):
    """The finished study's first view."""
    page.context.set_offline(request.param == "report")
    page.goto(lab.link(NAME) if request.param == "live" else (lab.folder / "report.html").as_uri())
    return page


def visit(page, tab):
    link = page.get_by_role("link", name=tab, exact=True)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")
    expect(page.locator("[aria-busy]")).to_have_count(0)


def look(page, name):
    """Nothing spills sideways, in either theme at either width."""
    for scheme, width in [("dark", 390), ("light", 390), ("dark", 1280), ("light", 1280)]:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("DACD_SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{scheme}-{width}.png", full_page=True)


def ids(page):
    return page.locator("tbody th")


def test_every_view_is_drawn_and_users_text_stays_text(study):
    for tab in TABS:
        visit(study, tab)
        expect(study.locator("h1")).to_have_text(NAME)
        assert study.locator("main img, main script, [role=img]:not([aria-label])").count() == 0
        assert study.locator("svg").count() >= (0 if tab == "Runs" else 2)
        look(study, f"{study.url[:4]}-{tab}")
    visit(study, "Overview")
    expect(study.locator(".answer")).to_contain_text("Use the policy.")
    study.get_by_role("region", name="Causes of failure").get_by_role("link").click()
    expect(study.locator("pre")).to_have_text(CAUSE)


def test_the_table_sorts_filters_and_pages(study, lab):
    runs = lab.command("runs", NAME)
    visit(study, "Runs")
    latest = [str(run["id"]) for run in reversed(runs)]
    expect(ids(study)).to_have_text(latest[:50])
    study.get_by_role("link", name="Next").click()
    expect(ids(study)).to_have_text(latest[50:])

    study.get_by_label("Phase").select_option("search")
    searched = [run for run in runs if run["phase"] == "search"]
    expect(ids(study)).to_have_count(len(searched))
    study.get_by_role("link", name="score", exact=True).click()
    ranked = [run["id"] for run in sorted(searched[1:], key=lambda run: -run["score"])]
    expect(ids(study)).to_have_text([*map(str, ranked), "0"])
    study.get_by_label("Filter").fill("run <= 20, COMPLETE")
    expect(ids(study)).to_have_text([str(id) for id in ranked if id <= 20])
    study.reload()
    expect(study.get_by_label("Filter")).to_have_value("run <= 20, COMPLETE")
    study.get_by_label("Filter").fill("valueerror")
    expect(ids(study)).to_have_text(["0"])


def test_schedules_are_chosen_and_downloaded(study, lab):
    visit(study, "Schedule")
    expect(study.get_by_role("heading", name="q_lower – q_upper")).to_be_visible()  # noqa: RUF001
    lab.command("policy", NAME, "--out", "policy.json")
    lab.command("schedule", NAME, "--csv", "schedule.csv")
    for label, file in [("Download policy", "policy.json"), ("Download CSV", "schedule.csv")]:
        with study.expect_download() as download:
            study.get_by_role("link", name=label).click()
        assert download.value.suggested_filename == f"_script_+5b63e5b2-{file}"
        assert Path(download.value.path()).read_text() == (lab.folder / file).read_text()

    study.get_by_label("Instance").select_option(MARKUP)
    runs = lab.command("schedule", NAME, "--instance", MARKUP)["runs"]
    expect(study.locator(".note").first).to_contain_text(f"steered {runs} run")
    study.get_by_label("Policy version").select_option("0")
    expect(study.locator(".note").first).to_contain_text("only holds the static values")
    last = lab.command("runs", NAME)[-1]["id"]
    study.get_by_label("Single run").select_option(index=1)
    expect(study.locator(".note").first).to_contain_text(re.compile(r"run \d+ applied"))
    expect(study.get_by_label("Policy version")).to_have_value("")
    assert last - 2 <= int(study.get_by_label("Single run").input_value()) <= last
    study.go_back()
    expect(study.get_by_label("Policy version")).to_have_value("0")


def test_by_keyboard_alone_the_slider_shows_what_a_deployed_policy_does(study, lab):
    def tab_to(target):
        for _ in range(40):
            study.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail("the keyboard never gets there")

    tab_to(study.get_by_role("link", name="Schedule"))
    study.keyboard.press("Enter")
    tab_to(study.get_by_role("slider"))
    source = lab.link(NAME).replace("/overview?", "/schedule.json?")
    levels = json.load(urlopen(source))["what_if"]["metrics"][0]["levels"]
    row = study.get_by_role("region", name="The policy's values").get_by_role("row", name="q_lower")
    shown = []
    for key, level in [("Home", levels[0]["level"]), ("End", levels[-1]["level"])]:
        study.keyboard.press(key)
        assert float(study.locator("output").inner_text()) == pytest.approx(level, rel=1e-3)
        run = lab.call("deploy", study=NAME, seed=1)[1]
        sent = [lab.report(run, step, metrics={"demand": level})["q_lower"] for step in range(6)]
        shown.append(float(row.get_by_role("cell").nth(2).inner_text()))
        assert shown[-1] == pytest.approx(sent[5], rel=1e-3)
    assert shown[0] < shown[1]
    look(study, f"{study.url[:4]}-keyboard")


def test_views_follow_a_study_from_nothing_and_keep_their_focus(page, tmp_path, request):
    lab = Lab(tmp_path)
    request.addfinalizer(lab.close)
    page.goto(lab.link())
    expect(page.locator("main")).to_contain_text("There are no studies yet")
    look(page, "none")
    lab.create("../a?b#%", 40)
    page.get_by_role("link", name="../a?b#%").click()
    for tab in TABS:
        visit(page, tab)
        look(page, f"empty-{tab}")

    for _ in range(3):
        lab.train(lab.start("../a?b#%"))
    page.get_by_label("Filter").press_sequentially("search")
    run = lab.start("../a?b#%")
    expect(ids(page)).to_have_text(["3", "2", "1", "0"])
    expect(page.get_by_label("Filter")).to_be_focused()
    expect(page.get_by_label("Filter")).to_have_value("search")

    ids(page).first.get_by_role("link").click()
    for step in range(4):
        lab.report(
            run, step, score=step**0.5, metrics={"loss": 8 - step}, applied={"q_lower": 0.125}
        )
        expect(page.get_by_role("heading", name=f"loss: {8 - step}")).to_be_visible()
    expect(page.get_by_role("row", name="q_lower").get_by_role("cell").last).to_have_text("0.125")
    look(page, "running-run")
    visit(page, "Overview")
    look(page, "running-overview")
    page.get_by_role("link", name="All studies").click()
    expect(page.get_by_role("row").last).to_contain_text("3 of 40 runs")
    look(page, "running-studies")
    with page.expect_response(lambda response: response.status == 304):
        pass
    page.close()
