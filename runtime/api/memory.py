"""A being's memory and a card's, as a host uses it."""

import re
from collections.abc import Callable
from datetime import date, datetime
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from vagus.actors.dlc.actor import home_of
from vagus.actors.dlc.play.memory import chat_line, timeline_slot
from vagus.api import arguments as takes
from vagus.api.runner import Runner
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.requests import RecordChat, SummarizeHour
from vagus.bus.results import Result
from vagus.config.dates import parse_day, parse_time
from vagus.core.engine import Call, Engine
from vagus.core.snapshot import json_values
from vagus.persistence.card_files import plain
from vagus.persistence.commit import Commit
from vagus.persistence.memory import OWN_HOME, MemoryLogs
from vagus.persistence.search.ranking import Search
from vagus.persistence.search.weight import Weigher

T = TypeVar("T")
Day = date | str | None
Entry = dict[str, Any]
CONTEXT_LINE_CHARS = 500
OWN_KEYS = {"record": {"ts", "hash"}, "summarize": {"ts", "date_hour"}}


class Recollection(Result, frozen=True):
    """Entries as they are stored, newest first."""

    chatlog: list[Entry]
    timeline: list[Entry]


class _Said(Struct):
    role: takes.Name
    content: takes.Text
    extras: dict[str, Any]


class _Summed(Struct):
    summary: takes.Text
    extras: dict[str, Any]


class _Sought(Struct):
    query: takes.Name | None
    limit: int | None


class _Marked(Struct):
    speaker: takes.Speaker | None
    salience: Annotated[float, Meta(ge=0, le=1)] | None


class _Searched(_Sought):
    speaker: takes.Speaker | None


class Memory:
    """`being.memory`. It keeps only what the host records.

    Searches run in a thread, so the actors go on meanwhile. Bad arguments raise `InputError`.
    """

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._home = OWN_HOME

    async def record(
        self,
        /,
        role: str,
        content: str,
        *,
        speaker: str | None = None,
        salience: float | None = None,
        **extras: Any,
    ) -> None:
        """Adds to the chatlog, unless the same role and speaker have said the same thing today.

        The entry gets the `feeling` of this moment. Its `salience`, from 0 to 1, is by default how
        far that is from the being's rest.
        """
        marks = {"speaker": speaker, "salience": salience}
        self._check_marks(marks)
        extras = {key: value for key, value in marks.items() if value is not None} | extras
        said = {"role": role, "content": content, "extras": extras}
        takes.checked(said, _Said, "record")
        kept = _extras("record", extras)
        await self._runner.run(lambda engine: self._record(engine, role, content, kept))

    async def search(
        self, query: str | None = None, limit: int | None = 10, speaker: str | None = None
    ) -> list[Entry]:
        """The chatlog's entries that best fit a sentence, the best first. It changes nothing.

        Salience, recency and likeness to the present mood decide among entries of like relevance,
        and with no query they alone rank. With a `speaker`, only that one's entries are searched.
        """
        takes.checked({"query": query, "limit": limit, "speaker": speaker}, _Searched, "search")
        _check_limit(limit, "search")

        def search_now(engine: Engine) -> Search:
            s = engine.graph.tables["memory"]
            weigher = Weigher(engine.now, engine.mood(), s.half_life)
            return Search(query, speaker, limit or limits.ENTRIES, weigher, s.sway, s.stemmer)

        search = await self._runner.read(search_now)
        return await self._read(lambda stored: stored.search(search))

    async def summarize(
        self, /, summary: str, hour: datetime | str | None = None, **extras: Any
    ) -> None:
        """Writes the timeline's slot for an hour, by default this one, in place of what it held."""
        summed = {"summary": summary, "extras": extras}
        takes.checked(summed, _Summed, "summarize")
        date_hour = None if hour is None else self._date_hour(hour)
        kept = _extras("summarize", extras)
        await self._runner.run(lambda engine: self._summarize(engine, summary, date_hour, kept))

    async def recall(
        self,
        query: str | None = None,
        *,
        start: Day = None,
        end: Day = None,
        limit: int | None = 20,
    ) -> Recollection:
        """The latest `limit` entries that hold `query`, in any case, from `start` through `end`."""
        first, last = self._span(query, start, end, limit)
        sought = query, first, last, limit
        return await self._read(
            lambda stored: Recollection(stored.chatlog(*sought), stored.timeline(*sought))
        )

    async def context(self, limit: int = 20) -> str:
        """The latest entries as a block for a prompt: oldest first, and one line for each."""
        recent = await self.recall(limit=limit)
        hours = [f"[{e.get('date_hour')}] {e.get('summary')}" for e in recent.timeline[:5]]
        said = [f"{e.get('role')}: {e.get('content')}" for e in recent.chatlog]
        lines = (" ".join(plain(line).split()) for line in (*reversed(hours), *reversed(said)))
        return "\n".join(line[:CONTEXT_LINE_CHARS] for line in lines)

    def _span(
        self, query: object, start: Day, end: Day, limit: object
    ) -> tuple[date | None, date | None]:
        sought = takes.checked({"query": query, "limit": limit}, _Sought, "recall")
        _check_limit(sought.limit, "recall")
        first, last = self._day(start, "recall: start"), self._day(end, "recall: end")
        if first and last and first > last:
            raise InputError(f"recall: start ({first}) is after end ({last})")
        return first, last

    def _day(self, day: Day, place: str) -> date | None:
        when = parse_time(day, place) if isinstance(day, str) else day
        return parse_day(self._local(when) if isinstance(when, datetime) else when, place)

    def _local(self, when: datetime) -> datetime:
        """The logs are filed by the being's own days and hours."""
        try:
            return when.astimezone(self._runner.graph.locale.zone) if when.tzinfo else when
        except OverflowError:
            raise InputError(f"{when} is out of range") from None

    def _date_hour(self, hour: datetime | str) -> str:
        if isinstance(hour, str):
            hour = re.sub(r"^(\d{4}-\d\d-\d\d)-(\d\d)$", r"\1T\2", hour)
        when = hour if isinstance(hour, datetime) else parse_time(hour, "summarize: hour")
        local = self._local(when)
        return f"{local.date()}-{local.hour:02}"

    async def _read(self, work: Callable[[MemoryLogs], T]) -> T:
        return await self._runner.read_store(lambda store: work(MemoryLogs(store, self._home)))

    def _check_marks(self, marks: Entry) -> None:
        takes.checked(marks, _Marked, "record")

    def _record(self, engine: Engine, role: str, content: str, extras: Entry) -> Call[None]:
        line = chat_line(self._home, engine.locale.local(engine.now), role, content, extras)
        return engine.remember(Commit(lines=[line]))

    def _summarize(self, engine: Engine, text: str, hour: str | None, extras: Entry) -> Call[None]:
        slot = timeline_slot(self._home, engine.locale.local(engine.now), text, hour, extras)
        return engine.remember(Commit(slots=[slot]))


