"""A Character Card's lore, as real agents get it."""

import asyncio

import pytest

import vagus
from tests.runtime.api.cards.characters import as_json, drop, v2
from tests.runtime.hosts.frameworks import LangChain, OpenAIAgents, PydanticAI
from vagus.api.lore import line_of
from vagus.bus import limits
from vagus.testing import World


@pytest.mark.parametrize("kind", [PydanticAI, OpenAIAgents, LangChain])
def test_each_entry_follows_the_message_once_and_history_never_changes(tmp_path, kind):
    config = vagus.Config(dlc={"cards_dir": drop(tmp_path, "mira.json", as_json(v2()))})

    async def main():
        async with World(config=config).open_being() as being:
            host = kind(being)
            for text in ("hello", "light the lamp", "the lamp again"):
                await host.say(text)
            await host.say("a lamp?", chat="b")
            assert being.is_line(host.sent[-1].messages[-1][1])
            return host

    host = asyncio.run(main())
    *_, third, other = ([t for role, t in s.messages if role == "user"] for s in host.sent)
    assert third == [
        "hello",
        "[lorebook] It is 1871.",
        "light the lamp",
        "[lorebook] Mira's lamp burns whale oil.",
        "the lamp again",
    ]
    assert other == ["a lamp?", "[lorebook] It is 1871.\n\nMira's lamp burns whale oil."]
    assert "[lorebook]" in host.sent[0].system
    for earlier, later in zip(host.requests[:2], host.requests[1:], strict=False):
        assert later[: len(earlier)] == earlier


@pytest.mark.parametrize("kind", [PydanticAI, OpenAIAgents, LangChain])
def test_delays_count_the_agents_history_and_its_replies_call_up_lore(tmp_path, kind):
    entries = [
        {"keys": ["secret"], "content": "Spoiler.", "extensions": {"delay": 5}},
        {"keys": ["done"], "content": "Echo.", "extensions": {"scan_depth": 2}},
    ]
    config = vagus.Config(dlc={"cards_dir": drop(tmp_path, "m.json", as_json(v2(entries=entries)))})

    async def main():
        async with World(config=config).open_being() as being:
            host = kind(being)
            for text in ("secret 1", "secret 2", "secret 3"):
                await host.say(text)
            return [text for role, text in host.sent[-1].messages if role == "user"]

    expected = ["secret 1", "secret 2", "[lorebook] Echo.", "secret 3", "[lorebook] Spoiler."]
    if kind is OpenAIAgents:  # A session's replies are read only after the turn has started.
        expected.remove("[lorebook] Echo.")
    assert asyncio.run(main()) == expected


def test_what_does_not_fit_waits_and_what_was_lost_is_told_again():
    long = "a" * (limits.LORE_CHARS + 1)
    first = line_of([long, "b"], [], None)
    assert first == f"[lorebook] {long}"
    assert line_of([long, "b"], [first], None) == "[lorebook] b"
    assert line_of([long], ["a summary"], None) == first
