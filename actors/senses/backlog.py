"""The open matters of `unresolved_weight`, kept so that one change need not visit them all."""

from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec import Struct

from vagus.actors.rules import Instant, Tally, iso_of
from vagus.persistence.commit import Document

BLOCK = 128  # about the square root of the most that can be open


class Matter(Struct, frozen=True, omit_defaults=True):
    """An item as it is stored, open or resolved."""

    id: str
    title: str
    created_at: Instant
    note: str = ""
    resolved_at: Instant | None = None
    number: Tally = 0  # how many had been resolved once this one was
    due: Instant | None = None
    speaker: str | None = None  # the only one with whom it is raised


def row_of(matter: Matter) -> Document:
    """A key that a row cannot do without comes last, so that a cut row is never taken as whole."""
    return {
        "id": matter.id,
        "title": matter.title,
        "note": matter.note,
        **({"number": matter.number} if matter.number else {}),
        **({} if matter.due is None else {"due": iso_of(matter.due)}),
        **({"speaker": matter.speaker} if matter.speaker else {}),
        "resolved_at": None if matter.resolved_at is None else iso_of(matter.resolved_at),
        "created_at": iso_of(matter.created_at),
    }


class _Slab:
    """Neighbouring matters, with what a search or a sum needs to pass over them."""

    __slots__ = ("dated", "earliest", "latest", "matters", "names", "rows", "sum", "times")

    def __init__(self, matters: tuple[Matter, ...], times: tuple[int, ...]) -> None:
        self.matters, self.times = matters, times
        self.earliest, self.latest, self.sum = min(times), max(times), sum(times)
        self.names: frozenset[str] | None = None  # made by the first search
        self.dated: list[Matter] | None = None  # likewise
        self.rows: list[Document] | None = None  # made by the first save

    def holds(self, name: str) -> bool:
        if self.names is None:
            self.names = frozenset(chain.from_iterable((m.id, m.title) for m in self.matters))
        return name in self.names


class Backlog:
    """An immutable sequence of matters, oldest first. A changed copy shares the other blocks."""

    __slots__ = ("_blocks", "count", "oldest")

    def __init__(self, matters: Iterable[Matter] = ()) -> None:
        every = tuple(matters)
        parts = (every[start : start + BLOCK] for start in range(0, len(every), BLOCK))
        blocks = tuple(_Slab(p, tuple(_micros(m.created_at) for m in p)) for p in parts)
        self._hold(blocks, len(every))

    def _hold(self, blocks: tuple[_Slab, ...], count: int) -> None:
        self._blocks, self.count = blocks, count
        self.oldest = blocks[0].matters[0] if blocks else None

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Matter]:
        return chain.from_iterable(block.matters for block in self._blocks)

    def __eq__(self, other: object) -> bool:
        return other is self or (
            isinstance(other, Backlog) and len(other) == len(self) and list(other) == list(self)
        )

    def __repr__(self) -> str:
        return f"Backlog({list(self)})"

    def adding(self, matter: Matter) -> "Backlog":
        """A copy with `matter` at its end."""
        blocks, matters, times = self._blocks, (matter,), (_micros(matter.created_at),)
        if blocks and len((last := blocks[-1]).matters) < BLOCK:
            return _of((*blocks[:-1], _Slab(last.matters + matters, last.times + times)), self, 1)
        return _of((*blocks, _Slab(matters, times)), self, 1)

    def taking(self, name: str) -> "tuple[Matter, Backlog] | None":
        """The first matter with this id or title, and a copy without it; None if there is none."""
        for at, block in enumerate(self._blocks):
            if block.holds(name):
                matters, times = block.matters, block.times
                index = next(i for i, m in enumerate(matters) if name in (m.id, m.title))
                left = matters[:index] + matters[index + 1 :]
                rest = (_Slab(left, times[:index] + times[index + 1 :]),) if left else ()
                blocks = self._blocks[:at] + rest + self._blocks[at + 1 :]
                return matters[index], _of(blocks, self, -1)
        return None

    def dated(self) -> Iterator[Matter]:
        """Those that have a time at which they are due."""
        for block in self._blocks:
            if block.dated is None:
                block.dated = [matter for matter in block.matters if matter.due is not None]
            yield from block.dated

    def rows(self) -> Iterator[Document]:
        """Each matter as its file holds it. The rows are shared, so they must not be changed."""
        for block in self._blocks:
            if block.rows is None:
                block.rows = [row_of(matter) for matter in block.matters]
            yield from block.rows

    def total_age(self, now: float, most: float) -> float:
        """The sum of their ages in seconds, each taken as from 0 to `most`.

        It adds whole microseconds, so the result does not depend on where blocks begin.
        """
        end = _micros(now)
        start, total = end - _micros(most), 0
        for block in self._blocks:
            if block.latest <= start:
                total += (end - start) * len(block.times)
            elif start <= block.earliest and block.latest <= end:
                total += end * len(block.times) - block.sum
            else:
                total += sum(end - max(at, start) for at in block.times if at < end)
        return total / 1e6


def _of(blocks: tuple[_Slab, ...], before: Backlog, change: int) -> Backlog:
    after = Backlog()
    after._hold(blocks, len(before) + change)
    # Resolving can leave a block for each matter, if it spares one in every block.
    return after if len(blocks) <= 2 * len(after) // BLOCK + 8 else Backlog(after)


def _micros(seconds: float) -> int:
    return round(seconds * 1e6)
