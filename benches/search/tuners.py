"""Each tuner with its defaults, as a function from a noisy problem to its recommendations."""

import logging
import math
import tempfile
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

Config = dict[str, Any]
Space = dict[str, dict[str, Any]]
# One run of a configuration, on a seed that no other run has. Higher is better.
Observe = Callable[[Config], float]
# The configuration that is recommended at each budget.
Tuner = Callable[[Space, Observe, Sequence[int], int], list[Config]]


def suggest(trial: Any, space: Space) -> Config:
    config: Config = {}
    for name, keys in space.items():
        if any(config.get(parent) != value for parent, value in keys.get("when", {}).items()):
            continue
        if "choices" in keys:
            config[name] = trial.suggest_categorical(name, keys["choices"])
        else:
            draw = trial.suggest_int if keys.get("integer") else trial.suggest_float
            config[name] = draw(name, keys["low"], keys["high"], log=keys.get("log", False))
    return config


def with_optuna(
    sampler: str, space: Space, observe: Observe, budgets: Sequence[int], seed: int
) -> list[Config]:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    chosen = getattr(optuna.samplers, sampler)(seed=seed)
    study = optuna.create_study(direction="maximize", sampler=chosen)
    best = []
    for budget in budgets:
        study.optimize(lambda trial: observe(suggest(trial, space)), budget - len(study.trials))
        best.append(study.best_params)
    return best


def config_space(space: Space, seed: int) -> Any:
    import ConfigSpace

    result = ConfigSpace.ConfigurationSpace(seed=seed)
    for name, keys in space.items():
        if "choices" in keys:
            result.add(ConfigSpace.Categorical(name, keys["choices"]))
        else:
            kind = ConfigSpace.Integer if keys.get("integer") else ConfigSpace.Float
            result.add(kind(name, (keys["low"], keys["high"]), log=keys.get("log", False)))
    return result


def plain(config: Any) -> Config:
    return {str(name): v.item() if hasattr(v, "item") else v for name, v in dict(config).items()}


def with_smac(space: Space, observe: Observe, budgets: Sequence[int], seed: int) -> list[Config]:
    """Its initial design depends on the budget, so each budget is a search of its own."""
    import smac

    logging.disable(logging.ERROR)
    warnings.simplefilter("ignore")
    costs = [0.0]

    def cost(config: Any, seed: int = 0) -> float:
        # Its forest cannot take NaN, so a diverged run counts as the worst so far.
        score = observe(plain(config))
        costs.append(max(costs) if math.isnan(score) else -score)
        return costs[-1]

    def search(budget: int) -> Config:
        with tempfile.TemporaryDirectory() as folder:
            scenario = smac.Scenario(
                config_space(space, seed), n_trials=budget, seed=seed, output_directory=Path(folder)
            )
            facade = smac.HyperparameterOptimizationFacade(scenario, cost, logging_level=False)
            return plain(facade.optimize())

    return [search(budget) for budget in budgets]


def with_dehb(space: Space, observe: Observe, budgets: Sequence[int], seed: int) -> list[Config]:
    """It needs a fidelity, and these problems have only final scores. So that is 1 or 3 seeds."""
    import dehb

    warnings.simplefilter("ignore")
    best, spent = [], 0
    with tempfile.TemporaryDirectory() as folder:
        tuner = dehb.DEHB(
            cs=config_space(space, seed),
            dimensions=len(space),
            min_fidelity=1,
            max_fidelity=3,
            n_workers=1,
            seed=seed,
            output_path=folder,
            save_freq="end",
            log_level="ERROR",
        )
        for budget in budgets:
            while spent < budget:
                job = tuner.ask()
                seeds = round(job["fidelity"])
                mean = sum(observe(plain(job["config"])) for _ in range(seeds)) / seeds
                tuner.tell(job, {"fitness": math.inf if math.isnan(mean) else -mean, "cost": seeds})
                spent += seeds
            best.append(plain(tuner.get_incumbents()[0]))
    return best


def with_dacd(
    keys: dict[str, Any], space: Space, observe: Observe, budgets: Sequence[int], seed: int
) -> list[Config]:
    """Each budget is a whole study, with its repeats and its confirmation."""
    import dacd

    best = []
    with tempfile.TemporaryDirectory() as folder, dacd.local(folder) as client:
        for budget in budgets:
            study = client.study(str(budget), space, runs=budget, seed=seed, **keys)
            for run in study:
                with run:
                    run.finish(observe(run.config))
            best.append(study.best().config)
    return best


PEERS: dict[str, Tuner] = {
    "optuna-tpe": partial(with_optuna, "TPESampler"),
    "dehb": with_dehb,
    "smac": with_smac,
    "optuna-gp": partial(with_optuna, "GPSampler"),
}


def tuner(name: str) -> Tuner:
    """A peer, `dacd`, or `dacd-SAMPLER`."""
    if name in PEERS:
        return PEERS[name]
    sampler = name.partition("-")[2]
    return partial(with_dacd, {"sampler": sampler} if sampler else {})
