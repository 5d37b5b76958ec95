"""`vagus hook`, for a habitat's being."""

import json
import time

import pytest

from tests.runtime.habitat.support import Clock, opened
from tests.runtime.hosts.test_hook import FAILURE, hook
from tests.support import refusal, vagus, vagus_json


def test_it_feeds_that_being_under_the_workers_settings(habitat_url, workspace, monkeypatch):
    with opened(habitat_url, Clock(time.time()), profile="dsh", hormone={"stuck_after": 2}):
        pass
    at = "--habitat", habitat_url, "--being", "a"
    first = vagus("hook", *at, input=json.dumps(FAILURE), cwd=workspace)
    assert (first.returncode, first.stdout) == (0, "")
    monkeypatch.setenv("VAGUS_HABITAT", str(habitat_url))
    assert "2 times" in hook(workspace, FAILURE, "--being=a")
    assert vagus_json("status", *at)["hormone"]["cortisol"] == pytest.approx(0.36, abs=0.01)
    assert not (workspace / ".dsh").exists()


@pytest.mark.parametrize("half", [("--being", "a"), ("--habitat", "beings.db")])
def test_the_two_options_go_together(workspace, half):
    done = vagus("hook", *half, input=json.dumps(FAILURE), cwd=workspace)
    assert (done.returncode, "go together" in refusal(done)) == (1, True)