class CardMemory(Memory):
    """`being.card().memory`. It can be read and written even if the card's memory module is off."""

    def __init__(self, runner: Runner, card_id: str) -> None:
        super().__init__(runner)
        self._card_id, self._home = card_id, home_of(card_id)

    async def state_log(
        self, *, start: Day = None, end: Day = None, limit: int | None = 20
    ) -> list[Entry]:
        """What each command changed, newest first."""
        first, last = self._span(None, start, end, limit)
        return await self._read(lambda stored: stored.state_log(first, last, limit))

    def _check_marks(self, marks: Entry) -> None:
        """Programs have long been free to give a card's entry any extras under these names."""

    def _record(self, engine: Engine, role: str, content: str, extras: Entry) -> Call[None]:
        return engine.ask(RecordChat(self._card_id, role, content, extras))

    def _summarize(self, engine: Engine, text: str, hour: str | None, extras: Entry) -> Call[None]:
        return engine.ask(SummarizeHour(self._card_id, text, hour, extras))


def _check_limit(limit: int | None, action: str) -> None:
    if limit is not None and not 0 < limit <= limits.ENTRIES:
        raise InputError(f"{action}: limit must be from 1 to {limits.ENTRIES:,}, or None for all")


def _extras(action: str, extras: dict[str, Any]) -> Any:
    if taken := sorted(extras.keys() & OWN_KEYS[action]):
        raise InputError(f"{action}: {taken[0]} is set by Vagus, and cannot be an extra")
    if len(msgspec.json.encode(extras)) > limits.TEXT_CHARS:
        raise InputError(f"{action}: the extras take more than {limits.TEXT_CHARS:,} bytes")
    return json_values(extras)
