"""Reads a training model's metrics, and evaluates it."""

import copy
import math
from statistics import fmean
from typing import Any

import gymnasium
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, unwrap_vec_normalize

from dacd import InvalidError

# These are logged beside the losses, but only echo the clock or a setting. A policy has room for
# few metrics, and would learn nothing from them.
ECHOES = frozenset({"n_updates", "learning_rate", "clip_range", "clip_range_vf"})


def metrics_of(model: BaseAlgorithm) -> dict[str, float]:
    """Recent episodes and the latest update. Call it before the logger's next dump clears that."""
    metrics = {}
    if episodes := model.ep_info_buffer:
        metrics["episode_return"] = fmean(episode["r"] for episode in episodes)
        metrics["episode_length"] = fmean(episode["l"] for episode in episodes)
    if successes := model.ep_success_buffer:
        metrics["success_rate"] = fmean(map(float, successes))
    for key, value in model.logger.name_to_value.items():
        section, _, name = key.partition("/")
        # Subclasses log histograms and text here too.
        scalar = isinstance(value, int | float) or getattr(value, "shape", None) == ()
        if section == "train" and name not in ECHOES and scalar and math.isfinite(value):
            metrics[name] = float(value)
    return metrics


class Evaluation:
    """The deterministic policy's mean return, on the same episodes each time."""

    def __init__(
        self, model: BaseAlgorithm, env: gymnasium.Env[Any, Any] | VecEnv, episodes: int, seed: int
    ) -> None:
        self._env = env if isinstance(env, VecEnv) else DummyVecEnv([lambda: env])
        self._episodes = episodes
        self._seed = seed + model.n_envs  # Training takes the seeds below this.
        self._source = model.get_vec_normalize_env()
        self._normalizer = unwrap_vec_normalize(self._env)
        if _shares_an_env(self._env, model.get_env()):
            raise InvalidError("eval_env: the model trains on it; make a second environment")
        if self._source is not None and self._source.norm_obs and self._normalizer is None:
            raise InvalidError(
                "eval_env: the model trains under VecNormalize; wrap this in one too"
            )

    def __call__(self, model: BaseAlgorithm) -> float:
        if self._normalizer is not None:
            self._normalizer.training = self._normalizer.norm_reward = False
            if self._source is not None and self._source.norm_obs:
                self._normalizer.obs_rms = copy.deepcopy(self._source.obs_rms)
        self._env.seed(self._seed)
        mean, _ = evaluate_policy(model, self._env, self._episodes, warn=False)
        assert not isinstance(mean, list), "only `return_episode_rewards` gives lists"
        return float(mean)


def _shares_an_env(first: VecEnv, second: VecEnv | None) -> bool:
    def cores(env: VecEnv) -> set[int]:
        inner = env.unwrapped
        if isinstance(inner, DummyVecEnv):
            return {id(each.unwrapped) for each in inner.envs}
        return {id(inner)}

    return second is not None and not cores(first).isdisjoint(cores(second))
