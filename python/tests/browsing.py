"""A daemon with studies to look at, and headless Chromium, for tests and a benchmark."""

import json
import os
import random
import runpy
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
Wire = runpy.run_path(str(Path(__file__).parents[2] / "examples/pyzmq_worker.py"))["Daemon"]
STEPS = 10
SPACE = {
    "q_lower": {"low": 0.0, "high": 0.7, "dynamic": True},
    "q_upper": {"low": 0.75, "high": 1.0, "dynamic": True},
    "rate": {"low": 1e-4, "high": 1e-1, "log": True},
}


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        # As root, Chromium does not start with its sandbox.
        options = {"args": FLAGS, "chromium_sandbox": os.geteuid() != 0}
        with playwright.chromium.launch(executable_path=CHROMIUM, **options) as browser:
            yield browser


class Lab:
    """`dacd serve` on a folder of its own, and a worker for it."""

    def __init__(self, folder: Path, program: str = "dacd") -> None:
        self.folder, self.program, socket = folder, program, folder / "dacd.sock"
        self.endpoint = f"ipc://{socket}"
        serve = ["serve", "--config", os.devnull, "--data", "data", "--listen", self.endpoint]
        self.environment = {**os.environ, "XDG_STATE_HOME": str(folder), "DACD_LOG": "warn"}
        self.daemon = subprocess.Popen([program, *serve], cwd=folder, env=self.environment)
        while not socket.exists() and self.daemon.poll() is None:
            time.sleep(0.01)
        self.call = Wire(self.endpoint).call

    def close(self) -> None:
        self.daemon.terminate()
        self.daemon.wait()

    def command(self, *words: str) -> Any:
        command = [self.program, "--json", "--endpoint", self.endpoint, *words]
        return json.loads(subprocess.check_output(command, cwd=self.folder, env=self.environment))

    def link(self, *study: str) -> str:
        return str(self.command("dashboard", *study)["url"])

    def create(self, name: str, runs: int, **more: object) -> None:
        spec = {"name": name, "runs": runs, "steps": STEPS, "space": SPACE, "lease": 600}
        self.call("open", spec={**spec, "constraints": ["q_lower < q_upper"], **more})

    def start(self, study: str) -> Any:
        while (reply := self.call("start", study=study))[0] == "wait":
            pass
        return reply[1] if reply[0] == "run" else None

    def report(self, run: Any, step: int, **fields: object) -> Any:
        return self.call("report", run=run["run"], report={"step": step, **fields})[1]["config"]

    def train(self, run: Any) -> None:
        """Earns most if `q_lower` follows the metric `demand`."""
        noise, score, reward = random.Random(run["seed"]), 0.0, None
        for step in range(STEPS):
            demand = 0.35 * step / STEPS + 0.35 * noise.random()
            values = self.report(run, step, score=score, reward=reward, metrics={"demand": demand})
            reward = 1 - 3 * abs(values["q_lower"] - demand) - values["rate"]
            score += reward / STEPS
        self.call("end", run=run["run"], ending={"finished": {"score": score, "reward": reward}})

    def finish(self, study: str) -> None:
        while run := self.start(study):
            self.train(run)
