"""The lines of the journal. Each is `[time, record]`; marks are not written, as they follow."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from vagus.actors.rules import Instant
from vagus.bus import limits
from vagus.bus.events import PlainEvent
from vagus.bus.messages import (
    CharacterMessage,
    ClauseShown,
    Closing,
    Conversation,
    HumanMessage,
    Lasting,
    LineShown,
    Nudged,
    SnoozeUntil,
    ToolEnded,
)
from vagus.bus.requests import Request, request_of
from vagus.persistence.documents import FORMAT_VERSION


class Keyframe(Struct, frozen=True, tag="keyframe"):
    """All that a replay needs to begin here. It is the first line of each file, and only that.

    If it `follows`, replaying the file before arrives at these states. If not, the being is new
    or was killed, or its settings, files or cards were changed while it was closed, or the journal
    could not be written, from `lost_since` until now.
    """

    follows: bool
    settings: dict[str, Any]
    states: dict[str, Any]
    version: int = FORMAT_VERSION
    lost_since: Instant | None = None
    edition: int = 1  # of the rules by which the records were lived


class Retuned(Struct, frozen=True, tag="retuned"):
    """From here on, the settings are the keyframe's with these `changes`, by table.

    Workers of a habitat that differ take turns at a being, and a keyframe for each would be much.
    """

    changes: dict[str, Any]

    @classmethod
    def between(cls, old: dict[str, Any], new: dict[str, Any]) -> "Retuned":
        def changed(before: Any, after: Any) -> Any:
            if not (isinstance(before, dict) and isinstance(after, dict)):
                return after
            return {key: value for key, value in after.items() if before.get(key) != value}

        return cls({name: changed(old.get(name), new[name]) for name in changed(old, new)})

    def applied_to(self, settings: dict[str, Any]) -> dict[str, Any]:
        return settings | {
            name: settings.get(name, {}) | value if isinstance(value, dict) else value
            for name, value in self.changes.items()
        }


class FilesSeen(Struct, frozen=True, tag="files", omit_defaults=True):
    """The workspace's mtimes, as a change from those before, or in full if `drop` is None."""

    add: list[float] = []
    drop: list[float] | None = None
    count: int = 0

    def applied_to(self, mtimes: Iterable[float]) -> tuple[float, ...]:
        if self.drop is None:
            return tuple(sorted(self.add))
        return tuple(sorted([*without(mtimes, self.drop), *self.add]))


class Start(Struct, frozen=True, tag="start"):
    """The being was opened again. Its time is that of the stop before; a `Gap` follows."""


class Stop(Struct, frozen=True, tag="stop"):
    digest: str  # of the settings and states, so that the next start can tell if they are the same


class Gap(Struct, frozen=True, tag="gap", omit_defaults=True):
    """The marks from this time to `grace` seconds before `until` were missed.

    If the being was `asleep` in a habitat, and not off, they were made up for in full.
    """

    until: Instant
    grace: Annotated[float, Meta(ge=0, le=3_600)]
    asleep: bool = False


class Shift(Struct, frozen=True, tag="shift"):
    """The clock was set far back, and every stored time moved with it."""

    seconds: Annotated[float, Meta(ge=-limits.LAST_INSTANT, le=0)]


class Forget(Struct, frozen=True, tag="forget"):
    """A speaker was forgotten. The journal has this alias wherever it had their id."""

    alias: str


class Asked(Struct, frozen=True, tag="request", omit_defaults=True):
    """A request that changed a state."""

    actor: str
    action: str
    arguments: dict[str, Any] = {}

    @classmethod
    def of(cls, request: Request) -> "Asked":
        return cls(request.actor, request.action, msgspec.to_builtins(request))

    def request(self) -> Request:
        return request_of(self.actor, self.action, self.arguments)


Message = (
    PlainEvent
    | CharacterMessage
    | ClauseShown
    | Closing
    | Conversation
    | HumanMessage
    | Lasting
    | LineShown
    | Nudged
    | SnoozeUntil
    | ToolEnded
)
Record = Keyframe | Retuned | FilesSeen | Start | Stop | Gap | Shift | Forget | Asked | Message
Entry = tuple[Instant, Record]


def without(mtimes: Iterable[float], others: Iterable[float]) -> list[float]:
    """Many files may share an mtime, so each of `others` takes away only one."""
    left, kept = Counter(others), []
    for mtime in mtimes:
        if left.get(mtime):
            left[mtime] -= 1
        else:
            kept.append(mtime)
    return kept


def digest(settings: dict[str, Any], states: dict[str, Any]) -> str:
    # A whole number in a float's place is 90 in memory, and 90.0 once it is read from a file.
    values = json.loads(msgspec.json.encode([settings, states]), parse_int=float)
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()[:32]
