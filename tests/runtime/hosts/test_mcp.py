"""Real `vagus mcp` processes, with the official client and with plain JSON-RPC."""

import json
import os
import queue
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
import trio
from mcp import Client, StdioServerParameters

from tests.dsh import on_dsh
from tests.support import COMMAND, refusal, running, vagus, vagus_json
from vagus import VagusError
from vagus.config.setup import resolve
from vagus.hosts.mcp.link import Tether

SNAPSHOT = "vagus://snapshot"
WRITERS = {"sense_unresolved_weight", "sense_body", "sense_face", "dlc_execute", "dlc_reset"}
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "plain", "version": "1"},
}
FAILURE = json.dumps({"hook_event_name": "PostToolUseFailure", "tool_name": "Bash"})


def line(method, params=None, **id):
    return json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {}} | id) + "\n"


class Plain:
    """A client that knows only lines of JSON."""

    def __init__(self, process):
        self.process, self.notices, self._lines = process, [], queue.Queue()
        self.reader = threading.Thread(target=lambda: [*map(self._lines.put, process.stdout)])
        self.reader.start()

    def send(self, text):
        self.process.stdin.write(text)
        self.process.stdin.flush()

    def receive(self):
        return json.loads(self._lines.get(timeout=60))

    def ask(self, method, **params):
        self.send(line(method, params, id=1))
        while "id" not in (message := self.receive()):
            self.notices.append(message)
        return message.get("result", message.get("error"))

    def call(self, name, **arguments):
        return self.ask("tools/call", name=name, arguments=arguments)

    def notice(self):
        return self.notices.pop(0) if self.notices else self.receive()

    def snapshot(self):
        return json.loads(self.ask("resources/read", uri=SNAPSHOT)["contents"][0]["text"])


@contextmanager
def served(workspace):
    command = [*COMMAND, "mcp", "--workspace", str(workspace)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, encoding="utf-8", **pipes) as process:
        client = Plain(process)
        try:
            client.greeting = client.ask("initialize", **HELLO)
            client.send(line("notifications/initialized"))
            yield client
        finally:
            process.kill()
            client.reader.join()


def holder_of(workspace):
    return json.loads((workspace / ".dsh/journal/holder.json").read_text())["pid"]


def titles(snapshot):
    return sorted(item["title"] for item in snapshot["unresolved_weight"]["unresolved_items"])


async def test_the_official_client_lists_calls_and_hears_of_a_change(workspace):
    arguments = [*COMMAND[1:], "mcp", "--workspace", str(workspace)]
    server = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))
    with trio.fail_after(90):
        async with Client(server) as client:
            assert client.protocol_version == "2026-07-28"
            assert "hint on style" in client.instructions
            tools = (await client.list_tools()).tools
            assert len(tools) == 16
            assert {tool.name for tool in tools if not tool.annotations.read_only_hint} == WRITERS
            # Codex asks for approval unless the hint is there, and false.
            asked = {tool.name for tool in tools if tool.annotations.destructive_hint is not False}
            assert asked == {"dlc_reset"}

            hormone = await client.call_tool("sense_hormone")
            assert hormone.structured_content["reading"]["cortisol"] == pytest.approx(0.2, abs=0.01)
            assert json.loads(hormone.content[0].text) == hormone.structured_content
            summary = await client.call_tool("sense_summary")
            assert not summary.is_error
            assert summary.content[0].text[0].isalpha()  # prose, not a JSON string

            assert [r.uri for r in (await client.list_resources()).resources] == [SNAPSHOT]
            assert titles(json.loads((await client.read_resource(SNAPSHOT)).contents[0].text)) == []
            async with client.listen(resource_subscriptions=[SNAPSHOT]) as changes:
                await client.call_tool("sense_unresolved_weight", {"add": "修好 CI"})
                assert (await anext(changes)).uri == SNAPSHOT
            read = await client.read_resource(SNAPSHOT)
            assert titles(json.loads(read.contents[0].text)) == ["修好 CI"]


def test_instructions_fit_claude_codes_limit_and_say_where_the_rest_is(tmp_path):
    assert vagus("card", "new", tmp_path / "cards/fern").returncode == 0
    (tmp_path / "vagus.toml").write_text('[dlc]\ncards_dir = "cards"\n')
    profile = {"name": "Fern", "story": "很久以前" * 500 + "the end"}
    (tmp_path / "cards/fern/identity/profile.json").write_text(json.dumps(profile))
    with served(tmp_path) as client:
        short, uri = client.greeting["instructions"], "vagus://instructions"
        assert len(short.encode()) <= 2_000
        assert all(part in short for part in ("hint on style", "Fern", uri))
        assert uri in [resource["uri"] for resource in client.ask("resources/list")["resources"]]
        assert "the end" in client.ask("resources/read", uri=uri)["contents"][0]["text"]


