"""The programs in examples/python, on tiny budgets."""

import os
import runpy
import signal
import sys
from itertools import pairwise
from pathlib import Path

import pytest

import dacd
from dacd.torch import Tuner

EXAMPLES = Path(__file__).parents[2] / "examples" / "python"


@pytest.fixture
def example(tmp_path, monkeypatch):
    """Runs a command line in a folder. It stays in this process, which has imported torch."""

    def run(command, folder="."):
        (tmp_path / folder).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / folder)
        monkeypatch.setattr(sys, "argv", command.split())
        runpy.run_path(str(EXAMPLES / sys.argv[0]), run_name="__main__")

    return run


def history(name):
    """The runs of a study in the current folder, each with its reports."""
    with dacd.local("dacd-data") as client:
        study = client.study(name)
        return [run | {"reports": study.reports(run["id"])} for run in study.runs()]


def test_the_step_size_policy_gains_more_digits_than_any_constant(example, capsys):
    example("step_size.py")
    static, policy = (float(line.split()[1]) for line in capsys.readouterr().out.splitlines())
    assert policy > static + 0.3


def test_ppo_is_tuned_and_learns(example, capsys):
    example("sb3_cartpole.py --runs 2 --steps 1024")

    runs = history("cartpole-ppo")
    assert [run["state"] for run in runs] == ["complete"] * 2
    assert all(run["applied"] == run["config"] for run in runs)
    assert max(run["score"] for run in runs) > 50, "acting at random scores about 22"
    assert "clip_range" in capsys.readouterr().out


def test_the_torch_loop_resumes_as_if_it_had_never_stopped(example, monkeypatch, capsys):
    command = "torch_loop.py --runs 1 --episodes 30"
    example(command, "unbroken")
    [unbroken] = history("reinforce")

    def stop_at_20(tuner, step, report=Tuner.report, **keys):
        report(tuner, step, **keys)
        if step == 20:
            os.kill(os.getpid(), signal.SIGTERM)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Tuner, "report", stop_at_20)
        example(command, "broken")
    assert [run["state"] for run in history("reinforce")] == ["interrupted"]
    example(command, "broken")

    [resumed] = history("reinforce")
    assert "run 0 resumes at episode 20" in capsys.readouterr().out
    assert (resumed["state"], resumed["score"]) == ("complete", unbroken["score"])
    assert [each["report"]["step"] for each in resumed["reports"]] == [0, 10, 20, 30]
    assert not os.listdir("checkpoints")


def test_the_curriculum_takes_the_quantiles_that_a_policy_sends(example):
    example("goal_curriculum.py --runs 8 --steps 104")

    runs = history("reach")
    assert {run["state"] for run in runs} == {"complete"}
    steered = [run["reports"] for run in runs if run["phase"] == "control"]
    assert any(reports[0]["sent"] != reports[-1]["sent"] for reports in steered)
    for before, after in (pair for reports in steered for pair in pairwise(reports)):
        sent, report = before["sent"], after["report"]
        assert sent.items() <= report["applied"].items()
        assert sent["q_lower"] < sent["q_upper"]
    assert {"success_rate", "goal_distance"} <= report["metrics"].keys()


def test_the_curriculum_draws_goals_from_its_band():
    module = runpy.run_path(str(EXAMPLES / "goal_curriculum.py"))
    distances = []
    for band in [(0.0, 0.2), (0.8, 1.0)]:
        curriculum = module["Curriculum"]()
        curriculum.q_lower, curriculum.q_upper = band
        env = module["Reach"](curriculum)
        goals = [env.reset(seed=seed)[0][2:] for seed in range(20)]
        distances.append([float(goal @ goal) for goal in goals])
    assert max(distances[0]) < min(distances[1])
