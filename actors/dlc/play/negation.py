"""Tells whether a sentence denies what a trigger in it names, in English or Chinese."""

import re

REACH = 80  # characters before the trigger
_CLAUSE_END = re.compile(
    r"[,.;:!?。、…—]| - |\b(?:but|so|then|because|unless|until|just|let's|let me|and i)\b"
    r"|但|可是|不过|所以|然后|那就|就来|快来"
)
# They hold a negation, and mean yes or nothing.
_IDIOMS = re.compile(
    r"\b(?:why (?:not|don'?t|won'?t)|(?:don'?t|do not|never|won'?t|didn'?t) (?:forget|mind|worry)"
    r"|(?:can'?t|cannot|couldn'?t) (?:wait|help|resist|stop)|not only|no (?:problem|worries)"
    r"|(?:won'?t|wouldn'?t|don'?t|can'?t|shouldn'?t) (?:you|we|i)|if not|or not)\b"
    r"|(.)[不没]\1|[忍禁]不住|舍不得不|不得不|不由得|[等迫]不及|对不起|差不多|不好意思|没关系|没问题"
    r"|[特分告区性个级类]别|别[人的忘]|不要忘|不[错如妨仅但断停少久管禁]|没事|要不(?!要)"
)
_NEGATION = re.compile(
    r"\b(?:not|never|cannot|without|neither|nor|no(?: more| way| longer| need| time| $)"
    r"|refuse to|stop(?= $)|\w+n't|(?:do|does|did|wo|ca|is|would|should|could)nt)(?:\b|$)"
    r"|[不别没勿甭]|拒绝"
)
_DENIED_AFTER = re.compile(r"不[了起动到]")  # as in 喂不了, "cannot feed"


def is_negated(text: str, start: int, end: int) -> bool:
    """Whether the clause of `text[start:end]` denies it. `text` is in lower case."""
    clause = _CLAUSE_END.split(text[max(start - REACH, 0) : start].replace("’", "'"))[-1]
    return bool(_NEGATION.search(_IDIOMS.sub(" ~ ", clause)) or _DENIED_AFTER.match(text, end))
