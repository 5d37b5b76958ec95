"""What a host tells a being. Each event checks its own fields as it is made.

To add one, write its class with a tag, and name it in `PlainEvent`. `emit`, scenarios, HTTP and the
journal then take it, and it reaches the actors whose routes hear it.
"""

from datetime import datetime
from os import PathLike, fspath
from types import NoneType
from typing import Any, Literal, get_args

from msgspec import Struct
from msgspec.structs import force_setattr

from vagus.bus import limits
from vagus.bus.errors import InputError

Tone = Literal["praise", "blame", "apology", "neutral"]
Feeling = Literal["distress", "joy", "neutral"]


class UserMessage(Struct, frozen=True, tag="user_message"):
    """A message reached the agent. Only the source `user` is human. The text is never stored.

    `speaker` is the id of who wrote it; None is the one user. Talk in a group that is not
    `addressed` to the agent is company, but is not read. `tone` and `feeling`, the writer's own,
    are the host's verdicts, and each replaces the built-in reading. With the source `character`
    or `npc` and a `speaker`, it moves only that bond and the emotions.
    """

    text: str
    source: str = "user"
    cwd: str | PathLike[str] | None = None
    session: str | None = None
    speaker: str | None = None
    addressed: bool = True
    tone: Tone | None = None
    feeling: Feeling | None = None

    def __post_init__(self) -> None:
        _check(self, "text", "text", str)
        _check(self, "source", "text", str)
        _check_length(self, "source", self.source, limits.NAME_CHARS)
        _check(self, "cwd", "a path", str, PathLike, NoneType)
        _check_length(self, "cwd", fspath(self.cwd or ""), limits.PATH_CHARS)
        _check_session(self)
        if self.speaker is not None:
            check_speaker(self.speaker, "UserMessage")
        _check(self, "addressed", "true or false", bool)
        _check_choice(self, "tone", get_args(Tone))
        _check_choice(self, "feeling", get_args(Feeling))


class ToolResult(Struct, frozen=True, tag="tool_result", omit_defaults=True):
    """One of the agent's tools succeeded or failed.

    `arguments` and `result` are any JSON values, and let the being notice a loop. Only a short
    digest of them is kept.
    """

    ok: bool
    session: str | None = None
    name: str | None = None
    arguments: Any = None
    result: Any = None

    def __post_init__(self) -> None:
        _check(self, "ok", "true or false", bool)
        _check(self, "name", "text", str, NoneType)
        _check_length(self, "name", self.name or "", limits.NAME_CHARS)
        _check_session(self)


class Usage(Struct, frozen=True, tag="usage", omit_defaults=True):
    """One model call used `tokens`, of which `cached` were read from the cache."""

    tokens: int
    cached: int = 0
    session: str | None = None

    def __post_init__(self) -> None:
        _check_count(self, "tokens", limits.TOKENS)
        _check_count(self, "cached", self.tokens)
        _check_session(self)


class TurnEnd(Struct, frozen=True, tag="turn_end", omit_defaults=True):
    """The agent's turn is over. `tokens` are those that no `Usage` has reported.

    `ok` is false if the turn broke off, as a run that raises does. It then earns no reward.
    """

    tokens: int = 0
    session: str | None = None
    ok: bool = True

    def __post_init__(self) -> None:
        _check(self, "ok", "true or false", bool)
        _check_count(self, "tokens", limits.TOKENS)
        _check_session(self)


class Compacted(Struct, frozen=True, tag="compacted", omit_defaults=True):
    """A session has lost its context, so it is told again what it had been told."""

    session: str | None = None

    def __post_init__(self) -> None:
        _check_session(self)


class Outcome(Struct, frozen=True, tag="outcome"):
    """A success or a setback, for a host with its own idea of them."""

    good: bool

    def __post_init__(self) -> None:
        _check(self, "good", "true or false", bool)


class Feel(Struct, frozen=True, tag="feel", omit_defaults=True):
    """The host's appraisal of anything but the work or the tone: good news, a sad story.

    Each number, from -1 to 1, is the share of the way that the mood moves to that end of its axis.
    `cause` is kept in the journal, and `why` names it. With a `speaker`, only they are told it.
    """

    valence: float
    arousal: float = 0.0
    cause: str = ""
    speaker: str | None = None

    def __post_init__(self) -> None:
        _keep_share(self, "valence")
        _keep_share(self, "arousal")
        _keep_text(self, "cause")
        _keep_speaker(self)


class Deed(Struct, frozen=True, tag="deed", omit_defaults=True):
    """`speaker` helped or harmed the being, by `effect` from -1 to 1. With `own`, it did to them.

    `cause` says what was done, and is kept in the journal.
    """

    effect: float
    speaker: str | None = None
    cause: str = ""
    own: bool = False

    def __post_init__(self) -> None:
        _keep_share(self, "effect")
        _keep_speaker(self)
        _keep_text(self, "cause")
        _check(self, "own", "true or false", bool)


class News(Struct, frozen=True, tag="news", omit_defaults=True):
    """Something good or bad befell `speaker`, by `effect` from -1 to 1. Only they are told `cause`.

    The being never gloats over news that they `confided` to it themselves.
    """

    effect: float
    speaker: str | None = None
    cause: str = ""
    confided: bool = False

    def __post_init__(self) -> None:
        _keep_share(self, "effect")
        _keep_speaker(self)
        _keep_text(self, "cause")
        _check(self, "confided", "true or false", bool)


class Prospect(Struct, frozen=True, tag="prospect", omit_defaults=True):
    """Something good or bad may happen. A `likelihood` of 1 or 0 settles the one of that `name`.

    `effect` is from -1 to 1. With a `speaker`, it is their affair, and only they are told of it.
    """

    name: str
    effect: float
    likelihood: float
    speaker: str | None = None

    def __post_init__(self) -> None:
        _keep_text(self, "name")
        if not self.name.strip():
            raise InputError("Prospect: name must not be blank")
        _keep_share(self, "effect")
        _keep_share(self, "likelihood", low=0)
        _keep_speaker(self)


