"""Takes a speaker out of an engine, and out of every file of its store.

Their messages moved the mood, so the journal keeps those, under a random alias. A `Forget` record
then removes the alias, and a replay arrives at the states that the being really has.

Each file changes in one step, and each step can be done again. A note of who is being forgotten
comes first and goes last, so that the next opening finishes what a crash cut short.

The speaker "" is the one unnamed user, who has no id to hide, and whose entries have no speaker.
"""

import json
import logging
import os
import re
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from itertools import groupby
from typing import Any

import msgspec

from vagus.actors.bond import table
from vagus.actors.bond.actor import BondState
from vagus.actors.dlc.actor import home_of
from vagus.actors.rules import AnyRules, Rules
from vagus.core import keys
from vagus.core.engine import DEBUG_PATH, Engine
from vagus.core.graph import Graph
from vagus.core.records import Forget
from vagus.persistence import documents, told
from vagus.persistence.holder import HOLDER_PATH
from vagus.persistence.logs import encode_line
from vagus.persistence.memory import CHATLOG, OWN_HOME, TIMELINE, log_path
from vagus.persistence.store import Lister, Store, read_each
from vagus.storage.checkpoint import Checkpoint
from vagus.storage.journal import journal_files
from vagus.storage.restore import read_state, with_bundled

NOTE_PATH = "journal/forgetting.json"
FOLDERS = ("", "sensory", "sensory/bonds", "hormone", "journal", "damaged", told.FOLDER)
OURS = r"(keys\.json|(sensory|hormone|journal|memory|cards/[^/]+/(state|MEMORY))/.+)"
MEMORY_LOG = re.compile(r"(memory|cards/[^/]+/MEMORY)/(chatlog|timeline|told)/[^/]+\.jsonl")
DAMAGED_COPY = re.compile(rf"{OURS}\.damaged-\d+|damaged/.+")
DRAFT = re.compile(rf"{OURS}\.draft")
ID_KEYS = ("speaker", "session")  # A host may name a private chat after its speaker.
OF_THE_ONE_USER = ("deed", "news", "acquaint")  # records that are theirs if they name no speaker
ERASED_LINE = b"a damaged line was erased\n"
Aliases = dict[str, str]  # by speaker
log = logging.getLogger("vagus")


def begin(store: Store, speaker: str) -> Aliases:
    """Notes that `speaker` is to be forgotten. Returns all who are, as a call may have failed."""
    aliases = {speaker: table.alias_for(speaker)} | _unfinished(store)
    store.write(NOTE_PATH, documents.encode(aliases))
    return aliases


def from_engine(engine: Engine, aliases: Aliases) -> None:
    """The caller saves the engine, and then calls `from_files`."""
    for speaker, alias in aliases.items():
        if engine.recorder:
            engine.recorder.write(Forget(alias if speaker else ""))
        engine.forget(speaker, _widest(engine.graph).rules)
        engine.keys = _keys_without(engine.keys, speaker)


def from_files(store: Store, graph: Graph, aliases: Aliases, card_ids: Iterable[str]) -> None:
    """No write-ahead segment may be left, and nothing else may write meanwhile. It blocks."""
    card_ids = list(card_ids)
    for speaker, alias in aliases.items():
        eraser = _Eraser(store, _widest(graph), speaker, alias)
        eraser.states()  # first, as it may set a damaged file aside
        eraser.files(paths_of(store, map(home_of, card_ids)))
    store.delete(NOTE_PATH)


def finish(store: Store, graph: Graph, card_ids: Iterable[str]) -> None:
    """Call it on opening, after recovery and before the states are loaded."""
    if aliases := _unfinished(store):
        from_files(store, graph, aliases, card_ids)
    if store.size(draft := f"{NOTE_PATH}.draft") is not None:
        store.delete(draft)


def _unfinished(store: Store) -> Aliases:
    noted = documents.parse(store.read(NOTE_PATH) or b"") or {}
    return {name: alias for name, alias in noted.items() if isinstance(alias, str)}


def _keys_without(known: keys.Keys, speaker: str) -> keys.Keys:
    kept = keys.without(known, speaker)
    return kept if speaker else without_entries(kept)


def without_entries(known: keys.Keys, *texts: bytes) -> keys.Keys:
    """Empties the results that hold an entry or one of these. A repeat still changes nothing."""
    needles = b'"content":', b'"summary":', *texts
    return {
        key: done._replace(result=b"null") if any(one in done.result for one in needles) else done
        for key, done in known.items()
    }


def rewrite(store: Store, path: str, data: bytes, change: Callable[[bytes], bytes]) -> None:
    """Changes each line of a file, whose bytes are `data`. One that is left empty is deleted."""
    if (changed := b"".join(map(change, data.splitlines(keepends=True)))) == data:
        return
    if changed:
        store.write(path, changed)
    else:
        store.delete(path)


@lru_cache(8)
def _widest(graph: Graph) -> Graph:
    """An actor that is off now may have heard the speaker before."""
    return Graph(with_bundled(graph.setup))


def paths_of(store: Store, card_homes: Iterable[str]) -> list[str]:
    """A store of the host's own lists only the folders that it is asked for."""
    homes = [OWN_HOME, *card_homes]
    logs = (CHATLOG, TIMELINE.partition("/")[0])
    folders = [*FOLDERS, *(log_path(home, name) for home in homes for name in logs)]
    paths = {f"{folder}/{name}".lstrip("/") for folder in folders for name in store.names(folder)}
    return sorted(paths.union(store.paths("cards/")) if isinstance(store, Lister) else paths)


