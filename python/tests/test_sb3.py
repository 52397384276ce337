"""The Stable-Baselines3 callback, against the real library."""

import signal
import subprocess
import sys
from functools import cache
from itertools import pairwise
from statistics import fmean

import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3 import A2C, DQN, PPO, SAC
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize
from steering import applied, fixed_run, script, steered_run

import dacd
from dacd.sb3 import Callback, attribute

torch.set_num_threads(1)
# Loading any n-step model gives this warning, wrongly: its buffer does keep `n_steps`.
pytestmark = pytest.mark.filterwarnings("ignore:`n_steps=3` is ignored")

STEPS = 32
REPLAY = dict(learning_starts=8, batch_size=8, buffer_size=200, train_freq=4)
SMALL = {
    PPO: dict(n_steps=16, batch_size=8, n_epochs=2, learning_rate=0.02),
    SAC: REPLAY,
    DQN: REPLAY | dict(target_update_interval=8, exploration_fraction=0.9, learning_rate=0.02),
}
# Each kind of model: its class, and the arguments that make it that kind.
KINDS = {
    "ppo": (PPO, {}),
    "ppo-normalized": (PPO, {}),
    "sac": (SAC, {}),
    "sac-3-step": (SAC, dict(n_steps=3)),
    "sac-2-updates": (SAC, dict(gradient_steps=2)),
    "sac-fixed-weight": (SAC, dict(ent_coef=1.0)),
    "dqn": (DQN, {}),
    "dqn-3-step": (DQN, dict(n_steps=3)),
}
SETTINGS = [
    *[(kind, "learning_rate", 0.005) for kind in ("ppo", "sac", "dqn")],
    *[(kind, "batch_size", 4) for kind in ("ppo", "sac", "dqn")],
    *[(kind, "gamma", 0.5) for kind in ("ppo", "sac", "dqn")],
    *[(kind, "gamma", 0.5) for kind in ("ppo-normalized", "sac-3-step", "dqn-3-step")],
    ("ppo", "clip_range", 0.001),
    ("ppo", "clip_range_vf", 0.001),
    ("ppo", "gae_lambda", 0.5),
    ("ppo", "ent_coef", 0.5),
    ("ppo", "vf_coef", 0.1),
    ("ppo", "max_grad_norm", 100.0),
    ("ppo", "n_epochs", 1),
    ("ppo", "target_kl", 1e-9),
    ("sac", "tau", 0.5),
    ("sac", "target_entropy", 3),
    ("sac", "train_freq", 8),
    ("sac", "gradient_steps", 2),
    ("sac", "learning_starts", 20),
    ("sac-2-updates", "target_update_interval", 2),
    ("sac-fixed-weight", "ent_coef", 0.25),
    ("dqn", "target_update_interval", 100),
    ("dqn", "max_grad_norm", 0.001),
    ("dqn", "exploration_rate", 0.7),
    ("dqn", "exploration_initial_eps", 0.0),
    ("dqn", "exploration_final_eps", 0.9),
    ("dqn", "exploration_fraction", 0.1),
]


def make_env(kind, gamma=0.99):
    task = "Pendulum-v1" if kind.startswith("sac") else "CartPole-v1"
    env = make_vec_env(task, env_kwargs=dict(max_episode_steps=7, render_mode=None))
    return VecNormalize(env, gamma=gamma) if kind.endswith("normalized") else env


def build(kind, **values):
    """A small model, with these values given to the library's own constructors."""
    algorithm, arguments = KINDS[kind]
    if (rate := values.pop("exploration_rate", None)) is not None:
        values |= dict(exploration_initial_eps=rate, exploration_final_eps=rate)
    env = make_env(kind, values.get("gamma", 0.99))
    arguments = SMALL[algorithm] | arguments | values
    return algorithm(
        "MlpPolicy", env, policy_kwargs=dict(net_arch=[8]), seed=0, device="cpu", **arguments
    )


def weights(model):
    return torch.nn.utils.parameters_to_vector(model.policy.parameters())


@cache
def trained_by_the_library(kind, **values):
    return weights(build(kind, **values).learn(STEPS))


def rates_used(optimizer, model):
    """Fills with the rate of the optimiser's updates, by the step that they came at."""
    rates = {}

    def note(*_):
        rates[model.num_timesteps] = optimizer.param_groups[0]["lr"]

    optimizer.register_step_pre_hook(note)
    return rates


