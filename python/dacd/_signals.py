"""Lets a run see Ctrl-C, and the SIGTERM with which schedulers take a job's machine away."""

import os
import signal
from contextlib import suppress
from types import FrameType
from typing import Any

_NAMES = {signal.SIGINT: "Ctrl-C", signal.SIGTERM: "SIGTERM"}


class SignalWatch:
    """Notes these signals, and turns the default of dying on the spot into `SystemExit`.

    A handler that was there before is still called, and decides what happens.
    """

    def __init__(self) -> None:
        self.seen: str | None = None
        self._pid = os.getpid()
        self._previous = {number: signal.getsignal(number) for number in _NAMES}
        for number, previous in self._previous.items():
            # None stands for a handler written in C, which could not be called or put back.
            if previous not in (signal.SIG_IGN, None):
                _install(number, self._handle)

    def stop(self) -> None:
        """Puts the earlier handlers back, unless the program has set others meanwhile."""
        for number, previous in self._previous.items():
            if signal.getsignal(number) == self._handle:
                _install(number, previous)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        self.seen = _NAMES[signal.Signals(number)]
        previous = self._previous[signal.Signals(number)]
        if callable(previous):
            previous(number, frame)
        elif os.getpid() == self._pid:
            raise SystemExit(128 + number)
        else:
            # A forked child, such as a vector environment's, dies as it would have without dacd.
            self.stop()
            signal.raise_signal(number)


def _install(number: int, handler: Any) -> None:
    # Only the main thread can handle signals.
    with suppress(ValueError):
        signal.signal(number, handler)
