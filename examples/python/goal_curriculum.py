"""A goal curriculum of your own around Stable-Baselines3's SAC. The daemon steers its quantiles.

Afterwards: dacd schedule reach --data dacd-data
"""

import argparse
from collections import deque
from typing import Any

import gymnasium
import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3 import SAC
from stable_baselines3.common.base_class import BaseAlgorithm

import dacd
from dacd.sb3 import Callback, attribute

Vector = NDArray[np.float32]

SPACE: dict[str, dict[str, object]] = {
    "q_lower": {"low": 0.0, "high": 0.8, "limits": [0.0, 0.95], "dynamic": True},
    "q_upper": {"low": 0.2, "high": 1.0, "dynamic": True},
    "learning_rate": {"low": 3e-4, "high": 1e-2, "log": True},
}
TEST_GOALS = [(x, y) for x in np.linspace(-0.9, 0.9, 4) for y in np.linspace(-0.9, 0.9, 4)]


class Curriculum:
    """Ranks candidate goals by how rarely the agent came near them, and draws from a band."""

    def __init__(self) -> None:
        self.q_lower, self.q_upper = 0.0, 1.0
        self.visited: deque[Vector] = deque([np.zeros(2, np.float32)], maxlen=500)
        self.goal_distance = 0.0

    def choose(self, random: np.random.Generator) -> Vector:
        candidates = random.uniform(-1, 1, (100, 2)).astype(np.float32)
        squares = ((candidates[:, None] - np.array(self.visited)) ** 2).sum(axis=2)
        easiest_first = np.argsort(-np.exp(-squares / 0.1).mean(axis=1))
        quantile = self.q_lower + random.random() * (self.q_upper - self.q_lower)
        goal: Vector = candidates[easiest_first[round(quantile * (len(candidates) - 1))]]
        self.goal_distance += 0.1 * (float(np.linalg.norm(goal)) - self.goal_distance)
        return goal


class Reach(gymnasium.Env[Vector, Vector]):
    """A point starts in the middle of a square, and is rewarded only on reaching its goal."""

    def __init__(self, curriculum: Curriculum) -> None:
        self.observation_space = gymnasium.spaces.Box(-1, 1, (4,))
        self.action_space = gymnasium.spaces.Box(-1, 1, (2,))
        self.curriculum = curriculum

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        self.position, self.steps = np.zeros(2, np.float32), 0
        goal = options["goal"] if options else self.curriculum.choose(self.np_random)
        self.goal = np.asarray(goal, np.float32)
        return np.concatenate([self.position, self.goal]), {}

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        self.position, self.steps = np.clip(self.position + 0.15 * action, -1, 1), self.steps + 1
        self.curriculum.visited.append(self.position)
        reached = bool(np.linalg.norm(self.position - self.goal) < 0.2)
        observation = np.concatenate([self.position, self.goal])
        return observation, 10.0 * reached, reached, self.steps >= 20, {"is_success": reached}


def coverage(model: BaseAlgorithm) -> float:
    """The share of the test goals that the deterministic policy reaches."""
    env, successes = Reach(Curriculum()), 0
    for goal in TEST_GOALS:
        observation, _ = env.reset(options={"goal": goal})
        reached = truncated = False
        while not (reached or truncated):
            action, _ = model.predict(observation, deterministic=True)
            observation, _, reached, truncated, _ = env.step(action)
        successes += reached
    return successes / len(TEST_GOALS)


def train(run: dacd.Run, steps: int) -> None:
    curriculum = Curriculum()
    # `learn` draws the first goal before it starts the callback.
    curriculum.q_lower, curriculum.q_upper = run.config["q_lower"], run.config["q_upper"]
    model = SAC(
        "MlpPolicy",
        Reach(curriculum),
        gamma=0.9,
        tau=0.02,
        batch_size=64,
        train_freq=2,
        policy_kwargs={"net_arch": [64, 64]},
        seed=run.seed,
        device="cpu",
    )
    callback = Callback(
        run,
        evaluate=coverage,
        setters={name: attribute(curriculum, name) for name in ("q_lower", "q_upper")},
        metrics=lambda: {"goal_distance": curriculum.goal_distance},
    )
    model.learn(steps, callback=callback)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--steps", type=int, default=1_500)
    args = parser.parse_args()
    torch.set_num_threads(1)

    with dacd.local("dacd-data") as client:
        order = ["q_lower < q_upper"]
        study = client.study("reach", SPACE, runs=args.runs, steps=args.steps, constraints=order)
        for run in study:
            with run:
                train(run, args.steps)
        print(study.best())


if __name__ == "__main__":
    main()
