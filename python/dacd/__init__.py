"""Connects training runs to dacd, which tunes their hyperparameters.

import dacd

study = dacd.local("dacd-data").study("bowl", {"x": {"low": -5, "high": 5}}, runs=30)
for run in study:
    with run:
        run.finish(-((run.config["x"] - 2) ** 2))
print(study.best())
"""

from dacd._client import Client, connect, local
from dacd._native import __version__
from dacd._policy import Policy
from dacd._run import Run
from dacd._study import Best, Study
from dacd.errors import (
    AccessError,
    ConflictError,
    Error,
    InvalidError,
    NotFoundError,
    NotReadyError,
    UnreachableError,
)

__all__ = [
    "AccessError",
    "Best",
    "Client",
    "ConflictError",
    "Error",
    "InvalidError",
    "NotFoundError",
    "NotReadyError",
    "Policy",
    "Run",
    "Study",
    "UnreachableError",
    "__version__",
    "connect",
    "local",
]
