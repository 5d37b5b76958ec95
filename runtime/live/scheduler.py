"""Gives each actor a task and a mailbox, and passes waves through them, tier by tier."""

from collections.abc import Awaitable
from contextlib import suppress

import trio
from trio.lowlevel import enable_ki_protection

from vagus.bus.mailbox import Mailbox
from vagus.core.actor import Actor
from vagus.core.engine import Engine
from vagus.core.wave import Wave

Work = Wave | list[Wave]


class Scheduler:
    """One wave or batch runs at a time. The last actor of a tier to finish calls the next tier."""

    __slots__ = ("_busy", "_caller", "_engine", "_mailboxes", "_order", "_tiers_left")

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._mailboxes: list[Mailbox[Work]] = [
            Mailbox(capacity=1, cancellable=False) for _ in engine.actors
        ]
        self._caller: Mailbox[None] = Mailbox(capacity=1, cancellable=False)
        self._order = engine.topology.event_order
        self._tiers_left = 0  # the actors of the tiers not yet called
        self._busy = 0

    def start(self, nursery: trio.Nursery) -> None:
        for actor, mailbox in zip(self._engine.actors, self._mailboxes, strict=True):
            nursery.start_soon(self._serve, actor, mailbox, name=f"vagus.{actor.name}")

    def stop(self) -> None:
        for mailbox in self._mailboxes:
            mailbox.close()

    @enable_ki_protection
    def run(self, wave: Wave) -> Awaitable[None]:
        """For a wave that calls somebody. It runs to its end even if the caller is cancelled."""
        topology = self._engine.topology
        self._order = topology.mark_order if wave.due else topology.event_order
        self._call_first_tier_of(wave.called, wave)
        return self._caller.receive()

    @enable_ki_protection
    async def run_all(self, waves: list[Wave]) -> None:
        """The same as running one after another, with one wake-up of each actor."""
        engine = self._engine
        for wave in waves:
            wave.views.states = engine.states.copy()
        if called := _called_by(waves):
            self._order = engine.topology.event_order
            self._call_first_tier_of(called, waves)
            await self._caller.receive()
            engine.states[:] = waves[-1].views.states

    def _call_first_tier_of(self, actors: int, work: Work) -> None:
        members, self._tiers_left = self._order(actors)
        self._busy = len(members)
        for index in members:
            self._mailboxes[index].tell(work)

    @enable_ki_protection
    async def _serve(self, actor: Actor, mailbox: Mailbox[Work]) -> None:
        # Actors outlive a cancelled block, as closing still takes a wave.
        with trio.CancelScope(shield=True), suppress(trio.EndOfChannel):
            while True:
                work = await mailbox.receive()
                if isinstance(work, list):
                    actor.run_all(work)
                else:
                    actor.run(work)
                self._busy -= 1
                if not self._busy:
                    if waiting := self._tiers_left and self._tiers_left & _called_by(work):
                        self._call_first_tier_of(waiting, work)
                    else:
                        self._caller.tell(None)
                del work  # a batch of waves should not live on in an idle task


def _called_by(work: Work) -> int:
    if isinstance(work, Wave):
        return work.called
    called = 0
    for wave in work:
        called |= wave.called
    return called
