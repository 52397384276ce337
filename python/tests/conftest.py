import subprocess
import sys
import textwrap
import time

import pytest

import dacd


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """Keeps every test away from the user's own data, spool and daemon."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "xdg-data"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "xdg-state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg-config"))
    monkeypatch.setenv("DACD_DATA", str(tmp_path / "xdg-data" / "dacd"))
    for name in ("DACD_ENDPOINT", "DACD_KEY", "DACD_LOG"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def client(folder):
    with dacd.local(folder) as client:
        yield client


@pytest.fixture
def spawn(tmp_path):
    """Starts Python in the scratch folder, with pipes. What is left is killed after the test."""
    processes = []

    def start(*arguments, code=None, **options):
        source = ["-u", "-c", textwrap.dedent(code)] if code else []
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, *source, *map(str, arguments)]
        processes.append(subprocess.Popen(command, cwd=tmp_path, **pipes, **options))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def until():
    """Waits for something to happen. The limit only keeps a broken test from hanging."""

    def wait(happened):
        deadline = time.monotonic() + 60
        while not happened():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait
