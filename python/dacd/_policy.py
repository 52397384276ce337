"""A learned policy, to keep and to run with no daemon."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, SupportsFloat

from dacd import _native
from dacd._plain import count, number
from dacd._run import Run


class Policy:
    """A policy from `study.policy()` or from a file. It holds all that it needs."""

    def __init__(self, native: _native.Policy) -> None:
        self._native = native

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Policy:
        """Reads a file written by `save` or by `dacd policy --out`."""
        return cls(_native.Policy.load(os.fspath(path)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it as JSON."""
        with open(path, "w", encoding="utf-8") as file:
            file.write(self._native.to_json())

    def start(
        self,
        seed: int = 0,
        *,
        features: Mapping[str, SupportsFloat] | None = None,
        steps: int | None = None,
    ) -> Run:
        """A run that this policy steers, as `deploy` would give, but recorded nowhere.

        `features` describe the problem at hand. With `steps`, the policy's schedule is stretched
        over a run of that length.
        """
        known = {name: number(v, f"features.{name}") for name, v in (features or {}).items()}
        length = None if steps is None else count(steps, "steps")
        pilot = self._native.start({"features": known, "steps": length})
        dynamic, usual = self._native.describe()
        assignment = {
            "run": {"id": 0},
            "seed": count(seed, "seed"),
            "phase": "deploy",
            "steps": length or usual,
            "instance": None,
            "features": known,
            "policy": None,
            "config": pilot.config(),
            "dynamic": dynamic,
            "member": False,
            "resumed": False,
        }
        return Run(None, _Unrecorded(pilot, assignment))

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_json, (self._native.to_json(),)

    def __repr__(self) -> str:
        return f"<dacd.Policy for {', '.join(self._native.describe()[0])}>"


def _from_json(text: str) -> Policy:
    return Policy(_native.Policy.from_json(text))


class _Unrecorded:
    """Stands in for the daemon's side of a run. No history is kept, so endings go nowhere."""

    def __init__(self, pilot: _native.Pilot, assignment: dict[str, Any]) -> None:
        self._pilot = pilot
        self._assignment = assignment

    def assignment(self) -> dict[str, Any]:
        return self._assignment

    def report(self, report: object) -> tuple[dict[str, Any], bool, None]:
        return self._pilot.report(report), False, None

    def checkpointed(self) -> None:
        pass

    def finish(self, score: float, reward: float | None) -> None:
        pass

    def fail(self, cause: str) -> None:
        pass

    def interrupt(self, cause: str) -> None:
        pass
