"""Finds the chat that a request goes on from, and so which of its inputs are new.

Programs trim a history from the front, and change the system prompt at will. So the request's
inputs are slid along each kept chat, to where most of them agree.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from vagus.actors.locale import HOUR
from vagus.server.proxy.ledger import Chat, Entry, Ledger
from vagus.server.proxy.naming import Names
from vagus.server.proxy.prompt import Prompt, digest

# A chat's first message looks the same when it is swiped as when it opens another chat.
OPENING_LASTS = HOUR
PLACES_TRIED = 4  # for an input that a chat has many times, which keeps the work linear


class Overlap(NamedTuple):
    chat: Chat | None
    offset: int  # the place in the chat of the request's first input
    known: list[Entry | None]  # for each input

    @property
    def size(self) -> int:
        return sum(map(bool, self.known))


def overlap_of(ledger: Ledger, openings: list[int]) -> Overlap:
    best = Overlap(None, 0, [None] * len(openings))
    for chat in ledger.chats:  # Of equals the latest wins.
        if best.size <= len(chat.entries) and best.size < len(openings):
            found = (_at(chat, offset, openings) for offset in _offsets(chat, openings))
            best = max(best, *found, key=_fit)
    return best


def _offsets(chat: Chat, openings: list[int]) -> list[int]:
    """Those worth a look. Of equals the first wins, and that is the one with the most news."""
    kept = [entry.opening for entry in chat.entries]
    if openings[: len(kept)] == kept or (len(openings) == 1 and openings[0] == kept[0]):
        return [0]
    places = defaultdict[int, list[int]](list)
    for place, opening in enumerate(kept):
        places[opening].append(place)
    votes = Counter(
        place - number
        for number, opening in enumerate(openings)
        for place in places.get(opening, ())[-PLACES_TRIED:]
    )
    likely = sorted(votes, key=lambda offset: (votes[offset], offset))[-PLACES_TRIED:]
    return sorted({0, len(kept) + 1 - len(openings), *likely}, reverse=True)


def _at(chat: Chat, offset: int, openings: list[int]) -> Overlap:
    entries = chat.entries
    known = [
        entries[place] if 0 <= place < len(entries) and entries[place].opening == opening else None
        for place, opening in enumerate(openings, offset)
    ]
    return Overlap(chat, offset, known)


def _fit(overlap: Overlap) -> tuple[int, bool]:
    """To go on from a chat's end is likelier than to agree with another here and there."""
    chat, offset, known = overlap
    end = len(chat.entries) - offset if chat else 0
    return overlap.size, 0 < end < len(known) and all(known[:end])


def entry_of(prompt: Prompt, place: int, names: Names) -> Entry:
    """That of the latest message, before it has a line."""
    message = prompt.inputs[place]
    # A program may put other documents before the message at each try, or reuse a key for an edit.
    key = digest(names.key, message.text.rpartition("\n")[2]) if names.key else 0
    fingerprint = digest(names.speaker, str(prompt.fingerprint()))
    after = prompt.inputs[prompt.unanswered[0]].after
    return Entry(message.opening, fingerprint, digest(after) if after else 0, key)


def counted_before(
    ledger: Ledger, overlap: Overlap, prompt: Prompt, new: Entry, action: str, now: float
) -> Entry | None:
    """The entry of the latest message, if this request only asks about it again."""
    place, (chat, offset, known) = prompt.unanswered[-1], overlap
    there = known[place]
    if there and prompt.is_under_way:
        return there
    if new.key:
        return next((e for one in ledger.chats for e in one.entries if e.key == new.key), None)
    if chat is None or place + offset >= len(chat.entries):
        return None
    is_retry = action in ("swipe", "regenerate")
    if place == 0 and not is_retry and abs(now - chat.at) > OPENING_LASTS:
        return None
    last = next((entry for entry in reversed(chat.entries) if entry.fingerprint), None)
    if there is None:  # Messages before it may have been deleted.
        return last if last and _same(last, new) and last.after == new.after else None
    if not _same(there, new):
        return None
    if there.after == new.after:
        return there
    # The answer before it was trimmed away, or else edited.
    before = known[place - 1] if place else None
    fits = before.opening != new.opening if before else not (place or new.after)
    return there if there is last and chat is ledger.chats[0] and (fits or is_retry) else None


def _same(old: Entry, new: Entry) -> bool:
    return old.fingerprint == new.fingerprint


def is_side_call(ledger: Ledger, prompt: Prompt, action: str, now: float) -> bool:
    """Whether it is an extension's question, which is bare where the chat beside it is not."""
    chat = ledger.chats[0] if ledger.chats else None
    beside_play = chat and chat.is_streamed_play and abs(now - chat.at) <= OPENING_LASTS
    is_lone = prompt.is_bare or (action and len(prompt.talk) == 1)
    return bool(beside_play and is_lone and not prompt.is_streamed)
