"""Calls a second from one worker and from two on PostgreSQL, and the database's share of them."""

import asyncio
import os
import random
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

import vagus
from bench.figures import GOAL_HEADS, goal, interleaved, print_table
from bench.habitat.setting import CONFIG, START, TEXTS, fill, id_of
from tests import postgres

BEINGS, AT_ONCE, SECONDS, ROUNDS = 10_000, 8, 4, 5


async def worker(url, began):
    """For each line that it reads, it calls for a while, and prints how often and at what cost."""

    async def keep_calling(until):
        calls = 0
        while time.monotonic() < until:
            being = habitat.being(id_of(random.randrange(BEINGS)))
            await being.emit(vagus.UserMessage(random.choice(TEXTS)))
            calls += 1
        return calls

    def clock():
        return START + time.time() - began

    async with vagus.open_habitat(url, config=CONFIG, clock=clock) as habitat:
        while await asyncio.to_thread(sys.stdin.readline):
            until, started = time.monotonic() + SECONDS, time.process_time()
            calls = await asyncio.gather(*(keep_calling(until) for _ in range(AT_ONCE)))
            print(sum(calls), time.process_time() - started, flush=True)


def server_seconds(server):
    """The processor time of each of its processes, which only Linux tells this way."""
    found = {}
    for (pid,) in server.execute("SELECT pid FROM pg_stat_activity WHERE pid != pg_backend_pid()"):
        if (stat := Path(f"/proc/{pid}/stat")).exists():
            found[pid] = sum(map(int, stat.read_text().rpartition(")")[2].split()[11:13]))
    return {pid: ticks / os.sysconf("SC_CLK_TCK") for pid, ticks in found.items()}


def run(server, workers):
    before = server_seconds(server)
    for process in workers:
        print(file=process.stdin, flush=True)
    results = [tuple(map(float, process.stdout.readline().split())) for process in workers]
    calls, ours = map(sum, zip(*results, strict=True))
    theirs = sum(now - before.get(pid, 0) for pid, now in server_seconds(server).items())
    return calls / SECONDS, ours / calls * 1e3, theirs / calls * 1e3


def main():
    if not postgres.INITDB:
        return print(f"Not measured: {postgres.MISSING}.")
    with postgres.server(shared_buffers="1GB") as server:
        fill(url := server.new_database(), BEINGS)
        command = [sys.executable, "-m", __spec__.name, url, str(time.time())]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as two:
            runs = {1: partial(run, server, [one]), 2: partial(run, server, [one, two])}
            found = interleaved(runs, ROUNDS)
    rows = [(count, *map(median, zip(*own, strict=True))) for count, own in found.items()]
    heads = "Workers", "Calls a second", "Worker's ms for a call", "Database's ms for a call"
    print_table(heads, [(n, f"{rate:,.0f}", f"{a:.2f}", f"{b:.2f}") for n, rate, a, b in rows])
    ratio = median(b[0] / a[0] for a, b in zip(found[1], found[2], strict=True))
    return print_table(GOAL_HEADS, [goal("Two workers, over one", ratio, least=1)])


if __name__ == "__main__":
    asyncio.run(worker(sys.argv[1], float(sys.argv[2]))) if sys.argv[1:] else main()
