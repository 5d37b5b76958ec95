"""What is kept of a session's chats: a digest of each input, and the line that it got.

It is a file of the being, so every worker sees it, and it is exported and erased with the being.
"""

from itertools import accumulate

import msgspec
from msgspec import Struct

from vagus.bus import limits
from vagus.persistence.store import Store
from vagus.server.proxy.prompt import INPUTS_KEPT, digest

FOLDER = "chats"
CHATS_KEPT = 16  # in one ledger, branches included


class Entry(Struct, frozen=True, array_like=True, omit_defaults=True):
    """One input. The three digests after the first are 0 unless it was counted as a message."""

    opening: int
    fingerprint: int = 0
    after: int = 0
    key: int = 0
    line: str = ""  # without memories, which quote what people wrote
    recalled: tuple[str, ...] = ()  # their ids
    lore: str = ""

    @property
    def has_line(self) -> bool:
        return bool(self.line or self.recalled or self.lore)


class Chat(Struct, frozen=True):
    """The inputs of its latest request."""

    id: int
    at: float
    session: str
    entries: list[Entry]
    standing: int | None  # how many of its last lines tell the state; None if they no longer do
    is_streamed_play: bool  # whether it was streamed, and had a character


class Ledger(Struct):
    chats: list[Chat] = []  # the latest first
    counted: int = 0  # messages so far


def path_of(session: str, speaker: str) -> str:
    """With no session each speaker has their own, as two may open with the same words."""
    return f"{FOLDER}/{digest(session, '' if session else speaker):012x}.json"


def read(store: Store, path: str) -> Ledger:
    """A damaged one is as good as none: the state is told again."""
    try:
        return msgspec.json.decode(store.read(path) or b"{}", type=Ledger)
    except (msgspec.DecodeError, UnicodeError):
        return Ledger()


def write(store: Store, path: str, chat: Chat, counted: bool) -> None:
    """Puts a chat first, in place of its earlier self. Others may have been written meanwhile."""
    ledger = read(store, path)
    if not ledger.chats:
        _make_room(store)
    chats = [chat, *(other for other in ledger.chats if other.id != chat.id)][:CHATS_KEPT]
    sizes = accumulate(len(one.entries) for one in chats)
    chats = chats[: sum(size <= 2 * INPUTS_KEPT for size in sizes)]
    store.write(path, msgspec.json.encode(Ledger(chats, ledger.counted + counted)))


def _make_room(store: Store) -> None:
    """A tenth at a time, as finding the oldest means reading them all."""
    paths = [f"{FOLDER}/{name}" for name in store.names(FOLDER)]
    if len(paths) >= limits.SESSIONS:
        paths.sort(key=lambda path: max((one.at for one in read(store, path).chats), default=0))
        for path in paths[: len(paths) // 10]:
            store.delete(path)
