"""Writes the files in `files/` with the real tuners.

python make_files.py optuna   # a database in that version's layout; from version 4, the rest too
python make_files.py ray
"""

import json
import math
import pathlib
import shutil
import sqlite3
import sys
import tempfile

FILES = pathlib.Path(__file__).parent.resolve() / "files"


def objective(trial):
    import optuna

    rate = trial.suggest_float("rate", 1e-5, 1e-1, log=True)
    share = trial.suggest_float("share", 0, 1)
    optimiser = trial.suggest_categorical("optimiser", ["adam", "sgd"])
    width = trial.suggest_int("width", 16, 256) if optimiser == "sgd" else 0
    score = share - abs(math.log10(rate) + 3) + width / 1000
    trial.report(score / 2, 1)
    if trial.number % 10 == 3:
        raise optuna.TrialPruned
    if trial.number % 10 == 5:
        raise ValueError
    # Optuna 2 cannot store NaN.
    is_nan = trial.number == 0 and not optuna.__version__.startswith("2.")
    trial.report(math.nan if is_nan else score, 2)
    return -math.inf if trial.number == 7 else score


def fill(storage):
    import optuna

    def create(name, direction):
        sampler = optuna.samplers.RandomSampler(seed=0)
        return optuna.create_study(
            storage=storage, study_name=name, direction=direction, sampler=sampler
        )

    create("gone", "minimize").optimize(objective, n_trials=2)
    optuna.delete_study(study_name="gone", storage=storage)
    create("other", "minimize").optimize(objective, n_trials=2)
    study = create("main", "maximize")
    study.optimize(objective, n_trials=24, catch=(ValueError,))
    study.enqueue_trial({"rate": 1e-3})
    return study


def answers(study):
    trials = [trial for trial in study.trials if trial.state.is_finished()]
    rows = [[t.state.name, repr(t.value), t.params, len(t.intermediate_values)] for t in trials]
    return json.dumps(rows)


def with_optuna(scratch):
    import optuna

    name = "optuna-" + ".".join(optuna.__version__.split(".")[:2])
    study = fill(f"sqlite:///{scratch}/optuna.db")
    dump = sqlite3.connect(f"{scratch}/optuna.db").iterdump()
    (FILES / f"{name}.sql").write_text("\n".join(dump) + "\n")
    (FILES / f"{name}.json").write_text(answers(study))
    if hasattr(optuna.storages, "journal"):
        study.trials_dataframe().to_csv(FILES / f"{name}.csv")
        backend = optuna.storages.journal.JournalFileBackend(f"{scratch}/journal")
        assert answers(fill(optuna.storages.JournalStorage(backend))) == answers(study)
        shutil.copy(f"{scratch}/journal", FILES / f"{name}.journal")


def trainable(config):
    from ray import tune

    for epoch in range(1 if config["net"]["width"] == 16 else 3):
        if config["net"]["width"] == 32:
            raise ValueError
        tune.report({"eval": {"return": config["rate"] * epoch}, "loss": math.nan})


def with_ray(scratch):
    import ray
    from ray import tune

    ray.init(num_cpus=1, include_dashboard=False)
    space = {
        "rate": tune.loguniform(1e-5, 1e-1),
        "net": {"width": tune.grid_search([16, 32, 64, 128])},
    }
    run = tune.RunConfig(name="ray", storage_path=scratch, verbose=0)
    short = tune.TuneConfig(trial_dirname_creator=lambda trial: f"trainable_{trial.trial_id}")
    tune.Tuner(trainable, param_space=space, run_config=run, tune_config=short).fit()
    shutil.rmtree(FILES / "ray", ignore_errors=True)
    experiment = pathlib.Path(scratch, "ray")
    for trial in experiment.glob("trainable_*"):
        copy = FILES / "ray" / trial.name
        copy.mkdir(parents=True)
        shutil.copy(trial / "params.json", copy)
        # Less what names the machine.
        lines = [json.loads(line) for line in (trial / "result.json").read_text().splitlines()]
        lines = [{**line, "hostname": "host", "node_ip": "127.0.0.1"} for line in lines]
        (copy / "result.json").write_text("".join(json.dumps(line) + "\n" for line in lines))
        if (trial / "error.txt").exists():
            (copy / "error.txt").write_text("ValueError\n")
    # Less its paths and pickles.
    snapshot = next(experiment.glob("experiment_state-*.json"))
    states = [json.loads(state) for state, _ in json.loads(snapshot.read_text())["trial_data"]]
    kept = [{key: state[key] for key in ("status", "relative_logdir")} for state in states]
    data = {"trial_data": [[json.dumps(state), "{}"] for state in kept]}
    (FILES / "ray" / snapshot.name).write_text(json.dumps(data))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        {"optuna": with_optuna, "ray": with_ray}[sys.argv[1]](folder)
