"""Looks at each folder of cards once for all the beings that play it, and wakes them on a change.

It polls, as a folder may not exist yet, and a process has too few watchers for a folder each.
"""

import contextvars
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import trio

from vagus.bus.errors import CardError
from vagus.live.threads import SCANNERS
from vagus.storage.card_folder import CardFolder, folder_stamp

SHORTEST_PAUSE, LONGEST_PAUSE = 1.0, 20.0
PAUSE_PER_COST = 400  # so that looking takes a quarter of a percent of a core


class _FolderPoller:
    """One task for a run of trio. It ends at the first look for which nobody waits."""

    def __init__(self) -> None:
        self.waiting: dict[trio.Event, CardFolder] = {}

    async def run(self) -> None:
        cost = 0.0
        while self.waiting:
            await trio.sleep(min(LONGEST_PAUSE, max(SHORTEST_PAUSE, PAUSE_PER_COST * cost)))
            cost = await self._look()
        _watch.set(None)

    async def _look(self) -> float:
        waiting = dict(self.waiting)
        folders = {cards.folder for cards in waiting.values()}
        try:
            stamps, cost = await SCANNERS.run(lambda: _stamps_of(folders))
        except Exception:  # It must not end trio. Each being looks, and reports what it meets.
            stamps, cost = {}, LONGEST_PAUSE
        for changed, cards in waiting.items():
            if cards.stamp is None or stamps.get(cards.folder) != cards.stamp:
                changed.set()
        return cost


_watch = trio.lowlevel.RunVar[_FolderPoller | None]("card_watch", None)


async def until_changed(cards: CardFolder) -> None:
    """Returns when the folder no longer is as `cards` last loaded it."""
    if (watch := _watch.get()) is None:
        _watch.set(watch := _FolderPoller())
        trio.lowlevel.spawn_system_task(watch.run, context=contextvars.Context())
    watch.waiting[changed := trio.Event()] = cards
    try:
        await changed.wait()
    finally:
        del watch.waiting[changed]


def _stamps_of(folders: Collection[Path | None]) -> tuple[dict[Path | None, int], float]:
    started, stamps = time.thread_time(), {}
    for folder in folders:
        with suppress(CardError):
            stamps[folder] = folder_stamp(folder)
    return stamps, time.thread_time() - started
