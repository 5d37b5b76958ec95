"""A being's memory and a card's, as a host uses it."""

import re
from collections.abc import Callable, Collection, Sequence
from datetime import date, datetime
from functools import partial
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from vagus.actors.dlc.actor import home_of
from vagus.actors.dlc.play.memory import chat_line, timeline_slot
from vagus.actors.memory import with_memories
from vagus.api import arguments as takes
from vagus.api.runner import Runner
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.requests import RecordChat, SummarizeHour
from vagus.bus.results import Result
from vagus.config.dates import parse_time
from vagus.core import keys, remembering
from vagus.core.engine import Call, Engine
from vagus.core.keys import key_of
from vagus.core.snapshot import json_values
from vagus.persistence.card_files import plain
from vagus.persistence.commit import Commit, Line
from vagus.persistence.logs import Logs
from vagus.persistence.memory import CHATLOG, OWN_HOME, MemoryLogs, day_of, log_path, with_id
from vagus.persistence.search.index import Index, Owner, index_of
from vagus.persistence.search.ranking import ranked
from vagus.storage import removal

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


class _Told(Struct):
    ids: list[takes.Name]
    state_line: takes.Text


class Memory:
    """`being.memory`. It keeps what the host records, and with `automatic` the user's messages.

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
        key: str | None = None,
        **extras: Any,
    ) -> Entry:
        """Adds to the chatlog, and returns the entry with its `id`.

        The entry gets the `feeling` of this moment. Its `salience`, from 0 to 1, is by default how
        far that is from the being's rest. If `key` was used within a day, nothing is added, and it
        returns that call's entry.
        """
        marks = {"speaker": speaker, "salience": salience}
        self._check_marks(marks)
        extras = {name: value for name, value in marks.items() if value is not None} | extras
        said = {"role": role, "content": content, "extras": extras}
        takes.checked(said, _Said, "record")
        digest = key_of(key, f"record {self._home}")
        return await self._add(role, content, _extras("record", extras), digest)

    async def search(
        self,
        query: str | None = None,
        limit: int | None = 10,
        speaker: str | None = None,
        *,
        start: Day = None,
        end: Day = None,
    ) -> list[Entry]:
        """The chatlog's entries that best fit a sentence, the best first. It changes nothing.

        Of two about the same thing the later leads, and a phrase's repeats take one place. With no
        query, salience, recency and likeness to the present mood rank all entries. `speaker`, and
        the days from `start` through `end`, narrow the search.
        """
        takes.checked({"query": query, "limit": limit, "speaker": speaker}, _Searched, "search")
        _check_limit(limit, "search")
        await self._runner.load_settings()
        owners, days = None if speaker is None else {speaker}, self._days(start, end, "search")
        return await self._search(query, owners, limit or limits.ENTRIES, *days, lists_repeats=True)

    async def remove(self, id: str) -> bool:
        """Erases the chatlog's entry with this `id` from all that is stored. False if none has it.

        If it raises `StoreError`, call it again.
        """
        takes.checked({"id": id}, takes.ForgetArguments, "remove")
        return await self._remove(str.__str__(id), lambda _: True)

    async def line(self, ids: Sequence[str], state_line: str = "") -> str:
        """A turn's `line` again, from its `recalled` and `state_line`, less any removed entry."""
        given = takes.checked({"ids": ids, "state_line": state_line}, _Told, "line")
        if not given.ids:
            return state_line
        entries, graph = await self._with_ids(given.ids), self._runner.graph
        return with_memories(state_line, entries, graph.locale, graph.tables["memory"].shared)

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
        return self._days(start, end, "recall")

    def _days(self, start: Day, end: Day, action: str) -> tuple[date | None, date | None]:
        first, last = self._day(start, f"{action}: start"), self._day(end, f"{action}: end")
        if first and last and first > last:
            raise InputError(f"{action}: start ({first}) is after end ({last})")
        return first, last

    def _day(self, day: Day, place: str) -> date | None:
        when = day if isinstance(day, date | None) else parse_time(day, place)
        return self._local(when).date() if isinstance(when, datetime) else when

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

    async def _add(self, role: str, content: str, extras: Entry, key: int | None) -> Entry:
        def add(engine: Engine, line: Line, entry: Entry) -> Call[object]:
            yield from self._commit(engine, line, extras)
            return entry["id"]  # A key keeps no more, so that removing the entry leaves nothing.

        def once(engine: Engine) -> Call[tuple[Entry, bool]]:
            line = self._new_line(engine, role, content, extras, key)
            entry = with_id(remembering.felt(engine, line), day_of(line.path))
            is_repeat = key is not None and keys.find(engine.keys, key, engine.now) is not None
            first = yield from engine.once(key, add(engine, line, entry))
            return entry | {"id": first or entry["id"]}, is_repeat

        entry, is_repeat = await self._runner.run(once)
        return next(iter(await self._with_ids([str(entry["id"])]) if is_repeat else ()), entry)

    async def _search(
        self,
        query: str | None,
        owners: Collection[Owner] | None,
        limit: int,
        start: date | None,
        end: date | None,
        lists_repeats: bool = False,
    ) -> list[Entry]:
        search = await self._runner.read(
            lambda engine: remembering.search_of(engine, query, owners, limit, start, end)
        )
        search = search._replace(lists_repeats=lists_repeats)
        return await self._indexed(lambda index: ranked(index, search))

    async def _with_ids(self, ids: Collection[str]) -> list[Entry]:
        await self._runner.read(lambda _: None)  # after the calls before, and not once it is closed
        return await self._indexed(lambda index: [row.entry() for row in index.with_ids(ids)])

    async def _indexed(self, work: Callable[[Index], T]) -> T:
        folder, stemmer = log_path(self._home, CHATLOG), self._runner.graph.tables["memory"].stemmer

        def read(logs: Logs) -> T:
            with index_of(logs, folder, stemmer) as index:
                return work(index)

        return await self._runner.read_logs(read)

    async def _remove(self, entry_id: str, may_go: Callable[[Entry], bool]) -> bool:
        return await self._runner.erase(partial(removal.remove, self._home, entry_id, may_go))

    def _check_marks(self, marks: Entry) -> None:
        takes.checked(marks, _Marked, "record")

    def _new_line(
        self, engine: Engine, role: str, content: str, extras: Entry, key: int | None
    ) -> Line:
        return remembering.new_line(engine, role, content, extras, key)

    def _commit(self, engine: Engine, line: Line, extras: Entry) -> Call[None]:
        return engine.remember(Commit(lines=[line]))

    def _summarize(self, engine: Engine, text: str, hour: str | None, extras: Entry) -> Call[None]:
        slot = timeline_slot(self._home, engine.locale.local(engine.now), text, hour, extras)
        return engine.remember(Commit(slots=[slot]))


class CardMemory(Memory):
    """`being.card().memory`. It can be read and written even if the card's memory module is off.

    As its format has it, the same words from the same role and speaker are kept once a day.
    """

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

    async def _indexed(self, work: Callable[[Index], T]) -> T:
        await self._read(lambda _: None)  # Only filing its lines tells which are repeats.
        return await super()._indexed(work)

    def _new_line(
        self, engine: Engine, role: str, content: str, extras: Entry, key: int | None
    ) -> Line:
        return chat_line(self._home, engine.locale.local(engine.now), role, content, extras)

    def _commit(self, engine: Engine, line: Line, extras: Entry) -> Call[None]:
        role, content = line.value["role"], line.value["content"]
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
