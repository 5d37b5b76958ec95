"""Each host's events: as `make hosts` recorded them, and for Cursor as its manual has them."""

import json

import pytest

from tests.dsh import on_dsh
from tests.runtime.hosts.recordings import RECORDED, SECRET, humans_in, stored_in
from tests.support import running, vagus, vagus_json
from vagus.hosts.hook.dialects import dialect_of
from vagus.hosts.hook.events import request_for


@pytest.fixture(autouse=True)
def outside_any_host(monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)


def hook(workspace, event):
    done = vagus("hook", input=json.dumps(event), cwd=workspace.parent)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout or "{}")


def recorded(host, workspace):
    text = (RECORDED / f"{host}.jsonl").read_text()
    events = [json.loads(line) | {"cwd": str(workspace)} for line in text.splitlines()]
    transcript = {"transcript_path": str(RECORDED / "codex-transcript.jsonl")}
    if host == "codex":
        return [event | transcript if "tool_name" in event else event for event in events]
    return events


def meaning(event):
    return (request := request_for(event)) and request["events"][0]


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini", "dsh"])
def test_a_recorded_turn(workspace, host):
    """A command succeeds, one fails four times, and a sub-agent's fails once."""
    on_dsh(workspace)
    events = recorded(host, workspace)
    assert {dialect_of(event).name for event in events} == {host}
    results = [fields for fields in map(meaning, events) if fields and "name" in fields]
    failures = [fields for fields in results if not fields["ok"]]
    assert (results[0]["ok"], len(failures)) == (True, 5)
    assert failures[:4] == [failures[0]] * 4  # whatever their timings and process numbers
    # Gemini CLI does not say which agent made a call.
    assert (failures[4]["session"] == failures[0]["session"]) == (host == "gemini")

    with running(workspace):
        answers = [(event, hook(workspace, event)) for event in events]
        cortisol = vagus_json("status", "--workspace", workspace)["hormone"]["cortisol"]
        fourth, answer = [pair for pair in answers if SECRET in str(pair[0].get("tool_input"))][3]
        assert answer["hookSpecificOutput"]["hookEventName"] == fourth["hook_event_name"]
        assert fourth["tool_name"] in answer["hookSpecificOutput"]["additionalContext"]
        assert (cortisol > 0.5, humans_in(workspace)) == (True, 1)
        assert SECRET.encode() not in stored_in(workspace)


def test_a_turn_in_cursor_gets_its_line_with_the_first_result(workspace):
    on_dsh(workspace)

    def send(name, **fields):
        common = {"conversation_id": "c", "workspace_roots": [str(workspace)]}
        return hook(workspace, common | {"hook_event_name": name} | fields)

    shell = {"tool_name": "Shell", "tool_input": {"command": SECRET}}
    with running(workspace):
        assert send("beforeSubmitPrompt", prompt="thanks, that works") == {"continue": True}
        assert send("postToolUse", **shell, tool_output='{"exitCode": 0}') == {}
        assert send("stop", status="completed") == {}
        assert send("beforeSubmitPrompt", prompt="next") == {"continue": True}
        first, *quiet, fourth = (
            send("postToolUseFailure", **shell, error_message=SECRET) for _ in range(4)
        )
    assert first["additional_context"].startswith("[hormone] dopamine")
    assert quiet == [{}, {}]
    assert "Shell" in fourth["additional_context"]
    assert SECRET.encode() not in stored_in(workspace)


@pytest.mark.parametrize(
    ("version", "with_prompt"),
    [("3.20.17", True), ("4.0.1", True), ("3.9.2", False), ("2026.09.10-ab12", False)],
)
def test_a_later_cursor_gets_its_line_with_the_prompt(workspace, version, with_prompt):
    (workspace / "vagus.toml").write_text("[hormone]\ncortisol_start = 0.9")
    common = {"conversation_id": "c", "cursor_version": version, "cwd": str(workspace)}
    first = hook(workspace, common | {"hook_event_name": "beforeSubmitPrompt", "prompt": "go"})
    second = hook(workspace, common | {"hook_event_name": "postToolUse"})
    assert first.pop("continue") is True
    assert [bool(first), bool(second)] == [with_prompt, not with_prompt]


@pytest.mark.parametrize("transcript", [None, "/gone"])
def test_a_command_of_unknown_outcome_costs_its_own_turn_the_reward(workspace, transcript):
    def dopamine_after(tool, response):
        common = {"turn_id": "t", "transcript_path": transcript, "cwd": str(workspace)}
        call = {"tool_name": tool, "tool_response": response, "tool_use_id": "u"}
        hook(workspace, event("PostToolUse", **common, **call))
        hook(workspace, event("Stop", **common))
        return vagus_json("status", "--workspace", workspace)["hormone"]["dopamine"]

    assert dopamine_after("Bash", "ls: no such file") < 0.11
    assert dopamine_after("apply_patch", "Exit code: 0\nOutput:\nSuccess.") > 0.3