def test_a_plain_client_is_served_and_its_mistakes_cost_nothing(workspace):
    on_dsh(workspace)
    with served(workspace) as client:
        assert "hint on style" in client.greeting["instructions"]
        assert client.greeting["capabilities"]["resources"]["subscribe"]
        tools = {tool["name"]: tool for tool in client.ask("tools/list")["tools"]}
        assert tools["dlc_execute"]["inputSchema"]["required"] == ["command"]

        client.send("not JSON\n\n")
        for wrong, named in [
            (client.call("sense_hormones"), "did you mean sense_hormone"),
            (client.call("dlc_execute"), "command"),
            (client.call("sense_unresolved_weight", resolve="nothing"), "nothing"),
        ]:
            assert wrong["isError"]
            assert named in wrong["content"][0]["text"]
        for method in ("resources/read", "resources/subscribe"):
            assert SNAPSHOT in client.ask(method, uri="vagus://other")["message"]

        assert client.ask("resources/subscribe", uri=SNAPSHOT) == {}
        assert vagus("hook", "--workspace", workspace, input=FAILURE).returncode == 0
        notice = client.notice()
        assert notice["method"] == "notifications/resources/updated"
        assert notice["params"]["uri"] == SNAPSHOT
        assert client.snapshot()["hormone"]["cortisol"] == pytest.approx(0.28, abs=0.005)
        assert "/help" in client.call("dlc_execute", command="/help")["content"][0]["text"]

        if sys.platform != "win32":  # with its input still open
            client.process.terminate()
            assert client.process.wait(60) == 0
            assert "Traceback" not in client.process.stderr.read()
            assert not (workspace / ".dsh/journal/holder.json").exists()


def test_the_being_passes_from_a_killed_run_to_one_server_and_on_to_the_other(workspace):
    with running(workspace) as run, served(workspace) as one, served(workspace) as other:
        assert holder_of(workspace) == run.pid
        one.call("sense_unresolved_weight", add="a")
        run.kill()
        run.wait()
        other.call("sense_unresolved_weight", add="b")
        assert titles(one.snapshot()) == ["a", "b"]

        holder, heir = (one, other) if holder_of(workspace) == one.process.pid else (other, one)
        assert holder_of(workspace) == holder.process.pid
        holder.process.stdin.close()
        for title in "cdefgh":  # while the holder is leaving
            assert not heir.call("sense_unresolved_weight", add=title).get("isError")
        assert holder.process.wait(60) == 0
        assert titles(heir.snapshot()) == list("abcdefgh")
        assert holder_of(workspace) == heir.process.pid

        heir.ask("resources/subscribe", uri=SNAPSHOT)
        vagus("hook", "--workspace", workspace, input=FAILURE)
        assert heir.notice()["params"]["uri"] == SNAPSHOT


async def test_a_failed_takeover_is_told_to_callers_and_tried_again(workspace):
    newer = workspace / ".dsh/sensory/affect_core.json"
    tether = Tether(*resolve(workspace, None))
    with running(workspace) as run, trio.fail_after(60):
        async with trio.open_nursery() as nursery:
            await nursery.start(tether.hold)
            run.kill()  # no await from here on, so the tether cannot be first
            run.wait()
            newer.parent.mkdir(exist_ok=True)
            newer.write_text('{"version": 999}')
            with pytest.raises(VagusError, match="affect_core"):
                await tether.request("status")
            newer.unlink()
            await tether.change()
            while "hormone" not in await _or_nothing(tether.request("status")):
                await tether.change()
            nursery.cancel_scope.cancel()


async def _or_nothing(answer):
    try:
        return await answer
    except VagusError:
        return {}


def test_requests_that_are_piped_in_are_all_answered_in_the_projects_being(workspace):
    (workspace / "src").mkdir()
    adding = [{"name": "sense_unresolved_weight", "arguments": {"add": t}} for t in "abc"]
    lines = [line("initialize", HELLO, id=0), line("notifications/initialized")]
    lines += [line("tools/call", call, id=n) for n, call in enumerate(adding, 1)]
    done = vagus("mcp", input="".join(lines), cwd=workspace / "src")
    assert (done.returncode, done.stderr) == (0, "")
    answers = [json.loads(text) for text in done.stdout.splitlines()]
    assert sorted(answer["id"] for answer in answers if "result" in answer) == [0, 1, 2, 3]
    assert titles(vagus_json("status", "--workspace", workspace)) == ["a", "b", "c"]


def test_a_being_that_cannot_open_is_refused_in_a_line(workspace):
    (workspace / ".dsh").write_text("a file")
    assert "state_dir" in refusal(vagus("mcp", "--workspace", workspace, input=""))


def test_without_the_extra_it_says_what_to_install(workspace):
    program = "import sys; sys.modules['mcp'] = None; from vagus.cli import main; main()"
    command = [sys.executable, "-c", program, "mcp", "--workspace", str(workspace)]
    done = subprocess.run(command, input="", capture_output=True, text=True)
    assert 'pip install ".[mcp]"' in refusal(done)
    assert not (workspace / ".dsh").exists()
