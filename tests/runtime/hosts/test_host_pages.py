"""Runs what docs/coding-agents.md and docs/from-dsh.md tell a user to type."""

import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tomllib

import pytest

from tests.support import ACTORS, REPOSITORY, examples, running, vagus_json
from vagus import Config
from vagus.cli.mcp import command as mcp_command
from vagus.hosts.hook.dialects import DIALECTS
from vagus.hosts.install.hosts import files_of

HOSTS, MOVING = "docs/coding-agents.md", "docs/from-dsh.md"


@pytest.fixture
def run(workspace, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("HOME", str(workspace.parent))  # the MCP client passes on little else
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    return lambda command, **options: subprocess.check_output(
        command, cwd=workspace, text=True, timeout=120, **options
    )


def test_the_program_prints_what_its_comment_says(run):
    (program,) = examples(MOVING, "python")
    (promised,) = re.findall(r"print\(.*\)  # (.*)", program)
    assert run([sys.executable, "-c", program]).strip() == promised


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_the_shell_example(run, workspace):
    (script,), (promised,) = examples(HOSTS, "sh"), examples(HOSTS, "text")
    with running(workspace):
        printed = run(["sh", "-ec", script])
    assert printed == promised


def test_the_servers_configuration():
    server = json.loads(examples(HOSTS, "json")[0])["mcpServers"]["vagus"]
    assert [server["command"], *server["args"]] == ["vagus", mcp_command.name]


def test_the_hooks_configuration(run, workspace):
    ((name, [group]),) = json.loads(examples(HOSTS, "json")[-1])["hooks"].items()
    failure = json.dumps({"hook_event_name": name, "tool_response": "Error: no"})
    run(shlex.split(group["hooks"][0]["command"]), input=failure)
    cortisol = vagus_json("status", "--workspace", workspace)["hormone"]["cortisol"]
    assert cortisol == pytest.approx(0.2 + 0.025, abs=0.005)


def test_the_page_names_each_hosts_events_and_files(workspace):
    page = (REPOSITORY / HOSTS).read_text("utf-8")
    for name, host in DIALECTS.items():
        paths = [file.path for file in files_of(name, workspace)]
        assert [word for word in (name, *host.events, *paths) if f"`{word}`" not in page] == []


def test_the_settings_that_are_named_exist():
    (settings,) = examples(MOVING, "toml")
    assert "in_place" in repr(Config(**tomllib.loads(settings)))
    text = "".join((REPOSITORY / page).read_text("utf-8") for page in (HOSTS, MOVING))
    named = re.findall(r"`(hormone|dlc)\.(\w+)`", text)
    assert named
    assert [key for name, key in named if not hasattr(ACTORS[name].settings_type, key)] == []
