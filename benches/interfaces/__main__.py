"""Times every feature through every interface, at a usual size and at ten times that.

Run it as `benches/run interfaces [-- OPTION...]`. Tables go to standard output, and each figure to
standard error as it comes. In a history, `searching` is a study in the middle of its search, and
`finished` one that has learned and confirmed a policy.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import basics
import commands
import lab
import peer
import python_client
import rust_client
import web
import workers
from tables import OPTUNA, gaps, table
from timing import Tables, Timer

PARTS = ["rust", "python", "commands", "web", "optuna", "basics", "workers"]
PYTHON, SMALL = "The Python client", "With no long history"


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benches/run interfaces --", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to time")
    add("--sizes", nargs="+", type=int, default=[1_000, 10_000], help="runs; the usual size first")
    add("--program", type=Path, default="target/release/dacd", help="the dacd to time")
    add("--rust", help="the built `interfaces` bench; Cargo finds it by default")
    add("--keep", type=Path, help="a folder in which histories are kept, and found again")
    options = parser.parse_args()
    options.sizes = sorted(set(options.sizes))
    if options.sizes[0] <= lab.FEWEST_LIVE:
        parser.error(f"--sizes: a history needs more than {lab.FEWEST_LIVE} runs")
    if not options.program.is_file():
        parser.error(f"--program: there is no {options.program}")
    return options


def measure(options: argparse.Namespace, root: Path, tables: Tables) -> tuple[str, list[str]]:
    """Fills the tables, and returns the workers' own with its misses."""
    program, usual = str(options.program.resolve()), options.sizes[0]

    def timer(title: str, size: int = 0) -> Timer:
        return Timer(tables.setdefault(title, {}), size)

    @contextmanager
    def part(name: str) -> Iterator[Path]:
        print(f"{name}:", file=sys.stderr, flush=True)
        began = time.perf_counter()
        with tempfile.TemporaryDirectory(dir=root) as folder:
            yield Path(folder)
        print(f"{name} took {time.perf_counter() - began:.0f} s", file=sys.stderr)

    on_histories: dict[str, tuple[str, Callable[[lab.Bench, Timer], None]]] = {
        "rust": ("The Rust client", partial(rust_client.measure, executable=options.rust)),
        "python": (PYTHON, python_client.measure),
        "commands": ("The command line", commands.measure),
        "web": ("The dashboard", web.measure),
    }
    for size in options.sizes if {*on_histories, "optuna"} & {*options.only} else []:
        inputs = (options.keep or root).resolve() / str(size)
        if not inputs.exists():
            with part("histories") as folder:
                lab.build(folder, program, timer(PYTHON, size))
                peer.build(folder / "optuna.db", size)
                shutil.copytree(folder, inputs, ignore=lab.SOCKETS)
        for name, (title, measure_part) in on_histories.items():
            if name in options.only:
                with part(name) as folder, lab.served(inputs, folder, program) as bench:
                    measure_part(bench, timer(title, size))
        if "optuna" in options.only:
            with part("optuna") as folder:
                peer.measure(inputs, folder, timer(OPTUNA, size))
    if "basics" in options.only:
        with part("basics") as folder:
            theirs = timer(OPTUNA) if "optuna" in options.only else None
            basics.measure(folder, program, usual // 5, timer(SMALL), theirs)
    if "workers" not in options.only:
        return "", []
    with part("workers") as folder:
        return workers.measure(folder, program, usual // 10, timer(SMALL))


def main() -> None:
    options, tables = parse(), Tables()
    # Under target/, since a temporary folder may be in memory and sync for free.
    with tempfile.TemporaryDirectory(dir=Path("target").resolve()) as root:
        os.environ["XDG_STATE_HOME"] = f"{root}/state"
        scaling, misses = measure(options, Path(root), tables)
    for title, rows in tables.items():
        if title != OPTUNA:
            print(f"### {title}\n\n{table(rows, tables)}\n")
    if scaling:
        print(f"### Two workers\n\n{scaling}\n")
    print("### The worst gaps\n")
    for gap in [*misses, *gaps(tables, options.sizes[0])]:
        print(f"- {gap}")


if __name__ == "__main__":
    main()