class Acquaint(Struct, frozen=True, tag="acquaint"):
    """Sets the bond with `speaker`: `familiarity` from 0 to 1, and `affection` from -1 to 1."""

    speaker: str | None
    familiarity: float
    affection: float

    def __post_init__(self) -> None:
        _keep_speaker(self)
        _keep_share(self, "familiarity", low=0)
        _keep_share(self, "affection")


class Snooze(Struct, frozen=True, tag="snooze"):
    """No urge goes out before `until`: a datetime or epoch seconds. A past time ends a snooze.

    A datetime with no zone is read in the being's zone.
    """

    until: datetime | float

    def __post_init__(self) -> None:
        _check(self, "until", "a datetime or epoch seconds", datetime, float, int)
        if not isinstance(self.until, datetime) and not 0 <= self.until <= limits.LAST_INSTANT:
            raise InputError("Snooze: until must be a time from 1970 to 9000, in seconds")


class UrgeUndelivered(Struct, frozen=True, tag="urge_undelivered", omit_defaults=True):
    """The latest urge reached nobody, so it does not count as unanswered.

    Several in a row put the next off ever longer, unless `backoff` is false.
    """

    backoff: bool = True

    def __post_init__(self) -> None:
        _check(self, "backoff", "true or false", bool)


class Travel(Struct, frozen=True, tag="travel"):
    """The being moves to an IANA time zone, for good. It gets no second night's rest."""

    timezone: str

    def __post_init__(self) -> None:
        _check_name(self, "timezone")


class Signal(Struct, frozen=True, tag="signal", omit_defaults=True):
    """News for the host's own senses that list `name` in their `signals`.

    `data` is any JSON value, and is kept in the journal.
    """

    name: str
    data: Any = None

    def __post_init__(self) -> None:
        _check_name(self, "name")


# What a host's judge may make of a message.
Appraised = Feel | Deed | News | Prospect | Acquaint
# These reach the actors and the journal as they are. `Intake` makes messages of the others.
PlainEvent = Usage | TurnEnd | Compacted | Outcome | Appraised | Travel | UrgeUndelivered | Signal
Event = UserMessage | ToolResult | Snooze | PlainEvent


def check_speaker(speaker: object, caller: str) -> str:
    """Returns a speaker's id. Raises `InputError` if it cannot be one."""
    if text := _check_text(speaker, f"{caller}: speaker"):
        return text
    raise InputError(f"{caller}: speaker must not be empty; leave it out for the one user")


def _check_text(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"{what} must be text, not {type(text).__name__}")
    if len(text) > limits.NAME_CHARS:
        raise InputError(f"{what} must be at most {limits.NAME_CHARS:,} characters")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{what} holds half of a surrogate pair, which is not text") from None
    return text


def session_of(name: object) -> str | None:
    """A session that is a method's argument. Raises `InputError` for one that no event takes."""
    if name is None or (
        isinstance(name, str) and len(name) <= limits.NAME_CHARS and name.isprintable()
    ):
        return name or None
    raise InputError(f"session must be printable text of at most {limits.NAME_CHARS:,} characters")


def _name(event: Struct) -> str:
    return type(event).__name__.removesuffix("Json")


def _check(event: Struct, field: str, wanted: str, *types: type) -> None:
    value = getattr(event, field)
    if not isinstance(value, types) or (isinstance(value, bool) and bool not in types):
        got = type(value).__name__
        raise InputError(f"{_name(event)}: {field} must be {wanted}, not {got}")


def _keep_share(event: Struct, field: str, low: int = -1) -> None:
    """As a plain float, since the journal cannot write a subclass, such as NumPy's."""
    _check(event, field, "a number", float, int)
    if not low <= (share := getattr(event, field)) <= 1:
        raise InputError(f"{_name(event)}: {field} must be from {low} to 1")
    force_setattr(event, field, float(share))


def _keep_text(event: Struct, field: str) -> None:
    text = _check_text(getattr(event, field), f"{_name(event)}: {field}")
    force_setattr(event, field, str.__str__(text))


def _keep_speaker(event: Appraised) -> None:
    if event.speaker is not None:
        force_setattr(event, "speaker", str.__str__(check_speaker(event.speaker, _name(event))))


def _check_count(event: Struct, field: str, most: int) -> None:
    _check(event, field, "a whole number", int)
    if not 0 <= getattr(event, field) <= most:
        raise InputError(f"{_name(event)}: {field} must be from 0 to {most:,}")


def _check_choice(event: Struct, field: str, choices: tuple[str, ...]) -> None:
    wanted, value = f"{', '.join(choices[:-1])} or {choices[-1]}", getattr(event, field)
    _check(event, field, wanted, str, NoneType)
    if value is not None and value not in choices:
        raise InputError(f"{_name(event)}: {field} must be {wanted}, not {value!r:.40}")


def _check_length(event: Struct, field: str, text: str, most: int) -> None:
    if len(text) > most:
        raise InputError(f"{_name(event)}: {field} must be at most {most:,} characters")


def _check_session(event: UserMessage | ToolResult | Usage | TurnEnd | Compacted) -> None:
    if event.session is not None:
        _check_name(event, "session")


def _check_name(event: Struct, field: str) -> None:
    _check(event, field, "text", str)
    if len(name := getattr(event, field)) > limits.NAME_CHARS or not name.isprintable():
        raise InputError(
            f"{_name(event)}: {field} must be printable text"
            f" of at most {limits.NAME_CHARS:,} characters"
        )
