"""A worker that speaks the protocol itself, on pyzmq and msgpack (see docs/protocol.md).

python examples/pyzmq_worker.py ipc:///path/to/dacd.sock
python examples/pyzmq_worker.py tcp://host:port worker.key
"""

import json
import sys
import uuid
from pathlib import Path
from typing import Any

import msgpack
import tomllib
import zmq

TIMEOUT_MS = 30_000


class Daemon:
    """One request at a time, over a DEALER socket."""

    def __init__(self, endpoint: str, key_file: str | None = None) -> None:
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        self._socket.setsockopt(zmq.RCVTIMEO, TIMEOUT_MS)
        self._socket.setsockopt(zmq.LINGER, 0)
        if key_file:
            keys = tomllib.loads(Path(key_file).read_text())
            secret = keys["secret_key"].encode()
            self._socket.setsockopt(zmq.CURVE_SECRETKEY, secret)
            self._socket.setsockopt(zmq.CURVE_PUBLICKEY, zmq.curve_public(secret))
            self._socket.setsockopt(zmq.CURVE_SERVERKEY, keys["daemon_public_key"].encode())
        self._socket.connect(endpoint)

    def call(self, request: str, **fields: object) -> tuple[str, Any]:
        """Returns the kind of the reply, and its content."""
        message = {"version": 1, "id": uuid.uuid4().hex, "request": {request: fields}}
        self._socket.send(msgpack.packb(message))
        ((kind, content),) = msgpack.unpackb(self._socket.recv())["reply"].items()
        if kind == "error":
            raise RuntimeError(content["message"])
        return kind, content


def main() -> None:
    daemon = Daemon(*sys.argv[1:])
    space = {"x": {"low": -5, "high": 5}}
    daemon.call("open", spec={"name": "pyzmq", "runs": 30, "direction": "minimize", "space": space})
    while (reply := daemon.call("start", study="pyzmq"))[0] != "over":
        kind, assignment = reply
        if kind == "run":
            _, values = daemon.call("report", run=assignment["run"], report={"step": 0})
            score = (values["config"]["x"] - 2) ** 2
            daemon.call("end", run=assignment["run"], ending={"finished": {"score": score}})
    print(json.dumps(daemon.call("show", study="pyzmq")[1]["best"]))


if __name__ == "__main__":
    main()
