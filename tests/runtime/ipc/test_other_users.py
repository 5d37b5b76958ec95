"""The state and the endpoint are their owner's alone."""

import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import running, vagus, vagus_json

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it is about POSIX modes")
as_root = pytest.mark.skipif(
    sys.platform == "win32" or os.getuid() != 0, reason="only root can become another user"
)
NOBODY = 65_534
LONG = "/".join(["a-long-name-for-a-folder"] * 8)


@pytest.fixture
def public(monkeypatch):
    """A folder that every user can enter, under a umask that protects nothing."""
    umask = os.umask(0)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        monkeypatch.setenv("TMPDIR", folder)  # where the endpoint goes if its path is too long
        yield Path(folder).resolve()
    os.umask(umask)


def make_workspace(folder):
    folder.mkdir(parents=True)
    (folder / "vagus.toml").write_text('[dlc]\ncards_dir = "bundled"\n')
    return folder


def address_of(workspace):
    return json.loads((workspace / ".dsh/journal/holder.json").read_text())["address"]


def as_nobody(script, *arguments):
    """Runs `script` in a process that has given up root, and returns what it printed."""
    drop = f"os.setgroups([]); os.setgid({NOBODY}); os.setuid({NOBODY})"
    command = [sys.executable, "-c", script.replace("DROP_ROOT", drop), *map(str, arguments)]
    return subprocess.check_output(command, text=True, timeout=60).split()


@pytest.mark.parametrize("place", ["short", LONG], ids=["short", "long"])
def test_modes_keep_others_out(public, place):
    workspace = make_workspace(public / place)
    with running(workspace) as run:
        vagus_json("call", "dlc_reset", "--workspace", workspace)
        address = Path(address_of(workspace))
        assert stat.S_IMODE(address.stat().st_mode) == 0o600
        assert stat.S_IMODE(address.parent.stat().st_mode) == 0o700
        assert not (workspace / ".dsh/journal/holder.json").stat().st_mode & 0o077
        run.terminate()  # so that every state file has been written
        run.wait()
    state = [workspace / ".dsh", *(workspace / ".dsh").rglob("*")]
    assert len(state) > 15
    assert [path for path in state if path.stat().st_mode & 0o077] == []


@as_root
@pytest.mark.parametrize("place", ["short", LONG], ids=["short", "long"])
def test_another_user_can_neither_read_the_state_nor_connect(public, place):
    script = """
import os, socket, sys
DROP_ROOT
address, *paths = sys.argv[1:]
connect = socket.socket(socket.AF_UNIX).connect
for attempt, path in [(connect, address)] + [(open, p) for p in paths]:
    try:
        attempt(path)
        print("allowed")
    except PermissionError:
        print("refused")
"""
    workspace = make_workspace(public / place)
    files = ["vagus.toml", ".dsh/journal/holder.json", ".dsh/sensory/unresolved_weight.json"]
    with running(workspace):
        outcomes = as_nobody(script, address_of(workspace), *(workspace / f for f in files))
    assert outcomes == ["refused", "allowed", "refused", "refused"]


def test_an_unreadable_folder_is_passed_over_and_the_rest_is_watched(public):
    script = """
import os, sys, time, trio, vagus, watchfiles
root = sys.argv[1]
async def live(name):
    async with vagus.open_being(root, config=vagus.Config(state_dir=f".cache/{name}")) as being:
        await trio.sleep(1)
        open(f"{root}/open/{name}", "w").close()
        with trio.move_on_after(20):
            while not any(
                change.path == f"open/{name}"
                for change in (await being.snapshot()).workspace_pulse.recent_changes
            ):
                await trio.sleep(0.05)
        return await being.call("sense_workspace_pulse")
trio.run(live, "first")  # which imports all that is needed, while it can be read
if os.getuid() == 0:
    DROP_ROOT
else:
    os.chmod(f"{root}/shut", 0)
pulse = trio.run(live, "second")
print(pulse["reading"]["file_count"], "scanned" in pulse["notes"])
"""
    for name, mode in {"open": 0o777, ".cache": 0o777, "shut": 0o700}.items():
        (public / name).mkdir(mode)
    (public / "shut/file").touch()
    assert as_nobody(script, public) == ["2", "False"]


@pytest.mark.parametrize("place", ["short", LONG], ids=["short", "long"])
def test_the_endpoint_that_a_crash_left_does_no_harm(public, place):
    workspace = make_workspace(public / place)
    add = ("call", "sense_unresolved_weight", '{"add": "x"}', "--workspace", workspace)
    with running(workspace):
        stale = address_of(workspace)
    assert os.path.exists(stale)
    with running(workspace) as process:
        assert vagus_json(*add)["reading"]["count"] == 1
        address = address_of(workspace)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0
    assert not os.path.exists(address)


def test_a_command_opens_the_being_itself_after_a_crash(workspace):
    with running(workspace):
        pass
    assert "hormone" in vagus_json("status", "--workspace", workspace)


def test_a_request_without_the_secret_has_no_effect(workspace):
    request = {"op": "call", "tool": "sense_unresolved_weight", "arguments": {"add": "x"}}
    with running(workspace), socket.socket(socket.AF_UNIX) as client:
        client.connect(address_of(workspace))
        client.sendall(json.dumps(request).encode() + b"\n")
        _, reply = map(json.loads, client.makefile())
        assert reply["kind"] == "ClosedError"
        assert vagus_json("status", "--workspace", workspace)["unresolved_weight"]["count"] == 0


def test_a_copy_of_a_running_workspace_has_a_being_of_its_own(workspace, tmp_path):
    with running(workspace):
        shutil.copytree(workspace, tmp_path / "copy", ignore=shutil.ignore_patterns("socket"))
        done = vagus("call", "sense_unresolved_weight", '{"add": "x"}', cwd=tmp_path / "copy")
        assert json.loads(done.stdout)["reading"]["count"] == 1
        assert vagus_json("status", "--workspace", workspace)["unresolved_weight"]["count"] == 0
