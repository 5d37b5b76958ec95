"""The lines of JSON that pass between a command and the process that holds a being.

The holder greets each connection, then answers its one request with `{"result"}` or with
`{"error", "kind"}`. A request that got no greeting, or a `ClosedError`, had no effect. After its
result, the request `subscribe` is sent one bus message a line.
"""

from typing import Any

import msgspec
import trio

from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.persistence.holder import PROTOCOL

GREETING = {"vagus": PROTOCOL}
BROKEN = (trio.BrokenResourceError, trio.ClosedResourceError, OSError)


class Connection:
    def __init__(self, stream: trio.SocketStream) -> None:
        self.stream = stream
        self._received = bytearray()

    async def send(self, *values: object) -> None:
        await self.stream.send_all(b"".join(msgspec.json.encode(v) + b"\n" for v in values))

    async def receive(self) -> dict[str, Any] | None:
        """The next line, or None once the other side has gone."""
        searched = 0
        while (end := self._received.find(b"\n", searched)) < 0:
            if (searched := len(self._received)) > limits.REQUEST_BYTES:
                raise InputError(
                    f"a request or reply is larger than {limits.REQUEST_BYTES:,} bytes"
                )
            try:
                data = await self.stream.receive_some()
            except BROKEN:
                return None
            if not data:
                return None
            self._received += data
        line = bytes(self._received[:end])
        del self._received[: end + 1]
        try:
            return msgspec.json.decode(line, type=dict[str, Any])
        except (ValueError, RecursionError):
            raise InputError("a request is one JSON object on one line") from None
