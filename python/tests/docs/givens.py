"""What a page takes its reader to have already, and where a test trains less than it says."""

import math
import random
from pathlib import Path
from types import SimpleNamespace

from pages import ROOT, samples

# These pages go on from the samples of another.
FOLLOWS = {
    "dashboard.md": "README.md",
    "import.md": "docs/optuna.md",
    "results.md": "README.md",
    "trainer.md": "docs/studies.md",
}

# The commands on these pages take minutes to hours, so they are only parsed.
LONG = {"benchmarks.md", "paper.md"}

SMALLER = {
    "adapters.md": {"runs=60, steps=20_000": "runs=1, steps=120"},
    "comparing.md": {"--repeat 5": "--repeat 2"},
    "optuna.md": {"n_trials=60": "n_trials=30", "runs=60": "runs=30"},
    "policies.md": {"runs = 128": "runs = 12", "0000": "00"},
    "studies.md": {"runs = 128": "runs = 10", "steps = 20000": "steps = 1100"},
    "trainer.md": {"--steps 100000": "--steps 2000"},
}


def searched_studies(reader):
    space = {"lr": {"low": 1e-5, "high": 1e-1, "log": True}, "gamma": {"low": 0.9, "high": 1.0}}
    for name in ("ppo", "ppo-hopper", "ppo-walker"):
        for run in reader.client.study(name, space, runs=30, sampler="random"):
            run.finish(run.config["gamma"] - abs(math.log10(run.config["lr"]) + 3) / 10)


def a_run_and_its_agent(reader):
    space = {
        "rate": {"low": 1e-5, "high": 1e-1, "log": True},
        "layers": {"low": 16, "high": 256, "integer": True, "length": [1, 3]},
    }
    reader.names["run"] = reader.client.study("ppo", space, runs=30).start()
    reader.names["agent"] = SimpleNamespace(evaluate=random.Random(0).random, train=int)


def the_map_as_a_file(reader):
    page = samples(ROOT / "docs/trainer.md")
    Path("my-maze.txt").write_text(next(each.text for each in page if each.text[0] == "#"))


def a_service(reader):
    reader.serve()


def a_service_of_the_quick_start(reader):
    reader.serve("--data", "dacd-data")


def a_paused_study(reader):
    reader.client.study("maze", {"x": {"low": 0, "high": 1}}, runs=1).pause()


GIVEN = {
    "daemon.md": a_service,
    "dashboard.md": a_service_of_the_quick_start,
    "explain.md": searched_studies,
    "protocol.md": a_paused_study,
    "search.md": a_run_and_its_agent,
    "trainer.md": the_map_as_a_file,
}
