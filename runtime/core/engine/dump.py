"""A being's whole state as bytes, which is how a habitat keeps it."""

import msgspec

from vagus.actors.rules import Instant
from vagus.core.actor import Faults
from vagus.core.keys import Keys
from vagus.core.routine import Routine
from vagus.persistence.documents import refuse_newer


class Dump(msgspec.Struct, omit_defaults=True):
    version: int
    now: Instant
    states: dict[str, memoryview]  # each packed by its actor's codec
    faults: dict[str, Faults] = {}
    seq: int = 0
    known: Keys = {}
    routine: Routine | None = None


def decode(data: bytes) -> Dump:
    """Raises `ValueError` if the bytes are damaged, and `StoreError` for a newer format."""
    dump = _decode(data)
    refuse_newer(dump.version, "the being's state")
    return dump


encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Dump).decode
