"""What a message costs a being with 10,000 bonds, against one with ten."""

import tempfile
from functools import partial
from itertools import count
from random import Random
from statistics import median
from time import process_time

import trio

import vagus
from bench.catch_up import START, TEXTS, graph_of
from bench.figures import GOAL_HEADS, goal, interleaved, print_table
from vagus.blocking import open_habitat
from vagus.core.engine import Engine
from vagus.core.intake import Intake
from vagus.persistence import documents
from vagus.storage.checkpoint import Checkpoint
from vagus.storage.journal import exact_states
from vagus.testing import World

SIZES = (10, 10_000)
MESSAGES, ROUNDS = 100, 15


def speaker(number):
    return str(10**17 + number * 7_919_000_003)  # as long as a Discord id


def message(random, size):
    return vagus.UserMessage(random.choice(TEXTS), speaker=speaker(random.randrange(size)))


def hear(engine, event):
    engine.run_inline(engine.advance(engine.now + 1))
    engine.run_inline(engine.emit(Intake(engine.graph, None).messages(event)))
    engine.run_inline(engine.prompt_line())


def populated(size):
    graph = graph_of("companion", card=False)
    engine = Engine(graph, {rules.name: rules.start(START) for rules in graph.enabled}, START)
    engine.run_inline(engine.start())
    for number in range(max(SIZES)):  # so that the rest of the two states is as old and as large
        hear(engine, vagus.UserMessage(TEXTS[number % 3], speaker=speaker(number % size)))
    return engine


def timed(step, engine, size):
    """The mean seconds of processor time for a message. The engine is left as it was."""
    random, engine = Random(size), engine.copy()
    events = [message(random, size) for _ in range(MESSAGES)]
    carried = step(engine, events[0], None)
    started = process_time()
    for event in events:
        carried = step(engine, event, carried)
    return (process_time() - started) / MESSAGES


def plain(engine, event, _):
    hear(engine, event)


def newcomer(engine, event, _, numbers=count(10**6)):  # noqa: B008
    """At 10,000 bonds, each one also drops the least familiar."""
    hear(engine, vagus.UserMessage(event.text, speaker=speaker(next(numbers))))


def saved(engine, event, before):
    engine.dirty = 0
    hear(engine, event)
    checkpoint = Checkpoint(engine, engine.dirty)
    for document in checkpoint.documents(before or checkpoint.states)[0].values():
        documents.encode(document)
    return checkpoint.states


def woken(engine, event, dump):
    engine = Engine.restore(engine.graph, dump or engine.dump())
    hear(engine, event)
    return engine.dump()


STEPS = {
    "a message in the engine alone": plain,
    "the same from a newcomer": newcomer,
    "the same with a checkpoint after each": saved,
    "the same between restore and dump of the whole state": woken,
}


async def through_the_api():
    """Seconds for a message in each round, by size, with files and a journal."""

    async def run(size, found, turns):
        random = Random(size)
        with tempfile.TemporaryDirectory() as folder:
            world = World(config=vagus.Config(profile="companion"), store=vagus.FileStore(folder))
            async with world.open_being() as being:
                for number in range(max(SIZES)):
                    await being.emit(vagus.UserMessage("", speaker=speaker(number % size)))
                ready[size].set()
                for event in ready.values():
                    await event.wait()
                for _ in range(ROUNDS):
                    async with turns:
                        started = process_time()
                        for _ in range(5 * MESSAGES):
                            await being.emit(message(random, size))
                            await being.prompt_line()
                        found.append((process_time() - started) / (5 * MESSAGES))

    results, turns = {size: [] for size in SIZES}, trio.Lock()
    ready = {size: trio.Event() for size in SIZES}
    async with trio.open_nursery() as nursery:
        for size in SIZES:
            nursery.start_soon(run, size, results[size], turns)
    return results


def in_a_habitat():
    """The same for two beings that sleep in SQLite, and wake for each call."""

    def run(being, size, random):
        started = process_time()
        for _ in range(MESSAGES):
            being.emit(message(random, size))
            being.prompt_line()
        return (process_time() - started) / MESSAGES

    config, runs = vagus.Config(profile="companion"), {}
    with (
        tempfile.TemporaryDirectory() as folder,
        open_habitat(f"{folder}/habitat.db", config=config) as habitat,
    ):
        for size in SIZES:
            being = habitat.being(f"room of {size}")
            for first in range(0, max(SIZES), 1_000):
                names = (speaker(number % size) for number in range(first, first + 1_000))
                being.emit(*(vagus.UserMessage("", speaker=name) for name in names))
            runs[size] = partial(run, being, size, Random(size))
        return interleaved(runs, ROUNDS)


def keyframe_seconds(engine):
    started = process_time()
    documents.encode(exact_states(engine))
    return process_time() - started


def main():
    engines = {size: populated(size) for size in SIZES}
    found = {"a message through the API, to a state folder": trio.run(through_the_api)}
    found["the same in a habitat"] = in_a_habitat()
    for name, step in STEPS.items():
        runs = {size: partial(timed, step, engine, size) for size, engine in engines.items()}
        found[name] = interleaved(runs, ROUNDS)
    rows, goals = [], []
    for name, seconds in found.items():
        rows.append((f"{name}, µs", *(f"{median(seconds[size]) * 1e6:,.0f}" for size in SIZES)))
        pairs = zip(*(seconds[size] for size in SIZES), strict=True)
        if STEPS.get(name) is not woken:  # A habitat moves one page, and not the whole state.
            goals.append(goal(name, median(many / few for few, many in pairs), most=1.5))
    keyframes = interleaved({s: partial(keyframe_seconds, e) for s, e in engines.items()}, ROUNDS)
    rows.append(("a day's keyframe, µs", *(f"{median(keyframes[s]) * 1e6:,.0f}" for s in SIZES)))
    rows.append(("a dump, bytes", *(f"{len(engine.dump()):,}" for engine in engines.values())))
    print_table(("Cost", *(f"{size:,} bonds" for size in SIZES)), rows)
    print_table(GOAL_HEADS, goals)


if __name__ == "__main__":
    main()
