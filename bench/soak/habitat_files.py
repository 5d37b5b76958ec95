"""Deletes, replaces and cuts each of a SQLite habitat's files under four workers, 200 times.

In half of the rounds a worker that is refused opens the habitat again, as its supervisor would have
it. Afterwards every write that began after the damage and was acknowledged must be there, unless
the database itself was damaged and is refused.
"""

import logging
import multiprocessing
import os
import random
import signal
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import count, cycle, islice, product
from pathlib import Path

import vagus
from bench.figures import print_table
from vagus.blocking import open_habitat

WORKERS, ROUNDS = 4, 200
SUFFIXES, DAMAGES = ("", "-wal", "-shm"), ("deleted", "replaced", "cut")
NOTE = "x" * 90_000  # so that checkpoints come every few dozen writes
CONFIG = vagus.Config(timezone="UTC")
COUNTS = (
    "Rounds",
    "Acknowledged afterwards",
    "Refused",
    "Workers crashed",
    "Database refused",
    "Lost",
)


def work(path, notes, reopens, stop):
    """Each write makes a being, which is noted once acknowledged, with the time that it began."""
    logging.disable()
    numbers = count()
    with open(notes, "w", buffering=1) as noted:
        while not stop.exists():
            with suppress(vagus.StoreError), open_habitat(path, config=CONFIG) as habitat:
                while not stop.exists():
                    id, began = f"{notes.name}-{next(numbers)}", time.monotonic()
                    try:
                        habitat.being(id).memory.record("note", NOTE)
                        print(id, began, file=noted)
                    except vagus.StoreError:
                        print("refused", began, file=noted)
                        time.sleep(0.02)
                        if reopens:
                            break
            time.sleep(0.02)


def damage(file, how, chance):
    if how == "deleted":
        file.unlink()
    elif how == "replaced":
        (copy := file.with_name("copy")).write_bytes(file.read_bytes())
        time.sleep(chance.uniform(0, 0.05))
        copy.replace(file)
    else:
        os.truncate(file, chance.choice([0, chance.randrange(file.stat().st_size or 1)]))


def _notes(being):
    return [entry["content"] for entry in being.memory.recall().chatlog]


def found_in(path, ids):
    """Those that are there, or None if the database is refused."""
    try:
        with open_habitat(path, config=CONFIG) as habitat:
            habitat.check()
            return {id for id in ids if _notes(habitat.being(id)) == [NOTE]}
    except vagus.StoreError as error:
        assert any(cause in str(error) for cause in ("cut short", "damaged", "not a data")), error
        return None


def one_round(folder, suffix, how, chance):
    path, stop, reopens = folder / "beings.db", folder / "stop", chance.random() < 0.5
    notes = [folder / f"worker{number}" for number in range(WORKERS)]
    with open_habitat(path, config=CONFIG) as habitat:  # The file itself has something to lose.
        for number in range(20):
            habitat.being(f"earlier{number}").emit(vagus.UserMessage("thank you"))
    fork = multiprocessing.get_context("fork")
    workers = [fork.Process(target=work, args=(path, own, reopens, stop)) for own in notes]
    for worker in workers:
        worker.start()
    while not all(own.exists() and own.stat().st_size for own in notes):
        assert all(worker.is_alive() for worker in workers), "a worker ended by itself"
        time.sleep(0.01)
    time.sleep(chance.uniform(0, 0.3))
    damage(Path(f"{path}{suffix}"), how, chance)
    damaged_at = time.monotonic()
    time.sleep(0.3)
    if chance.random() < 0.5:
        stop.touch()
    for worker in workers:
        if not stop.exists():
            worker.kill()
        worker.join()
    ends = Counter(worker.exitcode for worker in workers)
    assert ends.keys() <= {0, -signal.SIGKILL, -signal.SIGBUS}, ends
    lines = [line.split() for own in notes for line in own.read_text().split("\n")[:-1]]
    later = [id for id, began in lines if float(began) > damaged_at]
    written = set(later) - {"refused"}
    found = found_in(path, written)
    lost = 0 if found is None else len(written - found)
    counts = 1, len(written), later.count("refused"), ends[-signal.SIGBUS], found is None, lost
    return Counter(dict(zip(COUNTS, map(int, counts), strict=True)))


def soak(rounds):
    chance, totals = random.Random(26), defaultdict(Counter)
    for suffix, how in islice(cycle(product(SUFFIXES, DAMAGES)), rounds):
        with tempfile.TemporaryDirectory() as folder:
            totals[f"beings.db{suffix} {how}"] += one_round(Path(folder), suffix, how, chance)
    return totals


def main():
    logging.disable()
    totals = soak(ROUNDS)
    rows = [(name, *(counts[head] for head in COUNTS)) for name, counts in totals.items()]
    print_table(("Damage", *COUNTS), rows)
    assert not any(counts["Lost"] for counts in totals.values())
