"""Gives each actor a task and a mailbox, and passes waves through them, tier by tier."""

from contextlib import suppress
from functools import reduce
from operator import attrgetter, or_

import trio
from trio.lowlevel import cancel_shielded_checkpoint, enable_ki_protection

from vagus.bus.mailbox import Mailbox
from vagus.core.actor import Actor
from vagus.core.engine import Engine
from vagus.core.wave import Wave

Work = Wave | list[Wave]
_called = attrgetter("called")


class Scheduler:
    """One wave or batch runs at a time, and to its end even if the caller is cancelled.

    The actors of a tier are ready to run once they are told, so the caller only lets them go first.
    That takes fewer turns of the event loop than waiting to be woken by the last of them.
    """

    __slots__ = ("_busy", "_engine", "_mailboxes")

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._mailboxes: list[Mailbox[Work]] = [
            Mailbox(capacity=1, cancellable=False) for _ in engine.actors
        ]
        self._busy = 0  # how many actors have yet to finish

    def start(self, nursery: trio.Nursery) -> None:
        for actor, mailbox in zip(self._engine.actors, self._mailboxes, strict=True):
            nursery.start_soon(self._serve, actor, mailbox, name=f"vagus.{actor.rules.name}")

    def stop(self) -> None:
        for mailbox in self._mailboxes:
            mailbox.close()

    @enable_ki_protection
    async def run(self, wave: Wave) -> None:
        topology, mailboxes = self._engine.topology, self._mailboxes
        order, waiting = topology.mark_order if wave.due else topology.event_order, wave.called
        while waiting:
            members, later = order[waiting]
            self._busy = len(members)
            for index in members:
                mailboxes[index].tell(wave)
            while self._busy:
                await cancel_shielded_checkpoint()
            waiting = wave.called & later

    @enable_ki_protection
    async def run_all(self, waves: list[Wave]) -> None:
        """The same as running one after another, with one wake-up of each actor."""
        engine, later = self._engine, -1
        for wave in waves:
            wave.states = engine.states.copy()
        while waves := [wave for wave in waves if wave.called & later]:
            called = reduce(or_, map(_called, waves))
            members, later = engine.topology.event_order[called & later]
            self._busy = len(members)
            for index in members:
                self._mailboxes[index].tell(waves)
            while self._busy:
                await cancel_shielded_checkpoint()
        engine.states[:] = [actor.state for actor in engine.actors]

    @enable_ki_protection
    async def _serve(self, actor: Actor, mailbox: Mailbox[Work]) -> None:
        # Actors outlive a cancelled block, as closing still takes a wave.
        with trio.CancelScope(shield=True), suppress(trio.EndOfChannel):
            while True:
                work = await mailbox.expect()
                if isinstance(work, Wave):
                    actor.run(work)
                else:
                    actor.run_all(work)
                self._busy -= 1
                del work  # a batch of waves should not live on in an idle task
