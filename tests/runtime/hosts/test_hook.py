"""Real `vagus hook` processes, with and without a running being."""

import json
import signal
import socket
import subprocess
import sys
import threading
from contextlib import nullcontext

import pytest

from tests.dsh import on_dsh
from tests.runtime.core.test_own_senses import Queue
from tests.support import COMMAND, refusal, running, vagus, vagus_json
from vagus import Config, VagusError, blocking, open_being
from vagus.bus import limits
from vagus.hosts.hook import client as hook_client
from vagus.hosts.hook.events import request_for


def event(name, **fields):
    return {"session_id": "s", "hook_event_name": name} | fields


FAILURE = event("PostToolUseFailure", tool_name="Bash", error="exit 1", is_interrupt=False)
SUCCESS = event("PostToolUse", tool_name="Bash", tool_response={"stdout": "Error: none"})
STOP = event("Stop", stop_hook_active=False)


def prompt(text, **fields):
    return event("UserPromptSubmit", prompt=text, **fields)


def hook(workspace, given, *arguments):
    done = vagus("hook", *arguments, input=json.dumps(given | {"cwd": str(workspace)}))
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def hormones(workspace):
    return vagus_json("status", "--workspace", workspace)["hormone"]


def near(value):
    return pytest.approx(value, abs=0.015)  # real time passes


@pytest.fixture(autouse=True)
def outside_any_host(monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)


@pytest.mark.parametrize("beside", [nullcontext, running], ids=["alone", "running"])
def test_a_turn_lasts_until_its_stop_and_the_next_prompt_gets_the_line(workspace, beside):
    on_dsh(workspace)
    with beside(workspace):
        assert hook(workspace, prompt("thanks, that works \ud83d")) == ""
        assert hook(workspace, SUCCESS) == ""
        assert hormones(workspace)["dopamine"] == near(0.5)  # and looking does not end the turn
        assert hook(workspace, STOP | {"session_id": "another"}) == ""
        assert hook(workspace, STOP) == ""  # though dopamine is now out of range
        answer = json.loads(hook(workspace, prompt("next, the parser")))["hookSpecificOutput"]
        assert answer["hookEventName"] == "UserPromptSubmit"
        assert answer["additionalContext"].startswith("[hormone] dopamine 0.8")


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
def test_a_turn_outlasts_the_being_that_heard_its_start(workspace):
    on_dsh(workspace)
    with running(workspace) as run:
        hook(workspace, SUCCESS)
        run.terminate()
        run.wait()
    assert hormones(workspace)["dopamine"] == near(0.1)
    hook(workspace, STOP)
    assert hormones(workspace)["dopamine"] == near(0.45)


def test_eight_at_once_all_count(workspace):
    on_dsh(workspace)
    command = [*COMMAND, "hook", f"--workspace={workspace}"]
    hooks = [subprocess.Popen(command, stdin=subprocess.PIPE, text=True) for _ in range(8)]
    for number, process in enumerate(hooks):
        process.stdin.write(json.dumps(FAILURE | {"session_id": str(number)}))
    for process in hooks:
        process.stdin.close()
    assert [process.wait(120) for process in hooks] == [0] * 8
    assert hormones(workspace)["cortisol"] == near(0.2 + 8 * 0.08)


def test_beside_a_running_being_it_loads_next_to_nothing_and_after_a_crash_carries_on(workspace):
    (workspace / "vagus.toml").write_text(
        '\ufeffState_Dir = "elsewhere"\r\nprofile = "dsh"\r\n', encoding="utf-8"
    )
    program = (
        "import sys; before = set(sys.modules); from vagus.hosts.hook.main import main;"
        "status = main([]); print(status, *set(sys.modules) - before)"
    )
    with running(workspace):
        given = json.dumps(FAILURE | {"cwd": str(workspace)})
        done = subprocess.check_output([sys.executable, "-c", program], input=given, text=True)
        assert hormones(workspace)["cortisol"] == near(0.28)
    status, *loaded = done.split()
    assert status == "0"
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names == {"vagus"}
    assert not {"socket", "logging", "argparse", "vagus.config.setup"} & set(loaded)

    assert (workspace / "elsewhere/journal/holder.json").exists()  # as the killed holder left it
    hook(workspace, FAILURE)
    assert not (workspace / "elsewhere/journal/holder.json").exists()
    assert not (workspace / ".dsh").exists()


