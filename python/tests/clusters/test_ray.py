"""Workers as Ray tasks, on a real cluster of one node."""

import json
import os
import re
import runpy
import signal
import sys
import tempfile

import pytest
from services import EXAMPLES, PATIENCE, output, wait_until

EXAMPLE = str(EXAMPLES / "clusters" / "ray_tasks.py")


@pytest.fixture(scope="module")
def ray():
    """The `ray` module, connected to a cluster that contacts nothing beyond loopback."""
    # Not one of pytest's folders, which would make the paths of Ray's sockets too long.
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        # On any system, this keeps Ray on loopback. It would find its address by way of 8.8.8.8.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        # Even so, Ray asks the clouds' metadata services where it is, unless this file says.
        patch.setenv("HOME", folder)
        with open(f"{folder}/ray_bootstrap_config.yaml", "w") as file:
            json.dump({"provider": {"type": "local"}}, file)
        # Ray cancels by SIGINT, which a script's background jobs and all their children ignore.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        import ray  # It reads the environment as it loads.

        try:
            cluster = ray.init(
                "local",
                num_cpus=2,
                num_gpus=0,
                resources={"TPU": 0},  # Finding a TPU leads to a metadata service too.
                include_dashboard=False,
                object_store_memory=100 * 2**20,
                _temp_dir=folder,
            )
            patch.setenv("RAY_ADDRESS", cluster.address_info["address"])
            yield ray
        finally:
            ray.shutdown()


def test_tasks_share_a_study_through_all_its_phases(ray, remote):
    printed = output(sys.executable, EXAMPLE, "--workers=2", "--runs=12", "--steps=1000")

    runs = remote.study("cartpole-dqn").runs()
    assert [run["state"] for run in runs] == ["complete"] * 12
    assert {run["phase"] for run in runs} == {"search", "control", "confirm"}
    first, second = map(json.loads, re.findall(r"a worker took runs (\[.*\])", printed))
    assert sorted(first + second) == list(range(12))


def test_the_run_of_a_cancelled_task_goes_to_the_next_one(ray, remote):
    example = runpy.run_path(EXAMPLE)
    task = ray.remote(example["work"])
    study = remote.study("cancelled", example["SPACE"], runs=1, steps=200)
    endless = task.remote(study, 10**9)
    wait_until(lambda: study.runs() and study.reports(0), "the task trains")
    ray.cancel(endless)
    wait_until(lambda: study.runs()[0]["state"] != "running", "the run ends")
    assert study.runs()[0]["state"] == "interrupted"

    assert ray.get(task.remote(study, 200), timeout=PATIENCE) == [0]
    assert [run["state"] for run in study.runs()] == ["complete"]


def test_a_task_whose_process_dies_is_retried_and_the_budget_is_still_spent(ray, remote):
    study = remote.study("retried", {"x": {"low": 0, "high": 1}}, runs=3, lease=2)

    @ray.remote(max_retries=-1)
    def die_once(study):
        for run in study:
            with run:
                if run.id == 1 and not run.resumed:
                    os._exit(1)
                run.finish(run.config["x"])

    ray.get(die_once.remote(study), timeout=PATIENCE)
    assert sorted(run["state"] for run in study.runs()) == ["complete"] * 3 + ["lost"]
