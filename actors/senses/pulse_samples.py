"""The pulse's samples of the last day, kept small.

A day of samples as objects would be most of a being's memory, so they are packed into bytes. A
sample is *blank* if no file had changed before it. With no workspace every sample is blank, so the
newest blank samples, as far back as they lie a period apart, are only counted. Copying a day of
rows for each new one would be most of a tick, so the latest few wait apart: see `Samples.tidy`.
"""

import struct
from collections.abc import Iterator, Sequence
from itertools import starmap

from msgspec import Struct
from msgspec.structs import astuple, replace

from vagus.actors.locale import DAY

SampleRow = tuple[float, float, float, bool]  # time, activity, quiet minutes, rebuilt
ROW = struct.Struct("<ddd?")
TIME = struct.Struct("<d17x")  # the time of a row alone
SIZE = ROW.size
MOST_APART = 32 * SIZE


class Samples(Struct, frozen=True, gc=False, array_like=True, eq=False):
    """Samples, oldest first. The same samples taken at the same period always compare equal."""

    packed: bytes = b""
    blanks: int = 0  # how many blank samples follow the packed ones
    end: float = 0.0  # the time of the last of those
    period: int = 0  # the seconds between two of them
    rebuilt: bytes = b""  # a bit for each, with the newest as the lowest
    # Only where there are no blank ones:
    expired: int = 0  # how many bytes at the start of `packed` are over a day old
    latest: bytes = b""  # the rows that follow `packed`

    @classmethod
    def of(cls, rows: Sequence[SampleRow], period: int) -> "Samples":
        """Returns `rows`, all of them, as samples that go on being taken each `period`."""
        blanks = bits = 0
        for at, activity, quiet, rebuilt in reversed(rows):
            if activity or quiet or at != rows[-1][0] - blanks * period:
                break
            bits |= rebuilt << blanks
            blanks += 1
        packed = b"".join(ROW.pack(*row) for row in rows[: len(rows) - blanks])
        return cls(packed, blanks, rows[-1][0], period, _bytes(bits)) if blanks else cls(packed)

    def tidy(self) -> "Samples":
        """Returns the same samples with no row expired or apart, as they are stored."""
        return Samples(self.packed[self.expired :] + self.latest) if self.latest else self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Samples) and astuple(self.tidy()) == astuple(other.tidy())

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __bool__(self) -> bool:
        return bool(self.packed or self.blanks)

    def rows(self) -> Iterator[SampleRow]:
        """Yields every sample."""
        yield from ROW.iter_unpack(self.tidy().packed)
        yield from self._blank_rows(self.blanks)

    def extent(self) -> tuple[int, float]:
        """Returns how many samples there are, and the seconds from the first to the last."""
        packed, blanks = self.packed, self.blanks
        if not packed:
            return blanks, (blanks - 1) * self.period if blanks else 0.0
        rows = (len(packed) - self.expired + len(self.latest)) // SIZE
        last = self.end if blanks else TIME.unpack_from(self.latest or packed, -SIZE)[0]
        return rows + blanks, last - TIME.unpack_from(packed, self.expired)[0]

    def shifted(self, seconds: float) -> "Samples":
        """Returns the samples with every time moved by `seconds`."""
        tidy = self.tidy()
        packed = b"".join(ROW.pack(at + seconds, *row) for at, *row in ROW.iter_unpack(tidy.packed))
        return replace(tidy, packed=packed, end=self.end + seconds if self.blanks else 0.0)

    def with_row(self, at: float, activity: float, quiet: float, rebuilt: bool) -> "Samples":
        """Returns the day that ends with this sample, which is not blank."""
        row, horizon, packed = ROW.pack(at, activity, quiet, rebuilt), at - DAY, self.packed
        if not self.blanks and len(self.latest) < MOST_APART:
            for start in range(self.expired, len(packed), SIZE):
                if TIME.unpack_from(packed, start)[0] > horizon:
                    return Samples(packed, 0, 0.0, 0, b"", start, self.latest + row)
        packed, blanks = self._after(horizon)
        return Samples(packed + self._packed_blanks(blanks) + row)

    def with_blanks(self, count: int, end: float, period: int, rebuilt: bool) -> "Samples":
        """Returns the day that ends with `count` blank samples, the last of them at `end`."""
        packed, blanks = self._after(end - DAY)
        if blanks and (self.period != period or self.end != end - count * period):
            packed, blanks = packed + self._packed_blanks(blanks), 0
        if not packed and not blanks:
            count = min(count, -int(-DAY // period))
        bits = (int.from_bytes(self.rebuilt) & (1 << blanks) - 1) << count
        if rebuilt:
            bits |= (1 << count) - 1
        return Samples(packed, blanks + count, end, period, _bytes(bits))

    def _after(self, horizon: float) -> tuple[bytes, int]:
        """The packed samples and the number of blank ones, from the first after `horizon` on."""
        if self.packed:
            start, packed = 0, self.tidy().packed
            for (at,) in TIME.iter_unpack(packed):
                if at > horizon:
                    return packed[start:], self.blanks
                start += SIZE
        if not self.blanks or self.end <= horizon:
            return b"", 0
        return b"", min(self.blanks, -int((horizon - self.end) // self.period))

    def _blank_rows(self, count: int) -> Iterator[SampleRow]:
        bits = int.from_bytes(self.rebuilt)
        for age in reversed(range(count)):
            yield self.end - age * self.period, 0.0, 0.0, bool(bits >> age & 1)

    def _packed_blanks(self, count: int) -> bytes:
        return b"".join(starmap(ROW.pack, self._blank_rows(count))) if count else b""


def _bytes(bits: int) -> bytes:
    return bits.to_bytes((bits.bit_length() + 7) // 8)
