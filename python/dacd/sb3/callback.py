"""The callback: when a model reports, is evaluated and takes new values, and how its run ends."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import gymnasium
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from dacd import InvalidError, Run
from dacd.sb3.measure import Evaluation, metrics_of
from dacd.sb3.routing import route
from dacd.sb3.settings import Setting

# A policy acts only at reports, and its course has four knots, so this many trace it closely.
REPORTS = 20
# Evaluations cost whole episodes, and only the last one decides the run's score.
EVALUATIONS = 4


class Callback(BaseCallback):
    """Applies a run's values to SAC, PPO or DQN, reports as it trains, and finishes the run.

    A parameter that would have no effect raises `InvalidError` before the first step.

    Args:
        run: The run that this training belongs to.
        eval_env: The score is the deterministic policy's mean return on this environment.
        episodes: The length of one such evaluation.
        evaluate: Gives the score in place of `eval_env`. With neither, the score is the mean
            return of recent training episodes.
        setters: Routes parameters to functions or `Setting`s of your own.
        own: Parameters that your script applies itself, from `run.config`.
        metrics: Gives further metrics at each report.
        report_every: Steps between reports; a twentieth of the run by default.
        evaluate_every: Steps between evaluations; a quarter of the run by default.
        finish: Whether the end of `learn` finishes the run. Either way, `score` holds the result.
    """

    def __init__(
        self,
        run: Run,
        eval_env: gymnasium.Env[Any, Any] | VecEnv | None = None,
        *,
        episodes: int = 10,
        evaluate: Callable[[BaseAlgorithm], float] | None = None,
        setters: Mapping[str, Setting | Callable[[Any], object]] | None = None,
        own: Collection[str] = (),
        metrics: Callable[[], Mapping[str, float]] = dict,
        report_every: int | None = None,
        evaluate_every: int | None = None,
        finish: bool = True,
    ) -> None:
        super().__init__()
        if eval_env is not None and evaluate is not None:
            raise InvalidError("eval_env and evaluate both give the score; pass one of them")
        counts = dict(episodes=episodes, report_every=report_every, evaluate_every=evaluate_every)
        for name, count in counts.items():
            if count is not None and count < 1:
                raise InvalidError(f"{name}: {count} is too few; it must be at least 1")
        self.run = run
        self.score: float | None = None
        self._eval_env, self._episodes, self._evaluate = eval_env, episodes, evaluate
        self._setters = {
            name: setter if isinstance(setter, Setting) else Setting(setter)
            for name, setter in (setters or {}).items()
        }
        self._own = [own] if isinstance(own, str) else list(own)
        self._metrics, self._finish = metrics, finish
        self._report_every, self._evaluate_every = report_every, evaluate_every
        self._routes: dict[str, Setting] = {}
        self._reported_at: int | None = None
        self._stopping = False

    def _on_training_start(self) -> None:
        self._routes = route(self.model, self.run, self._setters, self._own)
        if self._eval_env is not None:
            self._evaluate = Evaluation(self.model, self._eval_env, self._episodes, self.run.seed)
        # A `learn` that continues another starts where that one made its last report.
        if self._reported_at != self.model.num_timesteps:
            self._report(self._measure(), score=None, applied={})
        self._apply()

    def _on_rollout_start(self) -> None:
        # Between an update and the next rollout, the optimiser shows the rate that it used, and
        # new values hold for a whole rollout and for the update that learns from it.
        if self._is_due(self._report_every, REPORTS):
            self._report_training(evaluate=self._is_due(self._evaluate_every, EVALUATIONS))
            self._apply()

    def _on_step(self) -> bool:
        return not self._stopping

    def _on_training_end(self) -> None:
        # Training that a signal cut short has no result, and no time to spare for an evaluation.
        if self.run.signalled and self.model.num_timesteps < self.locals["total_timesteps"]:
            return
        self._report_training(evaluate=True)
        if not self._finish:
            return
        if self.score is None:
            raise InvalidError(
                "the run has no score, since no training episode was seen to end; pass eval_env or "
                "evaluate, or wrap a vector environment in VecMonitor"
            )
        self.run.finish(self.score)

    def _is_due(self, every: int | None, times: int) -> bool:
        """Whether a multiple of the interval was passed, so that late reports do not add up."""
        every = every or max(1, (self.run.steps or self.locals["total_timesteps"]) // times)
        return bool(self.model.num_timesteps // every > (self._reported_at or 0) // every)

    def _measure(self) -> dict[str, float]:
        # A tuned entropy weight is logged too, and a policy should not react to its own output.
        found = {name: x for name, x in metrics_of(self.model).items() if name not in self._routes}
        return found | dict(self._metrics())

    def _report_training(self, *, evaluate: bool) -> None:
        metrics = self._measure()
        read = {name: each.read() for name, each in self._routes.items() if each.read}
        if self._evaluate is None:
            score = metrics.get("episode_return")
        else:
            score = self._evaluate(self.model) if evaluate else None
        if score is not None:
            self.score = float(score)
        self._report(metrics, score, {name: x for name, x in read.items() if x is not None})

    def _report(
        self, metrics: dict[str, float], score: float | None, applied: dict[str, Any]
    ) -> None:
        self._reported_at = self.model.num_timesteps
        self.run.report(self._reported_at, score=score, metrics=metrics, applied=applied)
        self._stopping = self.run.should_stop

    def _apply(self) -> None:
        config = self.run.config
        for name, setting in self._routes.items():
            setting.write(config[name])
