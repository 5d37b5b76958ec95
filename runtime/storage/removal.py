"""Takes one entry out of a memory, and out of every copy that the being keeps of it."""

from collections.abc import Callable, Iterable

import msgspec

from vagus.actors.dlc.play.memory import SUMMARY_CHARS
from vagus.core.engine import Engine
from vagus.persistence import documents, told
from vagus.persistence.commit import Document
from vagus.persistence.memory import CHATLOG, TIMELINE, day_files, day_of, log_path, with_id
from vagus.persistence.store import Store, read_each
from vagus.storage.forgetting import DAMAGED_COPY, DRAFT, paths_of, rewrite, without_entries

Test = Callable[[Document], bool]


def remove(home: str, entry_id: str, may_go: Test, engine: Engine, store: Store) -> bool:
    """Whether there was such an entry. It blocks, and is for `Runner.erase`.

    The copies go first, so that after a failure the entry is there to be removed again.
    """
    quoted, found = _spelling(entry_id), dict[str, list[Document]]()

    def is_it(path: str) -> Test:
        return lambda e: str(with_id(e, day_of(path))["id"]) == entry_id and may_go(e)

    for path, data in read_each(store, day_files(store, log_path(home, CHATLOG))):
        # One that stores no id is known by its day.
        may_have = quoted in data or entry_id.startswith(day_of(path).replace("-", ""))
        if may_have and (entries := list(filter(is_it(path), _entries(data)))):
            found[path] = entries
    if not found:
        return False
    gone = [entry for entries in found.values() for entry in entries]
    texts = {text for entry in gone if (text := str(entry.get("content") or ""))}
    engine.keys = without_entries(engine.keys, *(b'"%b"' % _spelling(text) for text in texts))
    _from_strays(store, home, texts)
    _without(store, log_path(home, TIMELINE), lambda slot: any(_sums_up(slot, e) for e in gone))
    marks = [f"{told.FOLDER}/{name}" for name in store.names(told.FOLDER)]
    for path in [path for path, data in read_each(store, marks) if quoted in data]:
        _without(store, path, lambda line: line.get("id") == entry_id)
    for path in found:
        _without(store, path, is_it(path))
    engine.dirty |= engine.memory_bit | engine.keys_bit
    return True


def _entries(data: bytes) -> Iterable[Document]:
    return filter(None, map(documents.parse, data.splitlines()))


def _without(store: Store, path: str, goes: Test) -> None:
    def change(line: bytes) -> bytes:
        return b"" if (entry := documents.parse(line)) and goes(entry) else line

    rewrite(store, path, store.read(path) or b"", change)


def _sums_up(slot: Document, entry: Document) -> bool:
    """A card sums its hour up in the first words of the last command and its answer."""
    words = str(entry.get("content") or "").partition("\n")[0][: SUMMARY_CHARS // 10]
    summary = str(slot.get("summary"))
    return slot.get("ts") == entry.get("ts") and bool(words) and words in summary


def _from_strays(store: Store, home: str, texts: set[str]) -> None:
    """Files that a crash left half written, or that were set aside as damaged."""
    needles = [_spelling(text) for text in texts]
    for path in paths_of(store, [home]):
        is_stray = DRAFT.fullmatch(path) or DAMAGED_COPY.fullmatch(path)
        if is_stray and any(map((store.read(path) or b"").__contains__, needles)):
            store.delete(path)


def _spelling(text: str) -> bytes:
    return msgspec.json.encode(text)[1:-1]
