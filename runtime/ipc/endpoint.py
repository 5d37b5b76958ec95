"""The local socket through which commands reach a running being.

Its address and a secret stand in the holder's note, in a folder that only the owner can enter.
"""

import hmac
import logging
import os
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import trio

from vagus.api.being import Being
from vagus.api.runner import LiveRunner
from vagus.bus.errors import ClosedError, InputError, VagusError
from vagus.ipc.connection import BROKEN, GREETING, Connection
from vagus.ipc.operations import perform
from vagus.live import tasks
from vagus.live.driver import Driver
from vagus.persistence.file_store import FileStore
from vagus.persistence.text import well_formed

LONGEST_ADDRESS = 100  # bytes; the systems' limits are 104 and 108
PATIENCE = 2.0
log = logging.getLogger("vagus")


async def serve(driver: Driver, task_status: trio.TaskStatus[None]) -> None:
    """For `Plan.serve`. Commands look for a holder in a state folder, so no other store has one."""
    if isinstance(driver.store, FileStore):
        await Endpoint(driver, driver.store).serve(task_status)
    else:
        task_status.started()


class Endpoint:
    def __init__(self, driver: Driver, store: FileStore) -> None:
        self._driver = driver
        self._store = store
        self._token = os.urandom(16).hex()

    async def serve(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Listens until it is cancelled, and anew whenever the state folder had to be rebuilt."""
        while True:
            with trio.CancelScope() as listening, ExitStack() as stack:
                self._driver.checkpointer.on_reclaimed = listening.cancel
                try:
                    listener = stack.enter_context(self._listen())
                    task_status.started()
                    task_status = trio.TASK_STATUS_IGNORED
                    await self._accept_forever(listener)
                except OSError as error:
                    tasks.report(
                        self._driver, "endpoint", f"commands cannot reach this being: {error}"
                    )
                    task_status.started()
                    task_status = trio.TASK_STATUS_IGNORED
                    await trio.sleep(tasks.LONGEST_SLEEP)

    async def _accept_forever(self, listener: trio.SocketListener) -> None:
        async with trio.open_nursery() as nursery:
            while True:
                try:
                    nursery.start_soon(self._attend, Connection(await listener.accept()))
                except OSError:  # out of descriptors, for now
                    await trio.sleep(0.1)

    @contextmanager
    def _listen(self) -> Iterator[trio.SocketListener]:
        with ExitStack() as stack:
            if sys.platform == "win32":
                loopback = socket.create_server(("127.0.0.1", 0))
                server = stack.enter_context(trio.socket.from_stdlib_socket(loopback))
            else:
                address = str(self._store.root / "journal/socket")
                if len(os.fsencode(address)) > LONGEST_ADDRESS:
                    address = os.path.join(
                        stack.enter_context(tempfile.TemporaryDirectory("-vagus")), "socket"
                    )
                server = stack.enter_context(trio.socket.from_stdlib_socket(_bind(address)))
                stack.callback(self._unlink, address, os.stat(address).st_ino)
            self._store.announce(staying=True, address=server.getsockname(), token=self._token)
            yield trio.SocketListener(server)

    @staticmethod
    def _unlink(address: str, inode: int) -> None:
        with suppress(OSError):
            if os.stat(address).st_ino == inode:  # else the folder has a new holder
                os.unlink(address)

    async def _attend(self, connection: Connection) -> None:
        reply: dict[str, Any] | None = _refusal(ClosedError("the being has closed"))
        try:
            await connection.send(GREETING)
            reply = await self._answer(connection)
        except BROKEN:
            reply = None
        finally:
            with trio.move_on_after(PATIENCE, shield=True), suppress(*BROKEN):
                if reply:
                    await connection.send(reply)
            connection.stream.socket.close()

    async def _answer(self, connection: Connection) -> dict[str, Any] | None:
        try:
            if (request := await connection.receive()) is None:
                return None
            if not hmac.compare_digest(
                str(request.pop("token", "")).encode(), self._token.encode()
            ):
                raise ClosedError("the being that this request was meant for has closed")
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


def _bind(address: str) -> socket.socket:
    with suppress(FileNotFoundError):
        os.unlink(address)  # left by a crash: the lock is ours, so nobody listens there
    server = socket.socket(socket.AF_UNIX)
    try:
        server.bind(address)
        os.chmod(address, 0o600)
        server.listen(128)
    except OSError:
        server.close()
        raise
    return server
