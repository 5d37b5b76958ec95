"""A hook notes each event for `vagus doctor`, even where no being has been opened yet."""

import json
import subprocess

import pytest

from tests.support import vagus
from vagus.hosts.hook.heard import last_heard


@pytest.mark.parametrize(
    ("event", "has_folder"), [("NewEvent", False), ("SessionStart", True), ("Stop", False)]
)
def test_git_sees_nothing_of_it(tmp_path, event, has_folder):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    if has_folder:
        (tmp_path / ".dsh").mkdir()
    given = json.dumps({"hook_event_name": event, "session_id": "a"})
    done = vagus(
        "hook", "--host", "claude-code", "--workspace", tmp_path, input=given, process=True
    )
    assert done.returncode == 0, done.stderr
    assert list(last_heard(tmp_path / ".dsh", "claude-code")) == [event]
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path) == b""
