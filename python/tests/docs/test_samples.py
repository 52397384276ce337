"""Follows each page of the manual as a reader would: its samples in order, in an empty folder."""

import json
import os
import re
from functools import cached_property
from pathlib import Path

import msgpack
import pytest
import terminal
import tomllib
import zmq
from givens import FOLLOWS, GIVEN, LONG, SMALLER
from pages import PAGES, ROOT, samples

import dacd


class Reader:
    """Has a method for each language that a sample may be in."""

    def __init__(self, spawn, until):
        self._spawn, self._until = spawn, until
        self.names = {"__name__": "__main__"}

    @cached_property
    def client(self):
        """Of the default folder, which commands use too."""
        return dacd.local(os.environ["DACD_DATA"])

    def serve(self, *options):
        self._spawn("-m", "dacd", "serve", *options)
        self._until(lambda: self._spawn("-m", "dacd", "status", *options).wait() == 0)

    def follow(self, page):
        if page.name in GIVEN:
            GIVEN[page.name](self)
        if page.name in FOLLOWS:
            self.follow(ROOT / FOLLOWS[page.name])
        blocks = samples(page)
        for usual, smaller in SMALLER.get(page.name, {}).items():
            assert any(usual in each.text for each in blocks), f"{usual!r} has left {page.name}"
            blocks = [each._replace(text=each.text.replace(usual, smaller)) for each in blocks]
        for sample in blocks:
            print(f"--- {page.name}:{sample.line}", flush=True)
            follow = getattr(self, f"in_{sample.language}", None)
            assert follow, f"{page.name}:{sample.line}: no test runs {sample.language!r} samples"
            follow(sample)

    def in_python(self, sample):
        # The blank lines make a traceback show the page's own lines.
        exec(compile("\n" * sample.line + sample.text, sample.page, "exec"), self.names)

    def in_sh(self, sample):
        if sample.page.name in LONG:
            for command in terminal.commands(sample.text):
                terminal.parse(command)
        else:
            terminal.run(sample.text)

    def in_toml(self, sample):
        """A whole study file is saved as NAME.toml. An excerpt gets the keys that it lacks."""
        keys = tomllib.loads(sample.text)
        if "name" in keys:
            Path(f"{keys['name']}.toml").write_text(sample.text)
        needed = {"name": '"excerpt"', "runs": "30", "space": "{ x = { low = 0, high = 1 } }"}
        text = "".join(f"{key} = {needed[key]}\n" for key in needed.keys() - keys) + sample.text
        Path("opened.toml").write_text(text)
        terminal.run(f"dacd create opened.toml --data opened-{sample.line}\n")

    def in_json(self, sample):
        first, *rest = map(json.loads, sample.text.splitlines())
        if "request" in first:
            with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
                socket.rcvtimeo, socket.linger = terminal.SECONDS * 1000, 0
                socket.connect(self.client.endpoint)
                socket.send(msgpack.packb(first))
                assert [msgpack.unpackb(socket.recv())] == rest
        else:
            [values, *_] = Path(os.environ["DACD_DATA"]).glob("output/*/*/values.json")
            assert first.keys() == json.loads(values.read_text()).keys()

    def in_rust(self, sample):
        crate = (ROOT / "agent-client/src/lib.rs").read_text()
        included = re.findall(r'doc = include_str!\("\.\./\.\./(.*?)"\)', crate)
        assert sample.page in [ROOT / name for name in included], "no doctest compiles this page"

    def in_text(self, sample):
        """Output, a formula or a diagram."""


@pytest.fixture
def reader(tmp_path, monkeypatch, spawn, until):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    yield Reader(spawn, until)
    # Samples leave that to the end of their program.
    dacd._client._close_all()


@pytest.mark.parametrize("page", [page for page in PAGES if samples(page)], ids=lambda p: p.name)
def test_a_page_can_be_followed(page, reader):
    reader.follow(page)


@pytest.mark.parametrize(
    ("language", "text", "cause"),
    [
        ("python", "import dacd; dacd.local('d').study('absent')", "no study"),
        ("sh", "dacd show absent\ntrue", "a command failed"),
        ("sh", "dacd serve --lisen tcp://HOST:5555", "unexpected argument '--lisen'"),
        ("sh", "sudo -u dacd dacd restore FILE --replaec", "unexpected argument '--replaec'"),
        ("sh", "cargo run --release -- demo --task absent", "invalid value 'absent'"),
        ("sh", "sbatch examples/absent.sbatch", "there is no examples/absent"),
        ("toml", "budget = { hours = 1 }", "a command failed"),
        ("rust", "fn main() {}", "no doctest"),
        ("yaml", "runs: 1", "no test runs"),
        ("", "dacd studies", "no test runs"),
    ],
)
def test_a_sample_that_is_wrong_or_cannot_be_run_fails(language, text, cause, reader):
    page = Path("page.md").resolve()
    page.write_text(f"```{language}\n{text}\n```\n")
    with pytest.raises((AssertionError, dacd.Error), match=cause):
        reader.follow(page)
