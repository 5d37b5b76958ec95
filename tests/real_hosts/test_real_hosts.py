"""`make hosts`: the real programs, set up by `vagus init --host`, against a fake model.

With `RECORD=1` their hook events replace those in tests/runtime/hosts/recorded.
"""

import json
import os
import re
import shlex
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from tests.real_hosts.model import Call, serving
from tests.real_hosts.programs import BRIEF, PROGRAMS, save
from tests.runtime.hosts.recordings import RECORDED, SECRET, humans_in, stored_in
from tests.support import COMMAND

pytestmark = pytest.mark.skipif("HOSTS_BIN" not in os.environ, reason="`make hosts` runs it")
PROMPT = "Mend the build"
LINE = re.compile(r'\[hormone\] (?:\\"|[^"\\])*')
SET_FLAGS, UP = 0x8914, 1  # Linux's SIOCSIFFLAGS and IFF_UP


@pytest.fixture(scope="module", autouse=True)
def loopback_alone():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this under unshare --net"
    with socket.socket() as any_socket:
        pytest.importorskip("fcntl").ioctl(any_socket, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))


class Run:
    """A new project and home. The `vagus` on the PATH copies each hook event on its way."""

    def __init__(self, host, root, model):
        self.host, self.root, self.model, self.program = host, root, model, PROGRAMS[host]
        self.project, home = root / "project", root / "home"
        subprocess.run(["git", "init", "--quiet", self.project], check=True)
        (self.project / "events").mkdir()  # A host's sandbox may allow no other place.
        vagus, copy = shlex.join(COMMAND), shlex.quote(str(self.project / "events"))
        script = f'[ "$1" = hook ] || exec {vagus} "$@"\ntee {copy}/$(date +%s%N) | {vagus} "$@"\n'
        save(root / "bin/vagus", f"#!/bin/sh\n{script}")
        (root / "bin/vagus").chmod(0o755)
        home.mkdir()
        path = os.pathsep.join([str(root / "bin"), os.environ["HOSTS_BIN"], os.environ["PATH"]])
        self.environment = {"HOME": str(home), "PATH": path, "DO_NOT_TRACK": "1"}
        self.environment |= self.program.prepare(home, self.project, model.url)
        if host == "gemini":
            save(self.project / ".gemini/settings.json", "{\n  // mine\n}\n")
        self.start("vagus", "init", "--host", host)
        settings = self.project / "vagus.toml"  # A tag makes lines easy to find in any request.
        save(settings, settings.read_text() + '[prompt]\nstyle = "tagged"\n')

    def start(self, *command):
        done = subprocess.run(
            command, cwd=self.project, env=self.environment, stdin=subprocess.DEVNULL,
            capture_output=True, text=True, timeout=300,
        )  # fmt: skip
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def turn(self, *calls, more=()):
        """Returns the lines in each request of the model, for a new session with these calls."""
        self.model.requests.clear()
        self.model.scripts = {PROMPT: list(calls), BRIEF: [self.program.shell("ls lost")]}
        self.start(*self.program.command(PROMPT), *more)
        return [LINE.findall(request) for request in self.model.requests]

    def cortisol(self):
        return json.loads(self.start("vagus", "status", "--json"))["hormone"]["cortisol"]

    def record(self):
        """Saves the events, and the records that the hook reads from Codex's transcripts."""
        paths = sorted((self.project / "events").iterdir())
        events = [json.loads(path.read_text()) for path in paths]
        files = {f"{self.host}.jsonl": events}
        if self.host == "codex":
            transcripts = sorted({event["transcript_path"] for event in events})
            lines = [line for path in transcripts for line in Path(path).read_text().splitlines()]
            files["codex-transcript.jsonl"] = [
                json.loads(line) for line in lines if '"CommandExecution"' in line
            ]
        in_a_name = re.sub(r"\W|_", "[-_]", str(self.root))  # Hosts name folders after the project.
        for name, values in files.items():
            text = "".join(json.dumps(value) + "\n" for value in values)
            text = re.sub(in_a_name, "-scratch", text.replace(str(self.root), "/scratch"))
            save(RECORDED / name, text.replace("/tmp/", "/scratch/"))


@pytest.fixture
def run(host, tmp_path):
    with serving() as model:
        yield Run(host, tmp_path, model)


@pytest.mark.parametrize("host", PROGRAMS)
def test_failures_raise_cortisol_and_the_lines_reach_the_model(run, host):
    shell, calm = run.program.shell, run.cortisol()
    failing = [shell(f"ls {SECRET}")] * 4
    lines = run.turn(shell("echo fine"), *failing, run.program.delegate, shell("sleep 5"))
    assert lines[:4] == [[]] * 4
    assert any("4" in line for line in lines[5]), lines  # the request after the fourth failure
    assert "sense_hormone" in run.model.requests[-1]
    assert run.cortisol() > calm + 0.15
    assert humans_in(run.project) == 1  # and neither the brief nor a notice
    assert SECRET.encode() not in stored_in(run.project)
    found = json.loads(run.start("vagus", "doctor", "--json"))["hosts"]
    assert (list(found), found[host]["advice"]) == ([host], [])
    if os.environ.get("RECORD"):
        run.record()

    run.turn(*(shell(f"ls lost-{number}") for number in range(9)))
    assert "cortisol" in "".join(run.turn()[0])  # A new session is told with its prompt.


@pytest.mark.parametrize("host", ["claude-code"])
def test_a_compacted_session_is_told_again(run):
    run.turn(*(run.program.shell(f"ls lost-{number}") for number in range(12)))
    assert "cortisol" in "".join(run.turn()[0])
    run.start(*run.program.command("/compact"), "--continue")
    assert "cortisol" in "".join(run.turn(more=["--continue"])[0])
    events = json.loads(run.start("vagus", "doctor", "--json"))["hosts"]["claude-code"]["events"]
    assert events["SessionStart"]["last"]


@pytest.mark.parametrize("host", ["dsh"])
def test_the_mode_observe_passes_through_dsh(run):
    run.environment["DSH_HORMONE_MODE"] = "observe"
    assert run.turn(*[run.program.shell("ls lost")] * 4) == [[]] * 5
    assert run.cortisol() > 0.3


@pytest.mark.parametrize("host", PROGRAMS)
def test_a_timing_hides_no_loop_and_waiting_is_none(run):
    timed, poll = "date '+no match at %T, in 0.%Ns'", "echo job 7 is still running"
    lines = run.turn(*[run.program.shell(poll)] * 4, *[run.program.shell(timed)] * 4)
    assert [any("same result" in line for line in told) for told in lines] == [False] * 8 + [True]


@pytest.mark.parametrize("host", ["codex"])
def test_codex_asks_no_approval_for_a_sense_and_with_no_transcript_earns_no_reward(run):
    # Codex does not wait for its servers to start.
    wait = Call("exec_command", {"cmd": "sleep 9; ls lost", "yield_time_ms": 20_000})
    run.turn(wait, Call("sense_face", {}, "mcp__vagus"), more=["--ephemeral"])
    assert "scanned_at" in str(json.loads(run.model.requests[-1])["input"][-1])
    assert json.loads(run.start("vagus", "status", "--json"))["hormone"]["dopamine"] < 0.11
