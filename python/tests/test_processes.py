"""Threads, forks, signals, and daemons that come and go."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import threading

import pytest

import dacd

UNIT = {"x": {"low": 0, "high": 1}}
OPEN = f"""
import os, signal, sys, time, dacd
study = dacd.local("data").study("s", {UNIT}, runs=int(sys.argv[1]))
"""


def states(study):
    return [run["state"] for run in study.runs()]


def daemon_pid(folder):
    return json.loads((folder / "lock").read_text())["pid"]


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def test_a_wait_releases_the_gil(client):
    study = client.study("s", UNIT, runs=1)
    run, results = study.start(), []
    waiter = threading.Thread(target=lambda: results.append(study.start()))
    waiter.start()
    waiter.join(0.3)
    assert waiter.is_alive()
    run.finish(1)
    waiter.join()
    assert results == [None]


def test_a_wait_answers_ctrl_c(client, spawn):
    held = client.study("s", UNIT, runs=1).start()
    code = """
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.alarm(1)
study.start()
"""
    waiter = spawn(1, code=OPEN + code, stderr=subprocess.PIPE)
    assert waiter.communicate()[1].endswith("KeyboardInterrupt\n")
    held.finish(1)


def test_parent_and_forked_children_both_work_and_a_childs_exit_ends_no_run(folder, spawn):
    code = """
with study.start() as run:
    for child in range(3):
        if os.fork() == 0:
            run.report(child)
            study.start().finish(child)
            sys.exit()
    run.report(3)
    assert all(os.wait()[1] == 0 for _ in range(3))
    if (pid := os.fork()) == 0:
        time.sleep(60)
    time.sleep(0.2)
    os.kill(pid, signal.SIGTERM)
    assert os.WTERMSIG(os.wait()[1]) == signal.SIGTERM
    run.finish(3)
"""
    assert spawn(4, code=OPEN + code).wait(60) == 0
    with dacd.local(folder) as client:
        study = client.study("s")
        assert sorted(run["score"] for run in study.runs()) == [0, 1, 2, 3]
        assert [exchange["report"]["step"] for exchange in study.reports(0)] == [0, 1, 2, 3]


def test_a_forked_child_carries_on_after_its_parent_has_left(folder, spawn):
    code = """
if os.fork() == 0:
    sys.stdin.readline()
    for run in study:
        run.finish(1)
    print("done")
"""
    parent = spawn(3, code=OPEN + code)
    assert parent.wait(60) == 0
    assert parent.communicate("\n", timeout=60)[0] == "done\n"


@pytest.mark.parametrize(
    ("number", "handler", "code"),
    [
        (signal.SIGINT, "", -signal.SIGINT),
        (signal.SIGINT, "signal.signal(signal.SIGINT, lambda *_: sys.exit(2))", 2),
        (signal.SIGTERM, "", 143),
        (signal.SIGTERM, "signal.signal(signal.SIGTERM, lambda *_: sys.exit(3))", 3),
    ],
)
def test_a_signal_interrupts_a_run_which_resumes_under_its_id(folder, spawn, number, handler, code):
    train = f"""
signal.signal(signal.SIGINT, signal.default_int_handler)
{handler}
with study.start() as run:
    for step in range(5):
        run.report(step, score=0)
    print(run.seed)
    time.sleep(60)
"""
    worker = spawn(2, code=OPEN + train, start_new_session=True, stderr=subprocess.DEVNULL)
    seed = int(worker.stdout.readline())
    # To the whole group, as terminals and schedulers do.
    os.killpg(worker.pid, number)
    assert worker.wait(60) == code
    with dacd.local(folder) as client:
        study = client.study("s")
        assert states(study) == ["interrupted"]
        with study.start() as run:
            assert (run.id, run.seed, run.resumed) == (0, seed, True)
            run.report(3, score=1)
            run.finish(1)
        assert [exchange["report"]["score"] for exchange in study.reports(0)] == [0, 0, 0, 1]
        assert states(study) == ["complete"] and not study.start().resumed
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_ctrl_c_on_a_training_and_a_waiting_worker_fails_no_run(client, spawn):
    code = """
signal.signal(signal.SIGINT, signal.default_int_handler)
print()
for run in study:
    with run:
        print()
        time.sleep(60)
