"""Finds a setting for each parameter of a run, and refuses those that would have no effect."""

from collections.abc import Collection, Mapping
from typing import Any

from stable_baselines3 import DQN, SAC
from stable_baselines3.common.base_class import BaseAlgorithm

from dacd import InvalidError, Run
from dacd.sb3.settings import EXPLORATION_SCHEDULE, Setting, settings_of

COUNTS = frozenset(
    {
        "batch_size",
        "gradient_steps",
        "learning_starts",
        "n_epochs",
        "target_update_interval",
        "train_freq",
    }
)


def route(
    model: BaseAlgorithm, run: Run, setters: Mapping[str, Setting], own: Collection[str]
) -> dict[str, Setting]:
    """The settings to write at each report. One error names every parameter that is refused."""
    config, known = run.config, settings_of(model)
    routes = dict(setters)
    problems = [
        f"{name}: the study has no such parameter; it has {', '.join(config)}"
        for name in [*setters, *own]
        if name not in config
    ]
    for name, value in config.items():
        if name in setters or name in own:
            continue
        problem = _why_idle(model, name, config)
        if problem is None and name in known and isinstance(value, int | float):
            routes[name] = known[name]
            if name in COUNTS and not isinstance(value, int):
                problem = f"{value} is not a whole number; declare it with integer = true"
        elif problem is None:
            problem = _why_not_built_in(model, name, value, name in run.dynamic, known)
        if problem is not None:
            problems.append(f"{name}: {problem}")
    if problems:
        raise InvalidError("\n".join(problems))
    return routes


def _why_idle(model: BaseAlgorithm, name: str, config: Mapping[str, Any]) -> str | None:
    """Why the model would take this parameter and then ignore it."""
    if isinstance(model, SAC):
        learned = model.ent_coef_optimizer is not None
        if name == "ent_coef" and learned and not isinstance(config[name], str):
            return "this SAC learns it; build it with a number as ent_coef, or tune target_entropy"
        if name == "target_entropy" and not learned:
            return "a fixed ent_coef ignores it; build SAC with ent_coef='auto', or tune ent_coef"
        # SAC counts the interval from zero in each call of `train`.
        single = model.gradient_steps == 1 and "gradient_steps" not in config
        if name == "target_update_interval" and single:
            return "SAC ignores it when gradient_steps is 1; raise that, or tune tau"
    if isinstance(model, DQN) and name in EXPLORATION_SCHEDULE and "exploration_rate" in config:
        return "exploration_rate replaces the schedule that this shapes; tune one of the two"
    return None


def _why_not_built_in(
    model: BaseAlgorithm, name: str, value: object, dynamic: bool, known: Collection[str]
) -> str | None:
    """Accepts a static parameter that has no setting if the model was built with its value."""
    algorithm = type(model).__name__
    built = vars(model) | model.policy_kwargs
    if name not in built:
        return (
            f"{algorithm} has no such setting; give it a setter in `setters`, or list it in `own` "
            f"if your script applies it. The callback sets {', '.join(sorted(known)) or 'nothing'}"
        )
    if dynamic:
        return f"{algorithm} cannot change it while it trains; declare it without `dynamic`"
    if built[name] != value:
        return (
            f"the run has {value!r}, but the model was built with {built[name]!r}; build it with "
            f"run.config[{name!r}], or list it in `own` if your script translates it"
        )
    return None
