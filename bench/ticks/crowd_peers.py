"""A crowd on each runtime. Each function lives `parts`, and returns every being's ending.

The others get every help that Vagus has. They take the beings a group at a time, which spares the
garbage collector, no being has a task for its own timer, and waves go from tier to tier as in
`peers`. They also keep no journal and no store, as Vagus does meanwhile.
"""

import asyncio
from functools import partial

import trio
import trio.testing
from thespian.actors import ActorSystem

from bench.ticks.peers import Relay, ThespianSense
from bench.ticks.work import GRAPH, SETUP, Bare, Ending
from vagus.core.timers import mark_after
from vagus.core.wave import Wave
from vagus.live.scheduler import WAVES_AT_ONCE
from vagus.simulation.subject import live_together, open_crowd
from vagus.storage.journal import exact_states


def ours(count, before, parts):
    async def live():
        async with open_crowd(SETUP, count) as crowd:
            for subject in crowd:
                await subject.skip_through(before)
            for steps in parts:
                await live_together(crowd, steps)
            engines = [(one.driver.engine, one.messages) for one in crowd]
            return [Ending(engine.ticks, heard, exact_states(engine)) for engine, heard in engines]

    return trio.run(live)


class Member(Bare):
    """One of a crowd, which has lived the steps `before` with gaps between them."""

    def __init__(self, before):
        super().__init__()
        self.relay = Relay()
        for at, messages in before:
            self.engine.run_inline(self.live(at, messages))
        self.take_messages()

    def live(self, at, messages=None):
        marks = self.engine.advance(at)
        return marks if messages is None else self._then(marks, messages)

    def _then(self, marks, messages):
        yield from marks
        yield from self.deliver(messages)


def calls_of(crowd, parts):
    """For each mark and event, what makes a being's call for it."""
    engine = crowd[0].engine
    for steps in parts:
        for at, messages in steps:
            while (mark := engine.next_due) <= at:
                yield partial(Member.live, at=mark)
                for being in crowd:
                    being.take_messages()
            if messages:
                yield partial(Member.live, at=at, messages=messages)
        for being in crowd:
            being.take_messages()


def rounds_of(crowd, parts):
    """Lists of a being and its wave. The caller has all run before it takes the next list."""
    groups = [crowd[n : n + WAVES_AT_ONCE] for n in range(0, len(crowd), WAVES_AT_ONCE)]
    for call_of in calls_of(crowd, parts):
        for group in groups:
            calls = {being: call_of(being) for being in group}
            while waves := [
                (b, wave) for b, call in calls.items() if (wave := _next_wave(call)) is not None
            ]:
                yield waves


def _next_wave(call):
    for effect in call:
        if isinstance(effect, Wave) and effect.called:
            return effect
    return None


def inline(count, before, parts):
    crowd = [Member(before) for _ in range(count)]
    for call_of in calls_of(crowd, parts):
        for being in crowd:
            being.engine.run_inline(call_of(being))
    return [being.ending() for being in crowd]


def on_asyncio(count, before, parts):
    crowd = [Member(before) for _ in range(count)]

    async def live():
        through, tasks = asyncio.Queue(), []

        async def serve(actor, relay, queues):
            inbox = queues[actor.index]
            while True:
                actor.run(wave := await inbox.get())
                if (members := relay.after_one(wave)) is None:
                    through.put_nowait(wave)
                for index in members or ():
                    queues[index].put_nowait(wave)

        for being in crowd:
            being.queues = queues = [asyncio.Queue(1) for _ in being.actors]
            tasks += [asyncio.create_task(serve(a, being.relay, queues)) for a in being.actors]
        await asyncio.sleep(0)
        for waves in rounds_of(crowd, parts):
            for being, wave in waves:
                for index in being.relay.begin(wave):
                    being.queues[index].put_nowait(wave)
            for _ in waves:
                await through.get()

    asyncio.run(live())
    return [being.ending() for being in crowd]


def on_asyncio_batched(count, before, parts):
    """One task for each sense, which gets the waves of a whole group as one message."""
    crowd, relay = [Member(before) for _ in range(count)], Relay()

    class Batch(list):
        due = 0

        @property
        def called(self):
            called = 0
            for _, wave in self:
                called |= wave.called
            return called

    async def live():
        queues, through = [asyncio.Queue(1) for _ in GRAPH.rules], asyncio.Queue(1)

        async def serve(own):
            bit = 1 << own
            while True:
                for being, wave in (batch := await queues[own].get()):
                    if wave.called & bit:
                        being.actors[own].run(wave)
                if (members := relay.after_one(batch)) is None:
                    through.put_nowait(batch)
                for index in members or ():
                    queues[index].put_nowait(batch)

        tasks = [asyncio.create_task(serve(index)) for index in range(len(queues))]
        for waves in rounds_of(crowd, parts):
            batch = Batch(waves)
            batch.due = all(wave.due for _, wave in waves)
            for index in relay.begin(batch):
                queues[index].put_nowait(batch)
            await through.get()
        for task in tasks:
            task.cancel()

    asyncio.run(live())
    return [being.ending() for being in crowd]


def on_trio(count, before, parts):
    """Each actor sleeps in `move_on_at` until its mark, and then waits for those upstream."""
    crowd, clock = [Member(before) for _ in range(count)], trio.testing.MockClock()
    send_through, through = trio.open_memory_channel(WAVES_AT_ONCE)

    async def serve(actor, relay, channels):
        inbox, mark = channels[actor.index][1], mark_after(clock.current_time(), actor.period)
        while True:
            wave = None
            with trio.move_on_at(mark):
                wave = await inbox.receive()
            actor.run(wave := wave or await inbox.receive())
            mark += actor.period if wave.due & actor.bit else 0
            if (members := relay.after_one(wave)) is None:
                send_through.send_nowait(wave)
            for index in members or ():
                channels[index][0].send_nowait(wave)

    async def live():
        clock.jump(crowd[0].engine.now)
        async with trio.open_nursery() as nursery:
            for being in crowd:
                being.channels = [trio.open_memory_channel(1) for _ in being.actors]
                for actor in being.actors:
                    nursery.start_soon(serve, actor, being.relay, being.channels)
            await trio.testing.wait_all_tasks_blocked()
            for waves in rounds_of(crowd, parts):
                clock.jump(waves[0][1].now - clock.current_time())
                for being, wave in waves:
                    for index in being.relay.begin(wave):
                        being.channels[index][0].send_nowait(wave)
                for _ in waves:
                    await through.receive()
            nursery.cancel_scope.cancel()

    trio.run(live, clock=clock)
    return [being.ending() for being in crowd]


def on_thespian(count, before, parts):
    """On this base `tell` returns once all that followed is handled, so beings go one by one."""
    crowd = [Member(before) for _ in range(count)]
    system = ActorSystem("simpleSystemBase", logDefs=False, transientUnique=True)
    for being in crowd:
        being.addresses = [system.createActor(ThespianSense) for _ in being.actors]
        for address, actor in zip(being.addresses, being.actors, strict=True):
            system.tell(address, (actor, being.relay, being.addresses))
    for call_of in calls_of(crowd, parts):
        for being in crowd:
            call = call_of(being)
            while (wave := _next_wave(call)) is not None:
                for index in being.relay.begin(wave):
                    system.tell(being.addresses[index], wave)
    return [being.ending() for being in crowd]