class _Eraser:
    def __init__(self, store: Store, graph: Graph, speaker: str, alias: str) -> None:
        self._store, self._graph, self._speaker, self._alias = store, graph, speaker, alias
        self._knowing = [r for r in graph.rules if type(r).forget is not Rules.forget]
        quoted = {json.dumps(speaker, ensure_ascii=escaped)[1:-1] for escaped in (True, False)}
        twice = {json.dumps(text, ensure_ascii=False)[1:-1] for text in quoted}  # in a plan
        self._blanks: dict[str, str] = {}
        self._spellings = {text.encode() for text in (speaker, *quoted, *twice)}

    def states(self) -> None:
        store = self._store
        for rules in self._knowing:
            (state, at), _ = documents.load(
                store, rules.codec.paths, partial(read_state, rules, 0.0)
            )
            if (left := rules.forget(state, self._speaker)) is not state:
                engine = Engine(self._graph, {rules.name: left}, at or 0.0)
                saved = [state if actor.rules is rules else None for actor in engine.actors]
                changed, _ = Checkpoint(engine, engine.actor(rules.name).bit).documents(saved)
                for path, document in changed.items():
                    store.write(path, documents.encode(document))
        known, _ = documents.load(store, [keys.PATH], keys.keys_in)
        if (others := _keys_without(known, self._speaker)) != known:
            store.write(keys.PATH, documents.encode(keys.document_of(others)))

    def files(self, paths: list[str]) -> None:
        store = self._store
        for _, logs in groupby(filter(MEMORY_LOG.fullmatch, paths), lambda p: p.rpartition("/")[0]):
            for path, data in read_each(store, list(logs)):
                if self._is_named(data):
                    rewrite(store, path, data, self._memory_line)
        for path in (DEBUG_PATH, *(file.path for file in journal_files(store))):
            rewrite(store, path, store.read(path) or b"", self._journal_line)
        if store.size(path := told.path_of(self._speaker)) is not None:  # a session of their name
            store.delete(path)
        for path in paths:
            if DRAFT.fullmatch(path) and not path.startswith(HOLDER_PATH):
                store.delete(path)
            elif DAMAGED_COPY.fullmatch(path) and self._is_named(store.read(path) or b""):
                store.delete(path)
                log.warning("%s named a speaker who is forgotten, and is deleted", path)

    def _is_named(self, data: bytes) -> bool:
        return any(spelling in data for spelling in self._spellings)

    def _memory_line(self, line: bytes) -> bytes:
        if not self._is_named(line):
            return line
        entry = documents.parse(line)
        if entry is None or entry.get("speaker") == (self._speaker or None):
            return b""
        return line if (renamed := self._with_alias(entry)) == entry else encode_line(renamed)

    def _journal_line(self, line: bytes) -> bytes:
        # A keyframe has the ids of the bonds packed, where no search finds them.
        if not (self._is_named(line) or b'"bonds":' in line):
            return line
        try:
            entry = msgspec.json.decode(line.removeprefix(documents.BOM))
            match entry:
                case [at, {"type": "keyframe", "states": dict(states)} as keyframe]:
                    renamed = [at, keyframe | {"states": states | self._states_with_alias(states)}]
                case _:
                    renamed = self._with_alias(entry)
        except (*documents.WRONG_SHAPE, RecursionError):
            return ERASED_LINE
        return line if renamed == entry else encode_line(renamed)

    def _with_alias(self, value: Any) -> Any:
        if isinstance(value, list):
            return list(map(self._with_alias, value))
        if not isinstance(value, dict):
            return value
        if self._is_theirs(value):
            texts = ("cause", "name") if value.get("type") == "prospect" else ("cause",)
            value = value | {key: self._blank(value[key]) for key in texts if value.get(key)}
        if not self._speaker:
            return {key: self._with_alias(item) for key, item in value.items()}
        return {
            key: self._alias if key in ID_KEYS and item == self._speaker else self._with_alias(item)
            for key, item in value.items()
        }

    def _is_theirs(self, record: dict[str, Any]) -> bool:
        named = record.get("speaker")
        is_unnamed = named is None and record.get("type") in OF_THE_ONE_USER
        return bool(named == self._speaker or (is_unnamed and not self._speaker))

    def _blank(self, cause: object) -> str:
        """Equal causes stay equal, and others apart, or a replay would differ."""
        return self._blanks.setdefault(str(cause), f"(forgotten {os.urandom(4).hex()})")

    def _states_with_alias(self, states: dict[str, Any]) -> dict[str, Any]:
        recorded = (rules for rules in self._knowing if rules.name in states)
        return {rules.name: self._state_with_alias(rules, states[rules.name]) for rules in recorded}

    def _state_with_alias(self, rules: AnyRules, exact: Any) -> Any:
        if rules.name == "emotion":
            return self._with_alias(exact)
        state = rules.codec.from_exact(exact)
        if not self._speaker or rules.forget(state, self._speaker) is state:
            return exact
        if isinstance(state, BondState):
            bonds = table.renamed(state.bonds, self._speaker, self._alias)
            state = msgspec.structs.replace(state, bonds=bonds)
        left = rules.forget(state, self._speaker)
        return self._where_lost(rules.codec.exact(state), rules.codec.exact(left))

    def _where_lost(self, whole: Any, left: Any) -> Any:
        """Puts the alias only where forgetting took something away, as an id can be any word."""
        if whole == left:
            return whole
        if isinstance(whole, list | tuple):
            return [self._where_lost(item, None) for item in whole]
        if not isinstance(whole, dict):
            return self._alias if whole == self._speaker else whole
        left, renamed = left if isinstance(left, dict) else {}, {}
        for key, item in whole.items():
            if key == self._speaker and key not in left:
                # A row under their name may hold it again. A dict's keys would be field names.
                is_row = isinstance(item, list | tuple)
                renamed[self._alias] = self._where_lost(item, None) if is_row else item
            else:
                renamed[key] = self._where_lost(item, left.get(key))
        return renamed
