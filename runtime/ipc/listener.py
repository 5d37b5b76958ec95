"""The sockets on which a process that holds beings listens.

Each of its first beings has one in its state folder. The others share one, since a process may
by default have only 1,024 descriptors open, and each being needs one for its lock.
"""

import os
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import trio

from vagus.ipc.connection import Connection

LONGEST_ADDRESS = 100  # bytes; the systems' limits are 104 and 108
OWN_SOCKETS = 32
Handler = Callable[[Connection, dict[str, Any]], None]

_listeners = trio.lowlevel.RunVar[list["Listener"] | None]("listeners", None)


class Listener:
    """One socket. `handlers` has, by its secret, each being that can be reached through it."""

    def __init__(self, path: str | None) -> None:
        """Listens at `path` if the system allows that, and else at an address of its own choice."""
        self.handlers: dict[str, Handler] = {}
        self.shared = path is None
        self._accepting = trio.Lock()
        with ExitStack() as stack:
            if sys.platform == "win32":
                server = socket.create_server(("127.0.0.1", 0))
            else:
                if path is None or len(os.fsencode(path)) > LONGEST_ADDRESS:
                    folder = stack.enter_context(tempfile.TemporaryDirectory("-vagus"))
                    path = os.path.join(folder, "socket")
                server = stack.enter_context(_bind(path))
                stack.callback(_unlink, path, os.stat(path).st_ino)
            self._socket = stack.enter_context(trio.socket.from_stdlib_socket(server))
            self.address = self._socket.getsockname()
            self.close = stack.pop_all().close

    async def accept(self) -> Connection:
        """The next connection, whichever being it is for. Those who share it take turns here."""
        async with self._accepting:
            while True:
                try:
                    return Connection(await trio.SocketListener(self._socket).accept())
                except OSError:  # out of descriptors, for now
                    await trio.sleep(0.1)


@contextmanager
def listening(path: str, token: str, handler: Handler) -> Iterator[Listener]:
    """A listener that knows this being, at `path` if it can have one of its own."""
    if (listeners := _listeners.get()) is None:
        _listeners.set(listeners := [])
    if len(listeners) < OWN_SOCKETS:
        listeners.append(listener := Listener(path))
    elif shared := [one for one in listeners if one.shared]:
        listener = shared[0]
    else:
        listeners.append(listener := Listener(None))
    listener.handlers[token] = handler
    try:
        yield listener
    finally:
        del listener.handlers[token]
        if not listener.handlers:
            listeners.remove(listener)
            listener.close()


def _unlink(path: str, inode: int) -> None:
    with suppress(OSError):
        if os.stat(path).st_ino == inode:  # else the folder has a new holder
            os.unlink(path)


def _bind(path: str) -> socket.socket:
    with suppress(FileNotFoundError):
        os.unlink(path)  # left by a crash: the lock is ours, so nobody listens there
    server = socket.socket(socket.AF_UNIX)
    try:
        server.bind(path)
        os.chmod(path, 0o600)
        server.listen(128)
    except OSError:
        server.close()
        raise
    return server
