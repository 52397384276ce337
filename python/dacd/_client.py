"""Connecting to a daemon, and opening studies."""

from __future__ import annotations

import atexit
import os
import sys
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dacd import _native
from dacd._plain import count, mapping, plain
from dacd._run import Run
from dacd._study import Study
from dacd.errors import InvalidError

_clients: weakref.WeakSet[Client] = weakref.WeakSet()


class Client:
    """A connection to a daemon, made by `connect` or `local`.

    Threads and forked processes may share it, and a pickled copy connects anew.
    """

    def __init__(self, native: _native.Client, recipe: tuple[Callable[..., Client], Any]) -> None:
        self._native = native
        self._recipe = recipe
        self._runs: weakref.WeakSet[Run] = weakref.WeakSet()
        _clients.add(self)

    @property
    def endpoint(self) -> str:
        """Where the daemon listens."""
        return self._native.endpoint()

    def study(
        self,
        name: str,
        space: Mapping[str, Any] | None = None,
        *,
        update: bool = False,
        **keys: Any,
    ) -> Study:
        """Creates a study, or joins it if it was declared the same way.

        `keys` are those of a study file: `runs`, `direction`, `steps`, `seed`, `constraints` and so
        on. A study that differs is a `ConflictError`, unless `update` is true. With a name alone,
        it joins the study whatever its spec.
        """
        if space is None:
            if keys or update:
                raise InvalidError("give the space too, or only the name to join a study as it is")
            return Study(self, self._native.join(name), name)
        spec = _spec(name, space, keys)
        return Study(self, self._native.open_study(spec, update), name)

    def studies(self) -> list[dict[str, Any]]:
        """How far each study is."""
        return self._native.studies()

    def import_history(
        self,
        path: str | os.PathLike[str],
        study: str,
        *,
        objective: str | int | None = None,
        direction: str | None = None,
        from_study: str | None = None,
        parameters: Sequence[str] = (),
        any_length: bool = False,
    ) -> dict[str, Any]:
        """Adds another tuner's history to a study, as `dacd import` does, and says what it did."""
        hints = {
            "objective": None if objective is None else str(objective),
            "direction": direction,
            "from_study": from_study,
            "parameters": [parameters] if isinstance(parameters, str) else list(parameters),
            "any_length": any_length,
        }
        return self._native.import_history(os.fspath(path), study, hints)

    def compare(self, *names: str) -> dict[str, Any]:
        """Studies side by side, as `dacd compare --json` gives them."""
        return self._native.compare(list(names))

    def dashboard(self, study: str | None = None) -> str:
        """Has the daemon serve the dashboard, and returns its link."""
        return self._native.dashboard(study)

    def status(self) -> dict[str, Any]:
        """How the daemon is doing, as `dacd status --json` gives it."""
        return self._native.status()

    def close(self) -> None:
        """Ends the runs left open, and disconnects. Leaving Python does the same."""
        # Python keeps the exception that is ending the program here.
        self._close(getattr(sys, "last_value", None))

    def _close(self, error: BaseException | None) -> None:
        for run in list(self._runs):
            run._abandon(error)
        self._native.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._close(error)

    def __reduce__(self) -> tuple[Callable[..., Client], Any]:
        return self._recipe

    def __repr__(self) -> str:
        return f"<dacd.Client of {self.endpoint}>"


def _spec(name: str, space: Mapping[str, Any], keys: Mapping[str, Any]) -> dict[str, Any]:
    """A study as its file would have it. A key that is None gets its default."""
    for parameter, declared in mapping(space, "space", '{"x": {"low": 0, "high": 1}}').items():
        mapping(declared, f"space.{parameter}", '{"low": 0, "high": 1} or {"choices": [1, 2]}')
    given = {"space": space, **keys}
    spec = {key: plain(value, key) for key, value in given.items() if value is not None}
    for key in ("runs", "steps", "seed", "seeds", "generations"):
        if key in spec:
            spec[key] = count(spec[key], key)
    if isinstance(spec.get("constraints"), str):
        spec["constraints"] = [spec["constraints"]]
    return {"name": name, **spec}


def connect(endpoint: str | None = None, key: str | os.PathLike[str] | None = None) -> Client:
    """Connects to a running daemon: by default `$DACD_ENDPOINT`, or else the one it finds.

    That is this user's own, or else the system's service.

    A `tcp://` endpoint needs `key`, a file from `dacd keys add`; by default `$DACD_KEY`.
    """
    # Resolved here, so that a pickled copy works where the environment is another.
    key = key or os.environ.get("DACD_KEY")
    key = os.path.abspath(os.path.expanduser(key)) if key else None
    native = _native.Client.connect(endpoint, key)
    return Client(native, (connect, (native.endpoint(), key)))


def local(folder: str | os.PathLike[str]) -> Client:
    """Works on a data folder, with no service to start.

    If the folder has no daemon, this client runs one for as long as it lives. Other processes of
    this machine may use the folder too, and one of them takes over when this one leaves.
    """
    folder = os.path.abspath(os.path.expanduser(folder))
    return Client(_native.Client.local(folder, program()), (local, (folder,)))


def program() -> list[str]:
    """A command line that runs this very package's `dacd` command, wherever it is installed."""
    root = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    code = (
        "import sys; sys.path[:] = [*filter(None, sys.path), sys.argv.pop(1)]; "
        "from dacd.__main__ import main; main()"
    )
    return [sys.executable, "-S", "-c", code, root]


@atexit.register
def _close_all() -> None:
    for client in list(_clients):
        client.close()
