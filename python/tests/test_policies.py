"""Instances, warm starts, and policies that run with no daemon."""

import pickle

import pytest

import dacd

SPACE = {"x": {"low": 0, "high": 1, "dynamic": True}, "y": {"choices": ["a"]}}
INSTANCES = {
    "small": {"features": {"size": 0.1}},
    "middle": {"features": {"size": 0.5}, "steps": 4},
    "big": {"features": {"size": 0.9}},
    # No constant suits both.
    "unseen": {"features": {"size": 0.85}, "test": True},
    "unseen-small": {"features": {"size": 0.15}, "test": True},
}


def follow(run):
    """`x` should be the instance's size. Returns the values that the run got."""
    values, rewards = [], []
    for step in range(run.steps):
        values.append(run.report(step, reward=rewards[-1] if rewards else None)["x"])
        rewards.append(-abs(values[-1] - run.features["size"]))
    run.finish(sum(rewards), rewards[-1])
    return values


@pytest.fixture
def study(client):
    study = client.study("sizes", SPACE, runs=80, steps=8, instances=INSTANCES)
    for run in study:
        with run:
            assert run.instance.startswith("unseen") == (run.phase == "confirm")
            assert run.steps == (4 if run.instance == "middle" else 8)
            follow(run)
    return study


def test_a_saved_policy_acts_as_a_deployment_does_with_no_daemon(client, study, tmp_path):
    with study.deploy(seed=3, instance="unseen") as run:
        deployed = follow(run)
    assert deployed == pytest.approx([0.85] * 8, abs=0.15)
    assert study.versions()[run.version]["role"] == "winner"
    assert study.schedule(run=run.id)["parameters"]["x"][0]["median"] == deployed[0]
    assert study.schedule(instance="small")["parameters"]["x"][10]["median"] < 0.3
    study.policy().save(tmp_path / "policy.json")
    client.close()

    policy = pickle.loads(pickle.dumps(dacd.Policy.load(tmp_path / "policy.json")))
    with policy.start(seed=3, features={"size": 0.85}) as run:
        assert (run.seed, run.config["y"], run.dynamic) == (3, "a", {"x"})
        assert follow(run) == deployed


def test_a_new_study_starts_from_the_incumbent_and_the_policy_of_another(client, study):
    heir = client.study("heir", SPACE, runs=12, steps=8, instances=INSTANCES, start_from="sizes")
    for run in heir:
        with run:
            follow(run)
    assert heir.runs()[0]["config"]["y"] == "a"
    assert heir.summary()["confirmation"]["dynamic"]["mean"] > -1.0


def test_faults_name_their_cause(client, study, tmp_path):
    (tmp_path / "other.json").write_text('{"hello": 1}')
    for call, error, cause in [
        (lambda: dacd.Policy.load(tmp_path / "other.json"), dacd.InvalidError, "not a policy file"),
        (lambda: dacd.Policy.load(tmp_path / "absent.json"), dacd.InvalidError, "absent.json"),
        (lambda: study.policy(version=999), dacd.NotFoundError, "version 999"),
        (lambda: study.deploy(instance="huge"), dacd.NotFoundError, "big, middle, small"),
        (lambda: study.policy().start(steps=0), dacd.InvalidError, "steps"),
        (lambda: client.study("new", SPACE, runs=9).policy(), dacd.NotReadyError, "no policy yet"),
    ]:
        with pytest.raises(error, match=cause):
            call()
