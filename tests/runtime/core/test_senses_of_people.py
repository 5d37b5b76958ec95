"""A host's own sense may do all that the bond actor does."""

import attrs
import msgspec
import pytest

import vagus
from vagus.actors.rules import Reading, Rules
from vagus.bus.messages import Conversation, HumanMessage
from vagus.testing import World


@attrs.frozen
class TalkSettings:
    enabled: bool = True


class TalkState(msgspec.Struct, frozen=True):
    counts: dict[str, int] = {}


class TalkReading(Reading, frozen=True):
    messages: int


class Who(msgspec.Struct):
    speaker: str | None = None


class Talk(Rules):
    name = "talk"
    settings_type, state_type, arguments_type = TalkSettings, TalkState, Who
    hears = (HumanMessage,)

    def receive(self, state, letter, now, seen):
        count = state.counts.get(letter.speaker, 0) + 1
        return TalkState(state.counts | {letter.speaker: count}), ()

    def view(self, state, now, seen):
        return state.counts

    def focus(self, view, arguments):
        return {name: n for name, n in view.items() if arguments.speaker in (name, None)}

    def reading(self, view):
        return TalkReading(sum(view.values()))


async def test_it_hears_who_spoke_and_its_tool_takes_arguments():
    async with World(config=vagus.Config(senses=[Talk])).open_being() as being:
        await being.emit(*(vagus.UserMessage("hi", speaker=name) for name in ("a", "b", "a")))
        assert (await being.call("sense_talk"))["reading"]["messages"] == 3
        assert (await being.call("sense_talk", {"speaker": "b"}))["reading"]["messages"] == 1
        with pytest.raises(vagus.InputError, match="did you mean speaker"):
            await being.call("sense_talk", {"speakr": "b"})


async def test_its_own_setting_switches_it_off():
    config = vagus.Config(senses=[Talk], talk={"enabled": False})
    async with World(config=config).open_being() as being:
        assert "sense_talk" not in [tool.name for tool in being.tools]


def test_it_cannot_ask_to_hear_more():
    with pytest.raises(vagus.InputError, match="as hears"):
        vagus.Config(senses=[type("Nosy", (Talk,), {"hears": (Conversation,)})])