@pytest.mark.parametrize(("kind", "name", "value"), SETTINGS)
def test_a_value_trains_as_if_the_model_was_built_with_it(client, kind, name, value):
    run, study = fixed_run(client, {name: value})
    model = build(kind).learn(STEPS, callback=Callback(run, report_every=16))

    expected = trained_by_the_library(kind, **{name: value})
    assert not torch.equal(expected, trained_by_the_library(kind)), "the value must matter"
    assert torch.equal(weights(model), expected)
    assert applied(study, run, name) == {16: value, 32: value}


@pytest.mark.parametrize(("kind", "name", "value"), SETTINGS)
def test_a_saved_model_keeps_a_value_without_the_callback(client, tmp_path, kind, name, value):
    run, _ = fixed_run(client, {name: value})
    model = build(kind).learn(0, callback=Callback(run, finish=False))
    model.save(tmp_path / "model")

    env = make_env(kind, model.gamma)
    loaded = type(model).load(tmp_path / "model", env, device="cpu").learn(STEPS)
    assert torch.equal(weights(loaded), trained_by_the_library(kind, **{name: value}))


@pytest.mark.parametrize("kind", ["ppo", "sac", "dqn"])
def test_updates_use_the_rate_that_a_policy_sent_despite_a_schedule(client, kind):
    used = []

    def train(run):
        model = build(kind, learning_rate=lambda remaining: 0.5 * remaining)
        if kind == "sac":
            optimizers = [model.actor.optimizer, model.critic.optimizer, model.ent_coef_optimizer]
        else:
            optimizers = [model.policy.optimizer]
        used[:] = [rates_used(optimizer, model) for optimizer in optimizers]
        model.learn(64, callback=Callback(run, report_every=16))

    space = {"learning_rate": {"low": 1e-4, "high": 1e-2, "log": True, "dynamic": True}}
    reports = steered_run(client, space, 64, train)

    assert [each["report"]["step"] for each in reports] == [0, 16, 32, 48, 64]
    for before, after in pairwise(reports):
        assert after["report"]["applied"] == before["sent"]
        for rates in used:
            assert rates[after["report"]["step"]] == before["sent"]["learning_rate"]


def test_the_history_shows_a_rate_that_something_else_imposed(client):
    run, study = fixed_run(client, {"learning_rate": 0.005})
    model = build("ppo")
    model._update_learning_rate = lambda optimizer: optimizer.param_groups[0].update(lr=0.125)
    model.learn(STEPS, callback=Callback(run))
    assert applied(study, run, "learning_rate") == {16: 0.125, 32: 0.125}


def test_dqn_explores_at_the_rate_sent_at_every_step(client):
    run, _ = fixed_run(client, {"exploration_rate": 0.25}, dynamic=["exploration_rate"])
    script(run, lambda step: {"exploration_rate": 0.25 if step < 16 else 0.5})
    model, rates = build("dqn", learning_starts=0), []
    predict = model.predict
    model.predict = lambda *a, **k: rates.append(model.exploration_rate) or predict(*a, **k)
    model.learn(STEPS, callback=Callback(run, report_every=16))
    assert rates == [0.25] * 16 + [0.5] * 16


def test_a_restored_checkpoint_does_not_overwrite_new_values(client, tmp_path):
    old = build("sac-3-step", learning_rate=0.1, gamma=0.9, ent_coef=1.0).learn(STEPS)
    old.save(tmp_path / "model")
    old.save_replay_buffer(tmp_path / "buffer")
    run, study = fixed_run(client, {"learning_rate": 0.005, "gamma": 0.5, "ent_coef": 0.25})

    model = SAC.load(tmp_path / "model", make_env("sac"), device="cpu")
    model.load_replay_buffer(tmp_path / "buffer")
    rates = rates_used(model.critic.optimizer, model)
    model.learn(16, callback=Callback(run, report_every=16), reset_num_timesteps=False)

    assert set(rates.values()) == {0.005}
    assert set(model.replay_buffer.sample(64).discounts.flatten().tolist()) <= {0.5, 0.25, 0.125}
    assert model.logger.name_to_value["train/ent_coef"] == 0.25
    assert [each["report"]["step"] for each in study.reports(run.id)] == [32, 48]


