"""Whether a message praises or blames the agent, apologises or takes leave. In doubt, none."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from vagus.actors.hormone.tone.clauses import clauses_of
from vagus.actors.hormone.tone.evidence import Evidence
from vagus.actors.hormone.tone.kinds import Kind
from vagus.actors.hormone.tone.lexicon import lexicon_for, own_words
from vagus.actors.hormone.tone.prose import prose_of
from vagus.bus.errors import InputError

__all__ = ["Intent", "Tone", "read_message", "tone_of"]

Tone = Literal["praise", "blame"]

# Capitals raise the voice only in these words. In others they are a name, or mere emphasis.
_SHOUTED = {Kind.NO, Kind.QUIT, Kind.STILL, Kind.AGAIN, Kind.WHY, Kind.YOU, Kind.CURSE}
_OPENING_CHARS = 500


class Intent(NamedTuple):
    """All that a being keeps of a message's words."""

    tone: Literal["praise", "blame", "apology"] | None = None
    # "parting" is "good night"; "quiet" is "stop messaging me", and wins if a message has both.
    leave: Literal["parting", "quiet"] | None = None


def read_message(text: str, *, praise: Sequence[str] = (), blame: Sequence[str] = ()) -> Intent:
    """Read a message for its tone, and for whether the writer takes leave or asks for quiet.

    Blame wins over an apology, and an apology over praise. The arguments are those of `tone_of`.
    """
    evidence = _evidence(text, praise, blame)
    tone = evidence.tone(lambda: _loudness(text))
    apology = tone != "blame" and evidence.apologises()
    return Intent("apology" if apology else tone, evidence.leave())


def tone_of(text: str, *, praise: Sequence[str] = (), blame: Sequence[str] = ()) -> Tone | None:
    """Read a message as praise, blame or neither. Blame wins over praise.

    `praise` and `blame` add words or phrases in any language. They count anywhere outside a
    negation, a question, a supposition, a quotation, code or a log.

    Returns "praise", "blame" or None. Raises `InputError` for an argument of the wrong type.
    """
    return _evidence(text, praise, blame).tone(lambda: _loudness(text))


def _evidence(text: str, praise: Sequence[str], blame: Sequence[str]) -> Evidence:
    if not isinstance(text, str):
        raise InputError(f"tone_of: text must be a string, not {type(text).__name__}")
    for name, words in ("praise", praise), ("blame", blame):
        is_list = isinstance(words, Sequence) and not isinstance(words, str)
        if not is_list or not all(isinstance(word, str) for word in words):
            raise InputError(f"tone_of: {name} must be a list of strings")
    lexicon = lexicon_for(text)
    tokens = lexicon.tokens(prose_of(lexicon.plain(text)))
    own = own_words(lexicon, tuple(praise), tuple(blame))
    return Evidence(clauses_of(lexicon.kinds(tokens, own)))


def _loudness(text: str) -> int:
    """How far the writer raises their voice: 2 for capitals, and 1 or 2 for marks."""
    text = text[:_OPENING_CHARS]
    lexicon = lexicon_for(text)
    words = [] if text.isupper() else re.findall(r"\w\w+", text)  # Caps lock stresses nothing.
    capitals = " , ".join(word for word in words if word.isupper())
    shouts = not _SHOUTED.isdisjoint(lexicon.kinds(lexicon.tokens(lexicon.plain(capitals)), {}))
    marks = lexicon.plain(text).replace("?", "!")
    return 2 * shouts + ("!!" in marks) + ("!!" in marks or "!" in text or "！" in text)
