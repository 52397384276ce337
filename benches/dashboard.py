"""How fast the dashboard is with 10,000 runs, in headless Chromium, and what it costs reports.

cargo build --release && .ci/python checks python benches/dashboard.py [PATH_TO_DACD]
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page

sys.path.append("python/tests")
from browsing import SPACE, STEPS, Lab, chromium

RUNS, LIVE_RUNS = 10_000, 60
EXTRA = {f"x{index:02}": {"low": 0.0, "high": 1.0} for index in range(15)}
LAGS = 10
# Reports are timed in rounds, with the dashboard closed and open in turn.
ROUNDS, ROUND_SECONDS = 5, 2.0
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def fill(lab: Lab) -> None:
    """Imports all but the last runs, each with a learning curve."""
    noise, names = random.Random(0), ["q_lower", "q_upper", "rate", *EXTRA]
    lines = [",".join(["run", "step", "score", *names])]
    for run in range(RUNS - LIVE_RUNS):
        values = [noise.uniform(0, 0.7), noise.uniform(0.75, 1), 10 ** noise.uniform(-4, -1)]
        score = 0.6 - 4 * (values[0] - 0.35) ** 2 - values[2] + noise.gauss(0, 0.05)
        cells = ",".join(f"{value:.6}" for value in values + [noise.random() for _ in EXTRA])
        lines += [f"{run},{step},{score * step / STEPS},{cells}" for step in range(0, STEPS + 1, 2)]
    (lab.folder / "runs.csv").write_text("\n".join(lines))
    lab.create("bench", LIVE_RUNS, space=SPACE | EXTRA, sampler="random", refine=False)
    lab.command(
        "import", "runs.csv", "--study", "bench", "--objective", "score", "--direction", "maximize"
    )


def view(link: str, path: str) -> str:
    return link.replace("overview?", path)


def draw(page: Page, when: str, link: str) -> None:
    """Each is a first visit. A view is whole once it has its analyses, and none is out of date."""
    for path in [
        "?",
        "overview?",
        "schedule?",
        "explain?",
        "runs?",
        "runs?find=0.77&sort=score&",
        "run?run=0&",
    ]:
        began = time.perf_counter()
        page.goto(view(link, path).replace("/?study=bench&", "/?"))
        page.evaluate(PAINTED)
        drawn = time.perf_counter() - began
        page.wait_for_selector("main[data-tag]")
        page.evaluate(PAINTED)
        whole, name = time.perf_counter() - began, path.rstrip("?&") or "studies"
        print(f"{when:<10}{name:<28} drawn in {drawn:.2f} s, whole in {whole:.2f} s")


def lag(lab: Lab, page: Page, link: str, run: Any) -> None:
    def seconds(text: str) -> float:
        began = time.perf_counter()
        page.wait_for_function("text => document.body.textContent.includes(text)", arg=text)
        took = time.perf_counter() - began
        time.sleep(random.uniform(0, 0.5))
        return took

    def of_report(index: int) -> float:
        lab.report(run, index, metrics={"probe": index})
        return seconds(f"probe: {index}")

    def of_result(index: int) -> float:
        lab.train(lab.start("bench"))
        return seconds(f"{RUNS - LIVE_RUNS + index + 1:,} of")

    for path, wait in [(f"run?run={run['run']['id']}&", of_report), ("overview?", of_result)]:
        page.goto(view(link, path))
        lags = [wait(index) for index in range(LAGS)]
        name, median = path.split("?")[0], statistics.median(lags)
        print(f"lag of {name:<9} median {median:.2f} s, most {max(lags):.2f} s")


def reports(lab: Lab, browser: Browser, link: str, run: Any) -> None:
    """With the overview open, and the view of the very run that reports."""
    times: dict[str, list[float]] = {"closed": [], "open": []}
    step = LAGS
    for state in ["closed", "open"] * ROUNDS:
        with browser.new_context() as context:
            for path in ["overview?", f"run?run={run['run']['id']}&"] * (state == "open"):
                context.new_page().goto(view(link, path))
            time.sleep(0.5)
            until = time.perf_counter() + ROUND_SECONDS
            while (began := time.perf_counter()) < until:
                step += 1
                lab.report(run, step, score=step, metrics={"loss": 1 / step})
                times[state].append(1e3 * (time.perf_counter() - began))
                time.sleep(0.002)
    for state, took in times.items():
        median, tail = statistics.median(took), statistics.quantiles(took, n=100)[98]
        print(f"report, dashboard {state:<7} median {median:.3f} ms, 99th percentile {tail:.2f} ms")


def offline(lab: Lab, page: Page) -> None:
    began, file = time.perf_counter(), lab.folder / "report.html"
    lab.command("report", "bench", "--out", str(file))
    print(f"dacd report: {time.perf_counter() - began:.1f} s, {file.stat().st_size / 1e6:.1f} MB")
    for path in ["overview", "schedule", "explain", "runs"]:
        page.goto("about:blank")
        began = time.perf_counter()
        page.goto(f"{file.as_uri()}#{path}")
        page.evaluate(PAINTED)
        print(f"{'report':<10}{path:<28} drawn in {time.perf_counter() - began:.2f} s")


def main() -> None:
    program = Path(sys.argv[1] if sys.argv[1:] else "target/release/dacd").resolve()
    # Under target/, since a temporary folder may be in memory and sync for free.
    with tempfile.TemporaryDirectory(dir="target") as folder, chromium() as browser:
        lab, page = Lab(Path(folder).resolve(), str(program)), browser.new_page()
        try:
            fill(lab)
            link, run = lab.link("bench"), lab.start("bench")
            draw(page, "searching", link)
            lag(lab, page, link, run)
            page.goto("about:blank")
            reports(lab, browser, link, run)
            lab.call("end", run=run["run"], ending={"finished": {"score": 0.0}})
            lab.finish("bench")
            draw(page, "finished", link)
            offline(lab, page)
        finally:
            lab.close()


if __name__ == "__main__":
    main()
