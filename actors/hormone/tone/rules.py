"""What one clause says, judged by the kinds of its phrases."""

from itertools import dropwhile, takewhile

from vagus.actors.hormone.tone.kinds import Kind

_SUBJECT = {Kind.THIS, Kind.YOU, Kind.BE, Kind.STILL, Kind.AGAIN, Kind.WHY}
_APPROVAL = {Kind.GOOD, Kind.WRY, Kind.THANKS, Kind.PRAISE}
_VERDICT = _SUBJECT | _APPROVAL | {Kind.NOT, Kind.RIGHT, Kind.WORKS, Kind.BAD, Kind.FAILS}
_TROUBLE = {Kind.BAD, Kind.FAILS, Kind.FAULT, Kind.STILL, Kind.WHY}
_DEEDS = {Kind.FAULT, Kind.HARM, Kind.BAD}


def simplified(clause: list[Kind]) -> list[Kind]:
    """Read "your parser" as "you", and drop an object that stands between "you" and the verb."""
    if clause[:1] == [Kind.YOUR]:
        noun = {Kind.OTHER, Kind.THIS, Kind.REQUEST, Kind.REPORT}  # "your fix", "your reply"
        return [Kind.YOU, *dropwhile(noun.__contains__, clause[1:])]
    subject, rest = _split(clause)
    if Kind.YOU in subject and rest[:1] == [Kind.OBJECT] and rest[-1] in _DEEDS:
        return [*subject, rest[-1]]
    return clause


def asks(clause: list[Kind], end: Kind) -> bool:
    """Whether it is a question, with its mark or without."""
    inverted = clause[0] is Kind.BE and not _APPROVAL.issuperset(clause[1:2])
    return end is Kind.QUERY or inverted or Kind.ASK in clause


def requests(clause: list[Kind]) -> bool:
    """Whether it tells the agent to do something."""
    if clause[0] in {Kind.REQUEST, Kind.OBJECT, Kind.HARM, Kind.REPORT}:
        return True
    return clause[-1] is Kind.REQUEST and not _TROUBLE.intersection(clause)


def brings_up_a_subject(clause: list[Kind]) -> bool:
    """Whether a later "it" may mean something other than the agent's last turn."""
    return not _VERDICT.issuperset(clause) and _APPROVAL.isdisjoint(clause[:1])


def tells_of_trouble(clause: list[Kind]) -> bool:
    """Whether it is bad news, beside which kind words are manners or sarcasm."""
    if requests(clause) or clause[0] in {Kind.THANKS, Kind.PRAISE}:
        return False
    if Kind.NOT in clause:  # "no errors" is good news, "it does not open" is not
        return _TROUBLE.isdisjoint(clause[clause.index(Kind.NOT) :][:2])
    return not _TROUBLE.isdisjoint(clause) or Kind.HARM in clause


def accuses(clause: list[Kind], *, question: bool) -> bool:
    """Whether it blames the agent outright, whatever came before."""
    subject, rest = _split(clause)
    if not rest:
        return False
    if rest[0] is Kind.BLAME:
        return True
    if Kind.YOU not in subject or (question and Kind.WHY not in subject):
        return False
    if rest[0] is Kind.HARM:
        return Kind.WHY in subject or Kind.AGAIN in clause
    if rest[0] is Kind.FAULT:
        return subject[-1] is not Kind.THIS
    return rest == [Kind.FAILS] or disapproves(clause, question=question)


def disapproves(clause: list[Kind], *, question: bool) -> bool:
    """Whether all of it is a bad verdict, such as "that's wrong" or "still broken"."""
    subject, rest = _split(clause)
    if question and not (Kind.WHY in subject and {Kind.AGAIN, Kind.YOU} & set(subject)):
        return False
    if not rest or not _VERDICT.issuperset(rest):
        return False
    if rest[0] is Kind.NOT:
        if rest[1:2] == [Kind.THIS] and len(rest) > 2:  # "no that's wrong"
            return rest[2] is Kind.BAD or rest[2:4] == [Kind.NOT, Kind.RIGHT]
        # Without a subject, "not great" may be how the writer feels.
        negated = {Kind.RIGHT, Kind.GOOD, Kind.WRY} if subject else {Kind.RIGHT}
        return len(rest) > 1 and rest[1] in negated
    if rest[0] is Kind.FAILS:
        return Kind.STILL in subject
    return rest[0] is Kind.BAD or (rest[0] is Kind.FAULT and Kind.AGAIN in subject)


def approval(clause: list[Kind]) -> set[Kind]:
    """The kinds of its good verdict, with YOU if that is its subject. Empty if it has none."""
    head = list(takewhile(_VERDICT.__contains__, clause))
    kinds, tail = set(head), clause[len(head) :]
    if kinds & (_TROUBLE | {Kind.NOT}):
        return set()
    if kinds.isdisjoint(_APPROVAL):
        return {Kind.GOOD} if clause == [Kind.THIS, Kind.WORKS] else set()
    if tail:  # "perfect squares", but "thanks for the fix" and "great, go on" without its comma
        if _gives_reason(head, tail):
            return kinds | {Kind.PRAISE}
        if tail[0] is not Kind.REQUEST or len(tail) == 1:
            return set()
    return kinds


def affirms(clause: list[Kind], kind: Kind) -> bool:
    """Whether it has a phrase of this kind with no negation before it."""
    return kind in clause and Kind.NOT not in clause[: clause.index(kind)]


def _gives_reason(head: list[Kind], tail: list[Kind]) -> bool:
    if tail[0] in {Kind.ABOUT, Kind.YOUR}:
        return Kind.THANKS in head or Kind.PRAISE in head
    return head[-2:] == [Kind.THANKS, Kind.YOU]  # Chinese needs no "for": "谢谢你陪我"


def _split(clause: list[Kind]) -> tuple[list[Kind], list[Kind]]:
    subject = list(takewhile(_SUBJECT.__contains__, clause))
    return subject, clause[len(subject) :]