@pytest.mark.parametrize(
    ("kind", "values", "dynamic", "message"),
    [
        ("sac", {"ent_coef": 0.25}, [], "ent_coef: this SAC learns it"),
        ("sac-fixed-weight", {"target_entropy": -2.0}, [], "target_entropy: a fixed ent_coef"),
        ("sac", {"target_update_interval": 2}, [], "target_update_interval: SAC ignores it"),
        ("sac", {"clip_range": 0.1}, [], "clip_range: SAC has no such setting"),
        ("ppo", {"lr": 0.1}, [], "lr: PPO has no such setting.* learning_rate"),
        ("ppo", {"n_steps": 16}, ["n_steps"], "n_steps: PPO cannot change it while it trains"),
        ("ppo", {"n_steps": 64}, [], "n_steps: the run has 64, but the model was built with 16"),
        ("ppo", {"net_arch": [4, 4]}, [], r"net_arch: the run has \[4, 4\]"),
        ("ppo", {"batch_size": 4.5}, [], "batch_size: 4.5 is not a whole number"),
        ("ppo", {"a": 1, "b": 2}, [], "a: PPO has no .*\nb: PPO has no"),
        (
            "dqn",
            {"exploration_rate": 0.1, "exploration_fraction": 0.5},
            [],
            "exploration_fraction: exploration_rate replaces",
        ),
    ],
)
def test_a_parameter_without_effect_is_refused_by_name(client, kind, values, dynamic, message):
    run, _ = fixed_run(client, values, dynamic=dynamic)
    model = build(kind)
    with pytest.raises(dacd.InvalidError, match=message):
        model.learn(STEPS, callback=Callback(run))
    assert model.num_timesteps == 0


def test_another_algorithm_takes_only_setters(client):
    run, _ = fixed_run(client, {"vf_coef": 0.25})
    model = A2C("MlpPolicy", make_env("ppo"), device="cpu")
    with pytest.raises(dacd.InvalidError, match=r"vf_coef: .* built with 0\.5"):
        model.learn(10, callback=Callback(run))
    model.learn(10, callback=Callback(run, setters={"vf_coef": attribute(model, "vf_coef")}))
    assert model.vf_coef == 0.25


def test_values_that_the_script_built_in_are_accepted(client):
    run, study = fixed_run(
        client, {"buffer_size": 200, "net_arch": [8], "ent_coef": "auto", "w": 3}
    )
    build("sac").learn(STEPS, callback=Callback(run, own=["w"]))
    assert study.runs()[0]["state"] == "complete"


def test_own_parameters_reach_their_setters_and_are_read_back(client):
    class Curriculum:
        held = 0.0
        q_lower = property(lambda self: self.held, lambda self, q: setattr(self, "held", min(q, 1)))

    run, study = fixed_run(client, {"q_lower": 0.5, "q_upper": 0.9}, dynamic=["q_lower"])
    script(run, lambda step: {"q_lower": 0.5 + step})
    uppers = []
    setters = {"q_lower": attribute(Curriculum(), "q_lower"), "q_upper": uppers.append}
    build("ppo").learn(STEPS, callback=Callback(run, setters=setters))

    assert applied(study, run, "q_lower") == {16: 0.5, 32: 1}
    assert set(uppers) == {0.9}


def test_a_misspelt_setter_is_refused(client):
    run, _ = fixed_run(client, {"gamma": 0.5})
    model = build("ppo")
    with pytest.raises(dacd.InvalidError, match="q_lowr: the study has no such parameter"):
        model.learn(STEPS, callback=Callback(run, setters={"q_lowr": print}))
    with pytest.raises(AttributeError, match="gama"):
        attribute(model, "gama")


@pytest.mark.parametrize(
    ("kind", "loss"), [("ppo", "value_loss"), ("sac", "critic_loss"), ("dqn", "loss")]
)
def test_reports_carry_metrics_and_the_training_return_is_the_default_score(client, kind, loss):
    run, study = fixed_run(client, {"gamma": 0.5})
    model = build(kind).learn(
        STEPS, callback=Callback(run, metrics=lambda: {"mine": np.float32(2)})
    )

    metrics = study.reports(run.id)[-1]["report"]["metrics"]
    returns = model.get_env().envs[0].get_episode_rewards()
    assert metrics["episode_return"] == pytest.approx(fmean(returns))
    assert metrics[loss] == model.logger.name_to_value[f"train/{loss}"]
    assert (metrics["episode_length"], metrics["mine"]) == (7, 2)
    assert "learning_rate" not in metrics
    assert study.runs()[0]["score"] == metrics["episode_return"]


