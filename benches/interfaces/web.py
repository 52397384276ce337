"""The dashboard and a report in headless Chromium, the JSON sources, and what they cost reports."""

import itertools
import random
import statistics
import time
import urllib.request
from collections.abc import Callable
from functools import partial
from urllib.parse import urlsplit

from lab import Bench, chromium
from playwright.sync_api import Browser, Page
from python_client import reporter
from timing import Timer, timed

import dacd

PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
# Playwright's own wait would add the time that it takes to load its scripts into the page.
WHOLE = """new Promise((done, fail) => {
    setTimeout(() => fail("the view is never whole"), 60_000);
    const look = () => document.querySelector("main[data-tag]") ? done() : setTimeout(look, 5);
    look();
})"""
LAGS = 5
# Reports are timed in rounds, with the dashboard closed and open in turn.
ROUNDS, ROUND_SECONDS = 2, 1.0
SEARCHING = ["overview?", "explain?", "runs?", "runs?find=0.77&sort=score&", "run?run=0&"]
FINISHED = ["overview?", "schedule?"]


def link(bench: Bench, path: str, study: str | None = None) -> str:
    """`path` ends in `?` or `&`."""
    home = urlsplit(bench.client.dashboard())
    return f"http://{home.netloc}/{path}{f'study={study}&' if study else ''}{home.query}"


def visit(page: Page, what: str, url: str) -> dict[str, float]:
    """A view is whole once it has its analyses, and none is out of date."""
    drawn = timed(lambda: (page.goto(url), page.evaluate(PAINTED)))
    rest = timed(lambda: page.evaluate(WHOLE))
    return {f"{what}: drawn": drawn, f"{what}: whole": drawn + rest}


def views(bench: Bench, timer: Timer, page: Page) -> None:
    """No analysis of the search can be reused, and the finished study gets a first visit."""
    # Chromium's own first page is slower than any later one.
    page.goto(link(bench, "runs?", "finished"))

    def prepare() -> None:
        # A page that polls nothing, and of the same site, so that Chromium keeps its process.
        page.goto(link(bench, "studies.json?"))
        bench.add_run()

    timer.sample(partial(visit, page, "`/`", link(bench, "?")), before=prepare)
    for study, paths in ("searching", SEARCHING), ("finished", FINISHED):
        for path in paths:
            once = partial(visit, page, f"`/{path[:-1]}`, {study}", link(bench, path, study))
            timer.sample(once, before=prepare, most=None if study == "searching" else 1)


def sources(bench: Bench, timer: Timer) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def get(url: str) -> None:
        with direct.open(url) as answer:
            answer.read()

    paths: dict[str, str | None] = {"studies.json?": None}
    paths |= dict.fromkeys(["overview.json?", "explain.json?", "runs.json?"], "searching")
    paths |= dict.fromkeys(["run.json?run=0&", "schedule.json?", "policy.json?"], "finished")
    for path, study in paths.items():
        timer.time(f"`/{path[:-1]}`", partial(get, link(bench, path, study)), before=bench.add_run)


def lag(bench: Bench, timer: Timer, page: Page) -> None:
    noise, steps = random.Random(0), itertools.count()

    def report(run: dacd.Run) -> str:
        run.report(step := next(steps), metrics={"probe": step})
        return f"probe: {step}"

    def result() -> str:
        bench.add_run()
        (row,) = (row for row in bench.client.studies() if row["name"] == "searching")
        return f"{row['finished']:,} of"

    with bench.start() as run:
        cases: list[tuple[str, str, Callable[[], str]]] = [
            ("From a report to its run's view", f"run?run={run.id}&", partial(report, run)),
            ("From a result to the overview", "overview?", result),
        ]
        for what, path, change in cases:
            page.goto(link(bench, path, "searching"))
            shows = partial(page.wait_for_function, "t => document.body.textContent.includes(t)")
            lags = []
            for _ in range(LAGS):
                # So as not to fall in step with the page's polls.
                time.sleep(noise.uniform(0, 0.5))
                lags.append(timed(partial(shows, arg=change())))
            timer.record(what, statistics.median(lags))
            timer.record(f"{what}, at most", max(lags))
        run.finish(0.3)
    page.goto("about:blank")


def reports(bench: Bench, timer: Timer, browser: Browser) -> None:
    """With the overview open, and the view of the very run that reports."""
    times: dict[str, list[float]] = {"closed": [], "open": []}
    with bench.start() as run:
        report = reporter(run)
        for state in ["closed", "open"] * ROUNDS:
            with browser.new_context() as context:
                for path in ["overview?", f"run?run={run.id}&"] * (state == "open"):
                    context.new_page().goto(link(bench, path, "searching"))
                time.sleep(0.3)
                until = time.perf_counter() + ROUND_SECONDS
                while time.perf_counter() < until:
                    times[state].append(timed(report))
                    time.sleep(0.002)
        run.finish(0.3)
    for state, took in times.items():
        what = f"`run.report`, with the dashboard {state}"
        timer.record(what, statistics.median(took))
        timer.record(f"{what}: p99", statistics.quantiles(took, n=100)[98])


def offline(bench: Bench, timer: Timer, page: Page) -> None:
    file = bench.folder / "report.html"
    bench.finished.write_report(file)
    timer.record("A report's size", file.stat().st_size / 1e6, "MB")

    def draw(view: str) -> None:
        page.goto(f"{file.as_uri()}#{view}")
        page.evaluate(PAINTED)

    for view in "overview", "schedule", "explain", "runs":
        leave = partial(page.goto, "about:blank")
        timer.time(f"A report's `#{view}`: drawn", partial(draw, view), before=leave)


def measure(bench: Bench, timer: Timer) -> None:
    with chromium() as browser:
        page = browser.new_page()
        views(bench, timer, page)
        lag(bench, timer, page)
        reports(bench, timer, browser)
        offline(bench, timer, page)
    sources(bench, timer)
