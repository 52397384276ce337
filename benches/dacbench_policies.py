"""Policies learned on DACBench, against the best constants and the optimum.

Run `benches/run dacbench`.
"""

import argparse
import itertools
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from dacbench.benchmarks import FunctionApproximationBenchmark, LubyBenchmark

import dacd

COLUMNS = [
    "Benchmark",
    "Runs",
    "Best static",
    "Best static per instance",
    "dacd",
    "Optimum",
    "Gap closed",
    "By tuning seed",
]


class Instances:
    """A DACBench environment whose instance is picked by a seed."""

    def __init__(self, env: Any) -> None:
        # Otherwise `reset` moves on to the next instance, and it ignores requests for another.
        env.instance_updates = "no_progression"
        self.env = env
        self.choices = {
            name: list(range(int(knob.lower), int(knob.upper) + 1))
            for name, knob in env.config["config_space"].items()
        }

    def __len__(self) -> int:
        return len(self.env.instance_id_list)

    def start(self, seed: int) -> Sequence[float]:
        """The first observation. The seeds from 0 go through the instances in order."""
        self.env.use_next_instance(instance_id=self.env.instance_id_list[seed % len(self)])
        observation: Sequence[float] = self.env.reset(seed=seed)[0]
        return observation

    def step(self, action: Sequence[int]) -> tuple[Sequence[float], float, bool]:
        """The next observation, the reward, and whether the episode is over."""
        bare = action[0] if len(action) == 1 else action
        observation, reward, terminated, truncated, _ = self.env.step(bare)
        return observation, float(reward), terminated or truncated


@dataclass(frozen=True)
class Benchmark:
    name: str
    runs: int
    steps: int
    training: Instances
    test: Instances


def benchmarks() -> Iterator[Benchmark]:
    for dimensions in (1, 2):
        training = FunctionApproximationBenchmark().get_benchmark(dimensions)
        test = FunctionApproximationBenchmark().get_benchmark(dimensions)
        test.use_test_set()
        name = f"FunctionApproximation, {dimensions}-D"
        yield Benchmark(name, 256, training.n_steps, Instances(training), Instances(test))
    # It has one instance and no test set. `get_benchmark` would add noise to the rewards.
    luby = LubyBenchmark().get_environment()
    yield Benchmark("Luby", 128, luby.config["min_steps"], Instances(luby), Instances(luby))


def constant_rewards(instances: Instances, seed: int, action: Sequence[int]) -> list[float]:
    instances.start(seed)
    rewards, over = [], False
    while not over:
        _, reward, over = instances.step(action)
        rewards.append(reward)
    return rewards


def yardsticks(instances: Instances) -> tuple[float, float, float]:
    """The mean scores of the best constant, of each instance's best constant, and of the optimum.

    No action here changes a later reward, so the optimum takes the best reward of each step.
    """
    actions = list(itertools.product(*instances.choices.values()))
    scores, optima = [], []
    for seed in range(len(instances)):
        rewards = [constant_rewards(instances, seed, action) for action in actions]
        scores.append([sum(episode) for episode in rewards])
        optima.append(sum(map(max, zip(*rewards, strict=True))))
    static = max(map(statistics.fmean, zip(*scores, strict=True)))
    return static, statistics.fmean(map(max, scores)), statistics.fmean(optima)


def play(instances: Instances, run: dacd.Run) -> float:
    with run:
        observation, over = instances.start(run.seed), False
        rewards: list[float] = []
        while not over:
            metrics = {f"observation{index}": value for index, value in enumerate(observation)}
            earned = rewards[-1] if rewards else None
            values = run.report(len(rewards), reward=earned, metrics=metrics)
            observation, reward, over = instances.step([values[name] for name in instances.choices])
            rewards.append(reward)
        run.finish(sum(rewards), reward=rewards[-1])
    return sum(rewards)


def tuned_score(benchmark: Benchmark, runs: int, seed: int) -> float:
    """Tunes on the training set, and gives the winner's mean over the whole test set."""
    training, test = benchmark.training, benchmark.test
    space = {name: {"choices": each, "dynamic": True} for name, each in training.choices.items()}
    with tempfile.TemporaryDirectory() as folder, dacd.local(folder) as client:
        study = client.study(benchmark.name, space, runs=runs, steps=benchmark.steps, seed=seed)
        for run in study:
            play(training, run)
        return statistics.fmean(play(test, study.deploy(seed=each)) for each in range(len(test)))


def measure(benchmark: Benchmark, runs: int, seeds: int) -> list[str]:
    static, per_instance, optimum = yardsticks(benchmark.test)
    scores = [tuned_score(benchmark, runs, seed) for seed in range(seeds)]
    mean = statistics.fmean(scores)

    def closed(score: float) -> str:
        return f"{(score - static) / (optimum - static):.0%}"

    figures = [f"{score:.3f}" for score in (static, per_instance, mean, optimum)]
    return [benchmark.name, str(runs), *figures, closed(mean), ", ".join(map(closed, scores))]


def print_row(cells: Sequence[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Learns policies on DACBench.")
    parser.add_argument("--runs", type=int, help="a budget in place of each benchmark's own")
    parser.add_argument("--seeds", type=int, default=3, help="studies for each benchmark")
    arguments = parser.parse_args()
    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    for benchmark in benchmarks():
        print_row(measure(benchmark, arguments.runs or benchmark.runs, arguments.seeds))


if __name__ == "__main__":
    main()
