"""A link to a workspace's being that outlasts whichever process holds it."""

import logging
from contextlib import suppress
from typing import Any

import trio

from vagus.bus.errors import ClosedError, VagusError
from vagus.config.setup import Setup
from vagus.ipc import access
from vagus.ipc.homes import Home

TOPICS = ("sense/*", "hormone/change", "dlc/change")
RETRY, RETRY_AFTER_FAULT = 0.02, 1.0
log = logging.getLogger("vagus")


class Tether:
    def __init__(self, home: Home, setup: Setup) -> None:
        self._home, self._setup = home, setup
        self._link: access.Link | None = None
        self._fault: str | None = None
        self._changed = trio.Event()

    async def hold(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Stays with the being until cancelled. Only a failure to reach it at first is raised."""
        started = False
        while True:
            try:
                async with (
                    access.reach(self._home, self._setup, stay=True) as link,
                    link.listen(TOPICS) as messages,
                ):
                    self._link, self._fault = link, None
                    if started:
                        self._changed.set()  # nobody was listening in between
                    else:
                        started = True
                        task_status.started()
                    async for _ in messages:
                        self._changed.set()
            except ClosedError:
                pass
            except (VagusError, OSError) as error:
                if not started:
                    raise
                if str(error) != self._fault:
                    log.warning("%s; trying again", error)
                self._fault = str(error)
            self._link = None
            await trio.sleep(RETRY_AFTER_FAULT if self._fault else RETRY)

    async def request(self, operation: str, **arguments: Any) -> Any:
        """As `Link.request`, but it waits while the being changes hands."""
        with trio.move_on_after(2 * access.PATIENCE):
            while not self._fault:
                if self._link:
                    with suppress(ClosedError):
                        return await self._link.request(operation, **arguments)
                await trio.sleep(RETRY)
        raise VagusError(self._fault or "the process that holds the being does not answer")

    async def change(self) -> None:
        """Returns once the snapshot has changed since this last returned."""
        await self._changed.wait()
        self._changed = trio.Event()
