"""The model's tools for the being's own memory. They keep to the speaker whom it is answering."""

from collections.abc import Collection
from functools import partial

from vagus.actors.locale import Locale
from vagus.api import arguments as takes
from vagus.api.memory import Entry, Memory
from vagus.api.runner import Runner
from vagus.api.speakers import Caller
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.core import remembering
from vagus.core.engine import Call, Engine
from vagus.persistence.commit import Commit
from vagus.persistence.search.index import Owner, owner_of
from vagus.persistence.search.weight import time_of

SEARCHED = 10
WEEKDAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"


async def record(caller: Caller, runner: Runner, given: takes.RecordArguments) -> object:
    if not given.content.strip():
        raise InputError("memory_record: content must not be blank")

    def add(engine: Engine) -> Call[object]:
        owner, shared = caller.present(engine), engine.graph.tables["memory"].shared
        # `forget` finds an entry only by its speaker, so what Ann says of Bob is Ann's.
        if given.speaker and (caller.is_host or owner is None or shared):
            owner = given.speaker
        marks: Entry = {} if owner is None else {"speaker": owner or None}
        marks |= {} if given.salience is None else {"salience": given.salience}
        line = remembering.new_line(engine, given.role or "memory", given.content, marks)
        yield from engine.remember(Commit(lines=[line]))
        return {"status": "recorded"}

    return await runner.run(add)


async def search(caller: Caller, runner: Runner, given: takes.SearchArguments) -> object:
    memory, owners = Memory(runner), await runner.read(partial(_reach, caller))
    if given.speaker:
        owners = {given.speaker} if owners is None or given.speaker in owners else set()
    days = memory._days(given.start or None, given.end or None, "memory_search")
    found = await memory._search(given.query, owners, given.limit or SEARCHED, *days)
    return [dated(entry, runner.graph.locale) for entry in found]


async def forget(caller: Caller, runner: Runner, given: takes.ForgetArguments) -> object:
    owners = await runner.read(partial(_reach, caller))
    is_gone = await Memory(runner)._remove(
        given.id, lambda entry: owners is None or owner_of(entry) in owners
    )
    return {"status": "forgotten" if is_gone else "not found"}


def dated(entry: Entry, locale: Locale) -> Entry:
    """A model cannot read epoch seconds."""
    if not 0 <= (time := time_of(entry)) < limits.LAST_INSTANT:
        return entry
    local = locale.local(time)
    return {"date": f"{local:%Y-%m-%d %H:%M}, {WEEKDAYS[local.weekday()]}"} | entry


def _reach(caller: Caller, engine: Engine) -> Collection[Owner] | None:
    return remembering.reach_of(engine, caller.present(engine))
