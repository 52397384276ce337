"""The demo, timed, with its winner checked on seeds that the study never used.

Run `benches/run demo [-- SEEDS]`.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from typing import Any

DACD = "target/release/dacd"
OUTSIDE_SEEDS = range(32)
# The demo's targets on two cores: seconds, runs, and the gain over its first ten runs.
MOST_SECONDS, FEWEST_RUNS, LEAST_GAIN = 180, 200, 0.15


def dacd(folder: str, arguments: str) -> Any:
    command = [DACD, *arguments.split(), "--data", folder, "--json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def measure(folder: str, seed: int) -> str:
    demo = dacd(folder, f"demo --seed {seed}")
    deploy = f"train --task large --study {demo['study']} --deploy --seed"
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = pool.map(lambda outside: dacd(folder, f"{deploy} {outside}"), OUTSIDE_SEEDS)
        winner = statistics.mean(run["coverage"] or 0.0 for run in runs)
    confirmation, gain = demo["confirmation"], winner - demo["untuned"]
    met = demo["seconds"] <= MOST_SECONDS and demo["runs"] >= FEWEST_RUNS and gain >= LEAST_GAIN
    scores = [demo["untuned"], *(confirmation[arm]["mean"] for arm in ("static", "dynamic"))]
    cells = [seed, demo["runs"], round(demo["seconds"]), len(demo["bound_changes"])]
    cells += [*(f"{score:.2f}" for score in scores), confirmation["verdict"], f"{winner:.2f}"]
    return " | ".join(map(str, [*cells, "met" if met else "MISSED"]))


def main() -> None:
    print("seed | runs | s | moves | first ten | static | dynamic | verdict | winner | targets")
    for seed in range(int(sys.argv[1]) if len(sys.argv) > 1 else 4):
        with tempfile.TemporaryDirectory() as folder:
            print(measure(folder, seed), flush=True)


if __name__ == "__main__":
    main()
