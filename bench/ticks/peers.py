"""The same actors on other runtimes. Each function lives the steps, and returns seconds and ending.

All pass a wave on as Vagus does, since that takes the fewest messages: the last actor of a tier to
finish sends it to the next tier. None of them keeps a journal or a store, as Vagus does meanwhile.
"""

import asyncio
import queue
import threading
from time import perf_counter

import pykka
import trio
import trio.testing
from thespian.actors import Actor, ActorSystem

from bench.ticks.work import GRAPH, Bare
from vagus.core.timers import mark_after
from vagus.simulation.workload import START

TOPOLOGY = GRAPH.topology


class Relay:
    """Says who gets the wave next."""

    def begin(self, wave):
        self.busy, self.tiers_left = 1, TOPOLOGY.everyone
        self.order = TOPOLOGY.mark_order if wave.due else TOPOLOGY.event_order
        return self.after_one(wave)

    def after_one(self, wave):
        """Nobody while the tier is still busy, and None once the wave is through."""
        self.busy -= 1
        if self.busy:
            return ()
        if not (waiting := self.tiers_left & wave.called):
            return None
        members, self.tiers_left = self.order(waiting)
        self.busy = len(members)
        return members


def inline(steps):
    bare = Bare()
    run_wave, started = bare.engine.run_wave, perf_counter()
    for wave in bare.waves(steps):
        run_wave(wave)
    return perf_counter() - started, bare.ending()


def on_asyncio(steps):
    bare, relay = Bare(), Relay()

    async def live():
        queues, through = [asyncio.Queue(1) for _ in bare.actors], asyncio.Queue(1)

        async def serve(actor, inbox):
            while True:
                actor.run(wave := await inbox.get())
                if (members := relay.after_one(wave)) is None:
                    through.put_nowait(wave)
                for index in members or ():
                    queues[index].put_nowait(wave)

        tasks = [
            asyncio.create_task(serve(*pair)) for pair in zip(bare.actors, queues, strict=True)
        ]
        started = perf_counter()
        for wave in bare.waves(steps):
            for index in relay.begin(wave):
                queues[index].put_nowait(wave)
            await through.get()
        seconds = perf_counter() - started
        for task in tasks:
            task.cancel()
        return seconds

    return asyncio.run(live()), bare.ending()


def on_trio(steps, own_timers=True):
    """With `own_timers` each actor sleeps in `move_on_at`, and then waits for those upstream."""
    bare, relay, clock = Bare(), Relay(), trio.testing.MockClock()
    channels = [trio.open_memory_channel(1) for _ in bare.actors]
    send_through, through = trio.open_memory_channel(1)

    async def serve(actor, inbox):
        mark = mark_after(START, actor.rules.period)
        while True:
            wave = None
            if own_timers:
                with trio.move_on_at(mark - START):
                    wave = await inbox.receive()
            actor.run(wave := wave or await inbox.receive())
            mark += actor.rules.period if wave.due & actor.bit else 0
            if (members := relay.after_one(wave)) is None:
                send_through.send_nowait(wave)
            for index in members or ():
                channels[index][0].send_nowait(wave)

    async def live():
        async with trio.open_nursery() as nursery:
            for actor, (_, inbox) in zip(bare.actors, channels, strict=True):
                nursery.start_soon(serve, actor, inbox)
            started = perf_counter()
            for wave in bare.waves(steps):
                clock.jump(wave.now - START - clock.current_time())
                for index in relay.begin(wave):
                    channels[index][0].send_nowait(wave)
                await through.receive()
            nursery.cancel_scope.cancel()
            return perf_counter() - started

    return trio.run(live, clock=clock), bare.ending()


def on_trio_channels(steps):
    return on_trio(steps, own_timers=False)


def on_pykka(steps):
    bare, relay, through, lock = Bare(), Relay(), queue.SimpleQueue(), threading.Lock()

    class Sense(pykka.ThreadingActor):
        def __init__(self, actor):
            super().__init__()
            self.actor = actor

        def on_receive(self, wave):
            with lock:  # the actors of a tier share the wave
                self.actor.run(wave)
                members = relay.after_one(wave)
            if members is None:
                through.put(wave)
            for index in members or ():
                addresses[index].tell(wave)

    addresses = [Sense.start(actor) for actor in bare.actors]
    try:
        started = perf_counter()
        for wave in bare.waves(steps):
            for index in relay.begin(wave):
                addresses[index].tell(wave)
            through.get()
        return perf_counter() - started, bare.ending()
    finally:
        pykka.ActorRegistry.stop_all()


class ThespianSense(Actor):
    def receiveMessage(self, message, sender):
        if type(message) is tuple:
            self.actor, self.relay, self.addresses = message
        elif hasattr(message, "called"):
            self.actor.run(message)
            for index in self.relay.after_one(message) or ():
                self.send(self.addresses[index], message)


def on_thespian(steps):
    """On this base `tell` returns once every message that followed from it has been handled."""
    bare, relay = Bare(), Relay()
    system = ActorSystem("simpleSystemBase", logDefs=False, transientUnique=True)
    try:
        addresses = [system.createActor(ThespianSense) for _ in bare.actors]
        for address, actor in zip(addresses, bare.actors, strict=True):
            system.tell(address, (actor, relay, addresses))
        started = perf_counter()
        for wave in bare.waves(steps):
            for index in relay.begin(wave):
                system.tell(addresses[index], wave)
        return perf_counter() - started, bare.ending()
    finally:
        system.shutdown()


def empty_timers(days):
    """Seconds for twelve `move_on_at` timers that do nothing, on trio's autojumping clock."""

    async def timer(period):
        mark = 0
        while mark < days * 86_400:
            mark += period
            with trio.move_on_at(mark):
                await trio.sleep_forever()

    async def live():
        started = perf_counter()
        async with trio.open_nursery() as nursery:
            for period in (120, *[300] * 11):
                nursery.start_soon(timer, period)
        return perf_counter() - started

    return trio.run(live, clock=trio.testing.MockClock(autojump_threshold=0))
