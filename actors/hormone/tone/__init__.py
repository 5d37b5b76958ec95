"""Whether a message praises or blames the agent. In doubt, it does neither."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from vagus.actors.hormone.tone import manners, rules
from vagus.actors.hormone.tone.clauses import clauses_of
from vagus.actors.hormone.tone.kinds import Kind
from vagus.bus.errors import InputError

__all__ = ["Intent", "Tone", "read_message", "tone_of"]

Tone = Literal["praise", "blame"]

_SENTENCE_ENDS = {Kind.STOP, Kind.QUERY, Kind.BUT}
_DISTANCING = {Kind.IF, Kind.REPORT}


class Intent(NamedTuple):
    """All that a being keeps of a message's words."""

    tone: Literal["praise", "blame", "apology"] | None = None
    # "parting" is "good night"; "quiet" is "stop messaging me", and wins if a message has both.
    leave: Literal["parting", "quiet"] | None = None


def read_message(text: str, *, praise: Sequence[str] = (), blame: Sequence[str] = ()) -> Intent:
    """Read a message for its tone, and for whether the writer takes leave or asks for quiet."""
    tone = tone_of(text, praise=praise, blame=blame)
    apology = tone != "blame" and manners.apologises(text)
    return Intent("apology" if apology else tone, manners.leave(text))


def tone_of(text: str, *, praise: Sequence[str] = (), blame: Sequence[str] = ()) -> Tone | None:
    """Read an English or Chinese message as praise, blame or neither. Blame wins over praise.

    `praise` and `blame` add words or phrases in any language. They count anywhere outside a
    negation, a question, a supposition, a quotation, code or a log.

    Returns "praise", "blame" or None. Raises `InputError` for an argument of the wrong type.
    """
    if not isinstance(text, str):
        raise InputError(f"tone_of: text must be a string, not {type(text).__name__}")
    for name, words in ("praise", praise), ("blame", blame):
        is_list = isinstance(words, Sequence) and not isinstance(words, str)
        if not is_list or not all(isinstance(word, str) for word in words):
            raise InputError(f"tone_of: {name} must be a list of strings")
    evidence = _Evidence()
    for clause, end in clauses_of(text, praise, blame):
        if clause:
            evidence.add_clause(rules.simplified(clause), end)
        evidence.end_clause(end)
        if end is Kind.COLON and Kind.REPORT in clause:
            break  # "Translate this:" makes all the rest someone else's words.
    return evidence.tone()


class _Evidence:
    """What the clauses so far add up to."""

    def __init__(self) -> None:
        self.accused = False
        self.disapproved = False
        self.apologised = False  # An apology takes back a bare "wrong".
        self.praised = False
        self.retracted = False  # Sarcasm, bad news or a "but" takes back any praise.
        self.ambiguous = False  # The praise is a bare "great", which may turn out to be sarcasm.
        self.new_subject = False  # "It" and a bare "great" no longer mean the agent's work.
        self.requested = False  # After a request, "thanks" is only a sign-off.
        self.good_news = False
        self.distanced = False  # The rest of this sentence is supposed or reported.

    def tone(self) -> Tone | None:
        if self.accused or (self.disapproved and not self.apologised):
            return "blame"
        return "praise" if self.praised and not self.retracted else None

    def end_clause(self, end: Kind) -> None:
        if end in _SENTENCE_ENDS:
            self.distanced = False
        self.retracted |= end is Kind.BUT and self.praised
        self.requested |= end is Kind.COLON

    def add_clause(self, clause: list[Kind], end: Kind) -> None:
        question = rules.asks(clause, end)
        asks_for_more = question or rules.requests(clause)
        approval = set() if question or end is Kind.ELLIPSIS else rules.approval(clause)
        if not self.distanced and Kind.IF not in clause:
            self._add_blame(clause, question)
            self._add_user_words(clause, question)
            self._add_praise(approval)
        good_news = not asks_for_more and rules.affirms(clause, Kind.WORKS)
        if self.ambiguous and not approval:
            self.retracted |= not (asks_for_more or good_news)
            self.ambiguous = False
        self.retracted |= Kind.SOUR in clause or rules.tells_of_trouble(clause)
        self.apologised |= Kind.SORRY in clause
        self.good_news |= good_news
        self.requested |= asks_for_more or Kind.REPORT in clause
        self.new_subject |= not approval and rules.brings_up_a_subject(clause)
        self.distanced |= not _DISTANCING.isdisjoint(clause)

    def _add_blame(self, clause: list[Kind], question: bool) -> None:
        self.accused |= rules.accuses(clause, question=question)
        self.disapproved |= not self.new_subject and rules.disapproves(clause, question=question)

    def _add_user_words(self, clause: list[Kind], question: bool) -> None:
        if not question and Kind.REPORT not in clause:
            self.accused |= rules.affirms(clause, Kind.USER_BLAME)
            self.praised |= rules.affirms(clause, Kind.USER_PRAISE)

    def _add_praise(self, approval: set[Kind]) -> None:
        if not approval or self.requested:
            return
        to_the_agent = Kind.PRAISE in approval or Kind.YOU in approval
        if to_the_agent or not self.new_subject or (self.good_news and Kind.THANKS in approval):
            self.ambiguous = approval == {Kind.WRY} and (self.ambiguous or not self.praised)
            self.praised = True
