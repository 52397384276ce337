"""Workers as a job array, on a real Slurm of one node. Run it under .ci/slurm."""

import getpass
import re
import socket
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from services import EXAMPLES, free_port, is_listening, output, service, wait_until

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller}
SlurmdPort={node}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
# A requeued job waits until its credential has expired, which takes two minutes by default.
AuthInfo=socket={folder}/munge,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=localhost Default=YES
"""


# The torch example, except that a task's first attempt halts in mid-run until it is stopped.
WORKER = """
import os, runpy, sys, time
from dacd.torch import Tuner

def report(tuner, step, report=Tuner.report, **keys):
    report(tuner, step, **keys)
    if step == 20 and "SLURM_RESTART_COUNT" not in os.environ:
        open("halted-" + os.environ["SLURM_ARRAY_TASK_ID"], "w").close()
        while True:
            time.sleep(1)

Tuner.report = report
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture(scope="module")
def slurm():
    # Slurm listens at the address of the host's name.
    assert socket.gethostname() == "localhost", "run this under .ci/slurm"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)  # munged insists that its socket is open to all.
        controller, node = free_port(), free_port()
        (folder / "slurm.conf").write_text(
            CONFIGURATION.format(
                folder=folder, user=getpass.getuser(), controller=controller, node=node
            )
        )
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))

        output("mungekey", f"--keyfile={folder}/key")
        files = [f"--{name}-file={folder}/{name}" for name in ("key", "pid", "seed")]
        munged = ["munged", "--foreground", f"--socket={folder}/munge", *files]
        stack.enter_context(service(*munged, ready=(folder / "munge").exists))
        stack.enter_context(service("slurmctld", "-D", ready=lambda: is_listening(controller)))
        stack.enter_context(service("slurmd", "-D", ready=lambda: is_listening(node)))
        try:
            yield
        finally:
            output("scancel", "--me")
            wait_until(lambda: not output("squeue", "--noheader"), "the queue is empty")


def requeue(task):
    """What preemption does."""
    output("scontrol", "requeue", task)


def warn(task):
    """What Slurm does shortly before the time limit."""
    output("scancel", "--batch", "--signal=USR1", task)


def test_requeued_tasks_resume_their_runs_from_their_checkpoints(slurm, remote, tmp_path):
    example = [EXAMPLES / "python" / "torch_loop.py", "--runs=4", "--episodes=30"]
    submit = ["sbatch", "--parsable", "--array=0-1", f"--chdir={tmp_path}"]
    script = EXAMPLES / "clusters" / "workers.sbatch"
    job = output(*submit, script, sys.executable, "-c", WORKER, *example)
    wait_until(lambda: len(list(tmp_path.glob("halted-*"))) == 2, "both tasks are in mid-run")
    study = remote.study("reinforce")
    before = study.runs()

    def causes():
        return [run["cause"] for run in study.runs() if run["state"] == "interrupted"]

    # The last task is the one whose job id is also that of the array.
    warn(f"{job}_1")
    assert wait_until(causes, "a run is interrupted") == ["SIGTERM"]
    assert output("squeue", "--noheader", f"--jobs={job}_0", "--format=%T") == "RUNNING"
    requeue(f"{job}_0")
    wait_until(lambda: not output("squeue", "--noheader"), "the array has ended")

    after = study.runs()
    assert [run["state"] for run in after] == ["complete"] * 4
    for old, new in zip(before, after[:2], strict=True):
        assert (old["id"], old["seed"], old["config"]) == (new["id"], new["seed"], new["config"])
        assert [each["report"]["step"] for each in study.reports(new["id"])] == [0, 10, 20, 30]
    logs = "".join(log.read_text() for log in tmp_path.glob("slurm-*.out"))
    assert sorted(re.findall(r"run (\d+) resumes at episode 20", logs)) == ["0", "1"]
    assert output("scontrol", "show", "job", job).count("JobState=COMPLETED") == 2
