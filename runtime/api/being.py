"""A being, as its host sees it."""

from collections.abc import Collection, Hashable, Mapping, Sequence, Set
from contextlib import AbstractAsyncContextManager
from datetime import datetime
from typing import TYPE_CHECKING, Any

from vagus.actors.dlc.play.wording import LORE_PREFIX
from vagus.actors.memory import without_memories
from vagus.actors.nudge import Advice
from vagus.api import tools
from vagus.api.card import Card, card_id_of
from vagus.api.faces import BlockingFace, awaited
from vagus.api.lifetime import Closable
from vagus.api.memory import Memory
from vagus.api.runner import Runner
from vagus.api.subscription import Subscription, interest_of
from vagus.api.telling import tell
from vagus.api.tools import Tool
from vagus.api.turn import Turn, caller_of
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.events import Event, Feeling, Tone, UserMessage, check_speaker, session_of
from vagus.bus.subscriptions import DEFAULT_BUFFER
from vagus.core.engine import Engine
from vagus.core.keys import key_of
from vagus.core.reports import Report, prompt
from vagus.core.snapshot import Snapshot, take_snapshot

if TYPE_CHECKING:
    from vagus.history.explanation import Explanation

NO_EVENT: Any = object()  # so that `emit(*events)` takes an empty list
MOST_TOOLS = 1_000


