"""The package's API, from a study's start to its results."""

import json
import pickle
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch

import dacd

UNIT = {"x": {"low": 0, "high": 1}}


def chase(run):
    """`x` should rise from 0 to 1. The best constant scores -0.3."""
    misses = []
    for step in range(5):
        values = run.report(step, metrics={"step": step})
        assert values == run.config
        misses.append(abs(values["x"] - step / 4))
    return -np.mean(misses) + np.random.default_rng(run.seed).normal(0, 0.01)


def test_a_study_learns_a_schedule_and_deploys_it(client):
    space = {"x": {"low": 0, "high": 1, "dynamic": True}}
    study = client.study("s", space=space, direction="maximize", runs=100, steps=4, seed=0)
    for run in study:
        with run:
            run.finish(chase(run))
    assert study.start() is None
    assert study.best().score == pytest.approx(-0.3, abs=0.03)
    assert study.summary()["confirmation"]["verdict"] == "better"
    course = study.schedule()["parameters"]["x"]
    assert course[0]["median"] < 0.3 < 0.7 < course[-1]["median"]
    assert study.explain()["importance"]["x"] > 0
    assert study.refine()[0]["parameter"] == "x"
    with study.deploy(seed=7) as run:
        score = chase(run)
        run.finish(score)
    assert (run.seed, run.phase, run.dynamic, run.steps) == (7, "deploy", {"x"}, 4)
    assert score > -0.15
    assert [record["score"] for record in study.deployments()] == [score]

    table = pd.json_normalize(study.runs())
    assert list(table.phase.unique()) == ["search", "control", "confirm"]
    assert table.score.dtype == table["config.x"].dtype == float
    assert client.studies()[0]["finished"] == len(table)


def test_numpy_and_torch_numbers_are_numbers_and_types_come_back_right(client):
    space = {
        "rate": {"low": np.float32(0.125), "high": torch.tensor(0.5), "log": np.True_},
        "batch": {"low": np.int64(8), "high": 64.0, "integer": True, "limits": np.array([1, 99])},
        "layers": {"low": 16, "high": 64, "integer": True, "length": (1, 3)},
        "width": {"choices": np.array([32, 64])},
        "shape": {"choices": [(8, 8)]},
        "clip": {"choices": [None]},
        "bias": {"choices": [False]},
    }
    study = client.study("s", space, runs=np.int32(1), steps=1e3, seed=np.uint8(1))
    with study.start() as run:
        types = {name: type(value) for name, value in run.config.items()}
        metrics = {"loss": torch.tensor([0.25], requires_grad=True), "on": np.True_, "no": None}
        applied = {"batch": np.int16(9)}
        run.report(np.int64(3), score=np.float16(2), reward=np.ones(1), metrics=metrics)
        run.report(torch.tensor(4.0), applied=applied)
        run.finish(torch.tensor(1.5), reward=np.float32(0.5))
    assert types == {
        **{"rate": float, "batch": int, "layers": list, "width": int},
        **{"shape": list, "clip": type(None), "bias": bool},
    }
    assert all(type(width) is int for width in run.config["layers"])
    first, second = (exchange["report"] for exchange in study.reports(run.id))
    assert (first["step"], first["score"], first["reward"]) == (3, 2.0, 1.0)
    assert (first["metrics"], second["applied"]) == ({"loss": 0.25, "on": 1.0}, {"batch": 9})
    assert [(record["score"], record["reward"]) for record in study.runs()] == [(1.5, 0.5)]


def test_bad_endings_are_failed_runs_with_their_cause(client):
    study = client.study("s", UNIT, runs=4)
    with pytest.raises(ZeroDivisionError), study.start():
        _ = 1 / 0
    with study.start():
        pass
    with study.start() as run:
        run.finish(float("nan"))
    with pytest.raises(SystemExit), study.start():
        sys.exit("diverged \udc80")
    assert study.start() is None
    causes = ["ZeroDivisionError: division by zero", "unfinished", "NaN", "diverged"]
    for record, cause in zip(study.runs(), causes, strict=True):
        assert record["state"] == "failed" and cause in record["cause"]
    with pytest.raises(dacd.NotReadyError):
        study.best()
    with pytest.raises(dacd.ConflictError, match="has ended"):
        run.report(1)


