import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from tests.support import COMMAND, refusal, running, vagus, vagus_json

posix = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")


def write(folder, count):
    folder.mkdir(parents=True)
    for number in range(count):
        (folder / f"{number}.js").write_text("x")


def until_pulse(process, **wanted):
    for line in process.stdout:
        if wanted.items() <= json.loads(line)["reading"].items():
            return
    pytest.fail("the being has ended")


@contextmanager
def inheriting_hangup(disposition):
    """A child inherits an ignored signal, and these tests may themselves run under nohup."""
    before = signal.signal(signal.SIGHUP, disposition)
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, before)


def test_new_files_show_in_another_process_and_node_modules_does_not(workspace):
    with running(workspace, "--topics", "sense/workspace_pulse") as process:
        write(workspace / "node_modules/left-pad", 30)
        write(workspace / "first", 1)
        until_pulse(process, file_count=2)
        pulse = vagus_json("status", "--workspace", workspace)["workspace_pulse"]
        assert pulse["activity_level"] == 0.1  # that file, and vagus.toml
        write(workspace / "src/new", 20)
        until_pulse(process, file_count=22)
        pulse = vagus_json("status", "--workspace", workspace)["workspace_pulse"]
        assert pulse["activity_level"] == 1


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_ends_it_with_its_state_saved(workspace, name):
    with inheriting_hangup(signal.SIG_DFL), running(workspace) as process:
        signalled = time.time()
        process.send_signal(getattr(signal, name))
        assert process.wait(30) == 0
        assert process.stderr.read() == ""
    saved = workspace / ".dsh/sensory/affect_core.json"
    assert saved.stat().st_mtime > signalled - 0.01
    assert not (workspace / ".dsh/journal/holder.json").exists()


@posix
def test_under_nohup_it_outlives_its_terminal(workspace):
    with (
        inheriting_hangup(signal.SIG_IGN),
        running(workspace, "--topics", "sense/workspace_pulse") as process,
    ):
        process.send_signal(signal.SIGHUP)
        write(workspace / "later", 1)
        until_pulse(process, file_count=2)
        assert process.poll() is None


@posix
def test_a_second_run_listens_to_the_first_and_then_takes_over(workspace):
    with running(workspace) as first, running(workspace, "--topics", "dlc/*") as second:
        first.terminate()
        assert "held by" not in second.stderr.readline()
        vagus_json("call", "dlc_reset", "--workspace", workspace)
        assert json.loads(second.stdout.readline())["topic"] == "dlc/change"


def test_it_prints_plain_lines_and_ends_quietly_with_its_reader(workspace):
    command = [*COMMAND, "run", "--topics", "Sense/Workspace_Pulse, urge"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=workspace, encoding="utf-8", **pipes) as process:
        try:
            assert "living in" in process.stderr.readline()
            (workspace / "a").touch()
            assert "activity 0.10, quiet 0 min, files 2" in process.stdout.readline()
            process.stdout.close()
            (workspace / "b").touch()
            assert process.wait(30) == 1
            assert process.stderr.read() == ""
        finally:
            process.kill()


def test_an_unknown_topic_is_refused_before_any_state_is_made(workspace):
    message = refusal(vagus("run", "--topics", "urges", cwd=workspace))
    assert "'urges'" in message and "hormone/change" in message
    assert not (workspace / ".dsh").exists()
