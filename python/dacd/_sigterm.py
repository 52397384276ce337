"""Lets a run see SIGTERM, with which schedulers such as Slurm take a job's machine away."""

import os
import signal
from types import FrameType


class SigtermWatch:
    """Notes SIGTERM, and turns the default of dying on the spot into `SystemExit`.

    A handler of the program's own is still called, and decides what happens.
    """

    def __init__(self) -> None:
        self.seen = False
        self._pid = os.getpid()
        self._previous = signal.getsignal(signal.SIGTERM)
        # None stands for a handler written in C, which could not be called or put back.
        if self._previous not in (signal.SIG_IGN, None):
            self._install(self._handle)

    def stop(self) -> None:
        """Puts the earlier handler back, unless the program has set another meanwhile."""
        if signal.getsignal(signal.SIGTERM) == self._handle:
            self._install(self._previous)

    def _install(self, handler: object) -> None:
        try:
            signal.signal(signal.SIGTERM, handler)  # type: ignore[arg-type]
        except ValueError:
            return  # Only the main thread can handle signals.

    def _handle(self, number: int, frame: FrameType | None) -> None:
        self.seen = True
        if callable(self._previous):
            self._previous(number, frame)
        elif os.getpid() == self._pid:
            raise SystemExit(128 + number)
        else:
            # A forked child, such as a vector environment's, dies as it would have without dacd.
            self.stop()
            signal.raise_signal(number)
