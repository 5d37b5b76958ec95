"""Four workers on three beings, killed 200 times, while PostgreSQL also crashes or fails over.

After a kill, the step that was under way is repeated with its key, as a client would. Each step
must then count exactly once, and no urge may come twice.
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from functools import partial

from bench.figures import print_table
from bench.soak.habitat_worker import BEINGS, opened, step
from tests import postgres

WORKERS, KILLS = 4, 200
NETWORK = "10.77.0.0/16"  # inside namespaces of our own, so it meets no real one


@contextmanager
def namespaces():
    """For each worker, the prefix that runs it in its own network, and our address from there."""
    with ExitStack() as stack:
        places = []
        for n in range(WORKERS):
            wait = ["unshare", "--net", "sh", "-c", "echo; read _"]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            holder = stack.enter_context(subprocess.Popen(wait, **pipes))
            holder.stdout.readline()
            inside = ["nsenter", "--target", str(holder.pid), "--net"]
            ip([], f"link add name to{n} type veth peer name out netns {holder.pid}")
            for prefix, device, host in (([], f"to{n}", 1), (inside, "out", 2)):
                ip(prefix, f"address add 10.77.{n}.{host}/24 dev {device}")
                ip(prefix, f"link set {device} up")
            places.append((inside, f"10.77.{n}.1"))
        yield places


def ip(prefix, words):
    subprocess.run([*prefix, "ip", *words.split()], check=True)


def soak(name, url, places, midway=lambda: None):
    chance, began, begun, urges, failed = random.Random(4), time.time(), set(), Counter(), 0
    firsts = iter(range(0, 10**9, 10**5))

    def supervisor(prefix, host):
        arguments = url.replace("127.0.0.1", host), str(began)
        command = [*prefix, sys.executable, "-m", "bench.soak.habitat_worker", *arguments]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def start(process):
        print(next(firsts), file=process.stdin, flush=True)

    def kill(process):
        """Once its worker is at work. Returns the steps that were cut short."""
        nonlocal failed
        while not (said := process.stdout.readline()).startswith("at work"):
            assert said.strip() == "failed", "a worker ended by itself"
        time.sleep(chance.uniform(0, 0.15))
        os.kill(int(said.split()[-1]), signal.SIGKILL)
        lines = [line.split() for line in iter(process.stdout.readline, "ended -9\n")]
        own = {int(line[1]) for line in lines if line[:1] == ["begun"] and line[1:]}
        begun.update(own)
        urges.update(tuple(line) for line in lines if line[:1] == ["urge"])
        failed += lines.count(["failed"])
        return own - {int(line[1]) for line in lines if line[:1] == ["done"] and line[1:]}

    with opened(url, began) as habitat, ExitStack() as stack:
        processes, cut_short = [stack.enter_context(supervisor(*place)) for place in places], 0
        stack.callback(lambda: [process.kill() for process in processes])
        for process in processes:
            start(process)
        for number in range(KILLS):
            if number == KILLS // 2:
                midway()
                time.sleep(3)
            for unfinished in kill(process := processes[number % WORKERS]):
                step(habitat, unfinished)
                cut_short += 1
            if number < KILLS - WORKERS:
                start(process)
        beings = [habitat.being(being) for being in BEINGS]
        steps = [being.snapshot().stepper.steps for being in beings]
        logged = sum(len(being.card().memory.state_log(limit=None)) for being in beings)
    found = sum(s.count for s in steps), sum(s.total for s in steps), logged
    whole = found == (len(begun), sum(begun), len(begun))
    twice = sum(times > 1 for times in urges.values())
    row = name, len(begun), cut_short, failed, "yes" if whole else f"NO {found}", len(urges), twice
    print(*row, sep=", ", flush=True)
    return row


def crash(server):
    server.stop()
    time.sleep(3)
    server.start()


def promote(primary, standby):
    primary.stop()
    standby.run("pg_ctl", "promote", "--wait")


def rows_of(places, network):
    local = [([], "127.0.0.1")] * WORKERS
    with tempfile.TemporaryDirectory() as folder:
        yield soak("SQLite", f"{folder}/beings.db", local)
    if not postgres.INITDB:
        print(f"Only SQLite is tried: {postgres.MISSING}.")
        return
    listening = {"listen_addresses": "*"} if network else {}
    server = partial(postgres.server, network=network, **listening)
    with server() as primary:
        yield soak("PostgreSQL", primary.new_database(), places or local)
        yield soak("With a crash", primary.new_database(), places or local, partial(crash, primary))
        with server(standby_of=primary) as standby:
            primary.execute("ALTER SYSTEM SET synchronous_standby_names = '*'")
            primary.execute("SELECT pg_reload_conf()")
            url = f"postgresql://vagus@127.0.0.1:{primary.port},127.0.0.1:{standby.port}/postgres"
            yield soak("With a failover", url, places or local, partial(promote, primary, standby))


def run(apart):
    with ExitStack() as stack:
        if apart:
            ip([], "link set lo up")
        places = stack.enter_context(namespaces()) if apart else None
        rows = list(rows_of(places, NETWORK if apart else None))
    print(f"The workers on PostgreSQL {'had' if apart else 'could not have'} their own networks.\n")
    heads = "Database", "Steps", "Cut short by a kill", "Failed tries", "Each counts once"
    print_table((*heads, "Urges", "Urges twice"), rows)
    assert all(row[4] == "yes" and row[5] and not row[6] for row in rows)


def main():
    unshare = ["unshare", "--net"]
    tools = all(map(shutil.which, ("unshare", "nsenter", "ip")))
    if tools and subprocess.run([*unshare, "true"], capture_output=True).returncode == 0:
        code = f"from {__name__} import run; run(apart=True)"
        sys.exit(subprocess.run([*unshare, sys.executable, "-c", code]).returncode)
    run(apart=False)
