"""Timing a call a few times, and keeping the medians."""

import statistics
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

Work = Callable[[], object]

# Timings go on until there are this many and they took this long, so slow calls get fewer.
ENOUGH = [(1, 1.0), (3, 0.2), (15, 0.05), (101, 0.0)]
# The most timings of a call that changes the history, which has to keep about its size.
FEW = 3


@dataclass
class Row:
    """One thing that is measured, by the size of the history, or under 0 if it has none."""

    values: dict[int, float] = field(default_factory=dict)
    """In seconds, or in `unit`."""
    unit: str | None = None
    peer: str | None = None
    """The row of Optuna's that does the same."""
    limit: float | None = None
    """The seconds that it should take at most, at the usual size."""


Tables = dict[str, dict[str, Row]]


def timed(work: Work) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


@dataclass
class Timer:
    """Fills one size's column of a table."""

    rows: dict[str, Row]
    size: int

    def record(self, what: str, value: float, unit: str | None = None) -> Row:
        row = self.rows.setdefault(what, Row(unit=unit))
        row.values[self.size] = value
        shown = f"{value:10.2f} {unit}" if unit else f"{1e3 * value:10.2f} ms"
        print(f"{self.size or '':>7}{shown}  {what}", file=sys.stderr, flush=True)
        return row

    def sample(
        self,
        once: Callable[[], Mapping[str, float]],
        *,
        before: Work | None = None,
        most: int | None = None,
        peer: str | None = None,
        limit: float | None = None,
    ) -> None:
        """Records the median of each timing that `once` names. `before` prepares each, untimed."""
        most = most or (FEW if before else ENOUGH[-1][0])
        rounds: list[Mapping[str, float]] = []
        began = time.perf_counter()
        while len(rounds) < most and not any(
            len(rounds) >= count and time.perf_counter() - began >= spent for count, spent in ENOUGH
        ):
            if before:
                before()
            rounds.append(once())
        for what in rounds[0]:
            row = self.record(what, statistics.median(timings[what] for timings in rounds))
            row.peer, row.limit = peer, limit

    def time(
        self,
        what: str,
        work: Work,
        *,
        before: Work | None = None,
        most: int | None = None,
        peer: str | None = None,
        limit: float | None = None,
    ) -> None:
        self.sample(lambda: {what: timed(work)}, before=before, most=most, peer=peer, limit=limit)

    def in_turn(self, works: Mapping[str, Work], most: int = FEW) -> None:
        """For calls that undo each other, or that should share any noise."""
        self.sample(lambda: {what: timed(work) for what, work in works.items()}, most=most)