def event(name, **fields):
    return {"hook_event_name": name, "session_id": "s"} | fields


def command(text):
    return event("AfterTool", tool_name="run_shell_command", tool_response={"llmContent": text})


@pytest.mark.parametrize(
    ("given", "ok"),
    [
        (event("PostToolUse", tool_response="[timed out after 9ms]\n[exit code: 1]\n"), False),
        (event("PostToolUse", tool_response="[killed by signal: SIGKILL]"), False),
        (event("PostToolUse", tool_response="done\n[exit code: 0]"), True),
        (event("PostToolUse", tool_response="[exit code: 1]\nis what the log says"), True),
        (event("PostToolUse", tool_response={"stdout": "[exit code: 1]"}), True),
        (event("PostToolUse", tool_response={"exit_code": 1, "output": ""}), False),
        (event("PostToolUse", tool_response={"metadata": {"exit_code": 2}, "output": ""}), False),
        (event("PostToolUse", tool_response="Exit code: 1\nWall time: 2\nOutput:\nno"), False),
        (event("PostToolUse", tool_response="Exit code: 0\nOutput:\nExit code: 1"), True),
        (event("PostToolUse", tool_response="Chunk ID: a\nProcess exited with code 2"), False),
        (event("PostToolUse", turn_id="t", transcript_path="/gone", tool_use_id="u"), True),
        (command("Output: (empty)\nSignal: 9\nProcess Group PGID: 7"), False),
        (command("Output: a\nExit Code: 0\nSignal: (none)\nBackground PIDs: (none)"), True),
        (command("Output: a\nExit Code: 1\nsays the log\nProcess Group PGID: 7"), True),
        (event("AfterTool", tool_response={"llmContent": "Exit Code: 1", "error": None}), True),
        (event("AfterTool", tool_response={"error": {"message": "no"}}), False),
        (event("postToolUse", tool_output='{"exitCode": 1}'), False),
        (event("postToolUse", tool_output="not JSON"), True),
    ],
)
def test_whether_a_tool_succeeded(given, ok):
    assert meaning(given)["ok"] is ok


@pytest.mark.parametrize(
    ("prompt", "human"),
    [
        ("\n<task-notification>thanks</task-notification>", False),
        ("<system-reminder>a</system-reminder>\n", False),
        ("<system-reminder>a</system-reminder>\nthanks", True),
        ("why does <task-notification> show up?", True),
        ("<my-widget> is broken", True),
    ],
)
def test_a_notice_is_not_a_human(prompt, human):
    assert (meaning(event("UserPromptSubmit", prompt=prompt))["source"] == "user") is human


BROKEN_OFF, COMPACTED = {"type": "turn_end", "ok": False}, {"type": "compacted"}


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        (event("StopFailure", error="rate_limit"), BROKEN_OFF),
        (event("SessionEnd"), BROKEN_OFF),
        (event("Interrupt", turn_id="t"), BROKEN_OFF),
        (event("stop", status="aborted"), BROKEN_OFF),
        (event("SubagentStop", agent_id="a"), {"type": "turn_end", "session": "s/a"}),
        (event("SessionStart", source="compact"), COMPACTED),
        (event("PostCompact", turn_id="t"), COMPACTED),
        (event("PreCompress", trigger="manual"), COMPACTED),
        (event("preCompact", trigger="auto"), COMPACTED),
        (event("PreCompress", trigger="auto"), None),
        (event("AfterTool", tool_name="mcp_my_being_sense_face"), None),
        (event("PostToolUse", tool_name="mcp__my_being__sense_bond"), None),
        (event("postToolUse", tool_name="MCP:dlc_execute"), None),
        (event("PostToolUse", tool_name="mcp__vagus__sense_build"), None),
    ],
)
def test_the_other_events(given, wanted):
    assert meaning(given) == (wanted and {"session": "s"} | wanted)


def test_calls_that_differ_only_in_caption_or_timing_are_the_same():
    def call(command, caption, took):
        arguments = {"command": command, "description": caption}
        response = {"stdout": "\ud83d", "durationMs": took}
        return meaning(event("PostToolUse", tool_input=arguments, tool_response=response))

    assert call("ls", "List", 1) == call("ls", "List again", 2) != call("ls -l", "List", 1)


def test_the_outside_samples(shared, tmp_path):
    for number, line in enumerate((shared / "cases/hooks.jsonl").read_text().splitlines()):
        case = json.loads(line)
        (workspace := tmp_path / str(number)).mkdir()
        hook(workspace, case["event"] | {"cwd": str(workspace)})
        cortisol = vagus_json("status", "--workspace", workspace)["hormone"]["cortisol"]
        wanted = (case["counts_as"] == "a human", case["counts_as"] == "a failed tool")
        assert (humans_in(workspace), cortisol > 0.21) == wanted, case
