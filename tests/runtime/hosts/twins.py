"""A being under test, beside a twin that is told by hand what an adapter should report."""

import asyncio
import functools
import inspect

from tests.runtime.hosts.frameworks import (
    CACHED,
    READ,
    WORDING,
    WRITTEN,
)
from vagus import ToolResult, TurnEnd, Usage, UserMessage
from vagus.testing import World

PRAISE = "thanks, that works"
SETTINGS = """
profile = "dsh"
timezone = "UTC"
dlc.cards_dir = "bundled"
hormone.cached_weight = 0.5
"""


class Pair:
    def __init__(self, being, twin):
        self.being, self.twin = being, twin

    async def expect(self, text, *oks, calls, session=None, end=True):
        events = [UserMessage(text)] if text else []
        events += [Usage(READ + WRITTEN, CACHED, session)] * calls
        events += [ToolResult(ok, session) for ok in oks] + [TurnEnd(session=session)] * end
        for event in events:
            await self.twin.emit(event)

    async def agree(self):
        got, wanted = await self.being.snapshot(), await self.twin.snapshot()
        assert got.hormone == wanted.hormone
        assert got == wanted
        return got.hormone


def with_pair(test):
    """Runs a test under asyncio, and ends it by comparing the two beings."""

    @functools.wraps(test)
    def run(tmp_path, **parameters):
        (config := tmp_path / "vagus.toml").write_text(SETTINGS)

        async def main():
            async with (
                asyncio.timeout(60),
                World(config=config).open_being() as being,
                World(config=config).open_being() as twin,
            ):
                await test(pair := Pair(being, twin), **parameters)
                await pair.agree()

        asyncio.run(main())

    first, *others = inspect.signature(test).parameters.values()
    run.__signature__ = inspect.Signature([first.replace(name="tmp_path"), *others])
    del run.__wrapped__
    return run


def lines(sent):
    return [text for _, text in sent.messages if WORDING.is_line(text)]
