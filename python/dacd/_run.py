"""One run, from the worker's side."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn, SupportsFloat

from dacd import _native
from dacd._plain import count, mapping, number, plain
from dacd._signals import SignalWatch
from dacd.errors import Error, InvalidError

if TYPE_CHECKING:
    from dacd._client import Client
    from dacd._policy import _Unrecorded


class Run:
    """A run to train. Use it in a `with` block, so that however it ends is recorded.

    Leaving the block by an exception, or without `finish`, marks it failed. Ctrl-C and SIGTERM
    mark it interrupted instead, and the study hands it out again.
    """

    id: int
    """Its number in the study. It stays the same when the run is resumed."""
    seed: int
    """The seed to train with."""
    phase: str
    """`search`, `control`, `confirm` or `deploy`."""
    steps: int | None
    """Its length, if its instance or its study declares one."""
    instance: str | None
    """The name of the instance to train on, if the study lists any."""
    features: dict[str, float]
    """That instance's features. The policy knows them, so they need not be reported."""
    version: int | None
    """The version of the study's policy that steers it, if one does."""
    config: dict[str, Any]
    """Every parameter's current value. It follows `report`."""
    dynamic: frozenset[str]
    """The names of the parameters that may change while it trains."""
    resumed: bool
    """Whether it was started before, so that there may be a checkpoint to load."""
    member: bool
    """Whether it trains in a population, and so needs `checkpoints` and a score in its reports."""
    should_stop: bool
    """Whether the daemon has no more use for it. If so, `finish` it with its score so far."""

    def __init__(self, client: Client | None, native: _native.Run | _Unrecorded) -> None:
        self._client = client
        self._native = native
        self._pid = os.getpid()
        self._signals: SignalWatch | None = None
        assignment = native.assignment()
        self.id = assignment["run"]["id"]
        self.seed = assignment["seed"]
        self.phase = assignment["phase"]
        self.steps = assignment["steps"]
        self.instance = assignment["instance"]
        self.features = assignment["features"]
        self.version = assignment["policy"]
        self.config = assignment["config"]
        self.dynamic = frozenset(assignment["dynamic"])
        self.resumed = assignment["resumed"]
        self.member = assignment["member"]
        self.should_stop = False
        self._handlers: dict[str, Callable[[str], object]] = {}
        if client is not None:
            client._runs.add(self)

    @property
    def signalled(self) -> str | None:
        """`"Ctrl-C"` or `"SIGTERM"`, if one has come inside the `with` block."""
        return None if self._signals is None else self._signals.seen

    def checkpoints(self, save: Callable[[str], object], load: Callable[[str], object]) -> None:
        """Says how to save the agent's whole state under a name, and how to take over a saved one.

        In population training `report` calls them. A name is safe as a file's, and what is saved
        must be readable by every worker.
        """
        self._handlers = {"save": save, "load": load}

    def report(
        self,
        step: SupportsFloat,
        *,
        score: SupportsFloat | None = None,
        reward: SupportsFloat | None = None,
        metrics: Mapping[str, SupportsFloat | None] | None = None,
        applied: Mapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        """Reports progress, and returns every parameter's current value.

        `score` is the objective now, `reward` what was earned since the previous report, `metrics`
        the state that a policy may react to, and `applied` what really took effect since the
        previous report, where that differs from what was sent. If the daemon is slow or gone, the
        last values come back, and the report is delivered later.
        """
        measured = mapping({} if metrics is None else metrics, "metrics", '{"loss": 0.3}')
        report = {
            "step": count(step, "step"),
            "score": None if score is None else number(score, "score"),
            "reward": None if reward is None else number(reward, "reward"),
            "metrics": {
                name: number(value, f"metrics.{name}")
                for name, value in measured.items()
                if value is not None
            },
            "applied": plain(applied or {}, "applied"),
        }
        values, self.should_stop, checkpoint = self._native.report(report)
        for action, name in (checkpoint or {}).items():
            if not self._handlers:
                raise InvalidError(
                    "this run trains in a population; call run.checkpoints(save, load) first"
                )
            self._handlers[action](name)
            self._native.checkpointed()
        self.config = dict(values)
        return values

    def finish(self, score: SupportsFloat, reward: SupportsFloat | None = None) -> None:
        """Ends the run with its final score. NaN or infinity marks it failed, and is no error."""
        last_reward = None if reward is None else number(reward, "reward")
        self._native.finish(number(score, "score"), last_reward)

    def fail(self, cause: str) -> None:
        """Ends the run as failed. It spends budget, and counts against its configuration."""
        self._native.fail(_printable(cause))

    def interrupt(self, cause: str = "it was interrupted") -> None:
        """Ends the run through no fault of its own. The study hands it out again."""
        self._native.interrupt(_printable(cause))

    def _abandon(self, error: BaseException | None) -> None:
        """Ends the run unless it has ended. A forked child's leaving ends nothing."""
        if os.getpid() != self._pid:
            return
        # Nothing may hide the exception that is on its way, least of all a KeyboardInterrupt.
        with suppress(Error):
            if self.signalled:
                self.interrupt(self.signalled)
            elif isinstance(error, KeyboardInterrupt):
                self.interrupt("Ctrl-C")
            elif error is None:
                self.fail("it was left unfinished")
            else:
                import traceback  # Only now, since it is slow to import.

                self.fail("".join(traceback.format_exception(error)).rstrip())

    def __enter__(self) -> Run:
        self._signals = SignalWatch()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self._abandon(error)
        finally:
            if self._signals is not None:
                self._signals.stop()

    def __reduce__(self) -> NoReturn:
        raise InvalidError("a run cannot go to another process; pass the study, and start it there")

    def __repr__(self) -> str:
        return f"<dacd.Run {self.id} ({self.phase}) {self.config}>"


def _printable(cause: object) -> str:
    return str(cause).encode(errors="backslashreplace").decode()
