"""The regret of what each tuner recommends, on noisy problems made from real RL results.

    .ci/tuners benches/search/regret.py FOLDER [--tuners A,B] [--repetitions N] [--keep FOLDER]

FOLDER has ARLBench's tables in `data/arlbench`, and in `tools/landscapes.py` the class that makes
a problem of each. The peers take about two hours of one core.
"""

import argparse
import importlib
import itertools
import json
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tuners import PEERS, Config, tuner

BUDGETS = [16, 32, 64, 128]
# SMAC searches anew for each budget, which is slow.
BUDGETS_OF = {"smac": [64, 128]}


@cache
def landscape(table: Path) -> Any:
    return importlib.import_module("landscapes").Landscape(pd.read_csv(table))


def regrets(name: str, table: Path, repetition: int, keep: Path) -> dict[str, float]:
    file = keep / f"{name}.{table.name.partition('.')[0]}.{repetition}.json"
    if not file.exists():
        problem, seeds = landscape(table), itertools.count(1_000_000 * repetition)

        def observe(config: Config) -> float:
            return float(problem.observe(config, next(seeds)))

        budgets = BUDGETS_OF.get(name, BUDGETS)
        best = tuner(name)(problem.space, observe, budgets, repetition)
        file.write_text(json.dumps(dict(zip(budgets, map(problem.regret, best), strict=True))))
    return dict(json.loads(file.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tuners", default=",".join(["dacd", *PEERS]))
    parser.add_argument("--repetitions", type=int, default=12)
    parser.add_argument("--keep", type=Path, help="keep results here, and reuse those it has")
    arguments = parser.parse_args()
    sys.path.append(str(arguments.folder / "tools"))
    tables = sorted((arguments.folder / "data/arlbench").glob("*.csv.gz"))
    print("| Tuner |", " | ".join(f"{budget} runs" for budget in BUDGETS), "|")
    with tempfile.TemporaryDirectory() as scratch:
        keep = arguments.keep or Path(scratch)
        keep.mkdir(parents=True, exist_ok=True)
        for name in arguments.tuners.split(","):
            rounds = range(arguments.repetitions)
            found = [[regrets(name, table, index, keep) for table in tables] for index in rounds]
            cells = []
            for budget in map(str, BUDGETS):
                values = np.array([[one.get(budget, np.nan) for one in row] for row in found])
                # The tasks are fixed, so only repetitions add error.
                error = np.sqrt(values.var(axis=0, ddof=1).sum() / len(rounds)) / len(tables)
                cells.append("" if np.isnan(error) else f"{values.mean():.3f} ± {error:.3f}")
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
