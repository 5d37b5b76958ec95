"""Apologies, partings and requests for quiet."""

import re
from typing import Literal

from vagus.actors.hormone.tone.prose import tokens_of_message

_APOLOGY = re.compile(
    r"\b(?:sorry|apologi[sz]e)(?: ,)? (?:i was (?:so )?(?:rude|unfair|harsh|mean)|for being)"
    r"|^(?:im (?:so )?sorry|i apologi[sz]e|forgive me)\W*$|对 不 起|我 不 该"
)
_PARTING = re.compile(r"\b(?:good ?night|(?:talk|see you) tomorrow)\b|晚 安|明 天 见")
_QUIET = re.compile(
    r"(?<!dont )\b(?:stop (?:messaging|texting) me|leave me alone|im busy until)\b"
    r"|别 (?:再 )?(?:给 我 发 消 息|烦 我|打 扰 我)"
)


def apologises(text: str) -> bool:
    return _APOLOGY.search(" ".join(tokens_of_message(text))) is not None


def leave(text: str) -> Literal["parting", "quiet"] | None:
    words = " ".join(tokens_of_message(text))
    return "quiet" if _QUIET.search(words) else "parting" if _PARTING.search(words) else None
