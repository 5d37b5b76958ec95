"""What the engine does for the being's own memory: new entries, and recall without asking.

The engine reads no store. So a report that wants memories is told in two steps: `cue_of` says what
to look for, and the report comes again with what `recall` found.
"""

import random
from collections.abc import Collection, Mapping, Sequence
from datetime import date, timedelta
from hashlib import blake2b
from math import inf
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from vagus.actors import urge_prompt
from vagus.actors.dlc.play.memory import chat_line
from vagus.actors.locale import HOUR
from vagus.actors.memory import ASK_ABOUT_IT, MemorySettings, quotation, with_feeling, with_memories
from vagus.bus import limits
from vagus.bus.events import Compacted, UserMessage
from vagus.bus.publications import Urge
from vagus.core import keys
from vagus.core.engine import Call, Engine
from vagus.core.graph import Graph
from vagus.core.intake import is_human
from vagus.persistence import told
from vagus.persistence.commit import Commit, Document, Line
from vagus.persistence.logs import Logs
from vagus.persistence.memory import CHATLOG, OWN_HOME, day_of, entry_id, log_path
from vagus.persistence.search import recall as finding
from vagus.persistence.search.index import Index, Owner, index_of
from vagus.persistence.search.ranking import Hit, Search
from vagus.persistence.search.weight import Mood, Weigher
from vagus.persistence.text import well_formed

OWN_CHATLOG = log_path(OWN_HOME, CHATLOG)
IN_CONTEXT = 6 * HOUR  # for which a named session is taken to have what was said in it
STILL_MOVING = timedelta(days=7)  # for which an urge may bring an entry up
U = TypeVar("U", bound=Urge)
ID_DICE = random.Random()  # A simulation seeds it.


class Cue(NamedTuple):
    """What to recall for. With no query, it is the message that the session had `at` that time."""

    search: Search
    stemmer: str
    session: str | None
    at: float
    repeated_key: int | None  # that of the report, if it has come before
    history: Sequence[str] | None


def new_line(
    engine: Engine, role: str, content: str, extras: Mapping[str, Any], key: int | None = None
) -> Line:
    """An entry of the being's own memory. Its id is the host's, the key's, or else a new one."""
    line = chat_line(OWN_HOME, engine.locale.local(engine.now), role, content, extras)
    seed = (engine.now, line.value["hash"], ID_DICE.random()) if key is None else key
    made = entry_id(day_of(line.path), blake2b(repr(seed).encode()).hexdigest())
    given = extras.get("id")
    return Line(line.path, {"id": made} | line.value | {"id": made if given is None else given})


def felt(engine: Engine, line: Line) -> Document:
    """The entry as it is stored."""
    return with_feeling(Commit(lines=[line]), engine.mood()).lines[0].value


def search_of(
    engine: Engine,
    query: str | None,
    owners: Collection[Owner] | None,
    limit: int,
    start: date | None = None,
    end: date | None = None,
) -> Search:
    s: MemorySettings = engine.graph.tables["memory"]
    weigher, today = (
        Weigher(engine.now, engine.mood(), s.half_life),
        engine.locale.local(engine.now),
    )
    return Search(query, owners, limit, weigher, s.sway, today.date(), start, end)


def reach_of(engine: Engine, speaker: Owner) -> Collection[Owner] | None:
    """Whose entries the model may see while it talks with `speaker`. None for everyone's."""
    return None if engine.graph.tables["memory"].shared else {speaker, None}


def note(engine: Engine, events: Sequence[object]) -> Call[None]:
    """Records the messages among events that were just delivered, if memory is automatic."""
    if not engine.graph.tables["memory"].automatic:
        return
    lines = []
    for event in events:
        if isinstance(event, Compacted):
            lines.append(told.lost_line(event.session, engine.now))
        elif isinstance(event, UserMessage) and _is_said(event):
            whose = {"speaker": event.speaker and str.__str__(event.speaker)}
            where = {"session": str.__str__(event.session)} if event.session else {}
            text = well_formed(event.text[: limits.TEXT_CHARS])
            lines.append(new_line(engine, "user", text, whose | where))
    if lines:
        yield from engine.remember(Commit(lines=lines))


