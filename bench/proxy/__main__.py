"""The delay that the proxy adds to the first token and to each chunk, and its memory.

With LITELLM set to the path of its `litellm` command, LiteLLM's proxy is measured too. It reads
/proc, so it needs Linux.
"""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles

import aiohttp

from bench.figures import print_table
from bench.serving import serving

TURNS, WARM_UP, TOKENS, WINDOW = 200, 20, 20, 60
STREAMS, HELD, PACE = 200, 30, 500  # seconds for which they are held; milliseconds between tokens
CARD = {"role": "system", "content": "Mira keeps the lighthouse, and likes a good story. " * 80}
ANSWER = {"role": "assistant", "content": "The lamp turns, and she thinks it over. " * 10}
TEXTS = ("How was your day?", "Thank you, that was lovely.", "Tell me more.", "You are useless.")
SENT_AT = re.compile(rb'"content": ?"([\d.]+) "')
QUIET = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_TELEMETRY": "False", "DO_NOT_TRACK": "1"}
LITELLM_KEY = "sk-only-for-this-benchmark"


class Target:
    def __init__(self, name, url, pid=None, key=None):
        self.name, self.url, self.pid = name, f"{url}/chat/completions", pid
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.first, self.chunks = [], []

    async def ask(self, http, being, messages, tokens, pace):
        """Seconds to the first token, how long each later one was on its way, and the headers."""
        body = {"model": "m", "messages": messages, "stream": True}
        data = json.dumps(body | {"max_tokens": tokens, "seed": pace})
        headers = self.headers | {"X-Vagus-Being": being, "Content-Type": "application/json"}
        began, came = time.monotonic(), []
        async with http.post(self.url, data=data, headers=headers) as response:
            assert response.status == 200, await response.text()
            async for line in response.content:
                if found := SENT_AT.search(line):
                    came.append((time.monotonic(), float(found[1])))
        assert len(came) == tokens
        return came[0][0] - began, [at - sent for at, sent in came[1:]], response.headers

    def megabytes(self):
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1_024

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def one_chat(http, targets):
    """Each message is new, and the history is trimmed as it grows. The targets take turns."""
    history, texts, lines = [], cycle(TEXTS), 0
    for turn in range(-WARM_UP, TURNS):
        if turn == 0:
            cpu = {target: target.cpu_seconds() for target in targets[1:]}
        history = [*history[-WINDOW:], {"role": "user", "content": f"{next(texts)} ({turn})"}]
        for target in targets[turn % len(targets) :] + targets[: turn % len(targets)]:
            first, chunks, head = await target.ask(http, "mira", [CARD, *history], TOKENS, 3)
            assert target.name != "Vagus" or head["X-Vagus-Counted"] == "1"
            lines += bool(head.get("X-Vagus-Line"))
            if turn >= 0:
                target.first.append(first)
                target.chunks += chunks
            await asyncio.sleep(0.02)  # for what a proxy does after its answer
        history.append(ANSWER)
    assert lines

    def added(target, kind, cut):
        own, direct = (quantiles(getattr(one, kind), n=20)[cut] for one in (target, targets[0]))
        return f"{(own - direct) * 1e3:.2f}"

    heads = "Added, ms", "first token, median", "p95", "a chunk, median", "p95", "CPU a request"
    rows = [
        [
            target.name,
            *(added(target, kind, cut) for kind in ("first", "chunks") for cut in (9, 18)),
            f"{(target.cpu_seconds() - cpu[target]) / TURNS * 1e3:.1f}",
        ]
        for target in targets[1:]
    ]
    print_table(heads, rows)


async def many_streams(http, target):
    idle, messages = target.megabytes(), [CARD, {"role": "user", "content": TEXTS[0]}]
    streams = asyncio.gather(
        *(
            target.ask(http, f"user-{number}", messages, HELD * 1_000 // PACE, PACE)
            for number in range(STREAMS)
        )
    )
    sizes = []
    for _ in range(3):
        await asyncio.sleep(HELD * 0.3)
        sizes.append(target.megabytes())
    delay = median(delay for _, chunks, _ in await streams for delay in chunks)
    return target.name, *(f"{size:.1f}" for size in (idle, *sizes)), f"{delay * 1e3:.2f}"


async def measure(targets):
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        await one_chat(http, targets)
        times = (f"at {HELD * share:.0f} s" for share in (0.3, 0.6, 0.9))
        heads = f"{STREAMS} streams", "MB before", *times, "a chunk's way, median ms"
        print_table(heads, [await many_streams(http, target) for target in targets[1:]])


@contextmanager
def listening(command, **options):
    """The base URL and the id of a program whose last argument is its port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([*command, str(port)], stdout=subprocess.DEVNULL, **options) as process:
        try:
            while True:
                assert process.poll() is None, f"{command[0]} did not start"
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1", process.pid
        finally:
            process.terminate()


def litellm(stack, command, url):
    folder = stack.enter_context(tempfile.TemporaryDirectory())
    model = {"model": "openai/m", "api_base": url, "api_key": "none"}
    settings = {
        "model_list": [{"model_name": "m", "litellm_params": model}],
        "litellm_settings": {"telemetry": False},
        "general_settings": {"master_key": LITELLM_KEY},
    }
    Path(folder, "config.yaml").write_text(json.dumps(settings))
    arguments = [command, "--config", "config.yaml", "--host", "127.0.0.1", "--port"]
    running = listening(arguments, cwd=folder, env={"PATH": os.environ["PATH"]} | QUIET)
    return Target("LiteLLM", *stack.enter_context(running), LITELLM_KEY)


def main():
    with ExitStack() as stack:
        url, _ = stack.enter_context(listening([sys.executable, "-m", "bench.proxy.model"]))
        server = stack.enter_context(serving("--upstream", url))
        targets = [Target("direct", url), Target("Vagus", f"{server.url}/v1", server.process.pid)]
        if command := os.environ.get("LITELLM"):
            targets.append(litellm(stack, command, url))
        asyncio.run(measure(targets))


main()
