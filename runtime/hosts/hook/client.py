"""One blocking request from the hook to the process that holds the being."""

import _socket  # `socket` would spend a third of Python's start-up time on its enums.
import json

from vagus.bus.errors import ClosedError, VagusError
from vagus.persistence.holder import PROTOCOL, SILENT_WAIT, read_holder, waiting_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

PATIENCE = 10.0


def ask_holder(
    state_dir: str, request: dict[str, object], warn: "Callable[[str], None]"
) -> str | None:
    """The result of the request's `op`, by default `emit`.

    None means that no being took the request, so it can be made again.
    """
    holder = read_holder(state_dir)
    address: str | tuple[str, int]
    match holder.get("address"):
        case str(path):
            connection, address = _socket.socket(_socket.AF_UNIX), path
        case ["127.0.0.1", int(port)]:
            connection, address = _socket.socket(_socket.AF_INET), ("127.0.0.1", port)
        case _:
            return None
    try:
        connection.settimeout(SILENT_WAIT)
        if connection.connect_ex(address):
            return None
        if _is_silent(connection):
            warn(waiting_for(holder))
        connection.settimeout(PATIENCE)
        if _receive(connection, 1) != {"vagus": PROTOCOL}:
            return None
        reply = _exchange(connection, {"op": "emit", "token": holder.get("token")} | request)
    except TimeoutError:
        raise VagusError(f"process {holder.get('pid')} holds the being, but is silent") from None
    finally:
        connection.close()
    if reply.get("kind") == ClosedError.__name__:
        return None
    if "result" not in reply:
        gone = "the process that held the being ended before it answered"
        raise VagusError(reply.get("error", gone))
    return str(reply["result"])


def _is_silent(connection: _socket.socket) -> bool:
    try:
        connection.recv(1, _socket.MSG_PEEK)
    except (TimeoutError, ConnectionError) as error:
        return isinstance(error, TimeoutError)
    return False


def _exchange(connection: _socket.socket, request: dict[str, object]) -> dict[str, object]:
    try:  # noqa: SIM105 (contextlib is one more import)
        connection.sendall(json.dumps(request, ensure_ascii=False).encode() + b"\n")
    except ConnectionError:
        pass  # A refusal may be waiting all the same.
    return _receive(connection, 4096)


def _receive(connection: _socket.socket, at_a_time: int) -> dict[str, object]:
    """The next line, or nothing once the holder has gone.

    A refusal can follow hard on the greeting, which is therefore read a byte at a time.
    """
    line = b""
    try:
        while not line.endswith(b"\n") and (data := connection.recv(at_a_time)):
            line += data
        value = json.loads(line)
    except (ConnectionError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}
