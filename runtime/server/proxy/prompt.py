"""A request's `messages`: what the user and the tools put in, and where lines go among them."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b
from itertools import takewhile
from typing import Any, NamedTuple

from vagus.server.proxy import programs
from vagus.server.proxy.naming import Names

Object = dict[str, Any]
BETWEEN = "\n\n"
INPUTS_KEPT = 2_000  # the latest; an earlier one loses its line
SYSTEM = ("system", "developer")
FAILED = re.compile(r"\W{0,3}(?:(?:an? |tool )?\w*(?:error|exception)|traceback|failed)\b", re.I)


class Input(NamedTuple):
    """A user's message or a tool's result. It ends at `end` in the text of its message."""

    role: str
    text: str
    index_of_message: int
    end: int
    after: str  # what the assistant said last before it
    call: Object  # the call that a result answers

    @property
    def opening(self) -> int:
        """A digest of its first paragraph, as programs add to a message only while it is new."""
        return digest(self.role, str(self.call.get("id")), self.text.partition(BETWEEN)[0])


class Prompt:
    """What it cannot make sense of, it passes over: the upstream is the judge of a request."""

    def __init__(self, body: Object, names: Names) -> None:
        messages = body.get("messages")
        self._messages: list[Any] = messages if isinstance(messages, list) else []
        self.inputs: list[Input] = []
        self.talk: list[tuple[bool, str]] = []  # each message, with whether it is the user's
        self.is_streamed = bool(body.get("stream"))
        self.is_bare = len(self._messages) == 1  # one message, with no character round it
        self.is_transcript = False  # a whole chat in one message
        self._names, self._last_role, self._is_errand = names, "", False
        self._read()
        del self.inputs[:-INPUTS_KEPT]
        users = [number for number, one in enumerate(self.inputs) if one.role == "user"]
        self.latest = users[-1] if users else None  # the place of the user's last message

    @property
    def wants_reply(self) -> bool:
        """Whether the model is to answer the user or a tool, and not to go on or to sum up."""
        action = self._names.action
        if not self.inputs or self._is_errand or action in programs.ERRANDS:
            return False
        if action and self.is_bare and not self.is_streamed:  # An extension names the last action.
            return False
        # A prefill or another character of a group may follow the message.
        return self._last_role != "assistant" or action in programs.REPLIES

    @property
    def has_character(self) -> bool:
        """Whether a system prompt says who the model is."""
        first = _objects(self._messages[:1])
        return self.is_transcript or any(one.get("role") in SYSTEM for one in first)

    @property
    def is_under_way(self) -> bool:
        """Whether anything but more of the user's messages follows the latest."""
        return self._last_role != "user"

    @property
    def unanswered(self) -> range:
        """The places of the latest message, and of those straight before it."""
        if (last := self.latest) is None:
            return range(0)
        inputs = self.inputs
        run = takewhile(lambda n: not inputs[n].after and inputs[n - 1].role == "user",
                        range(last, 0, -1))  # fmt: skip
        return range(last - len(list(run)), last + 1)

    def fingerprint(self) -> int:
        """A digest of the whole of the unanswered messages, pictures included."""
        inputs = [self.inputs[place] for place in self.unanswered]
        content = self._messages[inputs[-1].index_of_message].get("content")
        media = [part for part in _objects(content) if not _has_text(part)]
        return digest(*(one.text for one in inputs), json.dumps(media))

    def result_of(self, result: Input) -> tuple[str, object, str, bool]:
        """The tool's name, its arguments, its result, and whether it seems to have worked."""
        message, function = self._messages[result.index_of_message], result.call.get("function")
        function = function if isinstance(function, dict) else {}
        name, arguments = function.get("name") or message.get("name"), function.get("arguments")
        ok = not (_says_failed(message) or _says_failed(_value_of(result.text)))
        return name if isinstance(name, str) else "", _value_of(arguments), result.text, ok

    def add_lines(self, lines: Iterable[tuple[Input, str]]) -> None:
        """Puts each line at the end of its input, in the body itself."""
        for one, line in reversed(list(lines)):  # so that the earlier places stay where they are
            message = self._messages[one.index_of_message]
            message["content"] = _with(message.get("content"), one.end, BETWEEN + line)

    def add_instructions(self, text: str) -> None:
        """In the first message, as some models refuse a second system message."""
        first = self._messages[0]
        if isinstance(first, dict) and first.get("role") in SYSTEM:
            content = first.get("content")
            first["content"] = _with(content, len(_text_of(content)), BETWEEN + text)
        else:
            self._messages.insert(0, {"role": "system", "content": text})

    def _read(self) -> None:
        after, calls = "", dict[str, Object]()
        for role, index, text, start in self._parts():
            message, end, errand = self._messages[index], start + len(text), False
            if role == "assistant":
                calls = {str(one.get("id")): one for one in _objects(message.get("tool_calls"))}
                after = text.strip() or " "
                self.talk.append((False, text))
            elif role == "user":
                first, last, errand = programs.own_words(text)
                self._is_errand = errand
                if text and first == last:
                    continue
                words = text[first:last].strip()
                self.inputs.append(Input(role, words, index, start + last, after, {}))
                self.talk.append((True, words))
                after = ""
            elif role in ("tool", "function"):
                call = calls.get(str(message.get("tool_call_id")), {})
                self.inputs.append(Input("tool", text, index, end, after, call))
            else:
                continue
            self._last_role = role
            self._is_errand = errand or (
                self.is_transcript and role == "assistant" and programs.own_words(text)[2]
            )

    def _parts(self) -> Iterator[tuple[object, int, str, int]]:
        """Each message's role, index and text, and where that begins in its content."""
        for index, message in enumerate(self._messages):
            if not isinstance(message, dict):
                continue
            role, text = message.get("role"), _text_of(message.get("content"))
            if index == 0 and programs.is_background(text):
                return
            if self.is_bare and role == "user" and not text.startswith(programs.TASK):
                for role_within, start, end in programs.split_transcript(text, self._names):
                    self.is_bare, self.is_transcript = False, True
                    yield role_within, index, text[start:end], start
            if not self.is_transcript:
                yield role, index, text, 0


def digest(*texts: str) -> int:
    data = "\0".join(texts).encode(errors="surrogatepass")
    return int.from_bytes(blake2b(data, digest_size=6).digest())


def _objects(value: object) -> list[Object]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def _has_text(part: Object) -> bool:
    return isinstance(part.get("text"), str)


def _text_of(content: object) -> str:
    if isinstance(content, str):
        return content
    return BETWEEN.join(part["text"] for part in _objects(content) if _has_text(part))


def _with(content: object, place: int, addition: str) -> object:
    """The content with an addition at a place in its text. After the last part it is a new one."""
    if not isinstance(content, list):
        text = _text_of(content)
        return text[:place] + addition + text[place:]
    if place >= len(_text_of(content)):
        return [*content, {"type": "text", "text": addition}]
    for part in filter(_has_text, _objects(content)):
        if 0 <= place <= len(part["text"]):
            part["text"] = _with(part["text"], place, addition)
            break
        place -= len(part["text"]) + len(BETWEEN)
    return content


def _value_of(text: object) -> object:
    if isinstance(text, str):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text


def _says_failed(value: object) -> bool:
    """The protocol has no field for it, so this goes by how frameworks word a failure."""
    if not isinstance(value, dict):
        return isinstance(value, str) and bool(FAILED.match(value[:200]))
    return bool(
        any(value.get(name) for name in ("error", "is_error", "isError", "exit_code"))
        or any(value.get(name) is False for name in ("ok", "success"))
        or value.get("status") in ("error", "failed")
    )
