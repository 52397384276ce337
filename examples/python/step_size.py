"""Learns the step size of an evolution strategy from a reward at every step, and keeps the policy.

python examples/python/step_size.py [FOLDER]
"""

import math
import random
import sys
from pathlib import Path

import dacd

DIMENSIONS = 10
STEPS = 20
GENERATIONS = 10


def evolve(run: dacd.Run) -> float:
    """Runs a (1+1) strategy on the sphere. Its score is the digits of precision it gains."""
    chance = random.Random(run.seed)
    point = [chance.gauss(0, 0.3) for _ in range(DIMENSIONS)]
    first = level = math.log10(math.hypot(*point))
    reward = None
    for step in range(STEPS):
        sigma = run.report(step, reward=reward, metrics={"log_distance": level})["sigma"]
        for _ in range(GENERATIONS):
            child = [x + chance.gauss(0, sigma) for x in point]
            point = min(point, child, key=lambda candidate: math.hypot(*candidate))
        reward = level - math.log10(math.hypot(*point))
        level -= reward
    run.finish(first - level, reward)
    return first - level


def main(folder: Path) -> None:
    space = {"sigma": {"low": 1e-4, "high": 1.0, "log": True, "dynamic": True}}
    with dacd.local(folder) as client:
        study = client.study("step-size", space, runs=128, steps=STEPS)
        for run in study:
            with run:
                evolve(run)
        print("static:", round(study.best().score, 2))
        study.policy().save(folder / "policy.json")

    policy = dacd.Policy.load(folder / "policy.json")  # From here on there is no daemon.
    scores = [evolve(policy.start(seed)) for seed in range(50)]
    print("policy:", round(sum(scores) / len(scores), 2))


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "dacd-data"))
