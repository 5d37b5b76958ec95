"""Reads along as an answer passes, for how the turn ended. It changes and keeps none of it."""

from contextlib import suppress

import msgspec
from msgspec import Struct

from vagus.bus import limits


class _Message(Struct):
    tool_calls: list[msgspec.Raw] | None = None
    function_call: dict[str, msgspec.Raw] | None = None


class _Choice(Struct):
    delta: _Message | None = None
    message: _Message | None = None
    finish_reason: str | None = None


class _Details(Struct):
    cached_tokens: int | None = None


class _Usage(Struct):
    total_tokens: int | None = None
    prompt_tokens_details: _Details | None = None


class _Completion(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: object = None


_decode = msgspec.json.Decoder(_Completion).decode


class Reply:
    def __init__(self) -> None:
        self.tokens = self.cached = 0
        self.calls_tools = False
        self.is_over = False  # A client may hang up at `[DONE]`, before the body has ended.
        self._is_stream = self._is_finished = self._failed = False
        self._unread = bytearray()

    @property
    def is_whole(self) -> bool:
        return self._is_finished and not self._failed

    def begin(self, status: int, content_type: str) -> None:
        self._failed, self._is_stream = status != 200, content_type == "text/event-stream"

    def feed(self, data: bytes) -> None:
        """Empty data is the end of the body."""
        if len(self._unread) <= limits.BODY_BYTES:
            self._unread += data
        if not self._is_stream and not data:
            self._read(self._unread)
            self._is_finished = True
        elif self._is_stream and (b"\n" in data or not data):
            *lines, self._unread = (self._unread if data else self._unread + b"\n").split(b"\n")
            for event in (line[5:].strip() for line in lines if line.startswith(b"data:")):
                if event == b"[DONE]":
                    self._is_finished = self.is_over = True
                else:
                    self._read(event)
        self.is_over |= not data

    def _read(self, data: bytearray) -> None:
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            completion = _decode(data)
            self._failed |= bool(completion.error)
            for choice in completion.choices or ():
                self._is_finished |= bool(choice.finish_reason)
                if message := choice.delta or choice.message:
                    self.calls_tools |= bool(message.tool_calls or message.function_call)
            if usage := completion.usage:  # Some send the sum so far with each chunk.
                details = usage.prompt_tokens_details or _Details()
                self.tokens = min(max(usage.total_tokens or 0, 0), limits.TOKENS)
                self.cached = min(max(details.cached_tokens or 0, 0), self.tokens)
