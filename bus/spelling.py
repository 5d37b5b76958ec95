"""Finds the name that someone meant to type."""

import re
from collections.abc import Iterable

LONGEST = 100  # characters that are compared
LISTED = 30  # names in one message


def meant(word: str, known: Iterable[str]) -> str | None:
    """The name that `word` misspells, or the only one that it abbreviates. Else None."""
    typed, names = _plain(word), {name: _plain(name) for name in known}
    for slips, shortest in enumerate((1, 3, 8)):  # In a short name, two slips make another word.
        for name, plain in names.items():
            is_long = max(len(typed), len(plain)) >= shortest
            if is_long and _within(typed, plain, slips) and not _is_other_word(typed, plain):
                return name
    longer = [name for name, plain in names.items() if f"_{typed}" in f"_{plain}"]
    return longer[0] if len(longer) == 1 and len(typed) >= 3 else None


def nearest(word: str, known: Iterable[str], otherwise: str | None = None) -> str:
    """The end of a message about a wrong name: the one meant, or `otherwise`, or the choices."""
    names = list(known)
    if name := meant(word, names):
        return f" (did you mean {name}?)"
    if otherwise is not None or not names:
        return otherwise or ""
    return f"; try one of {', '.join(names[:LISTED])}{', ...' if names[LISTED:] else ''}"


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name[:LONGEST].casefold()).strip("_")


def _is_other_word(a: str, b: str) -> bool:
    """Whether they differ by two slips in a short last word, as `sense_mood` and `sense_bond`."""
    (head, _, last), (other_head, _, other_last) = a.rpartition("_"), b.rpartition("_")
    is_short = max(len(last), len(other_last)) <= 4
    return head == other_head and is_short and not _within(last, other_last, 1)


def _within(a: str, b: str, slips: int) -> bool:
    """Whether so many insertions, deletions, replacements or swaps turn `a` into `b`."""
    if a == b or not slips or abs(len(a) - len(b)) > slips:
        return a == b
    while a[:1] == b[:1]:
        a, b = a[1:], b[1:]
    rests = [(a[1:], b), (a, b[1:]), (a[1:], b[1:])]
    if a[:2] == b[:2][::-1]:
        rests.append((a[2:], b[2:]))
    return any(_within(x, y, slips - 1) for x, y in rests)
