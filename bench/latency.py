"""How long a host waits: for `emit`, for `snapshot`, and from a card command to its subscriber."""

import asyncio
import tempfile
from time import perf_counter

import trio

import vagus
import vagus.blocking
from bench.figures import percentiles, print_table

CALLS = 3_000
CONFIG = vagus.Config(dlc={"cards_dir": "bundled"})


def tool_result(number):
    return vagus.ToolResult(ok=number % 10 > 0)


async def timed(call):
    seconds = []
    for number in range(CALLS):
        started = perf_counter()
        await call(number)
        seconds.append(perf_counter() - started)
    return seconds


async def measure():
    """On the real clock, a real workspace and the file store."""
    with tempfile.TemporaryDirectory() as workspace:
        async with vagus.open_being(workspace, config=CONFIG) as being:
            emit = await timed(lambda number: being.emit(tool_result(number)))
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


async def emit_blocking():
    async def emit(number):
        being.emit(tool_result(number))

    with (
        tempfile.TemporaryDirectory() as workspace,
        vagus.blocking.open_being(workspace, config=CONFIG) as being,
    ):
        return await timed(emit)


def main():
    on_trio, on_asyncio = trio.run(measure), asyncio.run(measure())
    heads = ("µs", "trio p50", "trio p99", "asyncio p50", "asyncio p99")
    rows = [(name, *percentiles(on_trio[name]), *percentiles(on_asyncio[name])) for name in on_trio]
    print_table(heads, rows)
    blocking = percentiles(asyncio.run(emit_blocking()))
    print_table(("µs", "p50", "p99"), [("emit, blocking", *blocking)])


if __name__ == "__main__":
    main()