"""
    training = spawn(1, code=OPEN + code, stderr=subprocess.DEVNULL)
    training.stdout.readline(), training.stdout.readline()
    waiting = spawn(1, code=OPEN + code, stderr=subprocess.DEVNULL)
    waiting.stdout.readline()
    for worker in (waiting, training):
        worker.send_signal(signal.SIGINT)
    assert [worker.wait(60) for worker in (waiting, training)] == [-signal.SIGINT] * 2
    assert states(client.study("s")) == ["interrupted"]


def test_waiting_for_a_run_of_ones_own_says_so(spawn):
    forgetful = spawn(2, code=OPEN + "for run in study: pass", stderr=subprocess.PIPE)
    assert "run 0 is marked failed" in forgetful.stderr.readline()
    assert "cannot go on until run 1 ends" in forgetful.stderr.readline()


def test_a_killed_host_leaves_no_daemon_and_another_process_takes_over(folder, spawn, until):
    host = spawn(3, code=OPEN + "run = study.start()\nif os.fork(): print()\ninput()")
    host.stdout.readline()
    first_daemon = daemon_pid(folder)
    with dacd.local(folder) as client:
        study = client.study("s")
        with study.start() as run:
            host.kill()
            until(lambda: not is_alive(first_daemon))
            run.report(1)
            run.finish(1)
        with study.resume(0) as run:
            run.finish(0)
        assert states(study) == ["complete", "complete"] and len(study.reports(1)) == 1
    assert not is_alive(daemon_pid(folder))


def test_processes_that_start_together_share_one_folder(folder, spawn):
    workers = [spawn(60, code=OPEN + "for run in study: run.finish(run.id)") for _ in range(4)]
    assert [worker.wait(60) for worker in workers] == [0] * 4
    with dacd.local(folder) as client:
        runs = client.study("s").runs()
    assert [run["score"] for run in runs] == list(range(60))


def test_a_second_machine_is_refused_with_what_to_do(client, folder):
    (folder / "lock").write_text('{"pid": 1, "host": "elsewhere", "service": false}')
    with pytest.raises(dacd.Error, match=r"elsewhere.*dacd serve --listen tcp://"):
        dacd.local(folder)


@pytest.fixture
def serve(spawn, until):
    def answers(endpoint, key):
        with contextlib.suppress(dacd.UnreachableError):
            return dacd.connect(endpoint, key)

    def start(*arguments, endpoint=None, key=None):
        daemon = spawn("-m", "dacd", "serve", *arguments, stderr=subprocess.DEVNULL)
        until(lambda: answers(endpoint, key))
        return daemon

    return start


def test_training_outlives_its_daemon_and_another_client_completes_the_history(serve, spawn, until):
    daemon, peer = serve(), dacd.connect()
    code = f"""
import sys, dacd
with dacd.connect().study("s", {UNIT}, runs=1).start() as run:
    first = run.report(0)
    print()
    sys.stdin.readline()
    assert all(run.report(step) == first for step in range(1, 1000))
    run.finish(0.5)
"""
    worker = spawn(code=code, stderr=subprocess.DEVNULL)
    worker.stdout.readline()
    daemon.kill()
    worker.communicate("\n", timeout=60)
    assert worker.returncode == 0

    serve()
    study = peer.study("s")
    until(lambda: states(study) == ["complete"])
    assert [exchange["report"]["step"] for exchange in study.reports(0)] == list(range(1000))


def test_tcp_takes_known_keys_and_tells_the_rest_why_not(serve, spawn, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        endpoint = f"tcp://127.0.0.1:{placeholder.getsockname()[1]}"
    for arguments in ("add good", "add gone", "revoke gone"):
        assert spawn("-m", "dacd", "keys", *arguments.split()).wait() == 0
    serve("--listen", endpoint, endpoint=endpoint, key=tmp_path / "good.key")
    with pytest.raises(dacd.AccessError, match="needs a key"):
        dacd.connect(endpoint)
    with pytest.raises(dacd.AccessError, match=r"refuses the key .*gone\.key"):
        dacd.connect(endpoint, key=tmp_path / "gone.key")

    monkeypatch.setenv("DACD_ENDPOINT", endpoint)
    monkeypatch.setenv("DACD_KEY", str(tmp_path / "good.key"))
    study = dacd.connect().study("s", UNIT, runs=1)
    study.start().finish(1)
    assert study.best().score == 1
