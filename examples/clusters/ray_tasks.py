"""Tunes DQN on CartPole, with each worker a Ray task.

Set $DACD_ENDPOINT and $DACD_KEY to a daemon that every node can reach, and $RAY_ADDRESS to the
cluster. Without that, Ray starts one on this machine.
"""

import argparse

import gymnasium
import ray
from stable_baselines3 import DQN

import dacd
from dacd.sb3 import Callback

SPACE: dict[str, dict[str, object]] = {
    "learning_rate": {"low": 1e-4, "high": 1e-2, "log": True, "dynamic": True},
    "exploration_rate": {"low": 0.01, "high": 0.5, "limits": [0.0, 1.0], "dynamic": True},
    "target_update_interval": {"low": 10, "high": 1_000, "integer": True, "log": True},
}


def work(study: dacd.Study, steps: int) -> list[int]:
    """Trains until the study is over, and returns the ids of the runs that it took."""
    taken = []
    for run in study:
        with run:
            model = DQN("MlpPolicy", "CartPole-v1", seed=run.seed, device="cpu")
            model.learn(steps, callback=Callback(run, gymnasium.make("CartPole-v1")))
        taken.append(run.id)
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("--runs", type=int, default=64)
    parser.add_argument("--steps", type=int, default=20_000)
    args = parser.parse_args()

    with dacd.connect() as client:
        study = client.study("cartpole-dqn", SPACE, runs=args.runs, steps=args.steps)
        # A task holds nothing that the daemon lacks, so one whose node dies can simply run again.
        task = ray.remote(num_cpus=1, max_retries=-1)(work)
        for taken in ray.get([task.remote(study, args.steps) for _ in range(args.workers)]):
            print("a worker took runs", taken)
        print(study.best())


if __name__ == "__main__":
    main()
