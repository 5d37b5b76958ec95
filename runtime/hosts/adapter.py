"""What the framework adapters share. No failure of the being gets past it to the agent."""

import hashlib
import json
import logging
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from itertools import count
from typing import Any, Generic, NamedTuple, TypedDict, TypeVar

import msgspec

from vagus.api import tools as ours
from vagus.api.being import Being
from vagus.api.blocking import BlockingBeing
from vagus.bus import limits
from vagus.bus.errors import ActorError, ClosedError, InputError, VagusError
from vagus.bus.events import (
    Compacted,
    Event,
    Feeling,
    Tone,
    ToolResult,
    TurnEnd,
    Usage,
    UserMessage,
)
from vagus.config.settings import nearest
from vagus.core.engine import Call, Engine
from vagus.hosts import lore
from vagus.hosts.gating import gated
from vagus.persistence.text import parse_json

AnyBeing = Being | BlockingBeing
Run = TypeVar("Run")
T = TypeVar("T")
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


def _awaitable(being: object) -> Being:
    inner = being._being if isinstance(being, BlockingBeing) else being
    if not isinstance(inner, Being):
        raise InputError(f"an adapter takes an open being, not {type(being).__name__}")
    return inner


class Link:
    """A being, as an adapter sees it. Its tools and instructions are read once, and stay."""

    def __init__(self, being: object, tools: Sequence[str] | None) -> None:
        inner = _awaitable(being)
        self.runner = inner._runner.with_settings().reached(blocking=False)
        self._beings = Being(self.runner), Being(self.runner.reached(blocking=True))
        self.identity: object = getattr(inner, "id", None) or self.runner.graph.home
        self.own = {tool.name: tool for tool in inner.tools}
        for name in (name for name in tools or () if name not in self.own):
            raise InputError(f"there is no tool {name!r:.60}{nearest(str(name), self.own)}")
        names = list(self.own if tools is None else tools)
        self.tools = [self.own[name] for name in names]
        self.instructions = ours.instructions(self.runner, names)

    @cached_property
    def bare_instructions(self) -> str:
        """Those for an agent that has none of the tools."""
        return ours.instructions(self.runner, ())

    def being(self, blocking: bool = False) -> Being:
        """If `blocking`, its calls are for `bridge.finish`. So are those of `Link` and `Turn`."""
        return self._beings[blocking]

    @property
    def gates(self) -> bool:
        return bool(self.runner.graph.tables["hormone"].mode == "gate")

    async def answer(
        self, tool: str, arguments: Mapping[str, Any] | str, blocking: bool = False
    ) -> str:
        """A tool's result as text. A refusal is a result too, which the model can learn from."""
        try:
            given = parse_json(arguments or "{}", tool) if isinstance(arguments, str) else arguments
            result = await self.being(blocking).call(tool, given)
        except Exception as error:
            if isinstance(error, ActorError | ClosedError):
                _warn(error)
            result = {"error": ours.refusal(error)}
        return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


class Binding(Generic[Run]):
    """An adapter's arguments. `fixed` is the link to its being, unless each run has its own."""

    def __init__(
        self,
        being: AnyBeing | Callable[[Run], AnyBeing],
        tools: Iterable[str] | None,
        source: str,
        message: Callable[[Run], MessageDetails] | None,
    ) -> None:
        names = [tools] if isinstance(tools, str) else tools
        self._tools = None if names is None else list(dict.fromkeys(names))
        self._being, self._message = being, message
        self.source = UserMessage("", source).source
        self.fixed = None if callable(being) else Link(being, self._tools)

    def link(self, run: Run) -> Link:
        being = self._being
        return self.fixed or Link(being(run) if callable(being) else being, self._tools)

    async def link_awaited(self, run: Run) -> Link:
        """Like `link`, but the event loop goes on while a habitat reads the being's settings."""
        if not callable(self._being):
            return self.link(run)
        being = _awaitable(self._being(run))
        with suppress(VagusError):  # The turn's own calls meet it too, and warn of it.
            await being._runner.reached(blocking=False).load_settings()
        return Link(being, self._tools)

    def details(self, run: Run) -> MessageDetails:
        return self._message(run) if self._message else {}


