"""Runs the commands of a shell sample, and has `dacd` parse those that a test cannot run."""

import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from pages import ROOT

# A command that matches none of these is run.
NOT_RUN = {
    r"^(\w+=\S+ )?(cargo|pip|benches/run|\./test|\S*\.ci/|packaging/)": "it builds, for minutes",
    r"^sudo |^dacd service (?!.*--print)": "it changes the machine",
    r"^(ssh|sbatch|RAY_ADDRESS=)|tcp://|/shared/": "it needs other machines",
    r"^curl |^dacd serve": "it takes a fixed port, or never ends",
    r"--backend torch": "the Python package is built without libtorch",
}
# The limit only keeps a broken sample from hanging.
SECONDS = 300


def commands(script):
    """Its top-level commands. Bash says where one ends, since a loop or a text spans lines."""
    whole, pending = [], ""
    for line in script.splitlines(keepends=True):
        pending += line
        check = subprocess.run(["bash", "-n"], input=pending, text=True, capture_output=True)
        if not (check.stderr or line.endswith("\\\n")):
            whole.append(pending)
            pending = ""
    assert not pending, f"bash cannot parse:\n{pending}"
    return whole


def run(script):
    """Runs it in one shell, which stops at the first command that fails."""
    runnable = ""
    for command in commands(script):
        if why := next((why for form, why in NOT_RUN.items() if re.search(form, command)), None):
            print(f"only parsed, since {why}: {command}", end="", flush=True)
            parse(command)
        else:
            runnable += command
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    shell = subprocess.Popen(
        ["bash", "-xeuo", "pipefail", "-c", runnable],
        stdin=subprocess.DEVNULL,
        env=os.environ | {"PATH": path},
        start_new_session=True,
    )
    try:
        assert shell.wait(SECONDS) == 0, "a command failed: the last one on standard error"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)


def parse(command):
    """Checks the repository's files that it names, and the arguments that it gives `dacd`."""
    for name in re.findall(r"(?<![\w/.])(?:\.ci|benches|examples|packaging)/[\w./*-]+", command):
        assert any(ROOT.glob(name)), f"there is no {name}, in: {command}"
    calls = r"(?:^|[\s(/])(?:dacd|cargo run(?: --[\w-]+)* --) +(?=[a-z])(?!dacd )([^\n|&;>)]*)"
    for arguments in re.findall(calls, re.sub(r"\\\n| #.*", " ", command)):
        # A shell variable's value is unknown, so the arguments are checked up to the first.
        words = shlex.split(re.split(r" -- |(?: --[\w-]+)? \S*\$", arguments)[0])
        help_of(*words)


def help_of(*arguments):
    """Clap checks the names and values before `--help` as usual, and then runs nothing."""
    command = [sys.executable, "-m", "dacd", *arguments, "--help"]
    result = subprocess.run(command, text=True, capture_output=True)
    assert result.returncode == 0, f"dacd {shlex.join(arguments)}\n{result.stderr}"
    return result.stdout
