"""What the framework adapters add to a turn. No failure of the being gets past it to the agent."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypedDict, TypeVar

from vagus.api.blocking import AnyBeing, awaitable
from vagus.api.lore import chat_of
from vagus.api.tools import refusal
from vagus.api.turn import Turn, current_turn, warn_of_absence
from vagus.bus import limits
from vagus.bus.errors import ActorError, ClosedError, InputError, VagusError
from vagus.bus.events import Feeling, Tone, UserMessage
from vagus.bus.spelling import nearest
from vagus.hosts.gating import gated
from vagus.hosts.retries import MessageKey, digest
from vagus.persistence.text import parse_json

Context = TypeVar("Context")
log = logging.getLogger("vagus")


class MessageDetails(TypedDict, total=False):
    """What a host knows of a run's message: fields of `UserMessage`, and the `key` of `emit`."""

    speaker: str | None
    addressed: bool
    tone: Tone | None
    feeling: Feeling | None
    key: str | None


class Tokens(NamedTuple):
    """`cached` is part of `read`. A provider may leave out any of them."""

    read: int | None
    written: int | None
    cached: int | None


class Message(NamedTuple):
    """The message that begins a run, as its framework has it."""

    text: str
    id: str | None
    # It came right after a user's message or a tool's result. Only there can it be a line of ours,
    # in the history of a run that is tried again.
    in_mid_turn: bool
    in_same_conversation_if_retried: bool = True


class Link:
    """A being, as an adapter sees it. Its tools and instructions are read once, and stay."""

    def __init__(self, being: object, tools: Sequence[str] | None) -> None:
        self.being = awaitable(being)
        self.own = {tool.name: tool for tool in self.being.tools}
        for name in (name for name in tools or () if name not in self.own):
            raise InputError(f"there is no tool {name!r:.60}{nearest(str(name), self.own)}")
        names = list(self.own if tools is None else tools)
        self.tools = [self.own[name] for name in names]
        self.instructions = self.being.instructions_for(names)

    @cached_property
    def bare_instructions(self) -> str:
        """Those for an agent that has none of the tools."""
        return self.being.instructions_for([])

    async def answer(self, tool: str, arguments: Mapping[str, Any] | str) -> str:
        """A tool's result as text. A refusal is a result too, which the model can learn from."""
        run = enclosing_run()
        try:
            given = parse_json(arguments or "{}", tool) if isinstance(arguments, str) else arguments
            result = await self.being.call(tool, given, session=run.session if run else None)
        except Exception as error:
            if isinstance(error, ActorError | ClosedError):
                warn_of_absence(error)
            result = {"error": refusal(error)}
        return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


class Binding(Generic[Context]):
    """An adapter's arguments. `fixed` is the link to its being, unless each run has its own."""

    def __init__(
        self,
        being: AnyBeing | Callable[[Context], AnyBeing],
        tools: Iterable[str] | None,
        source: str,
        message: Callable[[Context], MessageDetails] | None,
        failed: Callable[[Any], object] | None,
    ) -> None:
        for name, function in ("message", message), ("failed", failed):
            if not (function is None or callable(function)):
                raise InputError(f"{name} must be a function, not {type(function).__name__}")
        names = [tools] if isinstance(tools, str) else tools
        self._tools = None if names is None else list(dict.fromkeys(names))
        self._being, self._message, self.failed = being, message, failed
        self.source = UserMessage("", source).source
        self.fixed = None if callable(being) else Link(being, self._tools)

    async def link(self, context: Context) -> Link:
        if self.fixed:
            return self.fixed
        being = awaitable(self._being(context) if callable(self._being) else self._being)
        with suppress(VagusError):  # The turn's own calls meet it too, and warn of it.
            await being.load()
        return Link(being, self._tools)

    def details(self, context: Context) -> MessageDetails:
        return self._message(context) if self._message else {}


