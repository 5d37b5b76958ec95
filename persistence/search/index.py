"""An inverted index of a chatlog, built at its first search and kept in this process alone.

Each use first compares it with the store. What was appended is added, and after any other change
it is built again. So it needs no word from another process, and leaves no copy on a disk.
"""

import re
import threading
from array import array
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from weakref import WeakKeyDictionary

from msgspec import Struct

from vagus.persistence.commit import Document, Line
from vagus.persistence.documents import parse
from vagus.persistence.folding import fold
from vagus.persistence.logs import Logs, encode_line, warn_of_damage
from vagus.persistence.memory import day_files, day_of, with_id
from vagus.persistence.search.terms import Stems, split
from vagus.persistence.search.weight import salience_of, time_of
from vagus.persistence.store import Store, read_each

KEPT_ENTRIES = 200_000  # in the indexes of one habitat or being; the last one used always stays
INDEX_COST = 50  # what an empty index counts as, in entries
USUAL_ROLES = ("user", "assistant", "memory", "system")
SIGNED = re.compile(r"-\d")
Owner = str | None  # a speaker; "" for the one unnamed user, and None for nobody


class Row(Struct, gc=False):
    id: str
    line: bytes
    day: str
    time: float
    owner: Owner
    session: str | None
    salience: float
    length: int  # in terms
    wording: int  # the same for all entries in the same words
    phrase: int  # and this if they have one owner too
    asks: bool
    runs: str  # its text in scripts that have no spaces

    def entry(self) -> Document:
        return with_id(parse(self.line) or {}, self.day)


def owner_of(entry: Document) -> Owner:
    if "speaker" not in entry:
        return None
    speaker = entry["speaker"]
    return speaker if isinstance(speaker, str) else "" if speaker is None else f"\0{speaker}"


def wording_of(folded: str, words: Sequence[str], runs: Sequence[str]) -> int:
    return hash((*words, *runs, "-" in folded and bool(SIGNED.search(folded))))