@pytest.mark.parametrize(
    ("space", "keys", "message"),
    [
        ({"x": {"low": 2, "high": 1}}, {}, "space.x: low (2) is above high (1)"),
        ({"x": {"low": "a", "high": 1}}, {}, "space.x.low"),
        ({"x": {"low": 0, "hihg": 1}}, {}, "hihg"),
        ({"x": {"choices": [torch.nn.ReLU]}}, {}, "space.x.choices: give a number, text"),
        ({"x": (0, 1)}, {}, 'space.x: give a dict such as {"low": 0, "high": 1} or'),
        (["x"], {}, "space: give a dict"),
        (UNIT, {"runs": -1}, "runs: give a whole number"),
        (UNIT, {"trials": 3}, "trials"),
        (UNIT, {"direction": "up"}, "maximize"),
        (None, {}, "give the space too"),
    ],
)
def test_a_bad_study_is_a_value_error_that_names_the_place(client, space, keys, message):
    with pytest.raises(ValueError, match=re.escape(message)) as caught:
        client.study("s", space, **{"runs": 5, **keys})
    assert isinstance(caught.value, dacd.Error) and client.studies() == []


def test_a_bad_report_is_refused_and_the_run_goes_on(client):
    study = client.study("s", UNIT, runs=1)
    with study.start() as run:
        for step, keys, message in [
            (-1, {}, "step"),
            (0.5, {}, "step"),
            (0, {"score": "0.5"}, "score"),
            (0, {"metrics": {"loss": np.zeros(3)}}, "metrics.loss"),
            (0, {"metrics": np.zeros(3)}, "metrics: give a dict"),
            (0, {"applied": {"y": 1}}, 'no parameter "y"'),
        ]:
            with pytest.raises(dacd.InvalidError, match=message):
                run.report(step, **keys)
        run.finish(1)
    assert study.reports(run.id) == [] and study.best().score == 1


def test_opening_again_joins_shows_the_difference_or_updates(client):
    client.study("s", UNIT, runs=5)
    client.study("s", {"x": {"high": 1.0, "low": 0.0, "log": False}}, runs=5)
    with pytest.raises(dacd.ConflictError, match=r"update=True.*\n  runs: was 5, now 6"):
        client.study("s", UNIT, runs=6)
    client.study("s", UNIT, runs=6, update=True)
    assert client.study("s").summary()["budget"] == 6
    with pytest.raises(dacd.NotFoundError, match="studies: s"):
        client.study("t")


def test_none_is_a_keys_default_and_one_constraint_needs_no_list(client):
    space = {"a": UNIT["x"], "b": UNIT["x"]}
    loose = client.study("loose", space, runs=5, seed=None, sampler=None, constraints="a < b")
    strict = client.study("strict", space, runs=5, constraints=["a < b"])
    assert loose.summary()["spec"] | {"name": "strict"} == strict.summary()["spec"]


def test_one_worker_and_one_seed_reproduce_a_study(tmp_path):
    def history(name):
        with dacd.local(tmp_path / name) as client:
            study = client.study("s", {"x": {**UNIT["x"], "dynamic": True}}, runs=30, seed=5)
            for run in study:
                run.finish(chase(run))
            return [(run["seed"], run["config"], run["score"]) for run in study.runs()]

    assert history("a") == history("b")


def test_a_pickled_study_connects_anew_and_a_closed_client_says_so(client):
    study = client.study("s", UNIT, runs=1)
    copy = pickle.loads(pickle.dumps(study))
    client.close()
    with pytest.raises(dacd.Error, match="closed"):
        study.runs()
    copy.start().finish(2)
    assert copy.best().score == 2


def test_importing_loads_no_other_package():
    code = "import sys; before = set(sys.modules); import dacd; print(*set(sys.modules) - before)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names == {"dacd"}


def test_the_package_carries_the_whole_command(spawn):
    demo = spawn("-m", "dacd", "demo", "--task", "u", "--runs", "8", "--json")
    assert json.loads(demo.communicate()[0])["runs"] == 8
    assert spawn("-m", "dacd", "show", "absent").wait() == 1
