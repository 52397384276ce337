"""dacd's TPE beside Optuna's, on functions with no noise: `.ci/tuners benches/search/exact.py`.

dacd's runs include its repeats and its confirmation. It prints each one's mean loss above the
optimum, with the standard error.
"""

import math
import statistics
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from tuners import Config, Space, tuner

BUDGETS = [50, 100, 200]
REPETITIONS = 50

HARTMANN_A = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
HARTMANN_P = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def box(count: int, low: float, high: float) -> Space:
    return {f"x{index}": {"low": low, "high": high} for index in range(count)}


def vector(config: Config) -> np.ndarray:
    return np.array([config[name] for name in sorted(config)])


def sphere(config: Config) -> float:
    return float(((vector(config) - 1) ** 2).sum())


def rosenbrock(config: Config) -> float:
    x = vector(config)
    return float((100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum())


def hartmann(config: Config) -> float:
    depths = np.exp(-(HARTMANN_A * (vector(config) - HARTMANN_P) ** 2).sum(axis=1))
    return float(3.32237 - depths @ [1.0, 1.2, 3.0, 3.2])


MIXED: Space = {
    "optimizer": {"choices": ["sgd", "adam", "rmsprop"]},
    "momentum": {"low": 0.0, "high": 1.0, "when": {"optimizer": "sgd"}},
    "beta": {"low": 0.0, "high": 1.0, "when": {"optimizer": "adam"}},
    "rate": {"low": 1e-5, "high": 1e-1, "log": True},
    "width": {"low": 16, "high": 512, "integer": True, "log": True},
    "activation": {"choices": ["relu", "tanh", "gelu", "elu"]},
}


def mixed(config: Config) -> float:
    best_rate, handicap = {"sgd": (-2, 0.2), "adam": (-3.5, 0), "rmsprop": (-3, 0.5)}[
        config["optimizer"]
    ]
    own = config.get("momentum", 0.8) + config.get("beta", 0.8) - 1.6
    return float(
        handicap
        + (math.log10(config["rate"]) - best_rate) ** 2 / 2
        + 2 * own**2
        + (math.log2(config["width"]) - 7) ** 2 / 8
        + 0.3 * (config["activation"] != "gelu")
    )


FUNCTIONS: dict[str, tuple[Space, Callable[[Config], float]]] = {
    "sphere, 10-D": (box(10, -5, 5), sphere),
    "Rosenbrock, 4-D": (box(4, -2, 2), rosenbrock),
    "Hartmann-6": (box(6, 0, 1), hartmann),
    "mixed, conditional": (MIXED, mixed),
}


def search(title: str, name: str, seed: int) -> list[float]:
    space, loss = FUNCTIONS[title]
    return [loss(best) for best in tuner(name)(space, lambda config: -loss(config), BUDGETS, seed)]


def losses(title: str, name: str) -> list[str]:
    with ProcessPoolExecutor() as pool:
        found = list(pool.map(partial(search, title, name), range(REPETITIONS)))
    return [
        f"{statistics.mean(column):.3g} ± {statistics.stdev(column) / REPETITIONS**0.5:.2g}"
        for column in zip(*found, strict=True)
    ]


def main() -> None:
    print("| Function | Tuner |", " | ".join(f"{budget} runs" for budget in BUDGETS), "|")
    for title in FUNCTIONS:
        for name in ["dacd-tpe", "optuna-tpe"]:
            print(f"| {title} | {name} |", " | ".join(losses(title, name)), "|", flush=True)


if __name__ == "__main__":
    main()
