"""The Rust client's calls, which `rust_client.rs` makes and times."""

import subprocess
from typing import Any

from lab import Bench
from python_client import MOST_RUNS
from timing import FEW, Timer

CARGO = ["cargo", "bench", "--quiet", "--workspace", "--bench=interfaces", "--"]


def measure(bench: Bench, timer: Timer, executable: str | None) -> None:
    command = [*([executable] if executable else CARGO), bench.service.endpoint]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as rust:

        def make(call: str) -> float:
            assert rust.stdin and rust.stdout
            print(call, file=rust.stdin, flush=True)
            answer = rust.stdout.readline()
            assert answer, f"the Rust client failed at {call!r}"
            return float(answer)

        def time(what: str, call: str, **options: Any) -> None:
            timer.sample(lambda: {what: make(call)}, **options)

        # This waits for Cargo, which no row should count as time spent.
        make("searching status")
        time("`Client::connect_to`, and `close`", "searching connect")
        time("`client.join`", "searching join", peer="`load_study`")
        time("`client.studies`", "searching studies", peer="`get_all_study_summaries`")
        time("`client.status`", "searching status")
        time("`study.start`, and `run.finish`", "searching run", most=MOST_RUNS, peer="A trial")
        make("searching start")
        time("`run.report`", "searching report", peer="`report`")
        make("searching finish")
        time("`study.intervene`", "searching extend", most=FEW)

        change = {"before": bench.add_run}
        time("`study.best`, during the search", "searching best", peer="`best_trial`", **change)
        time("`study.best`, finished", "finished best", peer="`best_trial`")
        time("`study.runs`", "searching runs", peer="`trials`, again")
        time("`study.reports`", "searching reports")
        time("`study.explain`", "searching explain", peer="`get_param_importances`", **change)
        time("`study.refine`", "searching refine", **change)
        time("`client.report`", "finished html")

        deployment = ["finished deploy", "finished finish"]
        what = "`study.deploy`, and `run.finish`"
        timer.sample(lambda: {what: sum(map(make, deployment))}, most=MOST_RUNS)
        make("finished deploy")
        time("`run.report`, under a policy", "finished report")
        make("finished finish")
        for call in "schedule", "versions", "policy":
            time(f"`study.{call}`", f"finished {call}")
        time("`pilot.report`", "finished steer")
