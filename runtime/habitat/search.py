"""Finds beings by a part of their id.

The ids are compared here, since neither database folds the case of more than ASCII: SQLite
cannot, and PostgreSQL does not in the ids' collation.
"""

from collections.abc import Callable
from unicodedata import normalize

BATCH = 20_000  # ids in one read
# Turkish pairs I with ı and İ with i, so the four count as one letter.
DOTLESS_I, DOTTED_I = "\u0131", "i\u0307"


def ids_containing(
    read: Callable[[str | None, int], list[str]], text: str, after: str | None, limit: int
) -> list[str]:
    """`read` gives so many of the sorted ids, from after one."""
    if not text:
        return read(after, limit)
    wanted, found = _folded(text), list[str]()
    while len(found) < limit and (batch := read(after, BATCH)):
        found += [being for being in batch if wanted in _folded(being)]
        after = batch[-1]
    return found[:limit]


def _folded(text: str) -> str:
    return normalize("NFKC", text).casefold().replace(DOTTED_I, "i").replace(DOTLESS_I, "i")
