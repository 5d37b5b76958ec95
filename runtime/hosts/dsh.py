"""Translates the session events of the DeepSeek Harness (DSH) into a being's events."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from vagus.bus.errors import InputError
from vagus.bus.events import Compacted, Event, ToolResult, TurnEnd, Usage, UserMessage
from vagus.bus.recent import keep_recent
from vagus.hosts.hook.dialects.base import ends_in_failure
from vagus.hosts.hook.events import is_own_tool, without_caption

__all__ = ["Translator", "translate"]

_KNOWN = (
    "session", "subagent/descriptor", "agent/inbox/claimed", "user/message", "assistant/message",
    "tool/call", "tool/result", "compaction/summary", "turn/start", "turn/end",
)  # fmt: skip
_BROKEN_OFF = ("aborted", "blocked", "error", "interrupted", "max-tokens")
_REMEMBERED_IDS = 1_000  # DSH repeats a message, and answers a call, only within its turn.


def translate(
    events: Iterable[Mapping[str, Any]],
    session: str | None = None,
    cwd: str | os.PathLike[str] | None = None,
) -> Iterator[Event]:
    """Yields, in order, the events for `Being.emit` that one DSH session's events stand for.

    `session` names the conversation, and `cwd` is the folder that it works in. Kinds of event that
    mean nothing to a being are skipped. A malformed event raises `InputError`.
    """
    translator = Translator(session, cwd)
    for event in events:
        yield from translator(event)


class Translator:
    """Like `translate`, for events that arrive one at a time. Keep one for each DSH session."""

    def __init__(
        self, session: str | None = None, cwd: str | os.PathLike[str] | None = None
    ) -> None:
        self._session, self._cwd = session, cwd
        self._turn: int | None = None
        self._turn_is_open = False
        self._is_subagent = False
        self._seen_ids: dict[str, None] = {}
        self._calls: dict[str, Mapping[str, Any]] = {}

    def __call__(self, event: Mapping[str, Any]) -> list[Event]:
        """Returns the events to emit for one `{"type", "data"}` event of DSH, often none.

        A malformed event raises `InputError` and changes nothing.
        """
        if not isinstance(event, Mapping) or not isinstance(kind := event.get("type"), str):
            raise InputError("a DSH event is an object with a type")
        if kind not in _KNOWN:  # This skips `assistant/chunk`, which repeats the usage.
            return []
        try:
            data = _object(event, "data") or event  # A live event has no envelope.
            turn = _count(data, "turn")
            events = self._events_of(kind, data)
        except InputError as error:
            raise InputError(f"DSH event {kind}: {error}") from None
        if turn is not None and turn != self._turn:
            if self._turn_is_open and self._turn is not None:
                events.insert(0, TurnEnd(session=self._session))
            self._turn, self._turn_is_open = turn, True
        if kind == "turn/end":
            self._turn_is_open = False
        return events

    def _events_of(self, kind: str, data: Mapping[str, Any]) -> list[Event]:
        match kind:
            case "session" | "subagent/descriptor":
                self._is_subagent = kind != "session" or data.get("origin") == "subagent"
            case "user/message" | "agent/inbox/claimed":
                return self._message(_object(data, "message") or data)
            case "assistant/message" if usage := _object(data, "usage"):
                fresh, cached, written, output = (
                    _count(usage, f"{part}Tokens") or 0
                    for part in ("input", "cacheRead", "cacheWrite", "output")
                )
                return [Usage(fresh + cached + written + output, cached, self._session)]
            case "tool/call":
                keep_recent(self._calls, str(data.get("callId")), data, _REMEMBERED_IDS)
            case "tool/result":
                return self._tool_result(_object(data, "message"))
            case "compaction/summary":
                return [Compacted(self._session)]
            case "turn/end":
                reason = data.get("reason")
                how = reason.get("kind") if isinstance(reason, Mapping) else reason
                return [TurnEnd(session=self._session, ok=how not in _BROKEN_OFF)]
        return []

    def _tool_result(self, message: Mapping[str, Any]) -> list[Event]:
        failed, content = message.get("isError") is True, message.get("content")
        match content:
            case [{"isError": flag, **block}, *_] | [{"toolCallId": flag, **block}, *_]:
                failed, content = failed or flag is True, block.get("content")
        text = _text_of(content) if isinstance(content, str | list | tuple) else ""
        ok = not (failed or ends_in_failure(text))
        if not (call := self._calls.pop(str(_object(message, "source").get("callId")), None)):
            return [ToolResult(ok, self._session)]
        if is_own_tool(name := str(call.get("name", ""))):
            return []
        arguments = call.get("arguments")
        with suppress(TypeError, ValueError, RecursionError):  # They are the model's own text.
            arguments = without_caption(json.loads(call.get("arguments", "")))
        return [ToolResult(ok, self._session, name, arguments, content)]

    def _message(self, message: Mapping[str, Any]) -> list[Event]:
        text = _text_of(message.get("content"))
        source = _object(message, "source").get("kind", "user")
        if source == "user" and self._is_subagent:  # DSH marks a brief as a user's message.
            source = "agent"
        event = UserMessage(text, source, self._cwd, self._session)
        if message.get("id") is not None:
            if (key := str(message["id"])) in self._seen_ids:
                return []
            keep_recent(self._seen_ids, key, None, _REMEMBERED_IDS)
        return [event]


def _text_of(content: object) -> str:
    if isinstance(content, str):
        return content
    if not isinstance(content, list | tuple):
        raise InputError("content must be text or a list of blocks")
    texts = []
    for block in content:
        match block:
            case {"type": "text", "text": str(text)}:
                texts.append(text)
    return "\n".join(texts)


def _object(parent: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    if not isinstance(value := parent.get(key), Mapping | None):
        raise InputError(f"{key} must be an object, not {type(value).__name__}")
    return value or {}


def _count(parent: Mapping[str, Any], key: str) -> int | None:
    """Reads a whole number, which DSH sometimes writes as text."""
    if (value := parent.get(key)) is None:
        return None
    try:
        if (number := float(value)) >= 0 and number.is_integer():
            return int(number)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{key} must be a whole number from 0 up, not {value!r:.40}")
