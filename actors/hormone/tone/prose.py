"""A message's own words, without its code, quotations and pasted logs.

No pattern here can fail after scanning past the place where it could next start, so all are linear.
"""

import re
from collections.abc import Iterator

from vagus.actors.hormone.tone.chinese import TRADITIONAL

_EDGE_CHARS = 5_000  # The middle of longer prose is a pasted document, and is slow to read.
_OMITTED = " _ "  # This unlisted word shows the rules that a part of the clause is missing.

_PLAIN = str.maketrans(
    {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}  # full-width ASCII
    | {pair[0]: pair[1] for pair in TRADITIONAL.split()}
    | dict.fromkeys("“”„«»「」『』《》", '"')
    | dict.fromkeys("‘’´", "'")
    | dict.fromkeys("\ufeff\u200b\ufe0f", "")
    | {"\xa0": " ", "：": ": ", "。": ". ", "、": ",", "…": "...", "—": " - ", "–": " - "}
)
_APOSTROPHE = re.compile(r"(?<=[a-z])'(?=[a-z])")
_FENCED = re.compile(r"(```|~~~(?=[a-z]{0,20}\r?\n)).*?(?:\1|\Z)", re.DOTALL)
_TAGGED = re.compile(r"<([a-z][\w-]{0,30}+)[^<>]{0,200}>.*?(?:</\1>|\Z)", re.DOTALL)
_QUOTED = re.compile(r"""`[^`\n]*`?|"[^"]*"?|'[^'\n]*'""")
_MACHINE_LINE = re.compile(
    r"""
    \ {4} | \t | \ {0,3} (?:
        [$#|{}\[@] | // | /\* | \*\ @ | --\S | \+(?!1) | -\ {2} | e\ {3} | \d{4}[-/]\d | \d\d:\d\d
        | (?:traceback|npm|info|debug|warn|warning|fatal)\b
    )
    | .*(?:[{};]$|\ =\ |==|=>)
    """,
    re.VERBOSE,
)
_LETTER = r"[0-9_a-z\xc0-\u052f]"  # Latin, Greek and Cyrillic; other scripts go by character
_TOKEN = re.compile(rf"{_LETTER}++(?:[-./:@]++{_LETTER}++)*+|\.\.+|\n|\S")


def split_phrase(phrase: str) -> list[str]:
    """Split a phrase that is already in lower case and simplified characters."""
    return _TOKEN.findall(phrase)


def tokens_of_phrase(phrase: str) -> list[str]:
    """Split a user's phrase as `tokens_of_message` would split it in a message."""
    return split_phrase(_plain(phrase).strip())


def tokens_of_message(text: str) -> list[str]:
    """The words, Chinese characters and marks that the writer says in their own voice."""
    text = _FENCED.sub(_OMITTED, _plain(text))
    text = _TAGGED.sub(_OMITTED, text)
    text = _QUOTED.sub(_OMITTED, text)
    text = "\n".join(_own_lines(text))
    if len(text) > 2 * _EDGE_CHARS:
        text = text[:_EDGE_CHARS] + _OMITTED + text[-_EDGE_CHARS:]
    return _TOKEN.findall(text)


def _plain(text: str) -> str:
    return _APOSTROPHE.sub("", text.translate(_PLAIN).casefold().replace("**", ""))


def _own_lines(text: str) -> Iterator[str]:
    """Leave out what looks pasted, and what a colon introduces: a line's end or a paragraph."""
    introduced = pasting = False
    for line in map(str.rstrip, text.strip().splitlines()):
        if not line:
            pasting = False
        elif introduced or pasting:
            introduced, pasting = False, True
        elif line.lstrip().startswith(">"):
            continue  # A reply's quotation is what "that" refers to, and no new subject.
        elif _MACHINE_LINE.match(line):
            yield _OMITTED
        else:
            introduced = line.endswith(":")
            lead, colon, _ = line.partition(": ")
            # Like a colon, a bullet opens a list, and kind words in a list are its data.
            yield (": " if lead.lstrip().startswith(("- ", "* ", "• ")) else "") + lead + colon
