"""What needs no long history: imports, whole small studies, the adapters, and a killed daemon."""

import itertools
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import peer
from lab import Service
from problem import SEARCH_ONLY, SPACE, STEPS, quality, train, work
from timing import FEW, Timer, timed

import dacd

# The training loop of the outage: this many steps of this many seconds, each with a report.
OUTAGE_STEPS, STEP_SECONDS, DOWN_SECONDS = 600, 0.01, 3
SB3_STEPS = 1024


def imports(timer: Timer, theirs: Timer | None) -> None:
    def seconds(module: str) -> dict[str, float]:
        code = f"from time import perf_counter as now; t = now(); import {module}; print(now() - t)"
        return {f"`import {module}`": float(subprocess.check_output([sys.executable, "-c", code]))}

    timer.sample(partial(seconds, "dacd"), peer="`import optuna`")
    if theirs:
        theirs.sample(partial(seconds, "optuna"))


def disk(folder: Path, timer: Timer) -> None:
    with open(folder / "synced", "wb", buffering=0) as file:

        def append() -> None:
            file.write(bytes(200))
            os.fdatasync(file)

        timer.time("One disk sync", append)


def studies(client: dacd.Client, runs: int, timer: Timer) -> None:
    """Each is a mean over a whole study, with its refinements and its fits."""
    names = map(str, itertools.count())

    def bare(run: dacd.Run) -> None:
        run.finish(quality(run.config))

    def member(run: dacd.Run) -> None:
        run.checkpoints(save=len, load=len)
        train(run)

    def time_study(what: str, trainer: Callable[[dacd.Run], None], space: Any, **keys: Any) -> None:
        def once() -> dict[str, float]:
            study = client.study(next(names), space, runs=runs, **keys)
            return {what: timed(lambda: work(study, trainer)) / len(study.runs())}

        timer.sample(once, most=FEW, peer="A trial of as long a study" if trainer is bare else None)

    fixed = {name: declared | {"dynamic": False} for name, declared in SPACE.items()}
    search = f"A run of a search of {runs}, with"
    time_study(f"{search} TPE", bare, fixed, sampler="tpe", **SEARCH_ONLY)
    time_study(f"{search} the default sampler", bare, fixed, **SEARCH_ONLY)
    for learner in "auto", "residual", "pb2":
        what = f"A run of ten reports, in a study of {runs} with the learner `{learner}`"
        time_study(what, member, SPACE, steps=STEPS, learner=learner)


def adapters(client: dacd.Client, timer: Timer) -> None:
    # Only now, since they take seconds to import.
    import torch
    from stable_baselines3 import PPO

    from dacd.sb3 import Callback
    from dacd.torch import Tuner

    torch.set_num_threads(1)
    space = {"learning_rate": {"low": 1e-4, "high": 1e-2, "log": True, "dynamic": True}}
    runs = iter(client.study("adapters", space, runs=100, steps=SB3_STEPS))

    weights = torch.zeros(64, 64, requires_grad=True)
    weights.grad = torch.ones(64, 64)
    plain, tuned = torch.optim.Adam([weights]), torch.optim.Adam([weights])
    with next(runs) as run:
        Tuner(run).attach(tuned, lr="learning_rate")
        timer.in_turn({"A step of Adam": plain.step, "The same under `Tuner`": tuned.step}, 101)
        run.finish(0)

    def learn(tune: bool) -> None:
        model = PPO("MlpPolicy", "CartPole-v1", n_steps=128, n_epochs=2, seed=0)
        model.learn(SB3_STEPS, callback=Callback(next(runs)) if tune else None)

    learn(tune=True)
    what = f"{SB3_STEPS:,} steps of Stable-Baselines3's PPO"
    timer.in_turn({what: lambda: learn(False), "The same under `Callback`": lambda: learn(True)})


def outage(folder: Path, program: str, timer: Timer) -> None:
    with ExitStack() as stack:
        first = stack.enter_context(closing(Service(folder, program)))
        client = stack.enter_context(dacd.connect(first.endpoint))

        def kill_and_restart() -> None:
            first.daemon.kill()
            time.sleep(DOWN_SECONDS)
            stack.enter_context(closing(Service(folder, program)))

        study = client.study("outage", SPACE, runs=1)
        run, waited = next(iter(study)), 0.0
        (killer := threading.Timer(1, kill_and_restart)).start()
        try:
            for step in range(OUTAGE_STEPS):
                time.sleep(STEP_SECONDS)
                waited += timed(partial(run.report, step))
            waited += timed(partial(run.finish, 0))
        finally:
            killer.join()
        assert len(study.reports(0)) == OUTAGE_STEPS, "reports were lost"
    calls = f"All {OUTAGE_STEPS + 1} calls of a run"
    timer.record(f"{calls} whose daemon is killed, and restarted {DOWN_SECONDS} s later", waited)


def measure(folder: Path, program: str, runs: int, timer: Timer, theirs: Timer | None) -> None:
    """A whole study has `runs` runs. With `theirs`, Optuna is timed too."""
    imports(timer, theirs)
    disk(folder, timer)
    with closing(Service(folder, program)) as service, dacd.connect(service.endpoint) as client:
        studies(client, runs, timer)
        adapters(client, timer)
    if theirs:
        peer.warm_up()
        study = peer.create(folder / "optuna.db")
        seconds = timed(lambda: study.optimize(peer.objective, n_trials=runs))
        theirs.record("A trial of as long a study", seconds / runs)
    outage(folder, program, timer)
