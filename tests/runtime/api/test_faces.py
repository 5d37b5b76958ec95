"""The awaited and the blocking face have the same members, with the same arguments."""

import inspect
from contextlib import AsyncExitStack, ExitStack

import pytest
import trio

import vagus
from vagus import blocking
from vagus.testing import World

CARD = vagus.Config(dlc={"cards_dir": "bundled"})
PARTS = {
    "a turn": lambda being: being.turn("hello"),
    "a card": lambda being: being.card(),
    "memory": lambda being: being.memory,
    "a card's memory": lambda being: being.card().memory,
}


def members(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def arguments(method):
    return list(inspect.signature(method).parameters.values())


def assert_alike(awaited, plain):
    assert members(plain) == {"close" if name == "aclose" else name for name in members(awaited)}
    for name in members(plain):
        ours, theirs = getattr(plain, name), getattr(awaited, name.replace("close", "aclose"))
        assert not inspect.iscoroutinefunction(ours), name
        if inspect.ismethod(theirs):
            assert arguments(ours) == arguments(theirs), name
            assert ours.__doc__, name
            assert hasattr(type(plain), name), f"{name} is hidden from a type checker"


@pytest.fixture(params=["a folder", "a habitat"])
async def beings(request, tmp_path):
    async with AsyncExitStack() as stack:
        if request.param == "a folder":
            awaited = vagus.open_being(tmp_path, config=CARD, store=vagus.MemoryStore())
            plain = blocking.open_being(tmp_path, config=CARD, store=vagus.MemoryStore())
            yield await stack.enter_async_context(awaited), stack.enter_context(plain)
        else:
            url = tmp_path / "beings.db"
            awaited = await stack.enter_async_context(vagus.open_habitat(url, config=CARD))
            plain = stack.enter_context(blocking.open_habitat(url, config=CARD))
            yield awaited.being("ann"), plain.being("ann")


async def test_a_being_and_its_parts(beings):
    assert_alike(*beings)
    for part in PARTS.values():
        assert_alike(*map(part, beings))


async def test_a_beings_subscription(beings):
    async with beings[0].subscribe() as awaited:
        with beings[1].subscribe() as plain:
            assert_alike(awaited, plain)


async def test_a_habitat_and_its_subscription(tmp_path):
    async with vagus.open_habitat(tmp_path / "beings.db") as awaited, awaited.subscribe() as news:
        with ExitStack() as stack:
            plain = stack.enter_context(blocking.open_habitat(tmp_path / "beings.db"))
            assert_alike(awaited, plain)
            assert_alike(news, stack.enter_context(plain.subscribe()))


@pytest.mark.parametrize("name", ["open_being", "open_habitat"])
def test_opening(name):
    assert arguments(getattr(blocking, name)) == arguments(getattr(vagus, name))


def test_a_habitats_subscribe_takes_all_that_a_beings_does():
    of_habitat = arguments(vagus.Habitat.subscribe)
    own = [one for one in of_habitat if one.name not in ("after", "being")]
    assert own == arguments(vagus.Being.subscribe)


async def test_a_being_under_trio_blocks_other_threads_but_never_its_own():
    async with World().open_being() as being:
        plain = blocking.Being(being)
        await trio.to_thread.run_sync(plain.emit, vagus.ToolResult(ok=False))
        assert (await being.snapshot()).hormone.cortisol == 0.225
        with pytest.raises(vagus.InputError, match="trio"):
            plain.snapshot()
