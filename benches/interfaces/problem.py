"""A made-up agent to tune: a mixed space, noisy learning curves, and runs that diverge."""

import json
import math
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import dacd

Config = dict[str, Any]

STEPS = 10
SPACE: dict[str, dict[str, Any]] = {
    "rate": {"low": 1e-5, "high": 1e-2, "log": True, "dynamic": True},
    "exploration": {"low": 0.0, "high": 1.0, "dynamic": True},
    "gamma": {"low": 0.9, "high": 0.999},
    "clip": {"low": 0.1, "high": 0.4},
    "tau": {"low": 1e-3, "high": 1e-1, "log": True},
    "epochs": {"low": 1, "high": 20, "integer": True},
    "batch": {"low": 16, "high": 1024, "integer": True, "log": True},
    "layers": {"low": 32, "high": 256, "integer": True, "length": [1, 3]},
    "activation": {"choices": ["relu", "tanh", "elu"]},
    "normalize": {"choices": [False, True]},
    "optimizer": {"choices": ["adam", "sgd"]},
    "momentum": {"low": 0.0, "high": 0.99, "when": {"optimizer": "sgd"}},
    "epsilon": {"low": 1e-9, "high": 1e-5, "log": True, "when": {"optimizer": "adam"}},
}
# A study of these keys never leaves its search, but for the smallest confirmation at its end.
SEARCH_ONLY: dict[str, Any] = {"shares": {"search": 1, "control": 0, "confirm": 0}}
METRICS = {"demand": 0.5, "loss": 0.1}
CAUSE = "FloatingPointError: the loss is NaN"


class Past(NamedTuple):
    """A run that has ended. It has no score if it diverged."""

    config: Config
    reports: list[dict[str, Any]]
    score: float | None


def configure(pick: Callable[[str, dict[str, Any]], Any]) -> Config:
    """A configuration from single values, which `pick` chooses given a name and a declaration."""
    config: Config = {}
    for name, declared in SPACE.items():
        if any(config[other] != value for other, value in declared.get("when", {}).items()):
            continue
        if "length" in declared:
            low, high = declared["length"]
            length = pick(f"{name}_length", {"low": low, "high": high, "integer": True})
            config[name] = [pick(f"{name}_{index}", declared) for index in range(length)]
        else:
            config[name] = pick(name, declared)
    return config


def quality(config: Config) -> float:
    """What a step earns at best under these values."""
    loss = 0.08 * (math.log10(config["rate"]) + 3.3) ** 2 + 30 * (config["gamma"] - 0.98) ** 2
    loss += 0.02 * math.log(config["batch"] / 128) ** 2 + 4e-4 * abs(sum(config["layers"]) - 256)
    loss += 0.1 * (config["activation"] == "tanh") * (not config["normalize"])
    return float(1 - loss - 0.2 * abs(config.get("momentum", 0.9) - 0.9))


def play(config: Config, seed: int, report: Callable[..., Config]) -> tuple[float, float]:
    """The score and the last reward. It earns most if `exploration` follows the metric `demand`."""
    noise, score, reward = random.Random(seed), 0.0, 0.0
    talent = noise.gauss(0, 0.05)
    for step in range(STEPS):
        demand = 0.6 * (1 - step / STEPS) + 0.4 * noise.random()
        metrics = {"demand": demand, "loss": noise.expovariate(1 + step)}
        config = report(step, score=score, reward=reward if step else None, metrics=metrics)
        if config["rate"] > 3e-3 and noise.random() < 0.03:
            return math.nan, reward
        earned = quality(config) - abs(config["exploration"] - demand) + noise.gauss(talent, 0.05)
        reward = earned / STEPS
        score += reward
    return score, reward


def train(run: dacd.Run) -> None:
    run.finish(*play(run.config, run.seed, run.report))


def work(study: dacd.Study, trainer: Callable[[dacd.Run], None] = train) -> None:
    for run in study:
        with run:
            trainer(run)


def past_run(seed: int) -> Past:
    noise = random.Random(f"values {seed}")
    reports: list[dict[str, Any]] = []

    def pick(_: str, declared: dict[str, Any]) -> Any:
        if "choices" in declared:
            return noise.choice(declared["choices"])
        low, high, share = declared["low"], declared["high"], noise.random()
        value = low * (high / low) ** share if declared.get("log") else low + (high - low) * share
        return round(value) if declared.get("integer") else value

    def report(step: int, **fields: object) -> Config:
        reports.append({"step": step, **fields})
        return config

    config = configure(pick)
    score, _ = play(config, seed, report)
    return Past(config, reports, None if math.isnan(score) else score)


def write_export(file: Path, history: list[Past]) -> None:
    """As `dacd export` would, since importing that is the cheapest way to a long history."""

    def lines() -> Iterator[object]:
        yield {"dacd_spec": {"name": "past", "runs": len(history), "steps": STEPS, "space": SPACE}}
        for number, (config, reports, score) in enumerate(history):
            run = {"id": number, "seed": number, "phase": "search", "config": config}
            run |= {"started": 0, "surplus": False, "applied": {}, "pinned": {}}
            run |= {"state": "failed", "cause": CAUSE} if score is None else {"state": "complete"}
            exchanges = [{"report": report, "sent": {}} for report in reports]
            yield {"run": run | {"score": score}, "reports": exchanges}

    file.write_text("".join(f"{json.dumps(line)}\n" for line in lines()))
