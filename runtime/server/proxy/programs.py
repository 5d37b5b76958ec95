"""Tells what a person wrote from what their chat program wrote in the user's role."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from vagus.server.proxy.naming import Names

# How SillyTavern's own prompts begin, which its post-processing makes paragraphs of the user's.
# An errand asks for something other than a reply: to continue, to impersonate or to summarise.
OWN_PARAGRAPH = re.compile(
    r"(?:\A|\n\n)(?:(?P<errand>\[Continue (?:your last|the following) message"
    r"|\[Write your next reply from the point of view"
    r"|\[?(?:Ignore previous instructions|Pause your roleplay)\. Summarize the most important)"
    r"|\[Start a new (?:group )?[Cc]hat[.\]]|\[Write the next reply only as )"
)
REPLIES = {"normal", "swipe", "regenerate"}  # the actions that ask for a reply to the user
ERRANDS = {"continue", "impersonate", "quiet"}
LABEL = re.compile(r"(?:\A|\n\n)([^\s:][^\n:]{0,59}): ")
# Open WebUI begins its own prompts so. One quotes the chat, or puts documents before a message.
TASK, QUOTED_CHAT = "### Task:", "</chat_history>"
CONTEXT = re.compile(r".*</(?:context|user_query)>(?=\s*+\S)", re.DOTALL)


def is_background(text: str) -> bool:
    """Whether a request that begins so is about a chat, and no part of it."""
    own = OWN_PARAGRAPH.match(text)
    return bool(own and own["errand"]) or (text.startswith(TASK) and QUOTED_CHAT in text)


def own_words(text: str) -> tuple[int, int, bool]:
    """Where the person's words begin and end in a user's message, and whether an errand follows."""
    context = CONTEXT.match(text) if "</context>" in text else None
    start, end, errand = context.end() if context else 0, len(text), False
    for own in OWN_PARAGRAPH.finditer(text, start) if "[" in text or "Summarize" in text else ():
        if own.start() == 0 and not own["errand"] and "\n\n" in text:  # it stands before them
            start = text.index("\n\n")
        else:
            end, errand = min(end, own.start()), errand or bool(own["errand"])
    return min(start, end), end, errand


def split_transcript(text: str, names: Names) -> Iterator[tuple[str, int, int]]:
    """The role, start and end of each message, if `text` is a whole chat as "Name: words"."""
    labels = list(LABEL.finditer(text))
    user, character = _two_sides([label[1].casefold() for label in labels], names, text)
    kept = [label for label in labels if label[1].casefold() in (user, character)]
    if not user or (kept[0].start() == 0 and len(kept) < 3):  # one message that opens with a name
        return
    for label, following in pairwise([*kept, None]):
        if label:
            role = "user" if label[1].casefold() == user else "assistant"
            yield role, label.end(), following.start() if following else len(text)


def _two_sides(labels: list[str], names: Names, text: str) -> tuple[str, str]:
    """The user's label and the character's. One that was not named is the most frequent."""
    counts = Counter(reversed(labels))  # Of equals the latest wins, as a card has labels too.
    user, character = (
        name if name in counts else ""
        for name in (names.speaker.casefold(), names.being.casefold())
    )
    others = [name for name, _ in counts.most_common() if name not in (user, character)]
    if user or character:
        other = others[0] if others else ""
        return user or other, character or other
    if len(others) < 2 or counts[others[0]] < 2:
        return "", ""
    last = next(label for label in reversed(labels) if label in others[:2])
    sides = last, others[others[0] == last]
    return sides[::-1] if own_words(text)[2] else sides  # An errand follows the character's words.
