"""TPE's own time for one trial, beside Rustuna's: `.ci/tuners benches/search/speed.py`."""

import statistics
import subprocess
import time

import rustuna

NAMES = [f"x{index:02}" for index in range(18)]
SIZES = [200, 1000, 5000]


def main() -> None:
    study = rustuna.create_study(sampler=rustuna.samplers.TPESampler(seed=0))
    times = []
    print("| Runs | Rustuna's TPE, median ms |")
    for count in range(1, SIZES[-1] + 1):
        began = time.perf_counter()
        trial = study.ask()
        values = [trial.suggest_float(name, 0, 1) for name in NAMES]
        times.append(time.perf_counter() - began)
        study.tell(trial.number, sum((x - 0.3) ** 2 / rank for rank, x in enumerate(values, 1)))
        if count in SIZES:
            print(f"| {count} | {1e3 * statistics.median(times[-50:]):.3f} |", flush=True)
    bench = ["cargo", "bench", "--locked", "--quiet", "--workspace", "--bench", "search"]
    subprocess.run([*bench, "--", "time"], check=True)


if __name__ == "__main__":
    main()
