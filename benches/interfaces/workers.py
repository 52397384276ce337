"""`dacd train`: one run in each of its forms, and how much more two workers train than one."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

from lab import Service
from tables import TIMES, figure, markdown
from timing import Timer, timed

import dacd

TARGET = 1.8
SPACE = {
    "q_lower": {"low": 0.5, "high": 0.99},
    "sac_learning_rate": {"low": 1e-4, "high": 1e-2, "log": True},
    "mdn_learning_rate": {"low": 1e-3, "high": 1e-1, "log": True},
}
# The steps of a run of `large` by default, and of a short one.
WHOLE, SHORT = 20_000, 2_000
FEWEST_RUNS = 8


def measure(folder: Path, program: str, runs: int, timer: Timer) -> tuple[str, list[str]]:
    """A table, and the misses of the target. All studies but one have `runs` runs."""
    few = max(FEWEST_RUNS, runs // 4)

    def train(words: list[str]) -> None:
        command = [program, "train", "--task", "large", *words]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    def seconds(workers: int, *several: list[str]) -> float:
        with ThreadPoolExecutor(workers) as pool:
            return timed(lambda: list(pool.map(train, several)))

    # Two cores may share much of their hardware, and no study can do better than this.
    alone: list[list[str]] = [[]] * FEWEST_RUNS
    ceiling = [len(alone) / seconds(workers, *alone) for workers in (1, 2)]
    rates = {}
    with closing(Service(folder, program)) as service, dacd.connect(service.endpoint) as client:

        def rate(workers: int, count: int, steps: int, dynamic: bool) -> float:
            space = {name: declared | {"dynamic": dynamic} for name, declared in SPACE.items()}
            name = f"{workers}-{count}-{steps}-{dynamic}"
            study = client.study(name, space, runs=count, steps=steps)
            words = ["--study", study.name, "--endpoint", service.endpoint]
            took = seconds(workers, *[words] * workers)
            return len(study.runs()) / took

        short = [(runs, SHORT, False), (runs, SHORT, True)]
        for count, steps, dynamic in [*short, (few, WHOLE, False), (runs, WHOLE, False)]:
            what = f"{count} runs of {steps:,} steps, {'dynamic' if dynamic else 'static'}"
            rates[what] = [rate(workers, count, steps, dynamic) for workers in (1, 2)]

        steered = client.study(f"1-{runs}-{SHORT}-True")
        steered.policy().save(folder / "policy.json")
        for form, words in {
            "": [],
            " --draw maze.png": ["--draw", "maze.png"],
            " --policy": ["--policy", "policy.json"],
            " --deploy": ["--deploy", "--study", steered.name, "--endpoint", service.endpoint],
        }.items():
            once = partial(train, [*words, "--steps", str(SHORT)])
            timer.time(f"`dacd train{form}`, {SHORT:,} steps of `large`", once)

    rows = [
        [what, figure(one), figure(two), f"{two / one:.2f}{TIMES}"]
        for what, (one, two) in (rates | {"Runs with no study, for comparison": ceiling}).items()
    ]
    misses = [
        f"Two workers train {two / one:.2f}{TIMES} the runs of one, under {TARGET}. {what}"
        for what, (one, two) in rates.items()
        if two / one < TARGET
    ]
    header = ["A default study of `large`", "Runs a second, one worker", "Two", "Gain"]
    return markdown(header, rows), misses
