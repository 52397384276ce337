"""Connects plain torch optimisers to a run, and records the values that their steps really used."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor
from torch.optim import Optimizer

from dacd import InvalidError, Run

__all__ = ["Tuner"]

# Adam and its relatives keep these two as the pair `betas`.
BETAS = ("beta1", "beta2")

Group = dict[str, Any]


class Tuner:
    """Sets a run's values in optimisers just before each of their steps.

    So neither a script's own annealing nor `load_state_dict` can undo them. With `override=False`
    it sets nothing: the script has the last word, and the history still shows what was used.
    """

    def __init__(self, run: Run, *, override: bool = True) -> None:
        self.run = run
        self._override = override
        self._applied: dict[str, Any] = {}

    def attach(self, optimizer: Optimizer, /, *, group: int | None = None, **options: str) -> None:
        """Ties options to the study's parameters, as in `attach(adam, lr="learning_rate")`.

        They apply to the parameter group at the index `group`, or else to all groups.
        """

        def groups() -> list[Group]:
            # Looked up each time, since `load_state_dict` replaces the groups.
            return optimizer.param_groups if group is None else [optimizer.param_groups[group]]

        def before_step(*_: object) -> None:
            config = self.run.config
            for option, name in options.items():
                for each in groups():
                    _write(each, option, config[name])

        def after_step(*_: object) -> None:
            for option, name in options.items():
                self._applied[name] = _read(groups()[0], option)

        count = len(optimizer.param_groups)
        if group is not None and not -count <= group < count:
            raise InvalidError(f"group: there is no group {group}; the optimiser has {count}")
        _check(options, groups()[0], self.run.config)
        if self._override:
            optimizer.register_step_pre_hook(before_step)
        optimizer.register_step_post_hook(after_step)

    def report(
        self,
        step: int,
        *,
        score: float | None = None,
        reward: float | None = None,
        metrics: Mapping[str, float] | None = None,
        applied: Mapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        """As `Run.report`, adding what each optimiser's latest step since the last report used."""
        used = self._applied | dict(applied or {})
        values = self.run.report(step, score=score, reward=reward, metrics=metrics, applied=used)
        self._applied.clear()
        return values


def _check(options: Mapping[str, str], group: Group, config: Mapping[str, Any]) -> None:
    if not options:
        raise InvalidError('attach: nothing to tune; name an option, as in lr="learning_rate"')
    known = [key for key in group if key not in ("params", "param_names", "betas")]
    known += BETAS if "betas" in group else ()
    for option, name in options.items():
        if option not in known:
            raise InvalidError(
                f"{option}: the optimiser has no such option; it has {', '.join(known)}"
            )
        if name not in config:
            raise InvalidError(
                f"{option}: the study has no parameter {name!r}; it has {', '.join(config)}"
            )


def _held(group: Group, option: str) -> Any:
    return group[option] if option in group else group["betas"][BETAS.index(option)]


def _read(group: Group, option: str) -> Any:
    held = _held(group, option)
    return held.item() if isinstance(held, Tensor) else held


def _write(group: Group, option: str, value: Any) -> None:
    held = _held(group, option)
    if isinstance(held, Tensor):
        held.fill_(value)  # A compiled step keeps a reference to this very tensor.
    elif option in group:
        group[option] = value
    else:
        first, second = group["betas"]
        group["betas"] = (value, second) if option == BETAS[0] else (first, value)
