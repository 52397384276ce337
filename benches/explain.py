"""Explanation against scikit-learn and shap, and `dacd explain` on a long history.

Run `benches/run explain`. It needs GNU time.
"""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import shap
from sklearn.ensemble import RandomForestRegressor

DACD = "target/release/dacd"
# As in models/src/forest.rs.
LEAF_ROWS = 3
MOST_ERROR, LEAST_SPEEDUP, LEAST_PAIR_SPEEDUP = 1e-6, 10, 20
MOST_SECONDS, MOST_MEGABYTES, MOST_EXAMINE_SECONDS = 5, 500, 1


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def timed(work: Callable[[], object]) -> float:
    """The least processor time of three tries."""

    def once() -> float:
        began = time.process_time()
        work()
        return time.process_time() - began

    return min(once() for _ in range(3))


def peer_tree(nodes: list[list[float]], count: int) -> dict[str, Any]:
    """One of dacd's trees, as shap takes it."""
    column, threshold, right, value, cover = np.array(nodes).T
    left = np.where(right > 0, np.arange(len(nodes)) + 1, -1)
    return {
        "children_left": left,
        "children_right": np.where(right > 0, right, -1).astype(int),
        "children_default": left,
        "features": np.where(right > 0, column, -2).astype(int),
        "thresholds": threshold.copy(),
        "values": value[:, None] / count,
        "node_sample_weight": cover.copy(),
    }


def agreement(ours: dict[str, Any], points: Any) -> None:
    trees = [peer_tree(nodes, len(ours["trees"])) for nodes in ours["trees"]]
    peer = shap.TreeExplainer({"trees": trees})
    for name, explain in (
        ("values", peer.shap_values),
        ("interactions", peer.shap_interaction_values),
    ):
        rows = len(ours[name])
        error = np.abs(explain(points[:rows]) - ours[name]).max()
        print(f"SHAP {name} of {rows} runs differ by {error:.0e}: {verdict(error <= MOST_ERROR)}")


def race(ours: dict[str, Any], points: Any, scores: Any, leaf: int) -> None:
    forest = RandomForestRegressor(len(ours["trees"]), min_samples_leaf=leaf, random_state=0)
    fit = timed(lambda: forest.fit(points, scores))
    peer, sample = shap.TreeExplainer(forest), points[:8]
    values = timed(lambda: peer.shap_values(points, check_additivity=False))
    pairs = timed(lambda: peer.shap_interaction_values(sample)) * len(points) / len(sample)
    seconds = ours["seconds"]
    speedup = (fit + values) / (seconds["fit"] + seconds["values"])
    pair_speedup = pairs / seconds["interactions"]
    met = verdict(speedup >= LEAST_SPEEDUP and pair_speedup >= LEAST_PAIR_SPEEDUP)
    print(f"peers, leaves of {leaf} | {fit:.3f} | {values:.3f} | {pairs:.1f}", end=" ")
    print(f"(scaled from {len(sample)} runs) | {speedup:.0f}x | {pair_speedup:.0f}x | {met}")


def command(ours: dict[str, Any], folder: str) -> None:
    table, data = f"{folder}/runs.csv", f"--data={folder}/data"
    header = ",".join([*(f"p{index}" for index in range(len(ours["points"][0]))), "reward"])
    rows = np.column_stack([ours["points"], ours["scores"]])
    np.savetxt(table, rows, delimiter=",", header=header, comments="")
    importing = [DACD, "import", table, "--study=s", "--objective=reward", "--direction=max", data]
    subprocess.run(importing, check=True, stdout=subprocess.DEVNULL)
    for label, options in ("", []), (" --out", [f"--out={folder}/figures"]):
        # A child of this process would start with its peak memory.
        timing = ["/usr/bin/time", "--format=%e %U %S %M", DACD, "explain", "s", data, *options]
        usage = subprocess.run(timing, check=True, capture_output=True).stderr.split()
        seconds, user, system, kilobytes = map(float, usage[-4:])
        met = verdict(seconds < MOST_SECONDS and kilobytes / 1000 < MOST_MEGABYTES)
        print(f"dacd explain{label}, {len(rows)} runs: {seconds:.2f} s", end=" ")
        print(f"({user + system:.2f} s of CPU), {kilobytes / 1000:.0f} MB: {met}")


def measure(ours: dict[str, Any]) -> None:
    points, scores = (np.array(ours[key][: len(ours["values"])]) for key in ("points", "scores"))
    agreement(ours, points)
    print("seconds | fit | values | interactions | fit + values | interactions | targets")
    print("dacd | {fit:.3f} | {values:.3f} | {interactions:.3f}".format(**ours["seconds"]))
    for leaf in LEAF_ROWS, 1:
        race(ours, points, scores, leaf)
    met = verdict(ours["examine"] < MOST_EXAMINE_SECONDS)
    print(f"every analysis, {len(ours['points'])} runs: {ours['examine']:.2f} s: {met}")
    with tempfile.TemporaryDirectory() as folder:
        command(ours, folder)


def main() -> None:
    bench = ["cargo", "bench", "--quiet", "--workspace", "--bench=explain"]
    measure(json.loads(subprocess.run(bench, check=True, stdout=subprocess.PIPE).stdout))


if __name__ == "__main__":
    main()
