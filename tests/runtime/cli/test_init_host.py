"""`vagus init --host` and `vagus doctor`, on real files."""

import json
import os
import stat
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

from tests.support import refusal, vagus, vagus_json
from vagus.hosts.hook.dialects import DIALECTS
from vagus.hosts.install import commands

THEIR_HOOK = {"matcher": "Edit", "hooks": [{"type": "command", "command": "格式化 --all"}]}
THEIR_SERVER = {"mcpServers": {"db": {"command": "db", "env": {"KEY": "k"}}}}
THEIRS = {
    "claude-code": {
        ".claude/settings.json": {"model": "m", "hooks": {"PostToolUse": [THEIR_HOOK], "Zap": []}},
        ".mcp.json": THEIR_SERVER,
    },
    "codex": {
        ".codex/hooks.json": {"hooks": {"Stop": [THEIR_HOOK]}},
        ".codex/config.toml": '# mine\nmodel = "m"\n\n[mcp_servers.db]\ncommand = "db"\n',
    },
    "gemini": {".gemini/settings.json": THEIR_SERVER | {"ui": {"theme": "dark"}}},
    "cursor": {
        ".cursor/hooks.json": {"version": 1, "hooks": {"stop": [{"command": "say done"}]}},
        ".cursor/mcp.json": THEIR_SERVER,
    },
    "dsh": {".dsh/cordis.patch.yml": "# mine\n- id: tool-web\n  disabled: true\n"},
}
each_host = pytest.mark.parametrize("host", DIALECTS)


@pytest.fixture(autouse=True)
def in_a_shell(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path_factory.mktemp("claude")))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)


def init(folder, host, *arguments):
    return vagus_json("init", "--host", host, *arguments, cwd=folder)


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def save(folder, name, value):
    text = value if isinstance(value, str) else json.dumps(value, indent=4, ensure_ascii=False)
    (path := folder / name).parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


def report(folder, host):
    return vagus_json("doctor", cwd=folder)["hosts"][host]


@each_host
def test_it_wires_everything_once_and_remove_leaves_nothing(tmp_path, host):
    init(tmp_path, host)
    profile = tomllib.loads((tmp_path / "vagus.toml").read_text())["profile"]
    assert profile == ("dsh" if host == "dsh" else "coder")
    found = report(tmp_path, host)
    assert found["server"]
    assert found["events"] == {
        name: {"wired": True, "last": None} for name in DIALECTS[host].events
    }
    wired = tree(tmp_path)
    assert init(tmp_path, host)["written"] == []
    assert tree(tmp_path) == wired
    init(tmp_path, host, "--remove")
    assert tree(tmp_path) == {}


@each_host
def test_files_saved_on_windows_come_back_byte_for_byte_and_stay_private(tmp_path, host):
    paths = [save(tmp_path, name, value) for name, value in THEIRS[host].items()]
    for path in paths:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
        path.chmod(0o640)
    before, modes = tree(tmp_path), [stat.S_IMODE(path.stat().st_mode) for path in paths]
    assert set(map(str, paths)) <= set(init(tmp_path, host)["written"])
    init(tmp_path, host, "--remove")
    assert tree(tmp_path) == before
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == modes


@pytest.mark.parametrize(
    ("host", "name", "text", "cause"),
    [
        ("claude-code", ".mcp.json", '{"a": 1,\n}', "no trailing comma"),
        ("claude-code", ".mcp.json", '{"mcpServers": {"vagus": {"url": "u"}}}', "named vagus"),
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": 1}}', "must be a list"),
        ("codex", ".codex/hooks.json", "{\n// mine\n}", "line 2: JSON allows no comments"),
        ("gemini", ".gemini/settings.json", '{/* a\nb */ "a": 1,}', "line 2: JSON allows no trail"),
        ("cursor", ".cursor/hooks.json", "[]", "a JSON object"),
        ("cursor", ".cursor/hooks.json", '{"hooks": []}', "hooks must be an object"),
        ("codex", ".codex/config.toml", "model = ", "not valid TOML"),
        ("codex", ".codex/config.toml", 'mcp_servers = {db = {command = "db"}}', "added"),
        ("dsh", ".dsh/cordis.patch.yml", "a: 1", "YAML list"),
    ],
)
def test_a_file_that_cannot_be_read_leaves_all_as_it_was(tmp_path, host, name, text, cause):
    save(tmp_path, name, text)
    before = tree(tmp_path)
    said = refusal(vagus("init", "--host", host, cwd=tmp_path))
    assert name in said
    assert cause in said
    assert tree(tmp_path) == before


