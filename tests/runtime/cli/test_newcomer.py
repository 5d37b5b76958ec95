"""What a first-time user is told at the places where the manual's paths can go astray."""

import json
import os

import pytest

from tests.support import vagus
from vagus import blocking


def test_a_command_beside_a_habitat_says_how_to_reach_its_beings(tmp_path):
    with blocking.open_habitat(tmp_path / "beings.db"):
        pass
    assert "--habitat beings.db --being ID" in vagus("why", "cortisol", cwd=tmp_path).stderr
    assert vagus("why", "cortisol", "--workspace", ".", cwd=tmp_path).stderr == ""


@pytest.mark.skipif(os.name == "nt", reason="makes a POSIX program")
@pytest.mark.parametrize("active", [True, False])
def test_init_says_when_the_host_needs_the_virtual_environment(tmp_path, monkeypatch, active):
    (folder := tmp_path / "env" / "bin").mkdir(parents=True)
    (folder / "vagus").touch(0o755)
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / ("env" if active else "other")))
    done = vagus("init", "--host", "codex", "--json", cwd=tmp_path)
    assert any("environment" in step for step in json.loads(done.stdout)["to_do"]) == active
