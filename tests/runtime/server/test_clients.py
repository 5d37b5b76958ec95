"""Other people's clients and hosts."""

import asyncio
import json
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager
from typing import Any

import pytest
from litestar import Litestar, asgi
from mcp import Client
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient

from bench.serving import serving
from tests.runtime.server.calls import HELLO, SETTINGS, heard, ok, path, refused
from vagus.server import App


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_mcp_sdk_calls_a_beings_tools(server, http, me, mode):
    async def talk():
        async with Client(server.url + path(me, "/mcp"), mode=mode) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            assert names == [tool["name"] for tool in ok(http.get(path(me, "/tools")))["tools"]]
            assert "hint on style" in client.instructions
            added = await client.call_tool("sense_unresolved_weight", {"add": "the roof"})
            assert not added.is_error
            assert (await client.call_tool("dlc_execute", {})).is_error
            return json.loads((await client.read_resource("vagus://snapshot")).contents[0].text)

    assert asyncio.run(talk())["unresolved_weight"]["count"] == 1
    assert ok(http.get(path(me)))["unresolved_weight"]["unresolved_items"][0]["title"] == "the roof"


def test_schemathesis_finds_no_failure_and_no_answer_outside_the_schema():
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    with (
        serving("--max-streams", 1, settings=SETTINGS) as server,
        server.http.stream("GET", "/v1/changes"),  # so that no other can keep the client waiting
    ):
        ok(server.http.post(path("0", "/events"), json={"events": [HELLO]}))  # a likely id
        command = [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"),
            *("--seed", "17", "--max-examples", "25", "--phases", "examples,coverage,fuzzing"),
            *("--checks", f"{checks},response_schema_conformance"),
            *("--suppress-health-check", "all", "--generation-database", "none"),
        ]
        done = subprocess.run(command, cwd=server.folder, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        assert "Traceback" not in server.log


def test_the_document_offers_an_export_as_plain_bytes(http):
    """Generators skip a body whose media type they do not know, such as a zip's."""
    export = ok(http.get("/openapi.json"))["paths"]["/v1/beings/{id}/export"]["get"]
    assert next(iter(export["responses"]["200"]["content"])) == "application/octet-stream"


GENERATED = """
import sys
from made import Client
from made.api.default import export_being, get_snapshot, import_being, send_events
from made.models import Events, UserMessageEvent

client = Client(sys.argv[1], httpx_args={"trust_env": False})
message = UserMessageEvent.from_dict({"type": "user_message", "text": "hello"})
send_events.sync("generated", client=client, body=Events(events=[message]))
export = export_being.sync("generated", client=client)
assert import_being.sync_detailed("its copy", client=client, body=export).status_code == 204
assert get_snapshot.sync("its copy", client=client).hormone.cortisol
"""


@pytest.mark.skipif(not shutil.which("openapi-python-client"), reason="it is not installed")
def test_a_generated_client_moves_a_being(server, http, tmp_path):
    (tmp_path / "api.json").write_bytes(http.get("/openapi.json").content)
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    generate = "generate --path api.json --config config.json --meta none --output-path made"
    for command in (
        ["openapi-python-client", *generate.split(), "--fail-on-warning"],
        [sys.executable, "-c", GENERATED, server.url],
    ):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
    assert heard(http, "its copy") == 1


def in_starlette(app):
    @asynccontextmanager
    async def lifespan(_):
        async with app.running():
            yield

    return Starlette(routes=[Mount("/inner", app)], lifespan=lifespan)


def in_litestar(app):
    @asgi("/inner", is_mount=True, copy_scope=True)
    async def mounted(scope: Any, receive: Any, send: Any) -> None:
        await app(scope, receive, send)

    return Litestar([mounted], lifespan=[lambda _: app.running()], logging_config=None)


@pytest.mark.parametrize("host", [in_starlette, in_litestar])
def test_the_app_can_be_mounted_in_a_hosts_own(tmp_path, host):
    with TestClient(host(App(tmp_path / "beings.db", check_access=False))) as http:
        ok(http.post("/inner" + path("a/b 中", "/events"), json={"events": [HELLO]}))
        assert ok(http.get("/inner/v1/beings"))["ids"] == ["a/b 中"]
        refused(http.get("/inner" + path("a")), 404)
        ok(http.patch("/inner" + path("/a///"), json={}))
        assert ok(http.get("/inner/v1/beings"))["ids"] == ["/a///", "a/b 中"]
