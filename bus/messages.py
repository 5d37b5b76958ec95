"""What actors receive besides the host's events. Times are epoch seconds.

A message with a tag comes from outside the actors, and so is kept in the journal.
"""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

Leave = Literal["parting", "quiet"]  # "good night", or "stop messaging me"


class Started(Struct, frozen=True):
    """The being was opened. It is delivered at the time at which it last stopped."""


class Closing(Struct, frozen=True, tag="closing"):
    """The being is about to close, and settles the turns that its host left open."""


class ChangedFile(Struct, frozen=True):
    path: str
    size: int
    mtime: float


class Files(Struct, frozen=True):
    """What the workspace looks like. `mtimes` are sorted, and `recent` has the newest first."""

    mtimes: tuple[float, ...] = ()
    file_count: int = 0
    truncated: bool = False
    recent: tuple[ChangedFile, ...] = ()
    watched: bool = True


class Sample(Struct, frozen=True):
    """The workspace's activity level, which holds until the next `Sample`."""

    activity: float


class Lapse(Struct, frozen=True):
    """A stretch begins that is too long ago to rebuild, and so counts as quiet."""


class Conversation(Struct, frozen=True, tag="conversation"):
    """A human spoke. It carries nothing of what they said."""


class Absence(Struct, frozen=True, omit_defaults=True):
    """The speaker is away for `days`, from now or the next such weekday. With neither, back."""

    days: Annotated[float, Meta(ge=0, le=400)] = 0.0
    weekday: Annotated[int, Meta(ge=0, le=6)] | None = None  # Monday is 0


class HumanMessage(Struct, frozen=True, tag="human_message", omit_defaults=True):
    """Who spoke, and the verdict on their tone. It carries nothing of what they said."""

    tone: Literal["praise", "blame", "apology"] | None = None
    speaker: str | None = None
    addressed: bool = True
    session: str | None = None
    leave: Leave | None = None
    feeling: Literal["distress", "joy"] | None = None
    wants_detail: bool = False  # they ask for a long or detailed answer
    absence: Absence | None = None


class CharacterMessage(Struct, frozen=True, tag="character_message", omit_defaults=True):
    """Another character spoke. It is no human's company, and carries nothing of what was said."""

    speaker: str
    tone: Literal["praise", "blame", "apology"] | None = None
    addressed: bool = True
    session: str | None = None
    feeling: Literal["distress", "joy"] | None = None


class ToolEnded(Struct, frozen=True, tag="tool_result", omit_defaults=True):
    """A `ToolResult`, with a digest in place of its arguments and result."""

    ok: bool
    session: str | None = None
    name: str | None = None
    digest: str | None = None


class Lasting(Struct, frozen=True, tag="lasting"):
    """The turn of this session is fed by short processes, so closing does not end it."""

    session: str | None


class WorkOutcome(Struct, frozen=True):
    kind: Literal["success", "setback", "praise", "blame"]
    weight: float = 1.0  # less for a speaker whose praise or blame has worn off


class Shaken(Struct, frozen=True):
    """An outcome or an emotion has just moved affect."""


class ItemsOpen(Struct, frozen=True):
    """Whether anything is unresolved."""

    any: bool


class SnoozeUntil(Struct, frozen=True, tag="snooze"):
    until: float | datetime  # a datetime has no zone, and is read in that of the being


class LineShown(Struct, frozen=True, tag="line_shown", omit_defaults=True):
    """What a call of `prompt_line` found, and what it told the model."""

    out_of_range: tuple[str, ...] = ()
    named_hormones: bool = False
    tone: str | None = None
    item_id: str | None = None
    session: str | None = None
    standing: tuple[str, ...] = ()  # the phrases that are yet to be taken back
    mood: str | None = None  # the one that it told, which then rests for some days
    felt: int | None = None  # a checksum of the emotion that it told
    welcomed: bool = False  # whether it told of the speaker's long absence
    whole: bool = False  # such a line is not kept, so nothing in it stands


class Nudged(Struct, frozen=True, tag="nudged", omit_defaults=True):
    """A nudge told this session that it is `stuck`, or that these hormones left their range."""

    session: str | None = None
    stuck: bool = False
    strains: tuple[str, ...] = ()
    stands: bool = False  # whether an all-clear is to follow


class ClauseShown(Struct, frozen=True, tag="clause_shown"):
    """The prompt line carried the clause of the added sense of this name."""

    name: str


class CardFeeling(Struct, frozen=True):
    """A card's `feel` effect. Unlike a host's `Feel`, it wears off."""

    valence: float
    arousal: float
    cause: str


class CardUrge(Struct, frozen=True, array_like=True):
    """A card has crossed a threshold that is a reason to speak first."""

    card_id: str
    threshold: str
    text: str


class CardUrgeEnded(Struct, frozen=True):
    """That reason is gone. With no `threshold`, all of the card's are."""

    card_id: str
    threshold: str | None = None