class Turn:
    """One run of an agent. No other run that is under way in this process has its session.

    Reports are not waited for, so a cancelled run or a callback can make them. They reach the being
    in order, and before any later call to it.

    A run that begins inside another is a sub-agent's, and its prompt is no human's. If the two have
    one being, the outer turn pays for the tokens and alone can earn a reward.
    """

    def __init__(self, link: Link, source: str, conversation: object = None) -> None:
        self.link = link
        self.outer = outer = enclosing_turn()
        self.is_part = outer is not None and outer.link.identity == link.identity
        self.tally: object = None  # where the framework adds up this run's tokens
        self._source = "agent" if outer else source
        self._conversation = None if conversation is None else _session_name(conversation)
        self._session = _claim(link.identity, self._conversation or "run")
        self._tool_ended = self._warned = self._gate_lifted = self.ended = False
        self._delegating, self._tallied = 0, Tokens(0, 0, 0)

    # What the model is told

    async def begin(
        self,
        text: str | None,
        details: MessageDetails,
        history: Sequence[str] | None,
        blocking: bool = False,
        *,
        in_mid_turn: bool,
    ) -> list[str]:
        """Reports the message that began the run, if one did, and returns the lines to follow it.

        `history` has the text of the messages in the user's role, if the adapter can see them.
        `in_mid_turn` says that `text` came right after a user's message or a tool's result. Only
        there can it be a line of ours, in the history of a run that is tried again.
        """
        if text is None or self.is_part or (in_mid_turn and self.link.being().is_line(text)):
            return []
        if history is not None:
            self.check_context(history)
        fields: dict[str, Any] = dict(details)
        being, key = self.link.being(blocking), fields.pop("key", None)

        async def lines() -> list[str]:
            message = UserMessage(text, self._source, session=self._conversation, **fields)
            await being.emit(message, key=key)
            line = await being.prompt_line(self._conversation, key=key)
            entries = being.card().lore(text) if being.cards else []
            background = lore.line_of(entries, history, self._lore_key)
            return [one for one in (background, line) if one]

        return await self._guarded(lines(), [])

    @property
    def _lore_key(self) -> tuple[object, str] | None:
        return (self.link.identity, self._conversation) if self._conversation else None

    def check_context(self, history: Sequence[str]) -> None:
        """A conversation whose history has lost its lines, as to a summary, is told again."""
        name = self._conversation
        if not self.is_part:
            lore.keep_to(history, self._lore_key)
        if (
            name
            and not self.is_part
            and not any(map(self.link.runner.graph.wording.is_line, history))
        ):
            self._post(lambda engine: _compacted(engine, name))

    async def nudge(self, blocking: bool = False) -> str:
        """The line to follow the tools' results since the last call. It is nearly always empty."""
        if not self._tool_ended or self.ended:
            return ""
        self._tool_ended = False
        return await self._guarded(self.link.being(blocking).nudge(self._session), "")

    async def gate(
        self, limit: object, settings: Mapping[str, object], blocking: bool = False
    ) -> int | None:
        """A lower limit on output tokens than the host's own, or None to leave a request alone."""
        if type(limit) is not int or self._gate_lifted or not self.link.gates:
            return None
        being = self.link.being(blocking)
        if not (advice := await self._guarded(being.advice(self._conversation), None)):
            return None
        floor = self.link.runner.graph.tables["hormone"].gate_floor
        lower = gated(limit, advice.output_share, floor, settings)
        return lower if lower < limit else None

    def lift_gate(self) -> None:
        """The lower limit cut off more than prose, so the rest of the run has the host's own."""
        self._gate_lifted = True
        log.warning("gating cut a response short, so this run goes on with its full limit")

    # What the being is told

    def tool_ended(self, name: str, arguments: object, result: object, *, ok: bool) -> None:
        if name not in self.link.own:
            self._tool_ended = True
            name = name[: limits.NAME_CHARS]
            self._tell(lambda: ToolResult(ok, self._session, name, *_plain(arguments, result)))

    def used(self, tokens: Tokens) -> None:
        if self.outer and self.is_part and not self.outer.ended:
            if self.tally is None or self.tally is not self.outer.tally:  # or it sees them itself
                self.outer.used(tokens)
        elif spent := (tokens.read or 0) + (tokens.written or 0):
            self._tell(lambda: Usage(spent, min(tokens.cached or 0, spent), self._session))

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
    def enclosing(self) -> Iterator[None]:
        """Runs that begin in this block are sub-agents."""
        token = _enclosing.set(self)
        try:
            yield
        finally:
            _enclosing.reset(token)

    def end(self, error: BaseException | None = None) -> None:
        """Whatever is reported later is dropped, as it would open a turn that nothing ends."""
        if not self.ended:
            ok = not (self.is_part or isinstance(error, Exception))
            self._tell(lambda: TurnEnd(session=self._session, ok=ok))
            self.ended = True
            _in_use.discard((self.link.identity, self._session))

    async def _guarded(self, work: Awaitable[T], otherwise: T) -> T:
        try:
            return await work
        except Exception as error:
            self._warn_once(error)
            return otherwise

    def _tell(self, make: Callable[[], Event]) -> None:
        """The event is made under guard, as it may refuse what a provider reported."""
        try:
            messages = self.link.runner.intake.messages(make())
        except Exception as error:
            self._warn_once(error)
        else:
            self._post(lambda engine: engine.emit(messages))

    def _post(self, call: Callable[[Engine], Call[None]]) -> None:
        try:
            if not self.ended:
                self.link.runner.post(call).add_done_callback(self._check)
        except Exception as error:
            self._warn_once(error)

    def _check(self, done: Future[None]) -> None:
        if error := done.exception():
            self._warn_once(error)

    def _warn_once(self, error: BaseException) -> None:
        if not self._warned:
            self._warned = True
            _warn(error)


