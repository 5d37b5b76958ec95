"""Questions for one actor, which may change its state. The caller waits for the answer."""

from typing import Any, ClassVar

import msgspec
from msgspec import Struct

from vagus.bus.errors import InputError

_KINDS: dict[tuple[str, str], type["Request"]] = {}


class Request(Struct, frozen=True, omit_defaults=True):
    """The journal and scenarios know each kind by its `actor` and `action`."""

    actor: ClassVar[str]
    action: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if "action" in vars(cls):
            _KINDS[cls.actor, cls.action] = cls


def request_of(actor: str, action: str, arguments: dict[str, Any]) -> Request:
    """The request that was written down so. Raises `InputError` if there is none."""
    if (actor, action) not in _KINDS:
        raise InputError(f"{actor:.40} cannot {action:.40}")
    try:
        return msgspec.convert(arguments, _KINDS[actor, action])
    except msgspec.ValidationError as error:
        raise InputError(f"{action}: {error}") from None


class ShowBody(Request, frozen=True):
    actor, action = "body", "show"


class ShowFace(Request, frozen=True):
    actor, action = "face", "show"


class ChangeItems(Request, frozen=True):
    actor, action = "unresolved_weight", "change"
    add: str | None = None
    note: str | None = None
    resolve: str | None = None
    due: str | None = None  # in ISO 8601; with no zone, it is read in that of the being
    speaker: str | None = None  # the only one with whom the added item is raised


class LoadCards(Request, frozen=True):
    """Puts exactly these cards in play. An empty entry leaves that card as it is."""

    actor, action = "dlc", "load"
    cards: dict[str, dict[str, Any]]


class TellMissed(Request, frozen=True):
    """A subscriber learns of the thresholds that were crossed with nobody there."""

    actor, action = "dlc", "tell"
    published: bool = False  # whether it has heard of them already


class CardRequest(Request, frozen=True):
    actor = "dlc"
    card_id: str


class Execute(CardRequest, frozen=True):
    action = "execute"
    command: str
    params: dict[str, Any] | None = None


class ApplyModifier(CardRequest, frozen=True):
    action = "modify"
    modifier_id: str
    intensity: Any  # the card judges it, and refuses in its own words


class GiveItem(CardRequest, frozen=True):
    action = "give"
    item: str
    quantity: int


class UseItem(CardRequest, frozen=True):
    action = "use"
    item: str


class ResetCard(CardRequest, frozen=True):
    action = "reset"


class ImportCard(CardRequest, frozen=True):
    action = "import"
    document: Any


class BackUpCard(CardRequest, frozen=True):
    action = "backup"


class RecordChat(CardRequest, frozen=True):
    action = "record"
    role: str
    content: str
    extras: dict[str, Any]


class SummarizeHour(CardRequest, frozen=True):
    action = "summarize"
    summary: str
    hour: str | None
    extras: dict[str, Any]
