"""The histories that are timed, and a daemon on a copy of one."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from problem import SEARCH_ONLY, SPACE, STEPS, past_run, train, work, write_export
from timing import Timer, timed

import dacd

sys.path.append(str(Path(__file__).parents[2] / "python/tests"))
from browsing import Lab as Service
from browsing import chromium

__all__ = ["Bench", "Service", "build", "chromium", "served"]

# The fewest runs through the daemon from which a study learns a policy.
FEWEST_LIVE = 40
# No timing exhausts this many spare runs.
SPARE = 1000
SOCKETS = shutil.ignore_patterns("*.sock")


class Bench:
    """A daemon with two studies of the same size, a client, and a folder for files."""

    def __init__(self, service: Any, client: dacd.Client, inputs: Path) -> None:
        self.service, self.client, self.inputs = service, client, inputs
        self.folder: Path = service.folder
        self.searching, self.finished = client.study("searching"), client.study("finished")

    def start(self) -> dacd.Run:
        run = self.searching.start()
        assert run is not None, "the search has run out of budget"
        return run

    def add_run(self) -> None:
        """Changes the search, so that no analysis that was kept can answer for the next."""
        train(self.start())

    def command(self, words: str, place: str | None = None) -> None:
        """Runs `dacd`, with its text output, on this daemon unless `place` names a folder."""
        at = ["--data", place] if place else ["--endpoint", self.service.endpoint]
        command = [self.service.program, *at, *words.split()]
        done = subprocess.run(command, cwd=self.folder, capture_output=True)
        assert done.returncode == 0, f"dacd {words}: {done.stderr.decode()}"


def build(inputs: Path, program: str, timer: Timer) -> None:
    """Makes `searching`, all imported, and `finished`, whose last tenth learned a policy."""
    history = [past_run(seed) for seed in range(timer.size)]
    live = max(FEWEST_LIVE, timer.size // 10)
    write_export(inputs / "runs.jsonl", history)
    write_export(inputs / "most.jsonl", history[:-live])
    with closing(Service(inputs, program)) as service, dacd.connect(service.endpoint) as client:
        searching = client.study("searching", SPACE, runs=SPARE, steps=STEPS, **SEARCH_ONLY)
        client.import_history(inputs / "runs.jsonl", "searching")
        # The first start after an import refines the bounds, which no later timing should pay for.
        first = timed(lambda: train(next(iter(searching))))
        timer.record("The first run after an import, with its refinement", first)
        finished = client.study("finished", SPACE, runs=live, steps=STEPS)
        client.import_history(inputs / "most.jsonl", "finished")
        seconds = timed(lambda: work(finished))
        assert finished.summary()["confirmation"]["dynamic"], "no policy was learned"
        made = len(finished.runs()) - (timer.size - live)
        what = "A run of ten reports, as the mean over a last tenth that learns a policy"
        timer.record(what, seconds / made)


@contextmanager
def served(inputs: Path, folder: Path, program: str) -> Iterator[Bench]:
    """Each part has a copy, so that its figures do not depend on which parts ran before."""
    shutil.copytree(inputs / "data", folder / "data", ignore=SOCKETS)
    with closing(Service(folder, program)) as service, dacd.connect(service.endpoint) as client:
        yield Bench(service, client, inputs)
