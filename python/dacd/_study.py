"""A study: its runs to train, and its results."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from dacd import _native
from dacd._plain import count, plain
from dacd._policy import Policy
from dacd._run import Run

if TYPE_CHECKING:
    from dacd._client import Client


class Best(NamedTuple):
    """The recommended fixed values."""

    config: dict[str, Any]
    score: float
    """Their expected score: a model's estimate or, if `confirmed`, the mean on test seeds."""
    confirmed: bool
    ci: tuple[float, float] | None
    """The 95% interval of the score, if there are enough runs for one."""


class Study:
    """A study on a daemon. Iterating over it gives runs until it is over."""

    def __init__(self, client: Client, native: _native.Study, name: str) -> None:
        self._client = client
        self._native = native
        self.name = name

    def start(self) -> Run | None:
        """The next run, or None once the study is over.

        It waits while open runs could still return budget or open a phase, and through a restart
        of the daemon. Interrupted runs come first, under their old ids.
        """
        native = self._native.start()
        return None if native is None else Run(self._client, native)

    def __iter__(self) -> Iterator[Run]:
        return iter(self.start, None)

    def deploy(self, seed: int = 0, instance: str | None = None) -> Run:
        """A run of the winner, frozen: no exploration, and outside the budget.

        `instance` names one of the study's. For any other, report its features as metrics.
        """
        return Run(self._client, self._native.deploy(count(seed, "seed"), instance))

    def resume(self, run_id: int) -> Run:
        """Takes over a run that has no result yet, such as one whose worker was killed."""
        return Run(self._client, self._native.resume(count(run_id, "run_id")))

    def pause(self) -> None:
        """Starts no more runs, so `start` waits. Those that are training go on."""
        self._native.intervene({"pause": {}})

    def unpause(self) -> None:
        """Ends a pause."""
        self._native.intervene({"unpause": {}})

    def extend(self, runs: int) -> None:
        """Adds runs to the budget."""
        self._native.intervene({"extend": {"runs": count(runs, "runs")}})

    def enqueue(self, values: Mapping[str, Any]) -> None:
        """Has the search try these values next. It chooses any that are left out."""
        self._native.intervene({"enqueue": {"values": plain(values, "values")}})

    def stop(self, run_id: int) -> None:
        """Ends a run. Its `should_stop` is true from its next report on."""
        self._native.intervene({"stop": {"run": count(run_id, "run_id")}})

    def pin(self, values: Mapping[str, Any], run_id: int | None = None) -> list[int]:
        """Holds dynamic values in a run, or in all that are training now, and returns their ids.

        A pinned run's score informs no model.
        """
        pin = {"values": plain(values, "values"), "run": _number(run_id, "run_id")}
        return list(self._native.intervene({"pin": pin})["runs"])

    def unpin(self, run_id: int | None = None) -> None:
        """Lets go of the values pinned in a run, or in all."""
        self._native.intervene({"unpin": {"run": _number(run_id, "run_id")}})

    def delete(self, force: bool = False) -> None:
        """Deletes the study for good. With `force`, runs may be training."""
        self._native.delete(force)

    def best(self) -> Best:
        """The recommended fixed values, and their expected score."""
        return Best(**self._native.best())

    def summary(self) -> dict[str, Any]:
        """What `dacd show --json` gives, the confirmation included."""
        return self._native.summary()

    def runs(self) -> list[dict[str, Any]]:
        """The history in starting order. `pandas.json_normalize` makes a table of it."""
        return self._native.runs()

    def deployments(self) -> list[dict[str, Any]]:
        """The runs that `deploy` gave, as `runs` lists the others."""
        return self._native.deployments()

    def reports(self, run_id: int) -> list[dict[str, Any]]:
        """Each `report` of a run, with the dynamic values `sent` back."""
        return self._native.reports(count(run_id, "run_id"))

    def explain(self) -> dict[str, Any]:
        """Which parameters matter, as `dacd explain --json` gives it."""
        return self._native.explain()

    def examine(
        self,
        out: str | os.PathLike[str] | None = None,
        *,
        above: float | None = None,
        pairs: Sequence[tuple[str, str]] = (),
        pool: Sequence[Study] = (),
    ) -> dict[str, Any]:
        """Every analysis as data, and with `out` as figures there, as `dacd explain --out` gives.

        `above` is the score from which runs count as the best, and `pool` adds other studies' runs.
        """
        folder = None if out is None else os.fspath(out)
        return self._native.examine([other._native for other in pool], above, list(pairs), folder)

    def refine(self, apply: bool = False) -> list[dict[str, Any]]:
        """A proposal for each parameter's bounds. With `apply` they are made."""
        return self._native.refine(apply)

    def undo_refinement(self, parameter: str | None = None) -> list[dict[str, Any]]:
        """Takes back the latest refinement, or that of one parameter, and returns the moves."""
        return self._native.undo_refinement(parameter)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Writes the runs as CSV, or to a `.jsonl` file with their reports."""
        data = self._native.export(os.fspath(path).endswith((".jsonl", ".json")))
        with open(path, "wb") as file:
            file.write(data)

    def write_report(self, path: str | os.PathLike[str]) -> None:
        """Writes the dashboard's views as one HTML file that opens offline."""
        text = self._client._native.report(self.name)
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)

    def schedule(
        self, *, version: int | None = None, run: int | None = None, instance: str | None = None
    ) -> dict[str, Any]:
        """What a policy does over training, as `dacd schedule --json` gives it.

        By default it is the best policy, winner or not, over all its runs.
        """
        select = {"version": _number(version, "version"), "run": _number(run, "run")}
        return self._native.schedule({**select, "instance": instance})

    def versions(self) -> list[dict[str, Any]]:
        """The stored versions of its policy, oldest first."""
        return self._native.versions()

    def policy(self, version: int | None = None) -> Policy:
        """The winner, or another version, to keep and to run with no daemon.

        If no policy beat the best fixed values, the winner holds those.
        """
        return Policy(self._native.policy(_number(version, "version")))

    def __reduce__(self) -> tuple[Any, ...]:
        return self._client.study, (self.name,)

    def __repr__(self) -> str:
        return f"<dacd.Study {self.name!r}>"


def _number(value: int | None, place: str) -> int | None:
    return None if value is None else count(value, place)