def test_a_hook_wired_by_hand_is_not_doubled_and_its_neighbours_stay(tmp_path):
    ours, theirs = {"command": "/opt/bin/vagus hook"}, {"command": "lint && vagus hook"}
    by_hand = {
        "Stop": [{"hooks": [ours, {"command": "beep"}]}],
        "PostToolUse": [{"hooks": [theirs]}],
    }
    path = save(tmp_path, ".claude/settings.json", {"hooks": by_hand})
    init(tmp_path, "claude-code")
    assert by_hand.items() <= json.loads(path.read_text())["hooks"].items()
    init(tmp_path, "claude-code", "--remove")
    by_hand["Stop"][0]["hooks"].remove(ours)
    assert json.loads(path.read_text()) == {"hooks": by_hand}


def test_what_codex_adds_after_the_server_stays(tmp_path):
    init(tmp_path, "codex")
    path = tmp_path / ".codex/config.toml"
    path.write_text(path.read_text().replace("# End", "[features]\nx = true\n# End"))
    init(tmp_path, "codex", "--remove")
    assert tomllib.loads(path.read_text()) == {"features": {"x": True}}


def test_the_settings_stay_while_a_host_needs_them_or_once_edited(tmp_path):
    settings = tmp_path / "vagus.toml"
    init(tmp_path, "codex")
    init(tmp_path, "gemini")
    assert str(settings) not in init(tmp_path, "codex", "--remove")["deleted"]
    settings.write_text(settings.read_text() + "[hormone]\n")
    init(tmp_path, "gemini", "--remove")
    assert list(tmp_path.iterdir()) == [settings]
    assert "needs --host" in vagus("init", "--remove", cwd=tmp_path).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_the_hook_runs_as_written_off_the_path_and_with_odd_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    init(tmp_path, "claude-code", "--config", tmp_path / "it's $mine.toml")
    hooks = json.loads((tmp_path / ".claude/settings.json").read_text())["hooks"]
    event = json.dumps({"hook_event_name": "PostToolUseFailure"})
    command = hooks["Stop"][0]["hooks"][0]["command"]
    subprocess.run(command, shell=True, input=event, text=True, cwd=tmp_path, check=True)
    assert report(tmp_path, "claude-code")["events"]["PostToolUseFailure"]["last"]


def test_doctor_tells_what_came_what_did_not_and_what_is_unknown(tmp_path):
    assert "No host is wired" in vagus("doctor", cwd=tmp_path).stdout
    init(tmp_path, "gemini")
    assert "trust the folder" in report(tmp_path, "gemini")["advice"][0]
    for name in ("AfterLunch\x1b/../x", "BeforeAgent", "BeforeTool"):
        event = json.dumps({"hook_event_name": name, "prompt": "hello"})
        assert vagus("hook", input=event, cwd=tmp_path).returncode == 0
    said = " ".join(vagus("doctor", cwd=tmp_path).stdout.split())
    assert "BeforeAgent wired last at" in said
    assert "AfterTool wired never: have the agent use a tool" in said
    assert "BeforeTool unused last at" in said
    assert "AfterLunch_____x unknown last at" in said
    assert "trust the folder" not in said

    save(tmp_path, ".gemini/settings.json", "{")
    broken, to_wire, _ = report(tmp_path, "gemini")["advice"]
    assert ".gemini/settings.json, line 1" in broken
    assert to_wire.endswith("vagus init --host gemini")


