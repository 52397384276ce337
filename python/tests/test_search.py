"""Conditions, stopping, populations and histories, from Python."""

import json
import subprocess
import sys

import optuna
import pytest

import dacd


def test_a_population_trains_through_the_checkpoints_that_it_saves(client, tmp_path):
    space = {"rate": {"low": 0, "high": 1, "dynamic": True}}
    shares = {"search": 1, "control": 4, "confirm": 1}
    study = client.study("s", space, runs=36, steps=10, learner="pbt", shares=shares)
    for run in study:
        with run:
            state = {"score": 0.0}
            run.checkpoints(
                save=lambda name, state=state: (tmp_path / name).write_text(json.dumps(state)),
                load=lambda name, state=state: state.update(
                    json.loads((tmp_path / name).read_text())
                ),
            )
            for step in range(10):
                rate = run.report(step, score=state["score"])["rate"]
                state["score"] -= abs(rate - step / 9)
            run.finish(state["score"])
    best = max(run["score"] for run in study.runs() if run["phase"] == "control")
    assert len(study.schedule()["lineage"]) > 1
    study.write_report(tmp_path / "report.html")
    assert "<svg" in (tmp_path / "report.html").read_text()
    assert client.dashboard().startswith("http://127.0.0.1:")
    assert study.summary()["confirmation"]["dynamic"]["mean"] == pytest.approx(best)


def test_a_member_that_cannot_checkpoint_is_told_so(client):
    space = {"rate": {"low": 0, "high": 1, "dynamic": True}}
    study = client.study("s", space, runs=10, steps=10, learner="pbt")
    with pytest.raises(dacd.InvalidError, match=r"run\.checkpoints"):
        for run in study:
            with run:
                run.report(5, score=1)
                run.finish(1)


def test_runs_that_are_told_to_stop_are_stopped_and_enqueued_values_come_first(client):
    space = {"x": {"low": 0, "high": 1}}
    study = client.study("s", space, steps=9, budget={"steps": 270}, sampler="random")
    study.enqueue({"x": 0.5})
    for run in study:
        with run:
            for step in range(1, 10):
                run.report(step, score=step * run.config["x"])
                if run.should_stop:
                    break
            run.finish(step * run.config["x"])
    runs = study.runs()
    assert runs[0]["config"] == {"x": 0.5}
    assert len(runs) > 40 and sum(run["curve"][-1][0] for run in runs) <= 270
    assert study.explain()["early"][0]["correlation"] == pytest.approx(1)
    low, high = study.best().ci
    assert 8 < low <= study.best().score <= high


def test_an_optuna_study_is_refined_and_goes_back_as_lines_that_optuna_runs(client, tmp_path):
    def objective(trial):
        kind = trial.suggest_categorical('it\'s "kind"', ["a", "b", None])
        depth = trial.suggest_int("depth", 0, 8, step=2) if kind != "a" else 0
        share = trial.suggest_float("share", 0, 1, step=0.1)
        return (kind is None) + share + depth / 100

    database = tmp_path / "optuna.db"
    sampler = optuna.samplers.RandomSampler(seed=0)
    theirs = optuna.create_study(
        storage=f"sqlite:///{database}", direction="maximize", sampler=sampler
    )
    theirs.optimize(objective, 80)
    imported = client.import_history(database, "s")
    assert (imported["added"], imported["outside"]) == (80, 0)
    study = client.study("s")
    assert study.examine(tmp_path / "figures")["importance"] == study.explain()["importance"]
    assert len(list((tmp_path / "figures").glob("*.png"))) > 5
    study.refine(apply=True)
    command = [sys.executable, "-m", "dacd", "refine", "s", "--endpoint", client.endpoint]
    lines = subprocess.check_output([*command, "--history", "--print", "optuna"], text=True)
    again = optuna.create_study(sampler=sampler)
    for _ in range(20):
        names = {"trial": again.ask()}
        exec(lines, names)
        config = names["config"]
        assert config['it\'s "kind"'] is None and config["depth"] % 2 == 0
        assert config["share"] > 0.25
    assert {move["parameter"] for move in study.undo_refinement()} == {'it\'s "kind"', "share"}
    study.export(tmp_path / "s.jsonl")
    assert client.import_history(tmp_path / "s.jsonl", "copy")["added"] == 80
    assert client.study("copy").explain() == study.explain()


def test_one_of_optunas_objectives_is_chosen_by_its_number(client, tmp_path):
    database = tmp_path / "optuna.db"
    theirs = optuna.create_study(
        storage=f"sqlite:///{database}", directions=["minimize", "maximize"]
    )
    theirs.optimize(lambda trial: (trial.suggest_float("x", 0, 1), trial.number), 3)
    client.import_history(database, "s", objective=1)
    assert [run["score"] for run in client.study("s").runs()] == [0, 1, 2]
