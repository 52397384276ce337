"""Starting, awaiting and stopping the processes of a cluster."""

import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

EXAMPLES = Path(__file__).parents[3] / "examples"
# Only a guard against hanging: no test depends on how long anything takes.
PATIENCE = 300


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def output(*command):
    return subprocess.check_output(command, text=True, timeout=PATIENCE).strip()


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.05)
    return result


@contextmanager
def service(*command, ready):
    with subprocess.Popen(command) as process:
        try:
            wait_until(lambda: process.poll() is not None or ready(), f"{command[0]} starts")
            assert process.poll() is None, f"{command[0]} did not start"
            yield
        finally:
            process.terminate()
