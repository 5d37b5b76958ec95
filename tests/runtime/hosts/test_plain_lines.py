"""Hosts know a plain line for ours, though it has no tag."""

from tests.runtime.hosts.test_adapters_at_work import every_host, with_being
from vagus.actors.wording import PLAIN


@every_host
def test_a_conversation_is_told_once_and_again_if_its_history_is_lost(kind):
    async def test(being):
        for _ in range(2):
            host = kind(being)
            for text in ("one", "two", "three"):
                await host.say(text, chat="a")
            assert repr(host.sent[-1]).count(PLAIN["energy"].en) == 1

    with_being(test, hormone={"energy_start": 0.1}, prompt={"style": "plain"})
