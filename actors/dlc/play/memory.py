"""The lines that a memory gains. The store files them, and drops a day's repeats."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import msgspec

from vagus.actors.dlc.play.played import CommandResult
from vagus.persistence.commit import Line, Slot
from vagus.persistence.memory import CHATLOG, STATE_LOG, TIMELINE, log_path

SUMMARY_CHARS = 200


def chat_line(
    home: str, at: datetime, role: str, content: str, extras: Mapping[str, Any] | None = None
) -> Line:
    extras = extras or {}
    who = _speaker_in(extras)
    said = msgspec.json.encode([role, who, content]) if who else f"{role}|{content}".encode()
    digest = hashlib.md5(said, usedforsecurity=False).hexdigest()
    entry = {"ts": at.timestamp(), "hash": digest, "role": role, **who, "content": content}
    return Line(log_path(home, f"{CHATLOG}/{at.date()}.jsonl"), {**entry, **extras}, "hash")


def timeline_slot(
    home: str,
    at: datetime,
    summary: str,
    hour: str | None = None,
    extras: Mapping[str, Any] | None = None,
) -> Slot:
    date_hour = hour or f"{at.date()}-{at.hour:02}"
    entry = {
        "date_hour": date_hour,
        "ts": at.timestamp(),
        **_speaker_in(extras),
        "summary": summary,
    }
    return Slot(log_path(home, TIMELINE), {**entry, **(extras or {})}, "date_hour")


def _speaker_in(extras: Mapping[str, Any] | None) -> dict[str, Any]:
    """It comes before the words, so that `forget` knows even a line that was cut short."""
    return {"speaker": extras["speaker"]} if extras and "speaker" in extras else {}


def state_line(home: str, at: datetime, command: str, result: CommandResult) -> Line:
    entry = {
        "ts": at.time().isoformat("seconds"),
        "command": command,
        "diff": msgspec.to_builtins(result.state_diff),
        "flags": result.flags,
    }
    return Line(log_path(home, f"{STATE_LOG}/{at.date()}.jsonl"), entry)


def exchange(
    home: str, at: datetime, typed: str, memories: Sequence[str], text: str
) -> tuple[list[Line], Slot]:
    """What is remembered of one command."""
    said = [("user", typed), *(("memory", m) for m in memories), ("assistant", text)]
    lines = [chat_line(home, at, role, content) for role, content in said if content]
    gist = " → ".join(filter(None, (typed[:SUMMARY_CHARS], text.partition("\n")[0])))
    return lines, timeline_slot(home, at, gist[:SUMMARY_CHARS])
