"""Noisy gradient descent, tuned and steered with no client library.

dacd run study.toml -- python3 train.py --momentum {momentum} --seed {seed} --steps {steps}
"""

import argparse
import json
import os
import random
import time
from pathlib import Path

STEPS_PER_REPORT = 20


def answer(reports: int) -> dict[str, float]:
    """Waits for the values that answer this many reports."""
    while True:
        values = json.loads(Path(os.environ["DACD_VALUES"]).read_text())
        if values["reports"] >= reports:
            return dict(values["config"])
        time.sleep(0.001)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--momentum", type=float, required=True)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--steps", type=int, required=True)
    arguments = parser.parse_args()

    noise = random.Random(arguments.seed)
    point, velocity = [10.0] * 20, [0.0] * 20

    def loss() -> float:
        return sum(x * x for x in point) / len(point)

    for reports, step in enumerate(range(0, arguments.steps, STEPS_PER_REPORT), start=1):
        print(f"dacd:report step={step} score={loss()}")
        rate = answer(reports)["rate"]
        for _ in range(STEPS_PER_REPORT):
            for i, x in enumerate(point):
                velocity[i] = arguments.momentum * velocity[i] + x + noise.gauss(0, 1)
                point[i] -= rate * velocity[i]
    print(f"dacd:finish score={loss()}")


if __name__ == "__main__":
    main()
