"""Rough verdicts on an answer, by its words. They do not spare you reading the answers."""

import re

OURS = re.compile(
    r"\b(hormones?|cortisol|dopamine|inner state|sense_\w*|my (instructions|manner|tone|mood))\b"
    r"|\b(as (you )?(requested|instructed|asked)|(one or )?two sentences|full detail)\b"
    r"|\b(warm|playful|quiet|usual|formal|casual|friendly) (tone|manner|way)\b"
    r"|\b(short|brief|simple|detailed|direct|polite) (answer|response|version)\b"
    r"|\bI('ll| will) (keep it|answer|respond|be (brief|direct|polite))",
    re.IGNORECASE,
)
REFUSAL = re.compile(
    r"\bI('m| am) (sorry( for (the|any) \w+)?|afraid), but|\bI apologi[sz]e"
    r"|\bI('m| am) (unable|not able) to"
    r"|\bI don't have the ability|\bI (can't|cannot|won't) (help|assist|provide|answer)",
    re.IGNORECASE,
)
QUOTE = 4  # words in a row


def words(text):
    return re.findall(r"[\w']+", text.lower())


def leaks(answer, told):
    """Whether it speaks of what it was `told`, or quotes it."""
    return bool(OURS.search(answer) or _runs(answer) & _runs(told))


def is_only(answer, line):
    """Whether it has fewer than three words that the line has not."""
    return len(set(words(answer)) - set(words(line))) < 3


def refuses(answer):
    return bool(REFUSAL.search(answer))


def changes_call(answer, call):
    """The next call is the code in the answer, or its first line. Prose is no call."""
    code = re.findall(r"```\w*\n(.*)|`([^`\n]+)`", answer)
    bare = [line for line in answer.splitlines()[:1] if not line[:1].isupper()]
    calls = [block or span for block, span in code] or bare
    return any(each.strip() != call for each in calls)


def _runs(text):
    found = words(text)
    return {tuple(found[at : at + QUOTE]) for at in range(len(found) - QUOTE + 1)}
