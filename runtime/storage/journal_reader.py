"""Reads the journal's files, past any damage. It takes no lock and changes nothing."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from vagus.actors.locale import DAY, Locale, Phrase
from vagus.bus.errors import InputError
from vagus.core.records import Entry, Gap, Keyframe, Shift
from vagus.persistence.documents import BOM, FORMAT_VERSION
from vagus.persistence.store import Store
from vagus.storage.editions import as_lived
from vagus.storage.journal import JournalFile, format_of

LONGEST_PAGE = 2 * DAY  # a time past this is damage, and living up to it could take years

DAMAGED = Phrase(
    "The journal is damaged: {count} line(s) of {path} cannot be read, from line {line}.",
    "日志已损坏：{path} 从第 {line} 行起有 {count} 行无法读取。",
)
MISSING = Phrase(
    "The journal is damaged: a part is missing before {path}.",
    "日志已损坏：{path} 之前缺了一部分。",
)
NEWER = Phrase(
    "The journal's file {path} is from a newer Vagus, and is left out.",
    "日志文件 {path} 来自更新版本的 Vagus，已跳过。",
)
NO_JOURNAL = Phrase(
    "There is no journal, so only the stored state is known.",
    "没有日志，只能依据已保存的状态。",
)
SWITCHED_OFF = Phrase(
    "The journal is switched off (journal.enabled), so only the stored state is known.",
    "日志已关闭（journal.enabled），只能依据已保存的状态。",
)
_decode = msgspec.json.Decoder(Entry).decode


class Damage(NamedTuple):
    kind: Phrase
    path: str
    line: int = 1
    lines: int = 1

    def told(self, locale: Locale) -> str:
        return locale.say(self.kind).format(path=self.path, line=self.line, count=self.lines)


class Page(NamedTuple):
    """What one file holds. If it `follows`, the pages before lead to its keyframe."""

    path: str
    at: float
    keyframe: Keyframe | None
    follows: bool
    entries: list[Entry]


def read_pages(
    store: Store, journal_files: Iterable[JournalFile], damage: list[Damage]
) -> Iterator[Page]:
    """Adds to `damage` as it goes."""
    expected, whole = None, False
    for file in journal_files:
        if (data := store.read(file.path)) is None:  # pruned just now
            continue
        if expected not in (None, file.number):
            damage.append(Damage(MISSING, file.path))
            whole = False
        expected = file.number + 1
        if format_of(data) > FORMAT_VERSION:
            damage.append(Damage(NEWER, file.path))
            whole = False
            continue
        at, keyframe, entries, unread = _parse(data, file.start)
        if unread:
            damage.append(Damage(DAMAGED, file.path, unread[0], len(unread)))
        yield Page(file.path, at, keyframe, whole and bool(keyframe and keyframe.follows), entries)
        whole = not unread


def keyframe_of(store: Store, file: JournalFile) -> Keyframe | None:
    first_line = (store.read(file.path) or b"").partition(b"\n")[0]
    return None if format_of(first_line) > FORMAT_VERSION else _parse(first_line, file.start)[1]


def _parse(data: bytes, start: float) -> tuple[float, Keyframe | None, list[Entry], list[int]]:
    keyframe, earliest, woke = None, start - 1, None
    entries: list[Entry] = []
    unread = []
    for number, line in enumerate(data.removeprefix(BOM).splitlines(), 1):
        try:
            at, record = entry = _decode(line)
        except (ValueError, RecursionError, InputError):
            if line.strip():
                unread.append(number)
            continue
        if not earliest <= at <= earliest + LONGEST_PAGE and at != woke:
            unread.append(number)
        elif type(record) is not Keyframe:
            entries.append(entry)
            if type(record) is Shift:
                earliest += record.seconds
            elif type(record) is Gap:  # what waking does is written before the next file begins
                woke = record.until
        elif keyframe or entries:
            unread.append(number)
        else:
            start, keyframe = at, as_lived(record)
    return start, keyframe, entries, unread or ([] if keyframe else [1])


def covering(journal_files: Sequence[JournalFile], start: float, end: float) -> list[JournalFile]:
    """The files that lead from `start` to `end`, or as near as they go without a clock set back."""
    chosen: list[JournalFile] = []
    for file in reversed(journal_files):
        if chosen and (chosen[-1].start < start or file.start > chosen[-1].start):
            break
        if file.start <= end:
            chosen.append(file)
    return chosen[::-1]
