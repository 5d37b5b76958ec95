"""The throw-away being of `vagus card play`, whose clock `/wait` moves on."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from vagus.actors.locale import DAY, HOUR
from vagus.api.being import Being
from vagus.api.runner import LiveRunner
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.config.dates import parse_span
from vagus.config.setup import Setup
from vagus.ipc import access
from vagus.live.driver import Driver
from vagus.live.opening import Plan, open_driver
from vagus.persistence.store import MemoryStore

LONGEST_WAIT = 366 * DAY


class Clock:
    """Real time, and all the time that was waited."""

    ahead = 0.0

    def __call__(self) -> float:
        return time.time() + self.ahead


class Sandbox(access.Local):
    def __init__(self, driver: Driver, clock: Clock) -> None:
        super().__init__(LiveRunner(driver))
        self._driver, self.clock = driver, clock

    async def wait(self, card_id: str, seconds: float) -> dict[str, Any]:
        """Lives through the time at once, and returns what came of it as a command's result."""
        being, told = Being(self.runner), dict[str, str]()
        card = being.card(card_id)
        before = await card.state()
        async with being.subscribe("dlc/change", buffer=limits.BUFFERED_MESSAGES) as changes:
            while step := min(seconds, HOUR):  # so that a text is told in the state of its hour
                await self._driver.live_until(self.clock() + step)
                self.clock.ahead += step
                seconds -= step
                ours = (change for change in changes.drain() if change.card_id == card_id)
                for name in (name for one in ours for name in one.narrative_ids):
                    told[name] = told.get(name) or await card.narrate(name)
        after = await card.state()
        diff = {
            name: {"before": old, "after": new, "delta": round(new - old, 9)}
            for name, old, new in _changed(before, after, "channels")
        }
        return {
            "narrative_ids": list(told),
            "state_diff": diff,
            "flags": {name: new for name, _, new in _changed(before, after, "flags")},
            "error": None,
            "text": "\n".join(filter(None, told.values())),
        }


@asynccontextmanager
async def open_sandbox(setup: Setup) -> AsyncIterator[Sandbox]:
    async with open_driver(Plan(setup, None, clock := Clock(), MemoryStore())) as driver:
        yield Sandbox(driver, clock)


def seconds_in(span: str) -> float:
    """Of a text such as `8h`, `2 days` or `1h30m`. Raises `InputError`."""
    with suppress(InputError):
        if 0 < (seconds := parse_span(span, "/wait")) <= LONGEST_WAIT:
            return seconds
    raise InputError("/wait takes a time of up to a year, such as 20m, 8h or 2d.")


def _changed(
    before: dict[str, dict[str, Any]], after: dict[str, dict[str, Any]], part: str
) -> list[tuple[str, float, float]]:
    return [
        (f"{entity}.{name}" if index else name, old, new)
        for index, (entity, state) in enumerate(after.items())
        for name, new in state[part].items()
        if (old := before.get(entity, state)[part].get(name, 0)) != new
    ]
