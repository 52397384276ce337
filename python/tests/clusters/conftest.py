"""A daemon that workers reach as they would from other machines: over TCP, with a key."""

import sys

import pytest
from services import free_port, is_listening, output, service

import dacd


@pytest.fixture
def remote(tmp_path, monkeypatch):
    """A client of that daemon. The environment tells child processes how to connect too."""
    port, key, command = free_port(), tmp_path / "worker.key", [sys.executable, "-m", "dacd"]
    endpoint, data = f"tcp://127.0.0.1:{port}", ["--data", tmp_path / "data"]
    output(*command, "keys", "add", "worker", "--out", key, *data)
    with service(*command, "serve", "--listen", endpoint, *data, ready=lambda: is_listening(port)):
        monkeypatch.setenv("DACD_ENDPOINT", endpoint)
        monkeypatch.setenv("DACD_KEY", str(key))
        with dacd.connect() as client:
            yield client
