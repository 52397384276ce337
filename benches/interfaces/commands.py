"""Every command that works on a study or a history, with its process's start and its output."""

import itertools
import json
import shutil
from collections.abc import Callable
from functools import partial
from typing import Any

from lab import Bench
from timing import FEW, Timer

# The seconds that a command which only reads should take at the usual size, and `explain`.
READ, EXPLAIN = 0.1, 1.0
PROGRAM_RUNS = 20


class Commands:
    """Times commands, each under its own words."""

    def __init__(self, bench: Bench, timer: Timer) -> None:
        self.bench, self.timer = bench, timer

    def time(self, words: str, **options: Any) -> None:
        self.timer.time(f"`dacd {words}`", partial(self.bench.command, words), **options)

    def in_turn(self, *several: str) -> None:
        self.timer.in_turn({f"`dacd {w}`": partial(self.bench.command, w) for w in several})


def reading(dacd: Commands) -> None:
    read: Callable[..., None] = partial(dacd.time, limit=READ)
    fresh = partial(read, before=dacd.bench.add_run)
    read("studies", peer="`optuna studies`")
    fresh("show searching", peer="`optuna best-trial`")
    read("show finished", peer="`optuna best-trial`")
    read("runs searching", peer="`optuna trials`")
    read("runs searching --json")
    read("runs finished --deployed")
    fresh("explain searching", limit=EXPLAIN)
    fresh("explain searching finished", limit=EXPLAIN)
    fresh("explain searching --out figures", limit=EXPLAIN)
    fresh("refine searching")
    read("refine searching --history")
    for words in "compare finished searching", "schedule finished", "policy finished":
        read(words)
    read("policy finished --out policy.json")
    read("export searching --out runs.csv")
    read("export searching --out runs.jsonl")
    fresh("report searching --out report.html", limit=None)
    for words in "dashboard", "status", "status --metrics", "keys":
        read(words)


def changes(dacd: Commands) -> None:
    bench, runs = dacd.bench, [dacd.bench.start()]
    dacd.in_turn("pause searching", "resume searching")
    dacd.time("extend searching 1", most=FEW)
    dacd.in_turn("pin searching rate=3e-4", "unpin searching")
    dacd.time("stop searching --all", before=lambda: runs.append(bench.start()))
    for run in runs:
        run.finish(0.3)
    dacd.time("enqueue searching rate=3e-4", most=FEW)
    for file in "runs.jsonl", "optuna.db":
        shutil.copy(bench.inputs / file, bench.folder)
    refining = ["refine copy --apply", "refine copy --undo"]
    dacd.in_turn("import runs.jsonl --study copy", *refining, "delete copy --yes")
    names = itertools.count()

    def import_anew(file: str) -> None:
        bench.command(f"import {file} --study new-{next(names)}")

    for file in "runs.csv", "optuna.db":
        dacd.timer.time(f"`dacd import {file} --study new`", partial(import_anew, file))


def training(dacd: Commands) -> None:
    bench, names = dacd.bench, itertools.count()

    def write_study() -> None:
        keys = {"name": f"program-{next(names)}", "runs": PROGRAM_RUNS, "sampler": "tpe"}
        lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
        lines.append("space.x = { low = 0.0, high = 1.0 }")
        (bench.folder / "study.toml").write_text("\n".join(lines))

    dacd.time("create study.toml", before=write_study, peer="`optuna create-study`")
    work = partial(bench.command, "run study.toml --out output -- echo {x}")
    dacd.timer.time(f"`dacd run`, {PROGRAM_RUNS} runs of `echo`", work, before=write_study)


def upkeep(dacd: Commands) -> None:
    bench, timer = dacd.bench, dacd.timer
    dacd.time("backup lab.backup --force")
    dacd.time("flush")
    dacd.time("keys add lab", most=1)
    dacd.time("keys revoke lab", most=1)
    dacd.time("check")
    dacd.time("check lab.backup")
    restore = partial(bench.command, "restore lab.backup --replace", "restored")
    timer.time("`dacd restore lab.backup`", restore)
    start = partial(bench.command, "studies", "restored")
    timer.time("`dacd studies`, with no daemon running", start, limit=READ)


def measure(bench: Bench, timer: Timer) -> None:
    # In this order, since the later ones add studies.
    for group in upkeep, reading, training, changes:
        group(Commands(bench, timer))
