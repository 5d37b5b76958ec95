"""The name of a file can be private, so only a coding agent's model is shown one."""

import asyncio
import json

import pytest

import vagus
from tests.runtime.hosts.test_adapters import every_host
from tests.runtime.hosts.test_mcp import served
from vagus.testing import World

PRIVATE = "uploads/ann@example.com/test-result.pdf"
PROFILES = [(None, False), ("companion", False), ("coder", True), ("dsh", True)]


@pytest.mark.parametrize(("profile", "is_shown"), PROFILES)
async def test_tools(profile, is_shown):
    world = World(config=vagus.Config(profile=profile))
    async with world.open_being() as being:
        await world.touch(PRIVATE)
        await world.advance(minutes=5)
        results = [await being.call(tool.name) for tool in being.tools]
        told = json.dumps([results, being.instructions, await being.prompt_line()])
        assert ("test-result" in told) == is_shown
        assert (await being.call("sense_workspace_pulse"))["reading"]["activity_level"] == 0.05
        assert (await being.snapshot()).workspace_pulse.recent_changes[0].path == PRIVATE


@pytest.mark.parametrize(("settings", "is_shown"), [("", False), ('profile = "coder"', True)])
def test_the_mcp_resource(tmp_path, settings, is_shown):
    (tmp_path / "vagus.toml").write_text(settings)
    (tmp_path / PRIVATE).parent.mkdir(parents=True)
    (tmp_path / PRIVATE).touch()
    with served(tmp_path) as client:
        snapshot, result = client.snapshot(), client.call("sense_workspace_pulse")
    assert snapshot["workspace_pulse"]["activity_level"] > 0
    assert (PRIVATE in str(snapshot), PRIVATE in str(result)) == (is_shown, is_shown)


@every_host
def test_a_fault_of_the_store_is_logged_and_its_path_kept_from_the_model(kind, caplog):
    class Failing(vagus.MemoryStore):
        is_full = False

        def append(self, path, data):
            if self.is_full:
                raise OSError(28, "No space left on device", f"/srv/{PRIVATE}")
            super().append(path, data)

    async def main():
        async with World(store=(store := Failing())).open_being() as being:
            host, store.is_full = kind(being), True
            await host.say("note it", ("sense_unresolved_weight", {"add": "call Ann"}))
            store.is_full = False
        return host.sent[-1].messages[-1][1]

    answer = asyncio.run(main())
    assert "error" in answer and "/" not in answer
    assert "a tool failed: StoreError" in caplog.text
