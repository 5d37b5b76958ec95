"""A card's memory, as a host uses it."""

import re
from collections.abc import Callable
from datetime import date, datetime
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from vagus.actors.dlc.actor import home_of
from vagus.api import arguments as takes
from vagus.api.runner import Runner
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.requests import RecordChat, SummarizeHour
from vagus.config.dates import parse_day, parse_time
from vagus.core.snapshot import json_values
from vagus.persistence.card_files import plain
from vagus.persistence.memory import Memory

T = TypeVar("T")
Day = date | str | None
Entry = dict[str, Any]
CONTEXT_LINE_CHARS = 500
OWN_KEYS = {"record": {"ts", "hash"}, "summarize": {"ts", "date_hour"}}


class Recollection(Struct, frozen=True):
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


class CardMemory:
    """`being.card().memory`. It can be read and written even if the card's memory module is off.

    Searches run in a thread, so the actors go on meanwhile.
    """

    def __init__(self, runner: Runner, card_id: str) -> None:
        self._runner = runner
        self._card_id = card_id

    async def record(self, role: str, content: str, **extras: Any) -> None:
        """Adds to the chatlog, unless the same role has said the same thing today."""
        said = {"role": role, "content": content, "extras": extras}
        takes.checked(said, _Said, "record")
        request = RecordChat(self._card_id, role, content, _extras("record", extras))
        await self._runner.run(lambda engine: engine.ask(request))

    async def summarize(
        self, summary: str, hour: datetime | str | None = None, **extras: Any
    ) -> None:
        """Writes the timeline's slot for an hour, by default this one, in place of what it held."""
        summed = {"summary": summary, "extras": extras}
        takes.checked(summed, _Summed, "summarize")
        date_hour = None if hour is None else self._date_hour(hour)
        request = SummarizeHour(self._card_id, summary, date_hour, _extras("summarize", extras))
        await self._runner.run(lambda engine: engine.ask(request))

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

    async def state_log(
        self, *, start: Day = None, end: Day = None, limit: int | None = 20
    ) -> list[Entry]:
        """What each command changed, newest first."""
        first, last = self._span(None, start, end, limit)
        return await self._read(lambda stored: stored.state_log(first, last, limit))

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
        if sought.limit is not None and not 0 < sought.limit <= limits.ENTRIES:
            raise InputError(f"recall: limit must be from 1 to {limits.ENTRIES:,}, or None for all")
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

    async def _read(self, work: Callable[[Memory], T]) -> T:
        home = home_of(self._card_id)
        return await self._runner.read_store(lambda store: work(Memory(store, home)))


def _extras(action: str, extras: dict[str, Any]) -> Any:
    if taken := sorted(extras.keys() & OWN_KEYS[action]):
        raise InputError(f"{action}: {taken[0]} is set by Vagus, and cannot be an extra")
    if len(msgspec.json.encode(extras)) > limits.TEXT_CHARS:
        raise InputError(f"{action}: the extras take more than {limits.TEXT_CHARS:,} bytes")
    return json_values(extras)
