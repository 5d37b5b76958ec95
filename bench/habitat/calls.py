"""What one call to a sleeping being costs, and what a being and a worker take."""

import asyncio
import random
import resource
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress
from functools import partial
from statistics import median

import vagus
from bench.figures import GOAL_HEADS, goal, interleaved, print_table
from bench.habitat.setting import CONFIG, START, TEXTS, Clock, databases, fill, id_of, query
from vagus.actors.locale import DAY
from vagus.blocking import open_habitat
from vagus.habitat.connecting import open_database

FEW, MANY = 100, 100_000
CALLS, ROUNDS = 100, 15
IDLE_SECONDS = 20
MESSAGE = vagus.UserMessage(TEXTS[2])


def calls(habitat, clock, count, chance, sleep):
    beings = [habitat.being(id_of(number)) for number in chance.sample(range(count), CALLS)]
    if sleep < DAY:
        for being in beings:
            being.emit(MESSAGE)
    clock.now += sleep
    beings[0].emit(MESSAGE)  # which prunes the changes, as one call in each minute does
    started = time.perf_counter()
    for being in beings[1:]:
        being.emit(MESSAGE)
    return (time.perf_counter() - started) / (CALLS - 1)


def bare(database, chance):
    def transaction(tx, being):
        read = f"SELECT state FROM vagus_beings WHERE being = ? {tx.for_update}"
        ((state,),) = tx.execute(read, being)
        tx.execute("UPDATE vagus_beings SET state = ? WHERE being = ?", state[::-1], being)

    started = time.perf_counter()
    for number in chance.sample(range(FEW), CALLS):
        database.write(partial(transaction, being=id_of(number)))
    return (time.perf_counter() - started) / CALLS


def bytes_for_each(url):
    if url.startswith("postgresql"):
        return query(url, "SELECT pg_total_relation_size('vagus_beings')")[0][0] / MANY
    of_beings = "SELECT sum(pgsize) FROM dbstat WHERE name LIKE '%vagus_beings%'"
    return query(url, of_beings)[0][0] / MANY


async def worker(url):
    """Serves many beings, then waits with nothing due. Prints its peak MB and its idle share."""
    async with vagus.open_habitat(url, config=CONFIG, clock=Clock(START + 1)) as habitat:
        for first in range(0, 20_000, 50):
            beings = (habitat.being(id_of(number)) for number in range(first, first + 50))
            await asyncio.gather(*(being.emit(MESSAGE) for being in beings))
        async with habitat.subscribe():
            started = time.process_time()
            with suppress(TimeoutError):
                await asyncio.wait_for(anext(habitat.urges()), IDLE_SECONDS)
            idle = (time.process_time() - started) / IDLE_SECONDS
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1_000, idle)


def measure(name, new_url):
    few, many, plain = new_url(), new_url(), new_url()
    for url, count in ((few, FEW), (many, MANY), (plain, FEW)):
        fill(url, count)
    size = bytes_for_each(many)
    done = subprocess.check_output([sys.executable, "-m", __spec__.name, many])
    megabytes, idle = map(float, done.split())
    with ExitStack() as stack:
        runs, chance = {}, random.Random(2)
        for url, count in ((few, FEW), (many, MANY)):
            clock = Clock(START + 1)
            habitat = stack.enter_context(open_habitat(url, config=CONFIG, clock=clock))
            for sleep in (5, DAY):
                runs[count, sleep] = partial(calls, habitat, clock, count, chance, sleep)
        runs["bare"] = partial(bare, stack.enter_context(closing(open_database(plain))), chance)
        found = interleaved(runs, ROUNDS)

    def ratio(one, other):
        return median(a / b for a, b in zip(found[one], found[other], strict=True))

    shown = ("bare", (FEW, 5), (FEW, DAY), (MANY, DAY))
    times = [f"{median(found[key]) * 1e3:.2f}" for key in shown]
    return (name, *times, f"{ratio((FEW, DAY), 'bare'):.1f}"), [
        goal(f"{name}: {MANY:,} beings, over {FEW}", ratio((MANY, DAY), (FEW, DAY)), most=1.3),
        goal(f"{name}: KiB for a being", size / 1_024, most=8),
        goal(f"{name}: MB for a worker", megabytes, most=150),
        goal(f"{name}: % of a core while nothing is due", idle * 100, most=1),
    ]


def main():
    with databases() as found:
        results = [measure(name, new_url) for name, new_url in found.items()]
    heads = "Bare transaction", "After 5 s", "After a day", f"Among {MANY:,}"
    heads = ("Database", *(f"{head}, ms" for head in heads), "After a day, over bare")
    print_table(heads, [row for row, _ in results])
    print_table(GOAL_HEADS, [row for _, goals in results for row in goals])


if __name__ == "__main__":
    asyncio.run(worker(sys.argv[1])) if sys.argv[1:] else main()