_enclosing: ContextVar[Turn | None] = ContextVar("vagus_turn", default=None)
_in_use: set[tuple[object, str]] = set()
_claiming = threading.RLock()


def enclosing_turn() -> Turn | None:
    """The open turn, of any adapter, on whose behalf this code runs."""
    turn = _enclosing.get()
    return None if turn is None or turn.ended else turn


def text_of(content: object) -> str:
    """The text in a message's content, which may be a list of parts. Pictures have none."""
    if isinstance(content, str):
        return content
    parts = content if isinstance(content, Sequence) else ()
    texts = (part.get("text") if isinstance(part, Mapping) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def _compacted(engine: Engine, session: str) -> Call[None]:
    hormones = engine.actor("hormone").state
    if hormones and session in hormones.told_sessions:
        yield from engine.emit([Compacted(session)])


def _plain(arguments: object, result: object) -> Sequence[object]:
    """Both as JSON values. A call that has no such form is reported without them."""
    try:
        return list(msgspec.to_builtins([arguments, result], str_keys=True, enc_hook=repr))
    except Exception:
        return None, None


def _warn(error: BaseException) -> None:
    log.warning("the agent goes on without its being: %s: %s", type(error).__name__, error)


def _session_name(conversation: object) -> str:
    name = str(conversation)
    if len(name) > limits.NAME_CHARS // 2 or not name.isprintable():
        return hashlib.sha256(ascii(name).encode()).hexdigest()
    return name


def _claim(being: object, name: str) -> str:
    """The name, numbered if runs of this being share it."""
    with _claiming:
        names = (name if number == 1 else f"{name}#{number}" for number in count(1))
        session = next(name for name in names if (being, name) not in _in_use)
        _in_use.add((being, session))
    return session
