"""Where each hyperparameter of SAC, PPO and DQN takes effect, and where a saved model keeps it.

Many live in several places, and the attribute that bears the name is often only a copy.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.type_aliases import TrainFreq
from stable_baselines3.common.utils import ConstantSchedule, FloatSchedule, LinearSchedule
from stable_baselines3.common.utils import update_learning_rate as set_rate
from torch.optim import Optimizer

EXPLORATION_SCHEDULE = {
    "exploration_initial_eps": "start",
    "exploration_final_eps": "end",
    "exploration_fraction": "end_fraction",
}


@dataclass(frozen=True)
class Setting:
    """How to apply a parameter: `write` takes a value, and `read` gives the one in effect."""

    write: Callable[[Any], object]
    read: Callable[[], Any] | None = None


def attribute(owner: object, name: str) -> Setting:
    """The setting for an attribute that exists already. It may be a property."""
    getattr(owner, name)  # Writing a misspelt name would succeed, and do nothing.
    return Setting(lambda value: setattr(owner, name, value), lambda: getattr(owner, name))


def settings_of(model: BaseAlgorithm) -> dict[str, Setting]:
    """All that can change while this model trains, by the names of its constructor."""
    if isinstance(model, PPO):
        special = _ppo(model)
    elif isinstance(model, SAC):
        special = _off_policy(model) | _sac(model)
    elif isinstance(model, DQN):
        special = _off_policy(model) | _dqn(model)
    else:
        return {}
    common = {"learning_rate": _learning_rate(model), "gamma": _gamma(model)}
    return common | _attributes(model, ["batch_size"]) | special


def _attributes(model: BaseAlgorithm, names: Iterable[str]) -> dict[str, Setting]:
    return {name: attribute(model, name) for name in names}


def _learning_rate(model: BaseAlgorithm) -> Setting:
    def optimizers() -> list[Optimizer]:
        if isinstance(model, SAC):
            found = [model.actor.optimizer, model.critic.optimizer, model.ent_coef_optimizer]
            return [optimizer for optimizer in found if optimizer is not None]
        return [model.policy.optimizer]

    def write(rate: float) -> None:
        # Each update copies the schedule's rate into the optimisers, and `load` rebuilds the
        # schedule from `learning_rate`.
        model.learning_rate, model.lr_schedule = rate, FloatSchedule(rate)
        for optimizer in optimizers():
            set_rate(optimizer, rate)

    return Setting(write, lambda: optimizers()[0].param_groups[0]["lr"])


def _gamma(model: PPO | SAC | DQN) -> Setting:
    def discounter() -> Any:
        # Looked up each time, since `load_replay_buffer` replaces the buffer.
        buffer = model.rollout_buffer if isinstance(model, PPO) else model.replay_buffer
        return buffer if hasattr(buffer, "gamma") else model

    def write(gamma: float) -> None:
        model.gamma = discounter().gamma = gamma
        if (normalizer := model.get_vec_normalize_env()) is not None:
            normalizer.gamma = gamma
        # `load` builds an n-step buffer from these arguments, not from `model.gamma`.
        if not isinstance(model, PPO) and "gamma" in model.replay_buffer_kwargs:
            model.replay_buffer_kwargs = model.replay_buffer_kwargs | {"gamma": gamma}

    return Setting(write, lambda: discounter().gamma)


def _ppo(model: PPO) -> dict[str, Setting]:
    def clip(name: str) -> Setting:
        return Setting(
            lambda value: setattr(model, name, FloatSchedule(value)),
            lambda: getattr(model, name)(model._current_progress_remaining),
        )

    def write_lambda(value: float) -> None:
        model.gae_lambda = model.rollout_buffer.gae_lambda = value

    return {
        "clip_range": clip("clip_range"),
        "clip_range_vf": clip("clip_range_vf"),
        "gae_lambda": Setting(write_lambda, lambda: model.rollout_buffer.gae_lambda),
        **_attributes(model, ["ent_coef", "vf_coef", "max_grad_norm", "n_epochs", "target_kl"]),
    }


def _off_policy(model: SAC | DQN) -> dict[str, Setting]:
    def current() -> TrainFreq:
        assert isinstance(model.train_freq, TrainFreq), "setting a model up converts it"
        return model.train_freq

    def write(frequency: int) -> None:
        model.train_freq = (frequency, current().unit.value)
        model._convert_train_freq()

    plain = ["tau", "gradient_steps", "learning_starts", "target_update_interval"]
    return {"train_freq": Setting(write, lambda: current().frequency), **_attributes(model, plain)}


def _sac(model: SAC) -> dict[str, Setting]:
    def write_target(value: float) -> None:
        model.target_entropy = float(value)  # `train` asserts that it is not an int.

    def write_weight(value: float) -> None:
        model.ent_coef = value
        model.ent_coef_tensor.fill_(value)

    if model.ent_coef_optimizer is not None:
        return {"target_entropy": Setting(write_target, lambda: model.target_entropy)}
    return {"ent_coef": Setting(write_weight, lambda: model.ent_coef_tensor.item())}


def _dqn(model: DQN) -> dict[str, Setting]:
    def write_rate(rate: float) -> None:
        # Each step copies the schedule's value into `exploration_rate`, and `load` rebuilds the
        # schedule from its two ends.
        model.exploration_initial_eps = model.exploration_final_eps = rate
        model.exploration_rate, model.exploration_schedule = rate, ConstantSchedule(rate)

    def part(name: str, field: str) -> Setting:
        def write(value: float) -> None:
            setattr(model, name, value)
            model.exploration_schedule = LinearSchedule(
                *(getattr(model, each) for each in EXPLORATION_SCHEDULE)
            )

        return Setting(write, lambda: getattr(model.exploration_schedule, field, None))

    return {
        "exploration_rate": Setting(write_rate, lambda: model.exploration_rate),
        **{name: part(name, field) for name, field in EXPLORATION_SCHEDULE.items()},
        **_attributes(model, ["max_grad_norm"]),
    }
