"""Gives each actor a task and a mailbox, and leads waves through them, tier by tier."""

from contextlib import suppress

import trio
from trio.lowlevel import (
    enable_ki_protection,
)

from vagus.bus.mailbox import Mailbox
from vagus.core.actor import Cell
from vagus.core.engine import Engine
from vagus.core.graph import ROUTES
from vagus.core.wave import Wave

Parcel = Wave | list[Wave]


class Scheduler:
    """One parcel is under way at a time. The last actor of a tier to finish calls the next tier."""

    __slots__ = ("_busy", "_caller", "_engine", "_mailboxes", "_order", "_tiers_left")

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._mailboxes: list[Mailbox[Parcel]] = [Mailbox(capacity=1) for _ in engine.cells]
        self._caller: Mailbox[None] = Mailbox(capacity=1, cancellable=False)
        self._order = ROUTES.event_order
        self._tiers_left = 0  # the actors of the tiers not yet called
        self._busy = 0

    def start(self, nursery: trio.Nursery) -> None:
        for cell, mailbox in zip(self._engine.cells, self._mailboxes, strict=True):
            nursery.start_soon(self._serve, cell, mailbox, name=f"vagus.{cell.rules.name}")

    def stop(self) -> None:
        for mailbox in self._mailboxes:
            mailbox.close()

    @enable_ki_protection
    async def conduct(self, wave: Wave) -> None:
        """Once begun, the wave is finished and published even if the caller is cancelled."""
        if wave.called:
            self._order = ROUTES.mark_order if wave.due else ROUTES.event_order
            self._call_first_tier_of(wave.called, wave)
            await self._caller.receive()
        self._engine.finish(wave)

    @enable_ki_protection
    async def conduct_all(self, waves: list[Wave]) -> None:
        """The same as conducting one after another, with one wake-up of each actor."""
        engine = self._engine
        for wave in waves:
            wave.states = engine.states.copy()
        self._order = ROUTES.event_order
        self._call_first_tier_of(ROUTES.everyone, waves)
        await self._caller.receive()
        engine.states[:] = waves[-1].states
        for wave in waves:
            engine.finish(wave)

    def _call_first_tier_of(self, actors: int, parcel: Parcel) -> None:
        members, self._tiers_left = self._order[actors]
        self._busy = len(members)
        for index in members:
            self._mailboxes[index].tell(parcel)

    @enable_ki_protection
    async def _serve(self, cell: Cell, mailbox: Mailbox[Parcel]) -> None:
        # Actors outlive a cancelled block, as closing still takes a wave.
        with trio.CancelScope(shield=True), suppress(trio.EndOfChannel):
            while True:
                parcel = await mailbox.receive()
                if isinstance(parcel, Wave):
                    cell.run(parcel)
                    waiting = self._tiers_left & parcel.called
                else:
                    cell.run_all(parcel)
                    waiting = self._tiers_left
                self._busy -= 1
                if not self._busy:
                    if waiting:
                        self._call_first_tier_of(waiting, parcel)
                    else:
                        self._caller.tell(None)
                del parcel  # a batch of waves should not live on in an idle task
