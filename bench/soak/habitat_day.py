"""A day of 100,000 beings, a tenth of them talking. Every urge must be handed out, and once."""

import random
import time
from collections import defaultdict

import vagus
from bench.figures import print_table
from bench.habitat.setting import (
    CONFIG,
    ORIGINALS,
    START,
    TEXTS,
    Clock,
    databases,
    fill,
    id_of,
    query,
    talk,
)
from vagus.actors.locale import DAY, HOUR
from vagus.blocking import open_habitat
from vagus.bus.subscriptions import Inbox
from vagus.config.setup import setup_of
from vagus.core.engine import Engine
from vagus.core.graph import Graph
from vagus.core.intake import Intake

BEINGS, MARK = 100_000, 300
GRAPH = Graph(setup_of(CONFIG))


def lived(state, messages):
    """The times of the urges of a being that runs through every mark of the day."""
    engine, intake = Engine.restore(GRAPH, state), Intake(GRAPH, None)
    engine.run_inline(engine.live_until(START))
    engine.join(inbox := Inbox(frozenset(["urge"]), 100))
    for at, text in messages:
        engine.run_inline(engine.live_until(at))
        for event in (vagus.UserMessage(text), vagus.Usage(1_200, 300), vagus.TurnEnd()):
            engine.run_inline(engine.emit(intake.messages(event)))
    engine.run_inline(engine.live_until(START + DAY))
    return [urge.at.timestamp() for urge in inbox.drain()]


def day(name, url):
    fill(url, BEINGS)
    states = query(url, "SELECT state FROM vagus_beings ORDER BY being LIMIT ?", ORIGINALS)
    chance, talks, by_mark = random.Random(3), {}, defaultdict(list)
    for number in chance.sample(range(BEINGS), BEINGS // 10):
        first = START + chance.randrange(7 * int(HOUR), 23 * int(HOUR)) + 0.5
        talks[number] = [(first + 40 * turn, chance.choice(TEXTS)) for turn in range(3)]
        for at, text in talks[number]:
            by_mark[at // MARK].append((at, number, text))
    revisions = "SELECT sum(revision) FROM vagus_beings"
    ((before,),), urges, sweeps = query(url, revisions), defaultdict(list), []
    with open_habitat(url, config=CONFIG, clock=(clock := Clock())) as habitat:
        for mark in range(int(START) + MARK, int(START + DAY) + 1, MARK):
            for clock.now, number, text in sorted(by_mark[mark // MARK - 1]):
                talk(habitat.being(id_of(number)), text)
            clock.now, started = mark, time.perf_counter()
            taken = [urge for batch in iter(habitat.take_urges, []) for urge in batch]
            sweeps.append((time.perf_counter() - started, len(taken), mark))
            for urge in taken:
                urges[urge.being_id].append(urge.at.timestamp())
    quiet, wrong = [lived(state, []) for (state,) in states], 0
    for number in range(BEINGS):
        original, handed = number % ORIGINALS, urges.get(id_of(number), [])
        if number not in talks:
            wrong += handed != quiet[original]
        elif number % 10 == 0:  # living every talker's day would take longer than all the rest
            wrong += handed != lived(states[original][0], talks[number])
        else:
            wrong += len(handed) != len(set(handed))
    total = sum(map(len, urges.values()))
    wakes = int(query(url, revisions)[0][0] - before) - 3 * len(talks)
    seconds, count, mark = max(sweeps)
    peak = f"{count:,} urges at {time.strftime('%H:%M', time.gmtime(mark))}, in {seconds:.1f} s"
    spent = f"{sum(sweep[0] for sweep in sweeps):.0f}"
    row = name, f"{total:,}", wrong, f"{wakes / total:.2f}", peak, spent
    print(*row, sep=", ", flush=True)
    return row


def main():
    with databases() as found:
        rows = [day(name, new_url()) for name, new_url in found.items()]
    heads = "Database", "Urges", "Beings whose urges differ", "Wakes for each urge"
    print_table((*heads, "The slowest mark", "All marks, s"), rows)
    assert not any(row[2] for row in rows)