class Run:
    """One run of an agent, and so a turn or the part of one between two pauses."""

    def __init__(self, binding: Binding[Any], link: Link, conversation: object) -> None:
        self.link, self._binding = link, binding
        self.session = None if conversation is None else _session_name(conversation)
        self._within, outer = current_turn(), enclosing_run()
        # A sub-agent's run is part of another run if the two have one being.
        self.part_of = outer if outer and outer.link.being.identity == link.being.identity else None
        self.turn: Turn | None = None
        self.tally: object = None  # where the framework adds up this run's tokens
        self._key: MessageKey | None = None
        self._warned = self._gate_lifted = self.ended = False
        self._delegating, self._tallied = 0, Tokens(0, 0, 0)

    async def start(
        self,
        message: Message | None = None,
        details: MessageDetails | None = None,
        history: Sequence[str] | None = None,
        said: Sequence[tuple[bool, str]] | None = None,
    ) -> list[str]:
        """Returns the lines to follow the message. With none, it takes up a paused turn.

        `history` has the text of the messages in the user's role, if the adapter can see them.
        `said` has those of both roles, each with whether it is the user's.
        """
        being, fields = self.link.being, dict[str, Any](details or {}, history=history)
        if said is not None and being.cards:
            fields["chat"] = chat_of(one for one in said if not (one[0] and being.is_line(one[1])))
        if message and message.in_mid_turn and being.is_line(message.text):
            message = None
        try:
            if message and fields.get("key") is None and self._within is None:
                place = self.session if message.in_same_conversation_if_retried else None
                sender = being.identity, place, self._binding.source, fields.get("speaker")
                self._key = MessageKey(sender, message.text, message.id)
                fields["key"] = self._key.key
            self.turn = being.turn(
                message.text if message else None,
                session=self.session,
                source=self._binding.source,
                within=self._within,
                **fields,
            )
            await self.turn.start()
            return self.turn.lines
        except Exception as error:
            self._warn_once(error)
            # A message that is refused need not cost the run its nudges.
            return await self.start() if message and isinstance(error, InputError) else []

    def end(self, *, ok: bool = True, paused: bool = False) -> None:
        if self.ended:
            return
        self.ended = True
        if self._key:
            self._key.settle(answered=ok)
        if self.turn:
            if paused:
                self.turn.pause()
            self.turn.end(ok)

    @contextmanager
    def enclosing(self) -> Iterator[None]:
        """Runs that begin in this block are sub-agents."""
        token = _enclosing.set(self)
        try:
            with self.turn.enclosing() if self.turn else nullcontext():
                yield
        finally:
            _enclosing.reset(token)

    # What the model is told

    async def nudge(self) -> str:
        """The line to follow the tools' results since the last call. It is nearly always empty."""
        with self._guard():
            return await self.turn.nudge() if self.turn else ""
        return ""

    @property
    def gates(self) -> bool:
        return bool(self.turn and self.turn.gate_floor is not None and not self._gate_lifted)

    async def gate(self, limit: object, settings: Mapping[str, object]) -> int | None:
        """A lower limit on output tokens than the host's own, or None to leave a request alone."""
        if self.turn and self.gates and type(limit) is int:
            with self._guard():
                share = (await self.turn.advice()).output_share
                lower = gated(limit, share, self.turn.gate_floor or 0, settings)
                return lower if lower < limit else None
        return None

    def lift_gate(self) -> None:
        """The lower limit cut off more than prose, so the rest of the run has the host's own."""
        self._gate_lifted = True
        log.warning("gating cut a response short, so this run goes on with its full limit")

    # What the being is told

    @contextmanager
    def calling(self, name: str, arguments: object, *pauses: type[Exception]) -> Iterator[None]:
        """Around a tool's call. An error counts as its failure, unless it is one of `pauses`."""
        try:
            with self.enclosing():
                yield
        except pauses:
            raise
        except Exception as error:
            self.tool_ended(name, arguments, str(error), ok=False)
            raise

    def tool_ended(self, name: str, arguments: object, result: object, *, ok: bool) -> None:
        """`ok` says that it returned. The host's `failed` may still find fault with the result."""
        if self.turn and name not in self.link.own:
            try:
                ok = ok and not (self._binding.failed and self._binding.failed(result))
            except Exception:
                log.exception("`failed` raised an error, so the call of %r counts as good", name)
            with self._guard():
                self.turn.report_tool(name, arguments, result, ok=ok)

    def used(self, tokens: Tokens) -> None:
        if self.part_of and not self.part_of.ended:
            if self.tally is None or self.tally is not self.part_of.tally:  # or it sees them itself
                self.part_of.used(tokens)
        elif self.turn:
            with self._guard():  # The being may refuse what a provider reported.
                spent = (tokens.read or 0) + (tokens.written or 0)
                self.turn.report_usage(spent, min(tokens.cached or 0, spent))

    def tool_began(self, total: Tokens) -> None:
        """`total` is the framework's tally. What it gains while tools run, sub-agents used."""
        if not self._delegating:
            self._tallied = total
        self._delegating += 1

    def tool_over(self, total: Tokens) -> None:
        if self._delegating:
            self._delegating -= 1
            pairs = zip(total, self._tallied, strict=True)
            self.used(Tokens(*(max(0, (now or 0) - (then or 0)) for now, then in pairs)))
            self._tallied = total

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._warn_once(error)

    def _warn_once(self, error: BaseException) -> None:
        if not self._warned:
            self._warned = True
            warn_of_absence(error)


_enclosing: ContextVar[Run | None] = ContextVar("vagus_run", default=None)


def enclosing_run() -> Run | None:
    """The open run, of any adapter, on whose behalf this code runs."""
    run = _enclosing.get()
    return None if run is None or run.ended else run


def text_of(content: object) -> str:
    """The text in a message's content, which may be a list of parts. Pictures have none."""
    if isinstance(content, str):
        return content
    parts = content if isinstance(content, Sequence) else ()
    texts = (part.get("text") if isinstance(part, Mapping) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def _session_name(conversation: object) -> str:
    name = str(conversation)
    return name if len(name) <= limits.NAME_CHARS // 2 and name.isprintable() else digest(name)
