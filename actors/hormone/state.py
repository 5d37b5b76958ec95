"""The hormone actor's state, and its file, which keeps the keys that dsh-hormone wrote."""

import struct

import msgspec
from msgspec import Struct

from vagus.actors.hormone.levels import HORMONES, Levels
from vagus.actors.hormone.presence import Presence
from vagus.actors.hormone.sessions import Session, Sessions
from vagus.actors.hormone.speakers import Speakers
from vagus.actors.hormone.told import Told
from vagus.actors.locale import Locale
from vagus.actors.rules import Instant, Unit
from vagus.persistence.commit import Document

# Packed, as 400 rows of objects would be half of a being's memory.
ROW = struct.Struct("<d5f24s")  # time, the four values, debt, why


class HormoneState(Struct, frozen=True):
    levels: Levels
    sessions: Sessions = {}
    published: tuple[str, ...] = ()  # out of range, as subscribers know it
    told: tuple[str, ...] = ()  # out of range at the last call of `prompt_line`
    told_at: Instant | None = None
    history: bytes = b""
    told_sessions: dict[str, Told] = {}  # `told` and `told_at` are those of the session None
    speakers: Speakers = {}
    presence: Presence = Presence()
    praised_at: Instant | None = None  # None once a clean turn has been the later reward
    moods_told: dict[str, Instant] = {}  # when the prompt line last began to tell each


class Row(Struct):
    t: Instant
    cortisol: Unit
    energy: Unit
    dopamine: Unit
    boredom: Unit
    debt: Unit = 0.0
    why: str = ""


def pack_history(rows: object) -> bytes:
    return b"".join(
        ROW.pack(
            row.t, row.cortisol, row.energy, row.dopamine, row.boredom, row.debt, row.why.encode()
        )
        for row in msgspec.convert(rows, list[Row])
    )


def plugin_keys(state: HormoneState, locale: Locale) -> Document:
    levels = state.levels
    session = state.sessions.get("") or Session(levels.at)
    return {
        "updatedAt": levels.at,
        "day": locale.local(levels.at).date().isoformat(),
        "lastWorkAt": levels.last_work,
        "lastUserAt": levels.last_message,
        "debt": {"amount": round(levels.debt, 4), "at": levels.debt_at},
        "emit": {"active": state.told, "at": state.told_at or 0},
        "values": {name: round(getattr(levels, name), 4) for name in HORMONES},
        "session": {
            "turn": None,
            "tokensInTurn": session.tokens,
            "toolsInTurn": session.tools,
            "errorsInTurn": session.errors,
            "consecutiveErrors": session.streak,
        },
        "history": [_row(*row) for row in ROW.iter_unpack(state.history)],
    }


def from_plugin_keys(document: Document) -> HormoneState:
    at = document["updatedAt"]
    debt, emit, turn = (document.get(key) or {} for key in ("debt", "emit", "session"))
    levels = document["values"] | {
        "at": at,
        "last_work": document.get("lastWorkAt") or at,
        "last_message": document.get("lastUserAt") or at,
        "debt": debt.get("amount") or 0,
        "debt_at": debt.get("at") or 0,
    }
    session = {
        "fed_at": at,
        "streak": turn.get("consecutiveErrors", 0),
        "opened_at": at if turn.get("tokensInTurn") or turn.get("toolsInTurn") else None,
        "tokens": turn.get("tokensInTurn", 0),
        "tools": turn.get("toolsInTurn", 0),
        "errors": turn.get("errorsInTurn", 0),
    }
    told = emit.get("active", ())
    fields = {"published": told, "told": told, "told_at": emit.get("at") or None}
    return msgspec.convert({"levels": levels, "sessions": {"": session}} | fields, HormoneState)


def _row(t: float, *fields: float | bytes) -> Document:
    *numbers, why = fields
    assert isinstance(why, bytes)
    names = (*HORMONES, "debt") if numbers[-1] else HORMONES
    values = {name: round(float(value), 4) for name, value in zip(names, numbers, strict=False)}
    return {"t": t, **values, "why": why.rstrip(b"\0").decode(errors="ignore")}
