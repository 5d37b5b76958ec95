"""How long a host waits: for `emit`, for `snapshot`, and from a card command to its subscriber."""

import asyncio
import tempfile
from time import perf_counter

import trio

import vagus
from bench.figures import percentiles, print_table

CALLS = 3_000


async def timed(call):
    seconds = []
    for number in range(CALLS):
        started = perf_counter()
        await call(number)
        seconds.append(perf_counter() - started)
    return percentiles(seconds)


async def measure():
    """On the real clock, a real workspace and the file store."""
    config = vagus.Config(dlc={"cards_dir": "bundled"})
    with tempfile.TemporaryDirectory() as workspace:
        async with vagus.open_being(workspace, config=config) as being:
            emit = await timed(lambda number: being.emit(vagus.ToolResult(ok=number % 10 > 0)))
            snapshot = await timed(lambda _: being.snapshot())
            async with being.subscribe("dlc/change") as changes:

                async def command(_):
                    await being.call("dlc_execute", {"command": "/pet"})
                    await anext(changes)

                return {
                    "emit": emit,
                    "snapshot": snapshot,
                    "command to subscriber": await timed(command),
                }


def main():
    on_trio, on_asyncio = trio.run(measure), asyncio.run(measure())
    heads = ("µs", "trio p50", "trio p99", "asyncio p50", "asyncio p99")
    print_table(heads, [(name, *on_trio[name], *on_asyncio[name]) for name in on_trio])


if __name__ == "__main__":
    main()
