"""What the framework adapters share. No failure of the being gets past it to the agent."""

import hashlib
import json
import logging
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from itertools import count
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from vagus.api.being import Being
from vagus.api.blocking import BlockingBeing
from vagus.api.tools import Tool
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.events import Event, ToolResult, TurnEnd, Usage, UserMessage
from vagus.config.settings import nearest
from vagus.core.graph import Graph
from vagus.live.bridge import finish
from vagus.persistence.text import parse_json

LINE_START = "[hormone] "
AnyBeing = Being | BlockingBeing
T = TypeVar("T")
log = logging.getLogger("vagus")


class Link:
    """A being, as one adapter sees it. Its tools and instructions are read once, and stay."""

    def __init__(self, being: AnyBeing, tools: Iterable[str] | None, source: str) -> None:
        inner = being._being if isinstance(being, BlockingBeing) else being
        if not isinstance(inner, Being):
            raise InputError(f"an adapter takes an open being, not {type(being).__name__}")
        self.runner = inner._runner.reached(blocking=False)
        self.awaited = Being(self.runner)
        self.blocking = Being(self.runner.reached(blocking=True))
        self.source = UserMessage("", source).source
        self.instructions = inner.instructions
        self.own = {tool.name: tool for tool in inner.tools}
        self.tools = list(self.own.values()) if tools is None else self._chosen(tools)

    async def answer(self, tool: str, arguments: Mapping[str, Any] | str) -> str:
        """A tool's result as text. A refusal is a result too, which the model can learn from."""
        return await _answer(self.awaited, tool, arguments)

    def answer_blocking(self, tool: str, arguments: Mapping[str, Any] | str) -> str:
        return finish(_answer(self.blocking, tool, arguments))

    def _chosen(self, tools: Iterable[str]) -> list[Tool]:
        names = dict.fromkeys([tools] if isinstance(tools, str) else tools)
        for name in names:
            if name not in self.own:
                raise InputError(f"there is no tool {name!r:.60}{nearest(str(name), self.own)}")
        return [self.own[name] for name in names]


class Turn:
    """One run of an agent. No other run that is under way has its session.

    Reports are not waited for, so a cancelled run or a callback can make them. They reach the being
    in order, and before any later call to it.
    """

    def __init__(self, link: Link, conversation: object = None) -> None:
        self.line = ""
        self._link = link
        self._session = _claim(link.runner.graph, conversation)
        self._wants_line = self._ended = self._warned = False

    def hear(self, message: str | None) -> None:
        """Reports the message that began the run, if one did. Only such a run gets a line."""
        if message is not None and not message.startswith(LINE_START):
            self._wants_line = True
            self._tell(lambda: UserMessage(message, self._link.source, session=self._session))

    async def fetch_line(self) -> None:
        await self._fetch_line(self._link.awaited)

    def fetch_line_blocking(self) -> None:
        finish(self._fetch_line(self._link.blocking))

    def with_line(
        self, messages: Sequence[T], is_users: Callable[[T], bool], make: Callable[[str], T]
    ) -> list[T]:
        """The messages, with the turn's line after the last one that is the user's."""
        places = [n + 1 for n, message in enumerate(messages) if self.line and is_users(message)]
        if not places:
            return list(messages)
        return [*messages[: places[-1]], make(self.line), *messages[places[-1] :]]

    def tool_ended(self, name: str, *, ok: bool) -> None:
        if name not in self._link.own:
            self._tell(lambda: ToolResult(ok, self._session))

    def used(self, read: int | None, written: int | None, cached: int | None) -> None:
        """`cached` is part of `read`. A provider may leave out any of them."""
        if tokens := (read or 0) + (written or 0):
            self._tell(lambda: Usage(tokens, min(cached or 0, tokens), self._session))

    def end(self) -> None:
        """Whatever is reported later is dropped, as it would open a turn that nothing ends."""
        if not self._ended:
            self._tell(lambda: TurnEnd(session=self._session))
            self._ended = True
            _release(self._link.runner.graph, self._session)

    async def _fetch_line(self, being: Being) -> None:
        if self._wants_line:
            self._wants_line = False
            try:
                self.line = await being.prompt_line()
            except Exception as error:
                self._warn_once(error)

    def _tell(self, make: Callable[[], Event]) -> None:
        """The event is made under guard, as it may refuse what a provider reported."""
        if self._ended:
            return
        runner = self._link.runner
        try:
            messages = runner.intake.messages(make())
            runner.post(lambda engine: engine.emit(messages)).add_done_callback(self._check)
        except Exception as error:
            self._warn_once(error)

    def _check(self, done: Future[None]) -> None:
        if error := done.exception():
            self._warn_once(error)

    def _warn_once(self, error: BaseException) -> None:
        if not self._warned:
            self._warned = True
            _warn(error)


def text_of(content: object) -> str:
    """The text in a message's content, which may be a list of parts. Pictures have none."""
    if isinstance(content, str):
        return content
    parts = content if isinstance(content, Sequence) else ()
    texts = (part.get("text") if isinstance(part, Mapping) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


async def _answer(being: Being, tool: str, arguments: Mapping[str, Any] | str) -> str:
    try:
        given = parse_json(arguments or "{}", tool) if isinstance(arguments, str) else arguments
        result = await being.call(tool, given)
    except Exception as error:
        if not isinstance(error, InputError):
            _warn(error)
        result = {"error": str(error)}
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def _warn(error: BaseException) -> None:
    log.warning("the agent goes on without its being: %s: %s", type(error).__name__, error)


_in_use: WeakKeyDictionary[Graph, set[str]] = WeakKeyDictionary()
_claiming = threading.RLock()


def _claim(graph: Graph, conversation: object) -> str:
    """The conversation's id, numbered if runs share it or have none."""
    name = "run" if conversation is None else str(conversation)
    if len(name) > limits.NAME_CHARS // 2 or not name.isprintable():
        name = hashlib.sha256(ascii(name).encode()).hexdigest()
    with _claiming:
        taken = _in_use.setdefault(graph, set())
        names = (name if number == 1 else f"{name}#{number}" for number in count(1))
        taken.add(session := next(name for name in names if name not in taken))
    return session


def _release(graph: Graph, session: str) -> None:
    with _claiming:
        _in_use[graph].discard(session)
