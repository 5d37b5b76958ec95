"""A lorebook's regular expressions. Strangers write them, so their size and time are bounded."""

import logging
import re
from math import prod
from time import monotonic
from typing import TYPE_CHECKING

from vagus.bus import limits

if TYPE_CHECKING:
    from regex import Pattern

PATTERN_SECONDS, LOOK_UP_SECONDS = 0.05, 1.0
_CLASS_OR_ESCAPE = re.compile(r"\[(?:\\.|[^\]\\])*+\]|\\.", re.DOTALL)
_CODE_POINT = re.compile(r"\\[ux]\{([0-9a-fA-F]{1,6})\}|\\.", re.DOTALL)
_ASCII_ONLY = {rf"\{letter}": rf"(?a:\{letter})" for letter in "bBwWdD"}
_REPEAT = re.compile(r"(?=([)}]?)(?:\{(\d+)|\+))")
_VERBOSE = re.compile(r"\(\?\w*x")
log = logging.getLogger("vagus")


def steps_of(source: str) -> int:
    """An upper bound on the size of a compiled pattern, in which required repeats are written out.

    Any repeated group may hold the others, so those multiply.
    """
    if len(source) > limits.NAME_CHARS:
        return limits.PATTERN_STEPS + 1
    repeats = [(of_group, int(least or 1)) for of_group, least in _REPEAT.findall(source)]
    flat = len(source) + sum(least for _, least in repeats)
    return flat * prod(least + 1 for of_group, least in repeats if of_group)


def compiled(source: str, flags: str) -> "Pattern[str]":
    """Reads JavaScript's spelling, and its flags `i`, `m` and `s`. Raises `ValueError`."""
    import regex

    if _VERBOSE.search(source):  # Its spaces could hide a repeat from `steps_of`.
        raise ValueError("there is no flag x")
    source = _CODE_POINT.sub(lambda m: rf"\U{m[1]:0>8}" if m[1] else m[0], source)
    # In JavaScript only ASCII makes words, so `\blamp\b` is found between Chinese characters.
    source = _CLASS_OR_ESCAPE.sub(lambda m: _ASCII_ONLY.get(m[0], m[0]), source)
    modes = "".join(f"(?{mode})" for mode in "ims" if mode in flags)
    try:
        return regex.compile(modes + source, regex.VERSION0, cache_pattern=False)
    except Exception as error:  # It has more ways to refuse a pattern than `regex.error`.
        raise ValueError(getattr(error, "msg", "it is not valid")) from None


class Matcher:
    """Tries patterns for one look-up. One that runs out of time counts as not found."""

    def __init__(self) -> None:
        self._deadline = monotonic() + LOOK_UP_SECONDS

    def finds(self, pattern: "Pattern[str]", text: str) -> bool:
        if monotonic() > self._deadline:
            return False
        try:
            # It keeps the GIL, as its timeout counts the processor time of all threads.
            return pattern.search(text, timeout=PATTERN_SECONDS, concurrent=False) is not None
        except TimeoutError:
            log.warning("the lorebook's pattern %.60r took too long", pattern.pattern)
            return False
