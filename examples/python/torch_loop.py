"""Tunes a plain torch loop, REINFORCE on CartPole. Stop it and start it again: its run resumes.

It works for the daemon at $DACD_ENDPOINT if that is set, and else on the folder dacd-data.
"""

import argparse
import os
from pathlib import Path
from statistics import fmean

import gymnasium
import torch

import dacd
from dacd.torch import Tuner

SPACE: dict[str, dict[str, object]] = {
    "learning_rate": {"low": 1e-3, "high": 1e-1, "log": True, "dynamic": True},
    "gamma": {"low": 0.9, "high": 0.999, "dynamic": True},
    "width": {"low": 8, "high": 64, "integer": True, "log": True},
}
EPISODES_PER_REPORT = 10


def learn_from_episode(policy: torch.nn.Module, seed: int, gamma: float) -> int:
    """Plays one episode, adds its policy gradient, and returns its length, which is its return."""
    env = gymnasium.make("CartPole-v1")
    observation, _ = env.reset(seed=seed)
    log_probabilities, over = [], False
    while not over:
        logits = policy(torch.as_tensor(observation)).log_softmax(0)
        action = int(logits.exp().multinomial(1))
        log_probabilities.append(logits[action])
        observation, _, terminated, truncated, _ = env.step(action)
        over = terminated or truncated
    # Every step earns 1, so the discounted returns are partial sums of a geometric series.
    returns = (gamma ** torch.arange(len(log_probabilities))).cumsum(0).flip(0)
    advantages = (returns - returns.mean()) / returns.std()
    torch.autograd.backward(-(torch.stack(log_probabilities) * advantages).mean())
    return len(log_probabilities)


def train(run: dacd.Run, episodes: int, checkpoint: Path) -> float:
    torch.manual_seed(run.seed)
    width = run.config["width"]
    policy = torch.nn.Sequential(
        torch.nn.Linear(4, width), torch.nn.Tanh(), torch.nn.Linear(width, 2)
    )
    optimizer = torch.optim.Adam(policy.parameters())
    tuner = Tuner(run)
    tuner.attach(optimizer, lr="learning_rate")

    returns: list[int] = []
    if run.resumed and checkpoint.exists():
        weights, moments, random_state, returns = torch.load(checkpoint)
        policy.load_state_dict(weights)
        optimizer.load_state_dict(moments)
        torch.set_rng_state(random_state)
        print(f"run {run.id} resumes at episode {len(returns)}", flush=True)

    def recent_return() -> float:
        return fmean(returns[-EPISODES_PER_REPORT:] or [0])

    for episode in range(len(returns), episodes):
        if episode % EPISODES_PER_REPORT == 0:
            # Renamed into place, so that a stop in mid-write leaves the previous checkpoint whole.
            state = policy.state_dict(), optimizer.state_dict(), torch.get_rng_state(), returns
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            tuner.report(episode, score=recent_return(), metrics={"return": recent_return()})
            if run.should_stop:
                break
        optimizer.zero_grad()
        returns.append(learn_from_episode(policy, run.seed + episode, run.config["gamma"]))
        optimizer.step()
    tuner.report(len(returns), score=recent_return())
    return recent_return()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--episodes", type=int, default=150)
    parser.add_argument("--checkpoints", type=Path, default=Path("checkpoints"))
    args = parser.parse_args()
    args.checkpoints.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)

    with dacd.connect() if "DACD_ENDPOINT" in os.environ else dacd.local("dacd-data") as client:
        study = client.study("reinforce", SPACE, runs=args.runs, steps=args.episodes)
        for run in study:
            checkpoint = args.checkpoints / f"reinforce-{run.id}.pt"
            with run:
                run.finish(train(run, args.episodes, checkpoint))
            checkpoint.unlink(missing_ok=True)
        print(study.best())


if __name__ == "__main__":
    main()