@pytest.mark.parametrize(
    ("arguments", "given", "cause"),
    [
        ([], "", "one JSON object"),
        ([], "[]", "one JSON object"),
        ([], "{}", "hook_event_name"),
        ([], '{"hook_event_name": ', "not valid JSON"),
        ([], "[" * 100_000, "not valid JSON"),
        ([], " " * (limits.REQUEST_BYTES + 1), "larger than"),
        ([], json.dumps(prompt(7)), "prompt must be text"),
        ([], json.dumps(STOP | {"session_id": "a\nb"}), "session must be printable"),
        (["--workspce", "."], json.dumps(STOP), "--workspce"),
        (["--host", "vim"], json.dumps(STOP), "it knows claude-code, codex"),
        (["--config"], json.dumps(STOP), "--config needs a path"),
        (["--config", "no\x1b\n.toml"], json.dumps(STOP), r"no\x1b\n.toml"),
        (["--workspace", "missing"], json.dumps(STOP), "missing is not a folder"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_exits_1_with_a_line(workspace, arguments, given, cause):
    done = vagus("hook", *arguments, input=given, cwd=workspace)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in refusal(done)


def test_an_event_saved_on_windows_is_read_and_one_of_no_interest_makes_no_being(workspace):
    given = "\ufeff" + json.dumps(event("SessionStart", source="startup"), indent=1) + "\r\n"
    done = vagus("hook", input=given, cwd=workspace)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert not (workspace / ".dsh").exists()


def test_help():
    assert "--workspace" in vagus("hook", "--help").stdout


@pytest.mark.parametrize(
    "given",
    [
        SUCCESS | {"tool_name": "mcp__vagus__sense_hormone"},
        SUCCESS | {"tool_name": "dlc_execute"},
        FAILURE | {"tool_name": "mcp__my_being__dlc_recall"},
        FAILURE | {"is_interrupt": True},
        event("SubagentStop"),
        event("PreToolUse", tool_name="Bash"),
    ],
)
def test_what_does_not_count(given):
    assert request_for(given) is None


@pytest.mark.parametrize(
    ("fields", "ok"),
    [
        ({"tool_response": "Error: no such file"}, False),
        ({"tool_response": [{"type": "text", "text": "Error: refused"}]}, False),
        ({"tool_response": {"isError": True}}, False),
        ({"tool_response": "3 passed\nError: none"}, True),
        ({"tool_response": None}, True),
        ({"tool_name": "mcp__lab__sense_temperature"}, True),
    ],
)
def test_tool_results(fields, ok):
    (result,) = request_for(SUCCESS | fields)["events"]
    assert (result["type"], result["ok"], result["session"]) == ("tool_result", ok, "s")


@pytest.mark.parametrize(
    ("source", "human"), [(None, True), ("user", True), ("sdk", True), ("system", False)]
)
def test_who_is_human(source, human):
    (message,) = request_for(prompt("thanks", source=source))["events"]
    assert (message["source"] == "user") == human


def test_the_hosts_observe_mode_gets_no_line(workspace, monkeypatch):
    with running(workspace):
        monkeypatch.setenv("DSH_HORMONE_MODE", "observe")
        assert [hook(workspace, given) for given in [*[FAILURE] * 8, prompt("go on")]] == [""] * 9
        monkeypatch.delenv("DSH_HORMONE_MODE")
        assert hook(workspace, FAILURE, "--mode=observe") == ""
        assert "additionalContext" in hook(workspace, FAILURE, "--mode=")


def test_a_holder_tells_the_hook_of_its_hosts_senses(workspace):
    with blocking.open_being(workspace, config=Config(profile="dsh", senses=[Queue])) as being:
        for tool, cortisol in (("sense_queue", 0.2), ("sense_temperature", 0.28)):
            hook(workspace, FAILURE | {"tool_name": f"mcp__mine__{tool}"})
            assert being.snapshot().hormone.cortisol == near(cortisol)


async def test_every_tool_of_a_being_is_known_as_its_own(workspace):
    config = Config(profile="companion", memory={"tools": True})
    async with open_being(workspace, config=config) as being:
        names = [f"mcp__mine__{tool.name}" for tool in being.tools]
    assert {"mcp__mine__sense_bond", "mcp__mine__sense_emotion"} < set(names)
    assert [name for name in names if request_for(SUCCESS | {"tool_name": name})] == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_a_suspended_holder_is_given_up_on(workspace, monkeypatch):
    monkeypatch.setattr(hook_client, "PATIENCE", 0.05)
    with running(workspace) as run:
        run.send_signal(signal.SIGSTOP)
        with pytest.raises(VagusError, match=f"process {run.pid} "):
            hook_client.ask_holder(str(workspace / ".dsh"), request_for(STOP), print)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_it_names_a_suspended_holder_and_goes_on_once_that_resumes(workspace):
    on_dsh(workspace)
    command, pipe = [*COMMAND, "hook", f"--workspace={workspace}"], subprocess.PIPE
    with running(workspace) as run:
        run.send_signal(signal.SIGSTOP)
        with subprocess.Popen(command, stdin=pipe, stderr=pipe, text=True) as waiting:
            waiting.stdin.write(json.dumps(FAILURE))
            waiting.stdin.close()
            said = waiting.stderr.readline()
            run.send_signal(signal.SIGCONT)
        assert f"waiting for process {run.pid} " in said
        assert (waiting.returncode, hormones(workspace)["cortisol"]) == (0, near(0.28))


@pytest.mark.parametrize(
    ("said", "can_be_made_again"),
    [
        (b"", True),
        (b'{"vagus": 1}\n{"error": "closed", "kind": "ClosedError"}\n', True),
        (b'{"vagus": 1}\n', False),  # it may have counted
    ],
)
def test_a_holder_that_leaves_never_makes_an_event_count_twice(tmp_path, said, can_be_made_again):
    def leave():
        with server.accept()[0] as connection:
            connection.sendall(said)
            if said:
                connection.recv(4096)

    with socket.create_server(("127.0.0.1", 0)) as server:
        (tmp_path / "journal").mkdir()
        (tmp_path / "journal/holder.json").write_text(json.dumps({"address": server.getsockname()}))
        threading.Thread(target=leave).start()
        with nullcontext() if can_be_made_again else pytest.raises(VagusError, match="ended"):
            assert hook_client.ask_holder(str(tmp_path), request_for(STOP), print) is None


@pytest.mark.parametrize("beside", [nullcontext, running], ids=["alone", "running"])
def test_a_prompt_brings_back_a_memory(workspace, beside):
    (workspace / "vagus.toml").write_text("[memory]\nautomatic = true")
    with blocking.open_being(workspace) as being:
        being.memory.record("memory", "The staging database is called walrus.")
    with beside(workspace):
        assert "walrus" in hook(workspace, prompt("Please copy the orders table to staging."))
