"""Tunes Stable-Baselines3's PPO on CartPole, and learns a schedule for its rate and clip range.

Afterwards: dacd show cartpole-ppo --data dacd-data
"""

import argparse

import gymnasium
import torch
from stable_baselines3 import PPO

import dacd
from dacd.sb3 import Callback

SPACE: dict[str, dict[str, object]] = {
    "learning_rate": {"low": 1e-4, "high": 1e-2, "log": True, "dynamic": True},
    "clip_range": {"low": 0.05, "high": 0.4, "dynamic": True},
    "gamma": {"low": 0.9, "high": 0.999},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--steps", type=int, default=5_120)
    args = parser.parse_args()
    torch.set_num_threads(1)  # Networks this small are faster on one.

    with dacd.local("dacd-data") as client:
        study = client.study("cartpole-ppo", SPACE, runs=args.runs, steps=args.steps)
        for run in study:
            with run:
                model = PPO("MlpPolicy", "CartPole-v1", n_steps=256, seed=run.seed, device="cpu")
                model.learn(args.steps, callback=Callback(run, gymnasium.make("CartPole-v1")))
        print(study.best())


if __name__ == "__main__":
    main()
