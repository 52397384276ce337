"""Optuna on SQLite, with the same histories, through Python and its command line."""

import itertools
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import distribution_to_json
from problem import configure, past_run, quality
from timing import Timer

NAME = "searching"
DATE = "2027-01-01 00:00:00.000000"

optuna.logging.set_verbosity(optuna.logging.WARNING)


def suggest(trial: Any, name: str, declared: dict[str, Any]) -> Any:
    if "choices" in declared:
        return trial.suggest_categorical(name, declared["choices"])
    number = trial.suggest_int if declared.get("integer") else trial.suggest_float
    return number(name, declared["low"], declared["high"], log=declared.get("log", False))


def objective(trial: Any) -> float:
    return quality(configure(partial(suggest, trial)))


def create(file: Path) -> Any:
    storage, sampler = f"sqlite:///{file}", optuna.samplers.TPESampler(seed=0)
    return optuna.create_study(
        storage=storage, sampler=sampler, study_name=NAME, direction="maximize"
    )


def build(file: Path, size: int) -> None:
    """Writes the rows itself, since Optuna takes minutes to add 10,000 trials."""
    create(file)
    with closing(sqlite3.connect(file)) as database, database:

        def insert(table: str, **row: object) -> None:
            marks = ",".join("?" * len(row))
            query = f"INSERT INTO {table} ({','.join(row)}) VALUES ({marks})"
            database.execute(query, [*row.values()])

        for number in range(size):
            config, reports, score = past_run(number)
            add = partial(insert, trial_id=number + 1)
            dates = {"datetime_start": DATE, "datetime_complete": DATE}
            state = "FAIL" if score is None else "COMPLETE"
            add("trials", number=number, study_id=1, state=state, **dates)
            if score is not None:
                add("trial_values", objective=0, value=score, value_type="FINITE")
            widths = {f"layers_{index}": width for index, width in enumerate(config["layers"])}
            trial = optuna.trial.FixedTrial(config | widths | {"layers_length": len(widths)})
            objective(trial)
            for name, kind in trial.distributions.items():
                value, declared = (
                    kind.to_internal_repr(trial.params[name]),
                    distribution_to_json(kind),
                )
                add("trial_params", param_name=name, param_value=value, distribution_json=declared)
            add_score = partial(add, "trial_intermediate_values", intermediate_value_type="FINITE")
            for report in reports:
                add_score(step=report["step"], intermediate_value=report["score"])


def command(*words: str) -> None:
    program = Path(sys.executable).with_name("optuna")
    subprocess.run([program, *words], check=True, capture_output=True)


def warm_up() -> None:
    """Optuna imports much at first use, which a slow call's only timing would include."""
    study = optuna.create_study()
    study.optimize(objective, n_trials=20)
    optuna.importance.get_param_importances(study)
    study.trials_dataframe().to_csv()


def measure(inputs: Path, folder: Path, timer: Timer) -> None:
    warm_up()
    storage = f"sqlite:///{shutil.copy(inputs / 'optuna.db', folder)}"
    load = partial(optuna.load_study, study_name=NAME, storage=storage)
    timer.time("`load_study`", load)
    timer.time("`get_all_study_summaries`", lambda: optuna.get_all_study_summaries(storage))
    fresh: list[Any] = []
    timer.time("`trials`, first", lambda: fresh[-1].trials, before=lambda: fresh.append(load()))
    # From here on it has the trials in its cache.
    study = fresh.pop()
    fresh.clear()
    timer.time("`trials`, again", lambda: study.trials)
    timer.time("`best_trial`", lambda: study.best_trial)
    timer.time("`get_param_importances`", lambda: optuna.importance.get_param_importances(study))
    timer.time("`to_csv`", lambda: study.trials_dataframe().to_csv(folder / "runs.csv"))
    timer.time("A trial", lambda: study.optimize(objective, n_trials=1), most=5)
    trial, steps = study.ask(), itertools.count()
    timer.time("`report`", lambda: trial.report(0.3, next(steps)))
    timer.time("`enqueue_trial`", lambda: study.enqueue_trial({"rate": 3e-4}), most=5)

    timer.time("`optuna studies`", lambda: command("studies", "--storage", storage))
    for words in "best-trial", "trials":
        named = [words, "--study-name", NAME, "--storage", storage]
        timer.time(f"`optuna {words}`", partial(command, *named))
    timer.time("`create_study`", lambda: optuna.create_study(storage=storage), most=5)
    timer.time("`optuna create-study`", lambda: command("create-study", "--storage", storage))
