"""A turn's start over HTTP: its rate against the same call made directly, and beside streams."""

import asyncio
import json
import random
import resource
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, cycle
from statistics import median, quantiles

import uvloop

import vagus
from bench.figures import GOAL_HEADS, goal, interleaved, print_table
from bench.habitat.setting import CONFIG, SETTINGS, TEXTS, databases, fill, id_of
from bench.serving import serving
from vagus.api.being import runner_of
from vagus.api.telling import tell
from vagus.server import bodies
from vagus.server.routes.turns import report_of

BEINGS, STREAMS = 100_000, 1_000
CLIENTS, TURNS, ROUNDS = 8, 500, 5  # at full speed
PACE, PACED_TURNS = 50, 300  # turns a second, beside the streams
BODY = {"events": [{"type": "user_message", "text": TEXTS[0]}], "prompt": True}


async def over_http(port, beings, pace=None):
    """The seconds that each turn took. A bare client, so that the server is what is measured."""
    took, body, began = [], json.dumps(BODY), time.perf_counter()
    turns = enumerate(beings)

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with closing(writer):
            for number, being in turns:
                if pace:
                    await asyncio.sleep(began + number / pace - time.perf_counter())
                started = time.perf_counter()
                writer.write(
                    f"POST /v1/beings/{being}/events HTTP/1.1\r\nHost: localhost\r\n"
                    f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
                )
                head = await reader.readuntil(b"\r\n\r\n")
                assert head.startswith(b"HTTP/1.1 200"), head
                await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
                took.append(time.perf_counter() - started)

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return len(took) / (time.perf_counter() - began), took


async def directly(url, beings):
    """The route's own call, so that both sides make one transaction."""
    async with vagus.open_habitat(url, config=CONFIG) as habitat:
        await habitat.being(id_of(0)).emit(vagus.TurnEnd())  # the first call prunes the changes
        took, turns, began = [], iter(beings), time.perf_counter()

        async def client():
            for being in turns:
                started = time.perf_counter()
                await tell(runner_of(habitat.being(being)), report_of(bodies.Events(**BODY), None))
                took.append(time.perf_counter() - started)

        await asyncio.gather(*(client() for _ in range(CLIENTS)))
        return len(took) / (time.perf_counter() - began), took


async def listen(port, queries):
    """Reads the streams until its input closes. One more asks for all, and reads nothing."""

    class Reader(asyncio.Protocol):
        def data_received(self, data):
            first.add(self)
            heard[0] += data.count(b"\nevent: ")

    loop, first, heard, kept = asyncio.get_running_loop(), set(), [0], []
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    request = "GET /v1/changes?{} HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        stalled.connect(("127.0.0.1", port))
        stalled.sendall(request.format("after=0").encode())
        for query in queries:
            kept.append((await loop.create_connection(Reader, "127.0.0.1", port))[0])
            kept[-1].write(request.format(query).encode())
        while len(first) < len(queries):
            await asyncio.sleep(0.1)
        await asyncio.sleep(2)  # in which the stalled one fills its buffers
        print(flush=True)
        await asyncio.to_thread(sys.stdin.read)
    print(heard[0])


@contextmanager
def streams(port, queries):
    command = [sys.executable, "-m", __spec__.name, str(port), *queries]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as listener:
        listener.stdout.readline()
        yield
        assert int(listener.communicate()[0]), "the streams got no change"
    time.sleep(1)  # in which the server closes them


def cut(seconds, percent):
    return quantiles(seconds, n=100)[percent - 1] * 1e3


def measure(name, url):
    fill(url, BEINGS, start=time.time())
    unwoken = cycle(random.Random(3).sample(range(BEINGS), BEINGS))

    def some(count):
        return [id_of(next(unwoken)) for _ in range(count)]

    settings = "".join(f'{key} = "{value}"\n' for key, value in SETTINGS.items())
    with serving("--habitat", url, settings=settings) as server:

        def paced(query=None):
            beings = some(STREAMS - 1)
            turns = partial(over_http, server.port, beings[:PACED_TURNS], PACE)
            if query is None:
                return uvloop.run(turns())
            with streams(server.port, map(query.format, beings)):
                return uvloop.run(turns())

        runs = {
            "directly": lambda: uvloop.run(directly(url, some(TURNS))),
            "over HTTP": lambda: uvloop.run(over_http(server.port, some(TURNS))),
            "paced": paced,
            "paced, a stream for each being": partial(paced, "being={}"),
            "paced, each stream of all beings": partial(paced, "topics=*"),
        }
        found = interleaved(runs, ROUNDS)

    rows = []
    for way, rounds in found.items():
        took = list(chain.from_iterable(seconds for _, seconds in rounds))
        rate = f"{median(rate for rate, _ in rounds):,.0f}"
        rows.append((name, way, rate, f"{cut(took, 50):.1f}", f"{cut(took, 99):.1f}"))

    def ratio(figure, one, other):
        return median(figure(a) / figure(b) for a, b in zip(found[one], found[other], strict=True))

    kept = ratio(lambda run: run[0], "over HTTP", "directly")
    return rows, [
        goal(f"{name}: the rate over HTTP, over directly", kept, least=0.5),
        *(
            goal(
                f"{name}: p99 {way}, over paced",
                ratio(lambda r: cut(r[1], 99), way, "paced"),
                most=2,
            )
            for way in list(runs)[3:]
        ),
    ]


def main():
    with databases() as found:
        results = [measure(name, new_url()) for name, new_url in found.items()]
    heads = "Database", "A turn's start", "Requests a second", "p50, ms", "p99, ms"
    print_table(heads, [row for rows, _ in results for row in rows])
    print_table(GOAL_HEADS, [row for _, goals in results for row in goals])


if __name__ == "__main__":
    uvloop.run(listen(int(sys.argv[1]), sys.argv[2:])) if sys.argv[1:] else main()