@pytest.mark.parametrize(
    ("mine", "is_told"), [('language = "zh"', True), ("profile='coder'", False)]
)
def test_dsh_is_told_of_its_profile_if_the_settings_there_have_none(tmp_path, mine, is_told):
    path = save(tmp_path, "vagus.toml", mine)
    assert ('profile = "dsh"' in init(tmp_path, "dsh")["to_do"][0]) == is_told
    assert path.read_text() == mine


COMMENTED = """// mine
{
  /* the "look", } */
  "ui": {"theme": "http://a/*b*/"}, // dark
  "hooks": {
    "AfterTool": [
      {"hooks": [{"command": "beep"}]} // loud
    ]
    // more to come
  }
}
"""


def test_geminis_comments_stay_where_they_are(tmp_path):
    path = save(tmp_path, ".gemini/settings.json", COMMENTED)
    init(tmp_path, "gemini")
    assert '"beep"}]}, // loud\n' in path.read_text()
    found = report(tmp_path, "gemini")
    assert found["server"] and all(event["wired"] for event in found["events"].values())
    init(tmp_path, "gemini", "--remove")
    assert path.read_text() == COMMENTED


def test_codex_is_given_time_for_its_last_events_even_if_they_were_wired_before(tmp_path):
    earlier = {"SessionEnd": [{"hooks": [{"type": "command", "command": "vagus hook"}]}]}
    path = save(tmp_path, ".codex/hooks.json", {"hooks": earlier})
    init(tmp_path, "codex")
    hooks = json.loads(path.read_text())["hooks"]
    timeouts = {name: group["hooks"][0].get("timeout") for name, (group,) in hooks.items()}
    assert {name: t for name, t in timeouts.items() if t} == {"SessionEnd": 3, "Interrupt": 3}


@pytest.mark.parametrize("host", ["gemini", "cursor"])
def test_powershell_is_told_to_run_a_quoted_path(tmp_path, monkeypatch, host):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", "C:/Program Files/Python/python.exe")
    monkeypatch.setattr(commands, "ON_WINDOWS", False)
    init(tmp_path, host)  # as an earlier release wrote it
    monkeypatch.setattr(commands, "ON_WINDOWS", True)
    (written,) = init(tmp_path, host)["written"]
    text = Path(written).read_text()
    assert text.count("\"& 'C:/Program Files/Python/python.exe' -m vagus hook") == len(
        DIALECTS[host].events
    )
    init(tmp_path, host, "--remove")
    assert tree(tmp_path) == {}
    assert commands.for_powershell(["vagus", "it's", "a,b"]) == "vagus 'it''s' 'a,b'"


def test_claude_code_gets_a_status_line(tmp_path):
    init(tmp_path, "claude-code")
    settings = json.loads((tmp_path / ".claude/settings.json").read_text())
    assert settings["statusLine"] == {"type": "command", "command": "vagus status --line"}


@pytest.mark.parametrize("name", [".claude/settings.json", ".claude/settings.local.json", "user"])
def test_a_status_line_of_the_users_is_neither_replaced_nor_hidden(tmp_path, name):
    name = f"{os.environ['CLAUDE_CONFIG_DIR']}/settings.json" if name == "user" else name
    path = save(tmp_path, name, mine := {"statusLine": {"type": "command", "command": "mine"}})
    assert "vagus status --line" in " ".join(init(tmp_path, "claude-code")["to_do"])
    assert "--line" not in (tmp_path / ".claude/settings.json").read_text()
    init(tmp_path, "claude-code", "--remove")
    assert json.loads(path.read_text()) == mine


def test_remove_says_that_it_leaves_the_state(tmp_path):
    init(tmp_path, "codex")
    vagus("status", cwd=tmp_path)
    said = vagus("init", "--host", "codex", "--remove", cwd=tmp_path).stdout
    assert f"state is left in {tmp_path / '.dsh'}" in said
