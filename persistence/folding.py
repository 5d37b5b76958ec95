"""Text without its letter case and accents, and finding it so in unparsed JSON lines."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property

ASCII = bytes(range(128))
Span = tuple[int, int]  # of a line, without its newline
# With the vowel signs of Hebrew and Arabic. Russian's й is a letter of its own.
ACCENTS = re.compile("[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652](?<!и\u0306)")
BREVE = "\u0306"
PLAIN = re.compile(
    "[\u03b1-\u03c9\u0430-\u044f]+"
)  # small Greek and Russian letters, as they are many
STROKES = {"ı": "i", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe"}  # Unicode keeps them whole


def fold(text: str) -> str:
    """The same for every way of typing a word."""
    if text.isascii():
        return text.lower()
    text = ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    for letter, plain in STROKES.items():
        text = text.replace(letter, plain)
    return unicodedata.normalize("NFC", text)


class Block:
    """Places are those in `text`: the bytes, folded if `folded` is true."""

    def __init__(self, raw: bytes, folded: bool) -> None:
        self.raw = raw
        self.text = _folded(raw) if folded else raw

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
    if raw.isascii():
        return raw.lower()
    others = raw.translate(None, ASCII).decode(errors="ignore")
    if (small := others.casefold()) == others:
        text = raw.lower()
    else:
        text = raw.decode(errors="surrogateescape").casefold().encode(errors="surrogateescape")
    for letter in set(PLAIN.sub("", small)) - {BREVE}:
        if (plain := fold(letter)) != letter:
            text = text.replace(letter.encode(), plain.encode())
    if BREVE in small:
        text = text.replace(f"и{BREVE}".encode(), "й".encode()).replace(BREVE.encode(), b"")
    return text


def is_cased(text: str) -> bool:
    return text != text.upper()