def test_evaluations_come_on_time_and_the_last_one_is_the_score(client):
    run, study = fixed_run(client, {"gamma": 0.5}, steps=80)
    build("dqn").learn(80, callback=Callback(run, evaluate=lambda model: -model.num_timesteps))

    scores = {each["report"]["step"]: each["report"]["score"] for each in study.reports(run.id)}
    assert scores == {step: -step if step and step % 20 == 0 else None for step in range(0, 81, 4)}
    assert study.runs()[0]["score"] == -80


def test_evaluation_normalizes_as_training_does_and_scores_raw_rewards(client):
    run, study = fixed_run(client, {"gamma": 0.5})
    model = SAC("MlpPolicy", VecNormalize(make_env("sac")), seed=0, device="cpu", **REPLAY)
    model.learn(STEPS, callback=Callback(run, VecNormalize(make_env("sac")), episodes=1))

    env, total = gymnasium.make("Pendulum-v1"), 0
    observation, _ = env.reset(seed=run.seed + 1)
    for _ in range(7):
        action, _ = model.predict(model.env.normalize_obs(observation), deterministic=True)
        observation, reward, *_ = env.step(action)
        total += reward
    assert study.runs()[0]["score"] == pytest.approx(total, abs=1e-5)


def test_evaluating_does_not_change_training(client):
    run, _ = fixed_run(client, {"gamma": 0.99})
    model = build("sac").learn(STEPS, callback=Callback(run, make_env("sac"), episodes=1))
    assert torch.equal(weights(model), trained_by_the_library("sac"))


def test_unusable_evaluations_are_refused(client):
    run, _ = fixed_run(client, {"gamma": 0.5})
    env = gymnasium.make("CartPole-v1")
    with pytest.raises(dacd.InvalidError, match="the model trains on it"):
        DQN("MlpPolicy", env, **REPLAY).learn(STEPS, callback=Callback(run, env))
    with pytest.raises(dacd.InvalidError, match="wrap this in one too"):
        build("ppo-normalized").learn(STEPS, callback=Callback(run, env))
    with pytest.raises(dacd.InvalidError, match="pass one of them"):
        Callback(run, env, evaluate=len)
    with pytest.raises(dacd.InvalidError, match="episodes: 0 is too few"):
        Callback(run, env, episodes=0)
    with pytest.raises(dacd.InvalidError, match="no training episode was seen to end"):
        build("dqn").learn(4, callback=Callback(run))


def test_training_can_take_several_calls_of_learn(client):
    run, study = fixed_run(client, {"gamma": 0.5})
    callback, model = Callback(run, report_every=16, finish=False), build("ppo")
    for _ in range(2):
        model.learn(16, callback=callback, reset_num_timesteps=False)

    assert applied(study, run, "gamma") == {16: 0.5, 32: 0.5}
    assert (study.runs()[0]["state"], callback.score) == ("running", 7)


def test_training_stops_when_the_daemon_says_so(client):
    run, _ = fixed_run(client, {"gamma": 0.5})
    script(run, lambda step: setattr(run, "should_stop", step >= 16) or {})
    model = build("ppo").learn(1_000, callback=Callback(run, report_every=16))
    assert model.num_timesteps == 17


def test_training_that_a_signal_cuts_short_is_interrupted_not_complete(client):
    run, study = fixed_run(client, {"gamma": 0.5})
    stops = []
    previous = signal.signal(signal.SIGTERM, lambda *_: stops.append(True))
    try:
        with run:
            signal.raise_signal(signal.SIGTERM)
            stop = ConvertCallback(lambda *_: not stops)
            build("ppo").learn(1_000, callback=[Callback(run, evaluate=lambda _: 1), stop])
    finally:
        signal.signal(signal.SIGTERM, previous)
    assert study.runs()[0]["state"] == "interrupted"


def test_importing_dacd_imports_no_adapter():
    code = "import sys, dacd; print({'torch', 'dacd.sb3', 'dacd.torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
