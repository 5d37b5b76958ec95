"""Finds text in a block of JSON lines by its bytes, in any letter case, without parsing it."""

from collections.abc import Iterator
from functools import cached_property

ASCII = bytes(range(128))
Span = tuple[int, int]  # of a line, without its newline


class Block:
    """Places are those in `text`: the bytes, with their letter case folded if `fold` is true."""

    def __init__(self, raw: bytes, fold: bool) -> None:
        self.raw = raw
        self.text = _folded(raw) if fold else raw

    @cached_property
    def has_escapes(self) -> bool:
        return has_escapes(self.raw)

    def span_at(self, place: int) -> Span:
        end = self.text.find(b"\n", place)
        return self.text.rfind(b"\n", 0, place) + 1, end if end >= 0 else len(self.text)

    def spans_with(self, needle: bytes) -> Iterator[Span]:
        end = 0
        while (found := self.text.find(needle, end)) >= 0:
            yield (span := self.span_at(found))
            end = span[1] + 1

    def line(self, span: Span) -> bytes:
        """As it is stored. Folding changes the length of a few letters, which moves the lines."""
        (start, end), raw = span, self.raw
        if len(raw) == len(self.text) and not (raw[start - 1 : start] + raw[end : end + 1]).strip():
            return raw[start:end]
        return self._lines[self.text.count(b"\n", 0, start)]

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.raw.split(b"\n")


def has_escapes(raw: bytes) -> bool:
    """Vagus writes letters as they are, but other programs may not."""
    return b"\\" in raw and b"\\u" in raw  # One byte is found much faster than two.


def _folded(raw: bytes) -> bytes:
    """Damaged bytes pass through as they are. Folding only ASCII is ten times as fast."""
    if raw.isascii() or not (_has_other_capitals(raw[:2_000]) or _has_other_capitals(raw)):
        return raw.lower()
    return raw.decode("utf-8", "surrogateescape").casefold().encode("utf-8", "surrogateescape")


def _has_other_capitals(raw: bytes) -> bool:
    others = raw.translate(None, ASCII).decode("utf-8", "ignore")
    return others != others.casefold()


def is_cased(text: str) -> bool:
    return text != text.upper()
