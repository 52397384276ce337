"""The Python client's costs, beside Optuna's.

Run `python benches/client.py` from the repository root, with a release build of dacd and optuna
installed. It works under `target/`, since a temporary folder may be in memory and sync for free.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import optuna

import dacd

NAMES = [f"x{index:02}" for index in range(18)]
SPACE = {name: {"low": 0, "high": 1} for name in NAMES}
RUNS = 200
ROUNDS = 5
# The training loop of the outage: this many steps of this many seconds, each with a report.
STEPS, STEP_SECONDS = 600, 0.01


def objective(values: Iterable[float]) -> float:
    return -sum((value - 0.3) ** 2 / rank for rank, value in enumerate(values, 1))


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def median_ms(work: Callable[[], object], repeats: int) -> float:
    return 1e3 * statistics.median(timed(work) for _ in range(repeats))


def dacd_study(folder: Path, seed: int) -> float:
    """Every run comes from TPE, and all refinements and the final fit are counted."""
    with dacd.local(folder / "studies") as client:
        shares = {"search": 1, "control": 0, "confirm": 0}
        study = client.study(str(seed), SPACE, runs=RUNS, seed=seed, shares=shares, sampler="tpe")

        def work() -> None:
            for run in study:
                with run:
                    run.finish(objective(run.config.values()))

        return timed(work)


def optuna_study(folder: Path, seed: int) -> float:
    sampler = optuna.samplers.TPESampler(seed=seed)
    storage = f"sqlite:///{folder}/optuna-{seed}.db"
    study = optuna.create_study(storage=storage, sampler=sampler, direction="maximize")

    def trial(trial: optuna.Trial) -> float:
        return objective(trial.suggest_float(name, 0, 1) for name in NAMES)

    return timed(lambda: study.optimize(trial, n_trials=RUNS))


def whole_runs(folder: Path) -> None:
    rounds = [(dacd_study(folder, seed), optuna_study(folder, seed)) for seed in range(ROUNDS)]
    ours, theirs = (1e3 * statistics.median(side) / RUNS for side in zip(*rounds, strict=True))
    print(f"whole run: {ours:.2f} ms, Optuna on SQLite {theirs:.1f} ms, {theirs / ours:.1f}x")


def append_and_sync(descriptor: int) -> None:
    os.write(descriptor, bytes(200))
    os.fdatasync(descriptor)


def reports(folder: Path) -> None:
    with open(folder / "synced", "wb", buffering=0) as file:
        sync = median_ms(lambda: append_and_sync(file.fileno()), 1000)
    with dacd.local(folder / "reports") as client:
        run = next(iter(client.study("s", SPACE, runs=1)))
        report = median_ms(lambda: run.report(0, score=0.5, metrics={"loss": 0.1}), 1000)
    print(f"report: {report:.2f} ms, one disk sync {sync:.2f} ms")


def imports() -> None:
    code = (
        "import time; began = time.perf_counter(); import dacd; print(time.perf_counter() - began)"
    )
    times = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(21)]
    print(f"import dacd: {1e3 * statistics.median(times):.1f} ms")


def outage(folder: Path) -> None:
    endpoint = f"ipc://{tempfile.gettempdir()}/dacd-bench-{os.getpid()}.sock"
    command = [sys.executable, "-m", "dacd", "serve", "--listen", endpoint, "--data", str(folder)]
    daemons = [subprocess.Popen(command, stderr=subprocess.DEVNULL)]

    def kill_and_restart() -> None:
        daemons[0].kill()
        time.sleep(3)
        daemons.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))

    try:
        study = dacd.connect(endpoint).study("s", SPACE, runs=1)
        run, waited = next(iter(study)), 0.0
        threading.Timer(1, kill_and_restart).start()
        for step in range(STEPS):
            time.sleep(STEP_SECONDS)
            waited += timed(partial(run.report, step))
        waited += timed(partial(run.finish, 0))
        stored = len(study.reports(0))
        print(f"daemon killed for 3 s: {waited:.2f} s in all calls, {stored} of {STEPS} reports")
    finally:
        for daemon in daemons:
            daemon.terminate()
            daemon.wait()


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with tempfile.TemporaryDirectory(dir="target") as name:
        folder = Path(name).absolute()
        os.environ["XDG_STATE_HOME"] = str(folder / "state")
        whole_runs(folder)
        reports(folder)
        imports()
        outage(folder / "outage")


if __name__ == "__main__":
    main()
