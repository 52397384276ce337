"""The figures as Markdown tables, and a list of the worst of them."""

import math
from collections.abc import Iterable, Iterator

from timing import Row, Tables

OPTUNA = "Optuna"
TIMES = "\N{MULTIPLICATION SIGN}"
# How many of the slowest and of the steepest rows are listed.
WORST = 6
# Growth to less than this many seconds is mostly noise, and harms nobody.
NOTICEABLE = 0.01


def figure(value: float) -> str:
    """With two significant digits, or all that are before the point."""
    return f"{value:,.{max(0, 1 - math.floor(math.log10(value))) if value > 0 else 0}f}"


def markdown(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def cell(row: Row, size: int) -> str:
    if (value := row.values.get(size)) is None:
        return ""
    return f"{figure(value)} {row.unit}" if row.unit else figure(1e3 * value)


def growth(row: Row) -> float | None:
    values = [value for _, value in sorted(row.values.items())]
    return values[-1] / values[0] if len(values) > 1 else None


def peer_of(row: Row, tables: Tables) -> Row | None:
    return tables[OPTUNA].get(row.peer) if row.peer and OPTUNA in tables else None


def table(rows: dict[str, Row], tables: Tables) -> str:
    """Optuna's cells say how many times as long it takes."""
    sizes = sorted({size for row in rows.values() for size in row.values})
    header = ["What", *(f"{size:,} runs, ms" if size else "ms" for size in sizes)]
    header += ["Growth"] * (len(sizes) > 1)
    if any(peer_of(row, tables) for row in rows.values()):
        header += ["Optuna's", *header[1 : 1 + len(sizes)]]

    def cells(what: str, row: Row) -> list[str]:
        line = [what, *(cell(row, size) for size in sizes)]
        if len(sizes) > 1:
            line.append(f"{grown:.1f}{TIMES}" if (grown := growth(row)) else "")
        if peer := peer_of(row, tables):
            line.append(str(row.peer))
            for size, ours in row.values.items():
                line.append(f"{cell(peer, size)} ({figure(peer.values[size] / ours)}{TIMES})")
        return line + [""] * (len(header) - len(line))

    return markdown(header, (cells(what, row) for what, row in rows.items()))


def gaps(tables: Tables, usual: int) -> Iterator[str]:
    ours = [(title, rows) for title, rows in tables.items() if title != OPTUNA]
    rows = {f"{title}: {what}": row for title, some in ours for what, row in some.items()}
    against, steep = [], []
    for what, row in rows.items():
        if peer := peer_of(row, tables):
            ratio, size = max((value / peer.values[at], at) for at, value in row.values.items())
            where = f" at {size:,} runs" if size else ""
            text = f"{figure(ratio)}{TIMES} Optuna's time{where}. {what}"
            against += [(ratio, text)] * (ratio > 1)
        grown, largest = growth(row), max(row.values)
        if grown and not row.unit and row.values[largest] >= NOTICEABLE:
            steep.append((grown, f"Grows {grown:.1f}{TIMES}, to {cell(row, largest)} ms. {what}"))
        if row.limit and row.values.get(usual, 0) > row.limit:
            yield f"{cell(row, usual)} ms at {usual:,} runs, over {1e3 * row.limit:,.0f}. {what}"
    for ranked in against, steep:
        yield from (text for _, text in sorted(ranked, reverse=True)[:WORST])
