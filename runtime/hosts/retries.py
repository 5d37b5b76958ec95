"""Gives each message a key, so that it counts once if it is tried again or goes to many agents."""

import hashlib
import threading
import time
import uuid
from collections.abc import Hashable
from typing import NamedTuple

from vagus.bus import limits
from vagus.bus.recent import keep_recent

RETRIED_WITHIN = 600  # seconds


class _Unanswered(NamedTuple):
    text: str  # a digest
    key: str
    since: float


_latest: dict[int, _Unanswered] = {}  # by sender, oldest first
_lock = threading.Lock()


class MessageKey:
    """`sender` stands for the being, the conversation and the speaker. `id` is the framework's.

    A UUID may have been made up for this one run. So without another kind of id, the words of the
    sender's last message are that message again for as long as no run has answered it.
    """

    def __init__(self, sender: Hashable, text: str, id: str | None) -> None:
        self._sender, self._text = hash(sender), digest(text)  # so as to keep no being alive
        self.key = digest(id or uuid.uuid4(), self._text)
        with _lock:
            last = _latest.get(self._sender)
            is_recent = last and time.monotonic() - last.since < RETRIED_WITHIN
            if last and is_recent and last.text == self._text and (not id or uuid_version(id)):
                self.key = last.key
            self._keep()

    def settle(self, *, answered: bool) -> None:
        """Call it when the run is over."""
        with _lock:
            last = _latest.get(self._sender)
            if last and last.key != self.key:
                return
            if answered:
                _latest.pop(self._sender, None)
            else:
                self._keep()

    def _keep(self) -> None:
        message = _Unanswered(self._text, self.key, time.monotonic())
        keep_recent(_latest, self._sender, message, limits.SESSIONS)


def digest(*values: object) -> str:
    """A short name that stands for these values in any process."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()


def id_of(*place: object) -> str:
    """An id for a message that has none, from what comes before it."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, digest(*place)))


def uuid_version(id: object) -> int | None:
    """None for what is no UUID."""
    try:
        return uuid.UUID(str(id)).version
    except ValueError:
        return None
