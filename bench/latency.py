"""How long a host waits: for `emit`, for `snapshot`, and from a card command to its subscriber.

`emit` is also compared with the first release's. For that, this file runs as a program under both
interpreters, so its top imports only what both have.
"""

import asyncio
import json
import queue
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack
from functools import partial
from itertools import product
from statistics import median
from time import perf_counter, process_time

import trio

import vagus
import vagus.blocking

CALLS = 3_000
ROUNDS, CALLS_A_ROUND = 100, 50
HOSTS = ("asyncio", "blocking", "trio")
CONFIG = vagus.Config(dlc={"cards_dir": "bundled"})


def tool_result(number):
    return vagus.ToolResult(ok=number % 10 > 0)


async def timed(call, count=CALLS):
    seconds = []
    for number in range(count):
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


async def answer_rounds(emit):
    """For each line that comes in, prints a round's median wait and its processor time a call."""
    for _ in sys.stdin:
        started = process_time()
        wait = median(await timed(emit, CALLS_A_ROUND))
        print(json.dumps([wait, (process_time() - started) / CALLS_A_ROUND]), flush=True)


async def emit_awaited(workspace):
    async with vagus.open_being(workspace, config=CONFIG) as being:
        await answer_rounds(lambda number: being.emit(tool_result(number)))


async def emit_blocking(workspace):
    async def emit(number):
        being.emit(tool_result(number))

    with vagus.blocking.open_being(workspace, config=CONFIG) as being:
        await answer_rounds(emit)


async def emit_nothing(_):
    """From asyncio to trio in another thread and back, with no being."""
    loop, tokens = asyncio.get_running_loop(), queue.SimpleQueue()

    async def idle():
        tokens.put(trio.lowlevel.current_trio_token())
        await trio.sleep_forever()

    def cross(_):
        token.run_sync_soon(loop.call_soon_threadsafe, (back := loop.create_future()).set_result, 0)
        return back

    threading.Thread(target=trio.run, args=[idle], daemon=True).start()
    token = tokens.get()
    await answer_rounds(cross)


def be_host(host):
    on_asyncio = {"asyncio": emit_awaited, "blocking": emit_blocking, "bare": emit_nothing}
    with tempfile.TemporaryDirectory() as workspace:
        if host == "trio":
            trio.run(emit_awaited, workspace)
        else:
            asyncio.run(on_asyncio[host](workspace))


def one_round(process):
    print(file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())


def compare():
    from bench import baseline
    from bench.figures import GOAL_HEADS, goal, interleaved, print_table

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    pythons = {"old": baseline.python(), "new": sys.executable}
    with ExitStack() as stack:
        runs = {}
        for name, host in [*product(pythons, HOSTS), ("new", "bare")]:
            process = subprocess.Popen([pythons[name], "-P", __file__, host], **pipes)
            runs[name, host] = partial(one_round, stack.enter_context(process))
        found = interleaved(runs, ROUNDS)
    rows, ratios = [], {}
    for host, (column, what) in product(HOSTS, enumerate(("wait", "processor time"))):
        old, new = ([row[column] for row in found[name, host]] for name in pythons)
        ratio = ratios[host, what] = median(a / b for a, b in zip(old, new, strict=True))
        times = (f"{median(seconds) * 1e6:,.0f}" for seconds in (old, new))
        rows.append((f"{host}, {what}", *times, f"{ratio:.2f}"))
    bare = median(wait for wait, _ in found["new", "bare"])
    rows.append(("a bare crossing from asyncio, wait", "", f"{bare * 1e6:,.0f}", ""))
    print_table(("emit, µs", baseline.COMMIT, "now", "times as fast"), rows)
    wanted = goal("emit from asyncio, over the baseline", ratios["asyncio", "wait"], least=2.5)
    print_table(GOAL_HEADS, [wanted])


def main():
    from bench.figures import percentiles, print_table

    on_trio, on_asyncio = trio.run(measure), asyncio.run(measure())
    heads = ("µs", "trio p50", "trio p99", "asyncio p50", "asyncio p99")
    rows = [(name, *percentiles(on_trio[name]), *percentiles(on_asyncio[name])) for name in on_trio]
    print_table(heads, rows)
    compare()


if __name__ == "__main__":
    be_host(sys.argv[1]) if sys.argv[1:] else main()