class Index:
    """Entries go by their numbers, which are their places in `rows`: the oldest first."""

    def __init__(self, folder: str, stemmer: str) -> None:
        self.stemmer, self.folder = stemmer, folder
        self.lock = threading.Lock()
        self._clear()

    def _clear(self) -> None:
        self.rows: list[Row] = []
        self.owners = Counter[Owner]()
        self.repeats = Counter[int]()  # by phrase
        self.length = 0
        self._postings: dict[str, array[int]] = defaultdict(partial(array, "I"))
        self._stems = Stems(self.stemmer)
        self._sizes: dict[str, int] = {}
        self._tail = b""  # the last line of the last file
        self._lines: set[bytes] = set()
        self._unfiled: set[bytes] = set()

    def with_stem(self, stem: str) -> dict[int, int]:
        """How often each entry has it, by number and in order."""
        return Counter(self._postings.get(stem, ()))

    def with_piece(self, piece: str) -> dict[int, int]:
        """Only single characters are indexed, as their pairs are too many."""
        numbers, rows = min((self._postings.get(one, ()) for one in piece), key=len), self.rows
        if len(piece) == 1:
            return Counter(numbers)
        return {n: rows[n].runs.count(piece) for n in numbers if piece in rows[n].runs}

    def with_ids(self, ids: Collection[str]) -> list[Row]:
        return [row for row in self.rows if row.id in ids] if ids else []

    def catch_up(self, store: Store, waiting: Sequence[Line]) -> None:
        """`waiting` has the lines that were committed, and may not be in the store yet."""
        own = (one for one in waiting if not one.unique and one.path.startswith(self.folder))
        lines = {encode_line(one.value)[:-1]: one.path for one in own}
        paths = day_files(store, self.folder)
        if not (self._read_on(store, paths) and self._unfiled <= lines.keys()):
            self._clear()
            self._read_on(store, paths)
        for line, path in lines.items():
            if line not in self._lines and self._add(line, day_of(path)):
                self._unfiled.add(line)

    def _read_on(self, store: Store, paths: list[str]) -> bool:
        """False if the files that were read before have changed but by growing at the end."""
        known = list(self._sizes)
        if paths[: len(known)] != known or any(store.size(p) != self._sizes[p] for p in known[:-1]):
            return False
        for path in known[-1:]:
            start = self._sizes[path] - len(self._tail)
            data = store.read(path, start) or b""
            if data != self._tail:
                if not (data.startswith(self._tail) and self._tail[-1:] in (b"", b"\n")):
                    return False
                self._add_file(path, data[len(self._tail) :], path == paths[-1])
        for path, data in read_each(store, paths[len(known) :]):
            self._tail = b""
            self._add_file(path, data, path == paths[-1])
        return True

    def _add_file(self, path: str, data: bytes, is_last: bool) -> None:
        day, is_damaged = day_of(path), False
        if is_last and parse(rest := data.rpartition(b"\n")[2]) is None:
            data = data.removesuffix(rest)  # A checkpoint may be appending it just now.
        for line in data.split(b"\n"):
            if line in self._unfiled:
                self._unfiled.remove(line)
            elif line.strip() and not self._add(line, day):
                is_damaged = True
        self._sizes[path] = self._sizes.get(path, 0) + len(data)
        self._tail = data[data.rfind(b"\n", 0, -1) + 1 :] or self._tail
        if is_damaged:
            warn_of_damage(path)

    def _add(self, line: bytes, day: str) -> bool:
        if (entry := parse(line)) is None:
            return False
        folded, owner = fold(str(entry.get("content") or "")), owner_of(entry)
        words, runs = split(folded)
        phrase = hash((wording := wording_of(folded, words, runs), owner))
        role = None if entry.get("role") in USUAL_ROLES else entry.get("role")
        if role or owner:  # A question often names who said it.
            names, more = split(fold(f"{role or ''} {owner or ''}"))
            words, runs = words + names, runs + more
        terms = [*map(self._stems.__getitem__, words), *"".join(runs)]
        number, postings, session = len(self.rows), self._postings, entry.get("session")
        for term in terms:
            postings[term].append(number)
        self.rows.append(
            Row(
                str(with_id(entry, day)["id"]),
                line,
                day,
                time_of(entry),
                owner,
                session if isinstance(session, str) else None,
                salience_of(entry),
                len(terms),
                wording,
                phrase,
                "?" in folded,
                " ".join(runs),
            )
        )
        self.owners[owner] += 1
        self.repeats[phrase] += 1
        self.length += len(terms)
        self._lines.add(line)
        return True


class _Indexes:
    """Those of one being or habitat. Threads share it, and the least used make way."""

    def __init__(self) -> None:
        self._kept = OrderedDict[Hashable, tuple[Index, int]]()  # with what each costs
        self._cost = 0

    def take(self, being: str, folder: str, stemmer: str) -> Index:
        return self._kept.setdefault((being, folder, stemmer), (Index(folder, stemmer), 0))[0]

    def keep(self, being: str, index: Index) -> None:
        key, cost = (being, index.folder, index.stemmer), len(index.rows) + INDEX_COST
        self._cost += cost - self._kept.pop(key, (index, 0))[1]
        self._kept[key] = index, cost
        while self._cost > KEPT_ENTRIES and len(self._kept) > 1:
            self._cost -= self._kept.popitem(last=False)[1][1]


_by_holder = WeakKeyDictionary[object, _Indexes]()
_lock = threading.Lock()


@contextmanager
def index_of(logs: Logs, folder: str, stemmer: str) -> Iterator[Index]:
    """That of the chatlog in `folder`, up to date and this thread's alone."""
    with _lock:
        indexes = _by_holder.setdefault(logs.holder, _Indexes())
        index = indexes.take(logs.being, folder, stemmer)
    with index.lock:
        index.catch_up(logs.store, logs.waiting())
        with _lock:
            indexes.keep(logs.being, index)
        yield index
