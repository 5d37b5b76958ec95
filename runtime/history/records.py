"""The lines of the journal. Each is `[time, record]`; marks are not written, as they follow."""

import hashlib
from typing import Any

import msgspec
from msgspec import Struct

from vagus.bus.events import Outcome, ToolResult, TurnEnd, UrgeUndelivered, Usage
from vagus.bus.letters import (
    Closing,
    Conversation,
    HumanMessage,
    Lasting,
    LineShown,
    Request,
    SnoozeUntil,
)
from vagus.persistence.documents import FORMAT_VERSION


class Keyframe(Struct, frozen=True, tag="keyframe"):
    """All that a replay needs to begin here. It is the first line of each file, and only that.

    If it `follows`, replaying the file before arrives at these states. If not, the being was
    killed, or its files or cards were changed while it was closed.
    """

    follows: bool
    settings: dict[str, Any]
    states: dict[str, Any]
    version: int = FORMAT_VERSION


class FilesSeen(Struct, frozen=True, tag="files", omit_defaults=True):
    """The workspace's mtimes, as a change from those before, or in full if `drop` is None."""

    add: list[float] = []
    drop: list[float] | None = None
    count: int = 0


class Start(Struct, frozen=True, tag="start"):
    """The being was opened again. Its time is that of the stop before; a `Gap` follows."""


class Stop(Struct, frozen=True, tag="stop"):
    digest: str  # of the settings and states, so that the next start can tell if they are the same


class Gap(Struct, frozen=True, tag="gap"):
    """The marks from this time to `grace` seconds before `until` were missed."""

    until: float
    grace: float


class Shift(Struct, frozen=True, tag="shift"):
    """The clock was set far back, and every stored time moved with it."""

    seconds: float


Letter = (
    Closing
    | Conversation
    | HumanMessage
    | Lasting
    | LineShown
    | Outcome
    | Request
    | SnoozeUntil
    | ToolResult
    | TurnEnd
    | UrgeUndelivered
    | Usage
)
Record = Keyframe | FilesSeen | Start | Stop | Gap | Shift | Letter
Entry = tuple[float, Record]


def digest(settings: dict[str, Any], states: dict[str, Any]) -> str:
    return hashlib.sha256(msgspec.json.encode([settings, states], order="sorted")).hexdigest()[:32]