def cue_of(
    engine: Engine,
    events: Sequence[object],
    session: str | None,
    key: int | None,
    history: Sequence[str] | None,
) -> Cue | None:
    """For a prompt line that is to follow these events. None if nothing is to be recalled."""
    tables = engine.graph.tables
    if not tables["memory"].automatic or tables["hormone"].mode == "observe":
        return None
    messages = [event for event in events if isinstance(event, UserMessage)]
    own = [one for one in messages if (one.session or None) in (session, None) or not session]
    hormones = engine.actor("hormone").state
    if own and _is_said(last := own[-1]):
        query, speaker, at = well_formed(last.text[: finding.READ_CHARS]), last.speaker, engine.now
    elif not own and hormones and (address := hormones.presence.address_in(session)):
        query, speaker, at = None, address.speaker, address.at
    else:
        return None
    if any(isinstance(one, Compacted) and one.session == session for one in events):
        history = history or ()
    search = search_of(engine, query, reach_of(engine, speaker or ""), finding.MOST)
    is_repeat = key is not None and keys.find(engine.keys, key, engine.now) is not None
    return Cue(search, tables["memory"].stemmer, session, at, key if is_repeat else None, history)


def recall(cue: Cue, logs: Logs) -> list[Document]:
    """The entries to tell, the oldest first. It blocks."""
    before = told.Told(logs, cue.session)

    def is_known(hit: Hit) -> bool:
        if cue.history is not None:
            return any(hit.text == one or quotation(hit.text) in one for one in cue.history)
        since = max(cue.at - IN_CONTEXT, before.lost_at)
        is_fresh = cue.session and hit.row.session == cue.session and hit.row.time > since
        return bool(is_fresh) or str(hit.entry["id"]) in before

    with index_of(logs, OWN_CHATLOG, cue.stemmer) as index:
        if cue.repeated_key is not None:
            owners = cue.search.owners
            rows = index.with_ids(before.under(cue.repeated_key))
            return [row.entry() for row in rows if owners is None or row.owner in owners]
        search = cue.search._replace(query=cue.search.query or _message_of(cue, index))
        hits = finding.bearing_on(index, search, is_known)
    return [hit.entry for hit in sorted(hits, key=lambda hit: hit.number)]


def mark_told(
    engine: Engine, session: str | None, entries: Sequence[Document], key: int | None, anew: bool
) -> Call[None]:
    """With `anew`, the session is taken to have lost what it was told before."""
    lines = [told.told_line(session, entry, key) for entry in entries]
    if anew and engine.graph.tables["memory"].automatic:
        lines.insert(0, told.lost_line(session, engine.now))
    if lines:
        yield from engine.remember(Commit(lines=lines))


def with_moving_memory(urge: U, graph: Graph, logs: Logs) -> U:
    """An urge as it is handed over. It is stored without the memory, which may yet be removed.

    Only the first urge after a talk quotes from it, so that nothing is asked about twice.
    """
    s: MemorySettings = graph.tables["memory"]
    prompt, say = urge.prompt, graph.locale.say
    has_subject, is_first = '"' in prompt, say(urge_prompt.NO_REPROACH) not in prompt
    if not (s.automatic and prompt and is_first) or has_subject:
        return urge
    weigher, today = Weigher(urge.at.timestamp(), Mood(0, 0), s.half_life), urge.at.date()
    owners = {urge.speaker or "", None}
    search = Search(None, owners, finding.MOST, weigher, s.sway, today, today - STILL_MOVING)
    silence = inf if urge.hours_since_dialogue is None else urge.hours_since_dialogue * HOUR
    talk_began = urge.at.timestamp() - silence - IN_CONTEXT
    with index_of(logs, OWN_CHATLOG, s.stemmer) as index:
        if (latest := finding.last_moving(index, search, talk_began)) is None:
            return urge
    for general in urge_prompt.GENERAL:
        prompt = prompt.replace(say(general), say(ASK_ABOUT_IT))
    return replace(urge, prompt=with_memories(prompt, [latest.entry], graph.locale, False))


def _is_said(message: UserMessage) -> bool:
    """Talk that is not addressed to the agent is not read, and so is not kept."""
    return is_human(message) and message.addressed and bool(message.text.strip())


def _message_of(cue: Cue, index: Index) -> str:
    owners = cue.search.owners
    for row in reversed(index.rows):
        if row.time < cue.at:
            break
        is_theirs = row.owner is not None and (owners is None or row.owner in owners)
        is_here = row.session in (cue.session, None) or not cue.session
        if is_theirs and is_here and (entry := row.entry()).get("role") == "user":
            return str(entry.get("content"))
    return ""
