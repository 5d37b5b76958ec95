"""Gives each actor a task and a mailbox, and leads waves through them, tier by tier."""

import trio
from trio.lowlevel import Abort, Task, current_task, enable_ki_protection, reschedule

from vagus.bus.mailbox import Mailbox
from vagus.cell import Cell
from vagus.organism import Organism
from vagus.routes import ROUTES
from vagus.wave import Wave

Parcel = Wave | list[Wave]
EVERYONE = -1


def _never_abort(_: object) -> Abort:
    return Abort.FAILED


class Conductor:
    """One parcel is under way at a time. The last actor of a tier to finish calls the next tier."""

    def __init__(self, organism: Organism) -> None:
        self._organism = organism
        self._mailboxes = [Mailbox[Parcel](capacity=1) for _ in organism.cells]
        self._caller: Task | None = None
        self._tier = 0
        self._busy = 0

    def start(self, nursery: trio.Nursery) -> None:
        for cell, mailbox in zip(self._organism.cells, self._mailboxes, strict=True):
            nursery.start_soon(self._serve, cell, mailbox, name=f"vagus.{cell.rules.name}")

    def stop(self) -> None:
        for mailbox in self._mailboxes:
            mailbox.close()

    @enable_ki_protection
    async def conduct(self, wave: Wave) -> None:
        """Once begun, the wave is finished and published even if the caller is cancelled."""
        self._tier = 0
        if self._call_next_tier(wave):
            self._caller = current_task()
            await trio.lowlevel.wait_task_rescheduled(_never_abort)
        self._organism.finish(wave)

    @enable_ki_protection
    async def conduct_all(self, waves: list[Wave]) -> None:
        """The same as conducting one after another, with one wake-up of each actor."""
        organism = self._organism
        for wave in waves:
            wave.states = organism.states.copy()
        self._tier, self._caller = 0, current_task()
        self._call_next_tier(waves)
        await trio.lowlevel.wait_task_rescheduled(_never_abort)
        organism.states[:] = waves[-1].states
        for wave in waves:
            organism.finish(wave)

    def _call_next_tier(self, parcel: Parcel) -> bool:
        called, tiers = parcel.called if isinstance(parcel, Wave) else EVERYONE, ROUTES.tiers
        while self._tier < len(tiers):
            members = ROUTES.members[tiers[self._tier] & called]
            self._tier += 1
            if members:
                self._busy = len(members)
                for index in members:
                    self._mailboxes[index].tell(parcel)
                return True
        return False

    @enable_ki_protection
    async def _serve(self, cell: Cell, mailbox: Mailbox[Parcel]) -> None:
        # Actors outlive a cancelled block, as closing still takes a wave.
        with trio.CancelScope(shield=True):
            while True:
                try:
                    parcel = await mailbox.receive()
                except trio.EndOfChannel:
                    return
                if isinstance(parcel, Wave):
                    cell.run(parcel)
                else:
                    cell.run_all(parcel)
                self._busy -= 1
                if not self._busy and not self._call_next_tier(parcel):
                    assert self._caller
                    reschedule(self._caller)
                del parcel  # a day of waves should not live on in an idle task
