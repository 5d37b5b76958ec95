"""Memory through real agents."""

import asyncio

import pytest

from tests.runtime.hosts.frameworks import PAUSE, LangChain, OpenAIAgents, PydanticAI
from vagus import Config
from vagus.testing import World

CONFIG = Config(profile="companion", memory={"tools": True, "automatic": True})
NOTE, SEARCH = ("memory_record", {"content": "Starts therapy"}), ("memory_search", {})


@pytest.mark.parametrize("chats", ["ab", "aa"], ids=["two chats", "one room"])
@pytest.mark.parametrize("kind", [PydanticAI, OpenAIAgents, LangChain])
def test_a_note_is_anns_though_bob_writes_meanwhile_and_only_she_is_reminded(kind, chats):
    async def main():
        async with asyncio.timeout(60), World(config=CONFIG).open_being() as being:
            ann, bob = (kind(being, message=lambda _, s=s: {"speaker": s}) for s in ("ann", "bob"))
            answer = asyncio.create_task(ann.say("Remember this", PAUSE, NOTE, chat=chats[0]))
            await ann.paused.wait()
            await bob.say("What time is it?", chat=chats[1])
            ann.resume.set()
            await answer
            assert [entry["speaker"] for entry in await being.memory.search("therapy")] == ["ann"]
            await bob.say("Is therapy any good?", SEARCH, chat="c")
            assert "Starts therapy" not in str(bob.sent)
            for text in ("Off to therapy", "Back from therapy"):
                await ann.say(text, chat="d")
                assert str(ann.sent[-1].messages).count('you noted: "Starts therapy"') == 1

    asyncio.run(main())
