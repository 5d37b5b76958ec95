"""Finds text in a block of JSON lines by its bytes, in any letter case, without parsing it."""

from collections.abc import Iterator
from functools import cached_property

import stringzilla

Span = tuple[int, int]  # of a line, without its newline


class Block:
    """Places are those in `text`: the bytes, with their letter case folded if `fold` is true."""

    def __init__(self, raw: bytes, fold: bool) -> None:
        self.raw = raw
        # Damaged bytes pass through as they are. Checking for them would cost three scans.
        self.text: bytes = stringzilla.utf8_uncased_fold(raw) if fold else raw

    @cached_property
    def has_escapes(self) -> bool:
        """Vagus writes letters as they are, but other programs may not."""
        return has(self.raw, b"\\u")

    def span_at(self, place: int) -> Span:
        end = self.text.find(b"\n", place)
        return self.text.rfind(b"\n", 0, place) + 1, end if end >= 0 else len(self.text)

    def spans_with(self, needle: bytes) -> Iterator[Span]:
        end = 0
        while (found := stringzilla.find(self.text, needle, end)) >= 0:
            yield (span := self.span_at(found))
            end = span[1] + 1

    def line(self, span: Span) -> bytes:
        """As it is stored. Folding changes the length of a few letters, which moves the lines."""
        (start, end), raw = span, self.raw
        if len(raw) == len(self.text) and not (raw[start - 1 : start] + raw[end : end + 1]).strip():
            return raw[start:end]
        return self._lines[stringzilla.count(self.text, b"\n", 0, start) if start else 0]

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.raw.split(b"\n")


def has(data: bytes, needle: bytes) -> bool:
    """Like `in`, at many times the speed."""
    return bool(stringzilla.find(data, needle) >= 0)


def is_cased(text: str) -> bool:
    return text != text.upper()
