"""The local socket through which commands reach a running being.

Its address and a secret stand in the holder's note, in a folder that only the owner can enter.
"""

import hmac
import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import trio

from vagus.api.being import Being
from vagus.api.runner import LiveRunner
from vagus.bus.errors import ClosedError, InputError, VagusError
from vagus.ipc.connection import BROKEN, GREETING, Connection
from vagus.ipc.listener import Listener, listening
from vagus.ipc.operations import perform
from vagus.live import tasks, timer
from vagus.live.driver import Driver
from vagus.persistence.holder import SOCKET_PATH
from vagus.persistence.text import well_formed

PATIENCE = 2.0
CLOSED = {"error": "the being has closed", "kind": ClosedError.__name__}
log = logging.getLogger("vagus")


async def serve(driver: Driver, task_status: trio.TaskStatus[None]) -> None:
    """For `Plan.serve`. Commands look for a holder in a state folder, so no other store has one."""
    if root := driver.stored.claim.root:
        await Endpoint(driver, root).serve(task_status)
    else:
        task_status.started()


class Endpoint:
    def __init__(self, driver: Driver, root: Path) -> None:
        self._driver = driver
        self._root, self._claim = root, driver.stored.claim
        self._token = os.urandom(16).hex()
        self._listening = trio.CancelScope()

    async def serve(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Listens until it is cancelled, and anew whenever the state folder had to be rebuilt."""
        checkpointer = self._driver.checkpointer
        checkpointer.on_new_owner.append(lambda: self._listening.cancel())
        while not checkpointer.disowned:
            self._listening = trio.CancelScope()
            with self._listening:
                async with trio.open_nursery() as nursery:
                    try:
                        await self._listen(nursery, task_status)
                    except OSError as error:
                        problem = f"commands cannot reach this being: {error}"
                        tasks.report(self._driver, "endpoint", problem)
                        task_status.started()
                    finally:
                        task_status = trio.TASK_STATUS_IGNORED
                await trio.sleep(timer.LONGEST_SLEEP)

    async def _listen(self, nursery: trio.Nursery, task_status: trio.TaskStatus[None]) -> None:
        def attend(connection: Connection, request: dict[str, Any]) -> None:
            nursery.start_soon(self._attend, connection, request)

        if self._claim.vanished:  # The socket there may be another being's.
            raise FileNotFoundError(f"{self._root} was deleted, moved or replaced")
        with listening(str(self._root / SOCKET_PATH), self._token, attend) as listener:
            self._claim.announce(staying=True, address=listener.address, token=self._token)
            task_status.started()
            while True:
                nursery.start_soon(_admit, listener, await listener.accept())

    async def _attend(self, connection: Connection, request: dict[str, Any]) -> None:
        reply: dict[str, Any] | None = CLOSED
        try:
            reply = await self._answer(connection, request)
        except BROKEN:
            reply = None
        finally:
            await _hang_up(connection, reply)

    async def _answer(
        self, connection: Connection, request: dict[str, Any]
    ) -> dict[str, Any] | None:
        try:
            if self._claim.vanished:  # The command has found the folder somewhere else.
                with trio.CancelScope(shield=True):
                    await self._driver.checkpointer.recover_folder()
                return CLOSED
            operation = str(request.pop("op", ""))
            if operation == "subscribe":
                await self._forward(connection, request.get("topics") or [])
                return None
            with trio.CancelScope(shield=True):  # so that whatever it did is also answered
                result = await perform(LiveRunner(self._driver), operation, request)
            return {"result": result}
        except VagusError as error:
            return _refusal(error)
        except BROKEN:
            raise
        except Exception as error:
            log.debug("a request failed", exc_info=True)
            return _refusal(InputError(f"the request failed: {error!r}"))

    async def _forward(self, connection: Connection, topics: list[str]) -> None:
        async def forward() -> None:
            with suppress(*BROKEN):
                async for message in messages:
                    await connection.send(message, *messages.drain())

        async with Being(LiveRunner(self._driver)).subscribe(*topics) as messages:
            await connection.send({"result": None})
            async with trio.open_nursery() as nursery:
                nursery.start_soon(forward)
                with suppress(InputError):
                    await connection.receive()  # returns when the subscriber leaves
                nursery.cancel_scope.cancel()


def _refusal(error: VagusError) -> dict[str, Any]:
    return {"error": well_formed(str(error)), "kind": type(error).__name__}


async def _admit(listener: Listener, connection: Connection) -> None:
    """Greets a command, and passes its request to the being whose secret it has."""
    reply: dict[str, Any] | None = CLOSED
    handler = None
    try:
        await connection.send(GREETING)
        if (request := await connection.receive()) is None:
            reply = None
            return
        token = ascii(request.pop("token", ""))
        known = listener.handlers.items()
        if handler := next((h for key, h in known if hmac.compare_digest(token, ascii(key))), None):
            handler(connection, request)
        else:
            reply = _refusal(ClosedError("the being that this request was meant for has closed"))
    except InputError as error:
        reply = _refusal(error)
    except BROKEN:
        reply = None
    finally:
        if not handler:
            await _hang_up(connection, reply)


async def _hang_up(connection: Connection, reply: dict[str, Any] | None) -> None:
    with trio.move_on_after(PATIENCE, shield=True), suppress(*BROKEN):
        if reply:
            await connection.send(reply)
    connection.stream.socket.close()