class BeingFacts:
    """The members of a being that need no waiting, and so are the same when blocking."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    @property
    def identity(self) -> Hashable:
        """Equal for two handles only if they reach the same being."""
        return self._runner.identity

    @property
    def instructions(self) -> str:
        """Text for the system prompt. It changes only when the default card is edited."""
        return tools.instructions(self._runner.with_settings())

    def instructions_for(self, names: Collection[str]) -> str:
        """`instructions` for an agent that is offered only the tools of these names."""
        if not (
            isinstance(names, list | tuple | Set)
            and len(names) <= MOST_TOOLS
            and all(isinstance(name, str) and len(name) <= limits.NAME_CHARS for name in names)
        ):
            raise InputError(f"instructions_for takes a list of up to {MOST_TOOLS:,} names")
        return tools.instructions(self._runner.with_settings(), names)

    @property
    def tools(self) -> list[Tool]:
        """The tools to offer a model. Pass its calls of them to `call`."""
        return tools.tools(self._runner.with_settings())

    @property
    def cards(self) -> list[str]:
        """The ids of the cards in play."""
        return sorted(self._runner.with_settings().games)

    def is_line(self, text: str) -> bool:
        """Whether `text` is a prompt line, a nudge or lore, which people should not be shown."""
        if not (isinstance(text, str) and text):
            return False
        if text.startswith(LORE_PREFIX) or not (line := without_memories(text)):
            return True
        return self._runner.with_settings().graph.wording.is_line(line)


class Being(BeingFacts, Closable):
    """One agent's inner state, from `open_being`. Any number of tasks may use it at once.

    Calls take turns, in the order in which they came. One that is cancelled has had either its
    whole effect or none. After the being has closed, each raises `ClosedError`.
    """

    def turn(
        self,
        text: str | None,
        *,
        session: str | None = None,
        source: str = "user",
        speaker: str | None = None,
        addressed: bool = True,
        tone: Tone | None = None,
        feeling: Feeling | None = None,
        key: str | None = None,
        history: Sequence[str] | None = None,
        chat: Sequence[str] | None = None,
        within: Turn | BlockingFace[Turn] | None = None,
        whole: bool = False,
    ) -> Turn:
        """One turn of an agent, for a block. It reports the message, and has the line ready.

        Leaving the block ends the turn, with no reward after an error or a cancellation. With
        `text` None it takes up the session's paused turn. `whole` is as for `prompt_line`.
        """
        said, name = "" if text is None else text, session_of(session)
        return Turn(
            self._runner,
            UserMessage(said, source, None, name, speaker, addressed, tone, feeling),
            resumes=text is None,
            key=key,
            history=history,
            chat=chat,
            within=awaited(within),
            whole=whole,
        )

    async def emit(self, event: Event = NO_EVENT, *more: Event, key: str | None = None) -> None:
        """Tells the being what happened. Once it returns, every read reflects the events.

        It takes all of them or none. If `key` was used within a day, nothing changes. Raises
        `InputError` for what is no event, and `ActorError` if an actor failed on one.
        """
        if len(more) >= limits.EVENTS:
            raise InputError(f"emit takes at most {limits.EVENTS:,} events at once")
        digest = key_of(key, "emit")
        if event is not NO_EVENT:
            await tell(self._runner, Report([event, *more], key=digest))

    async def prompt_line(
        self, session: str | None = None, *, whole: bool = False, key: str | None = None
    ) -> str:
        """Call once a turn, and put the line after the user's message. It is usually empty.

        Each session is told of a state once. With `whole` it tells the whole present state, for a
        host that keeps no lines. If `key` was used within a day, it returns that call's line.
        """
        report = Report((), prompt(whole), session_of(session), key_of(key, "prompt"))
        return await tell(self._runner, report)

    async def nudge(self, session: str | None = None) -> str:
        """Call after a tool's result, and put the line after that. It is nearly always empty.

        It speaks of a loop, of failures in a row, or of a hormone that left its range in this turn.
        """
        return await tell(self._runner, Report((), "nudge", session_of(session)))

    async def advice(self, session: str | None = None) -> Advice:
        """How much to let the agent write, and whether the session is stuck. It changes nothing."""
        name = session_of(session)
        return await self._runner.read(lambda engine: engine.advice(name))

    async def snapshot(self) -> Snapshot:
        """Every reading, at one instant. Looking changes nothing."""
        return await self._runner.read(take_snapshot)

    async def call(
        self,
        tool: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        key: str | None = None,
        session: str | None = None,
    ) -> Any:
        """Calls a tool, with plain JSON values in and out. Wrong arguments raise `InputError`.

        If the tool was called with this `key` within a day, it returns that call's result instead.
        `session` is that of the conversation in which the model made the call, which a call within
        a turn's block need not name. Its speaker decides whose memories and bond are reached.
        """
        given = dict(arguments) if isinstance(arguments, Mapping) else arguments
        caller = caller_of(self._runner, session_of(session))
        return await tools.call(self._runner, tool, given, key, caller)

    def card(self, card_id: str | None = None) -> Card:
        """The card with this id, or the default one. Raises `CardError` if there is none."""
        return Card(self._runner, card_id_of(self._runner.with_settings(), card_id))

    @property
    def memory(self) -> Memory:
        """The being's own memory, which it has with or without cards."""
        return Memory(self._runner)

    async def forget(self, speaker: str | None = None) -> None:
        """Removes a speaker's bond and memories, and their id from all that is stored.

        None is the one unnamed user, and takes every entry that has no speaker. It is no error if
        they are unknown. If it raises `StoreError`, call it again.
        """
        named = "" if speaker is None else str.__str__(check_speaker(speaker, "forget"))
        await self._runner.forget(named)

    async def why(self, name: str, at: datetime | None = None) -> "Explanation":
        """Explains a value or a label, now or at an earlier time, from the journal.

        Raises `InputError` for an unknown name, or a time that the journal does not reach.
        """
        from vagus.history.why import explain

        if not isinstance(name, str) or not isinstance(at, datetime | None):
            raise InputError("why takes a name, and for `at` a datetime")
        if len(name) > limits.NAME_CHARS:
            raise InputError(f"why: name must be at most {limits.NAME_CHARS:,} characters")
        present = await self._runner.read(Engine.copy)
        return await self._runner.read_store(lambda store: explain(store, present, name, at))

    def subscribe(
        self,
        *topics: str,
        buffer: int = DEFAULT_BUFFER,
        current: bool = False,
        timeout: float | None = None,
        background: bool = False,
    ) -> AbstractAsyncContextManager[Subscription]:
        """Messages from now on, for topics or patterns such as `sense/*`; with none, for all.

        With `current`, the present readings come first. A wait of more than `timeout` seconds for
        a message raises `TimeoutError`. The being never waits for a subscriber: one that is more
        than `buffer` messages behind loses the oldest, and gets a `Lagged` that says how many.
        `background` matters only in a habitat: see `Habitat.subscribe`.
        """
        return self._runner.subscribe(interest_of(topics, buffer, current, timeout, background))

    async def load(self) -> None:
        """In a habitat, fetches its own settings, so that `tools` and the like need not wait."""
        await self._runner.load_settings()

    async def aclose(self) -> None:
        """Saves the state and releases the lock, after the calls that came before.

        It does so even if cancelled, and closing again does nothing.
        """
        await self._runner.aclose()


def runner_of(being: BeingFacts) -> Runner:
    """For Vagus's own layers above the API."""
    return being._runner
