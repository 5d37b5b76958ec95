"""Tells a being what happened, in few words, on virtual time. It starts on a Monday at 09:00."""

import json
from contextlib import asynccontextmanager

import pytest

from vagus import Config, ToolResult, TurnEnd, UserMessage
from vagus.testing import World

HELLO, PRAISE, BLAME = map(UserMessage, ("hello", "great job, thanks", "you got it wrong again"))
UNCOUPLED = {
    "dopamine_speeds_calming": 0,
    "cortisol_slows_rest": 0,
    "cortisol_raises_cost": 0,
    "dopamine_lowers_cost": 0,
}


@asynccontextmanager
async def scene(start="2026-03-02 09:00", folder=None, profile="dsh", **settings):
    """With the plugin's numbers, which are easy to work out by hand. `profile=None` has ours."""
    world = World(start, config=Config(profile=profile, **settings), workspace=folder)
    async with world.open_being() as being:
        yield world, being


async def tools(being, results, session=None):
    """`results` has a dot for each success and an x for each failure."""
    for result in results:
        await being.emit(ToolResult(result == ".", session))


async def turn(being, results, tokens=0, session=None):
    await tools(being, results, session)
    await being.emit(TurnEnd(tokens, session))


async def expect(being, **values):
    """The hormones read as these values do when rounded."""
    reading = (await being.snapshot()).hormone
    assert {name: getattr(reading, name) for name in values} == pytest.approx(values, abs=0.000501)


async def valence(being):
    return (await being.snapshot()).affect_core.valence


def saved(world):
    return json.loads(world.store.read("hormone/state.json"))
