"""The profile `dsh` gives what release c6f0112 gave with no settings.

That release wrote `dsh_lives.json`, as `told(kind, None)` for each kind.
"""

import json
from pathlib import Path

import pytest

from bench import yardstick_lives as lives
from bench.yardstick import TRAFFIC
from vagus import ToolResult, TurnEnd

RECORDED = Path(__file__).with_name("dsh_lives.json")
KINDS = ("a bad day", "daily chat")


async def told(kind, profile):
    async with lives.life(profile) as diary:
        await diary.live(TRAFFIC[kind](1))
        now = await diary.being.snapshot()
        await diary.world.advance(days=2)
    needs = now.need_tension.connection, now.need_tension.stimulation, now.need_tension.resolution
    return {
        "lines": [f"{turn.at:%a %H:%M} {turn.line}" for turn in diary.turns if turn.line],
        "urges": [f"{urge:%a %H:%M}" for urge in diary.urges],
        "affect": [now.affect_core.valence, now.affect_core.arousal, now.affect_core.dominance],
        "needs": [need.saturation for need in needs],
    }


@pytest.mark.parametrize("kind", KINDS)
async def test_a_life_goes_as_it_did(kind):
    assert await told(kind, "dsh") == json.loads(RECORDED.read_bytes())[kind]


async def test_a_turn_with_no_news_publishes_nothing_of_the_gate():
    async with lives.life("dsh") as diary, diary.being.subscribe("sense/silence_gate") as gate:
        await diary.world.advance(minutes=1)
        await diary.being.emit(ToolResult(ok=False), TurnEnd())
        assert gate.drain() == []
