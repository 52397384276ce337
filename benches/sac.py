"""SAC updates per second on one core, or on a GPU: dacd beside SBX and Stable-Baselines3.

Run `benches/run sac`. It ends by saying which targets are met. For the paper's sizes on a
GPU, run `python benches/sac.py --cuda` where the peers have CUDA builds of PyTorch and JAX.

The peers are timed on gradient steps alone, without compilation, in several ways of
calling them; a target counts against the fastest. dacd's time also includes acting
and stepping a maze.
"""

import argparse
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple


class Size(NamedTuple):
    """The hidden layers, and the batch."""

    width: int
    depth: int
    batch: int

    def __str__(self) -> str:
        return f"{self.depth} of {self.width}/{self.batch}"


SIZES = [Size(64, 2, 128), Size(256, 2, 256)]
# The largest networks of the paper's three tables.
PAPER_SIZES = [Size(1024, 3, 1000), Size(800, 4, 1000), Size(800, 8, 1000)]
# How many times as fast as each peer dacd has to be, at a size.
TARGETS = [(SIZES[0], "SBX", 7.0), (SIZES[1], "SBX", 1.3), (SIZES[0], "Stable-Baselines3", 20.0)]
ROUNDS = 5
SECONDS = 1.5
# The point maze's: position, velocity and goal; a force along each axis.
OBSERVATIONS, ACTIONS = 6, 2
STORED_TRANSITIONS = 2000

BENCH = ["cargo", "bench", "--quiet", "--bench", "updates"]
BENCHES = {
    "cpu": [*BENCH, "--workspace"],
    "cuda": [".ci/libtorch", "--cuda", *BENCH, "--package", "dacd-pcl", "--features", "torch"],
}

# One timing, in updates per second.
Timer = Callable[[], float]


def time_dacd(size: Size, device: str) -> float:
    command = [*BENCHES[device], "--", *map(str, size), str(SECONDS), f"--{device}"]
    return float(subprocess.check_output(command, text=True))


def peer_model(algorithm: Any, size: Size, device: str, **policy: Any) -> Any:
    """A peer's SAC with a filled replay buffer, ready for `train`."""
    import gymnasium
    import numpy as np

    class Noise(gymnasium.Env[Any, Any]):  # type: ignore[misc, unused-ignore]
        observation_space = gymnasium.spaces.Box(-1.0, 1.0, (OBSERVATIONS,))
        action_space = gymnasium.spaces.Box(-1.0, 1.0, (ACTIONS,))

        def reset(self, **_: Any) -> Any:
            return np.zeros(OBSERVATIONS, np.float32), {}

        def step(self, action: Any) -> Any:
            return self.observation_space.sample(), float(action[0]), False, False, {}

    model = algorithm(
        "MlpPolicy",
        Noise(),
        batch_size=size.batch,
        buffer_size=STORED_TRANSITIONS,
        learning_starts=STORED_TRANSITIONS,
        policy_kwargs={"net_arch": [size.width] * size.depth, **policy},
        device=device,
        seed=0,
    )
    return model.learn(STORED_TRANSITIONS)


def peer_timer(model: Any, steps: int, wait: Callable[[Any], object]) -> Timer:
    """Times calls of `steps` gradient steps, after one that compiles and warms up."""

    def train() -> None:
        model.train(gradient_steps=steps, batch_size=model.batch_size)

    def timer() -> float:
        start, updates = time.perf_counter(), 0
        while time.perf_counter() - start < SECONDS:
            train()
            updates += steps
        wait(model)
        return updates / (time.perf_counter() - start)

    train()
    wait(model)
    return timer


def sbx_timers(size: Size, device: str) -> dict[str, Timer]:
    """SBX compiles all the steps of a call into one loop, so many are faster than one."""
    import jax
    import sbx

    def wait(model: Any) -> object:
        return jax.block_until_ready(model.policy.actor_state)  # type: ignore[no-untyped-call, unused-ignore]

    model = peer_model(sbx.SAC, size, device)
    return {f"{steps} a call": peer_timer(model, steps, wait) for steps in (1, 256)}


def sb3_timers(size: Size, device: str) -> dict[str, Timer]:
    """PyTorch has three implementations of Adam."""
    import stable_baselines3
    import torch

    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)
    adams = {"default": {}, "foreach": {"foreach": True}, "fused": {"fused": True}}
    timers = {}
    # `train` ends by reading its losses, so little is left to wait for on a GPU.
    for name, adam in adams.items():
        model = peer_model(stable_baselines3.SAC, size, device, optimizer_kwargs=adam)
        timers[f"{name} Adam"] = peer_timer(model, 32, lambda _: None)
    return timers


def measure(size: Size, device: str) -> dict[tuple[str, str], float]:
    """The median rate of each library and way. They take turns, to share any noise."""
    libraries: dict[str, dict[str, Timer]] = {
        "dacd": {"": partial(time_dacd, size, device)},
        "SBX": sbx_timers(size, device),
        "Stable-Baselines3": sb3_timers(size, device),
    }
    timers = {(name, way): timer for name, ways in libraries.items() for way, timer in ways.items()}
    rounds = [{key: timer() for key, timer in timers.items()} for _ in range(ROUNDS)]
    return {key: statistics.median(rates[key] for rates in rounds) for key in timers}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuda", action="store_true", help="the paper's sizes, on a GPU")
    on_gpu = parser.parse_args().cuda
    device = "cuda" if on_gpu else "cpu"
    subprocess.run([*BENCHES[device], "--no-run"], check=True)
    # Before the peers are imported, since they size their thread pools and take GPU memory then.
    os.environ.update(JAX_PLATFORMS=device, XLA_PYTHON_CLIENT_PREALLOCATE="false")
    if not on_gpu:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        os.environ.update(OMP_NUM_THREADS="1")

    results = {size: measure(size, device) for size in (PAPER_SIZES if on_gpu else SIZES)}
    print(f"{'layers/batch':16}{'library':32}{'updates/s':>10}{'dacd is':>9}")
    for size, rates in results.items():
        for key, rate in rates.items():
            print(f"{size!s:16}{' '.join(key):32}{rate:10.0f}{rates['dacd', ''] / rate:8.1f}x")

    for size, peer, target in [] if on_gpu else TARGETS:
        rates = results[size]
        fastest = max(rate for (name, _), rate in rates.items() if name == peer)
        ratio = rates["dacd", ""] / fastest
        verdict = "MISSED" if ratio < target else "met"
        print(f"target of {target:g}x {peer} at its fastest, {size}: {verdict}, {ratio:.1f}x")


if __name__ == "__main__":
    main()
