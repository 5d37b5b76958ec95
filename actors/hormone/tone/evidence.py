"""What the clauses of a message add up to."""

from collections.abc import Callable, Iterable
from typing import Literal

from vagus.actors.hormone.tone.clauses import Clause
from vagus.actors.hormone.tone.kinds import Kind
from vagus.actors.hormone.tone.rules import Sign, signs_of

# None of these blames by itself, but a message whose hints add up to `_ENOUGH` does.
_HINTS = {
    Sign.CURSES: 5,
    Sign.RECALLS: 4,
    Sign.HARMED: 4,
    Sign.SIGHS: 3,
    Sign.RECOUNTS: 2,
    Sign.CHALLENGES: 3,
    Sign.HOLDS_TO: 3,
    Sign.UNDOES: 3,
    Sign.REFUSES: 2,
    Sign.PERSISTS: 1,
    Sign.NEGATES: 1,
    Sign.TROUBLE: 1,
    Sign.ADDRESSES: 1,
    Sign.OF_OTHERS: -2,
}
_ENOUGH = 6
_OPENING_CLAUSES = 10  # Any long text has some hints, so only those at its start count.
_SIGN_OFF_CLAUSES = 2  # "Thanks" this soon after a request is only manners.
_RAISED_VOICE = 3  # the most that capitals and marks can add
_SENTENCE_ENDS = {Kind.STOP, Kind.LINE, Kind.QUERY, Kind.BUT, Kind.ELLIPSIS}
_APPROVAL = frozenset({Sign.THANKS, Sign.CREDITS, Sign.PRAISES, Sign.APPROVES, Sign.EXCLAIMS})
_REPROACH = frozenset(
    {Sign.ACCUSES, Sign.DISAPPROVES, Sign.RECALLS, Sign.HOLDS_TO, Sign.HARMED, Sign.CHALLENGES}
)
_DISTANCING = frozenset({Sign.SUPPOSES, Sign.REPORTS})
_NAMES = {Kind.OTHER, Kind.OTHER * 2, Kind.PAST, Kind.ING}


class Evidence:
    """The signs in a message, read clause by clause."""

    def __init__(self, clauses: Iterable[Clause]) -> None:
        self._signs: set[Sign] = set()
        self._opening: set[Sign] = set()  # those of the first clauses, if there are more
        self._clauses = 0
        self._disapproved = False
        self._aimed = False  # whether a reproach is plainly meant for the agent
        self._praise: Sign | None = None  # the surest praise that still stands
        self._praised_at = 0
        self._asked_at = -_SIGN_OFF_CLAUSES
        self._sorry_alone = True
        self._previous: frozenset[Sign] = frozenset()
        distanced: Sign | None = None
        quoting = False
        for clause, end in clauses:
            if quoting:  # The rest of a line after a colon is an example or a log.
                quoting = end is not Kind.LINE
                continue
            if end is Kind.COLON and not self._clauses and clause in _NAMES:
                self._clauses = 1  # "Robin:" only says who speaks.
                continue
            if clause:
                signs = signs_of(clause, end, distanced)
                self._add(signs)
                distanced = next(iter(signs & _DISTANCING), None)
            if end in _SENTENCE_ENDS:
                distanced = None
            if end is Kind.BUT and self._clauses == self._praised_at:
                self._praise = None
            elif end in _SENTENCE_ENDS and self._praise is Sign.THANKS:
                self._praised_at = 0  # "Thanks, but" declines, while "Thanks! But" has thanked.
            if end is Kind.COLON:
                if Kind.REPORT in clause:
                    break  # "Translate this:" makes all the rest someone else's words.
                quoting = True

    def tone(
        self, loudness: Callable[[], int], *, personal: bool
    ) -> Literal["praise", "blame"] | None:
        """Blame wins over praise. `loudness` is asked only when it could decide.

        In a `personal` message, a verdict with no subject is on the writer's own life.
        """
        signs = self._signs
        praised = (self._praise is not None or Sign.CREDITS in signs) and Sign.SOUR not in signs
        if personal and self._praise is Sign.EXCLAIMS:
            praised = praised and Sign.CREDITS in signs
        if Sign.JOKES not in signs and (self._aimed or not personal):
            if Sign.ACCUSES in signs or (self._disapproved and Sign.OWNS_UP not in signs):
                return "blame"
            if not praised and Sign.OWNS_UP not in signs and self._hints_at_blame(loudness):
                return "blame"
        return "praise" if praised else None

    def apologises(self) -> bool:
        return Sign.REGRETS in self._signs or (Sign.SORRY in self._signs and self._sorry_alone)

    def leave(self, says_how_long: bool) -> Literal["parting", "quiet"] | None:
        if Sign.HUSHES in self._signs or (Sign.IS_BUSY in self._signs and not says_how_long):
            return "quiet"
        return "parting" if Sign.PARTS in self._signs else None

    def _hints_at_blame(self, loudness: Callable[[], int]) -> bool:
        signs = self._opening or self._signs
        if signs == {Sign.CURSES}:
            return True
        if signs.isdisjoint({Sign.ADDRESSES, Sign.RECALLS, Sign.REFUSES}):
            return False  # venting
        weights = [_HINTS[sign] for sign in signs if sign in _HINTS]
        if max(weights) < 2:
            return False
        total = sum(weights)
        return total >= _ENOUGH or total + min(loudness(), _RAISED_VOICE) >= _ENOUGH

    def _add(self, signs: frozenset[Sign]) -> None:
        self._clauses += 1
        earlier = self._signs
        if Sign.REQUESTS in signs or Sign.ASKS in signs:
            self._asked_at = self._clauses
        if Sign.DISAPPROVES in signs and Sign.NEW_SUBJECT not in earlier:
            self._disapproved = True
        if Sign.AIMS in signs and not signs.isdisjoint(_REPROACH):
            self._aimed = True
        if Sign.SORRY not in signs and not signs.isdisjoint({Sign.NEW_SUBJECT, Sign.ASKS}):
            self._sorry_alone &= Sign.PARTS in signs
        if not signs.isdisjoint(_APPROVAL):
            self._add_praise(signs)
            signs -= {Sign.NEW_SUBJECT}
        elif self._praise and self._takes_praise_back(signs):
            self._praise = None
        earlier |= signs - {Sign.REFUSES} if self._clauses > 2 else signs
        if self._clauses == _OPENING_CLAUSES:
            self._opening = set(earlier)
        self._previous = signs

    def _add_praise(self, signs: frozenset[Sign]) -> None:
        earlier = self._signs
        if Sign.PRAISES in signs:
            praise = Sign.PRAISES
        elif Sign.THANKS in signs:
            signs_off = self._clauses - self._asked_at <= _SIGN_OFF_CLAUSES
            if Sign.DECLINES in self._previous or (signs_off and Sign.GOOD_NEWS not in earlier):
                return
            praise = Sign.THANKS
        elif Sign.CREDITS in signs or (
            Sign.NEW_SUBJECT in earlier and earlier.isdisjoint({Sign.GOOD_NEWS, Sign.OF_WORK})
        ):
            return
        else:
            praise = Sign.APPROVES if Sign.APPROVES in signs or self._praise else Sign.EXCLAIMS
        if self._praise is None or self._praise is Sign.EXCLAIMS:
            self._praise, self._praised_at = praise, self._clauses
        elif praise is Sign.PRAISES:
            self._praised_at = 0  # Praise that is said twice outlasts a "but".

    def _takes_praise_back(self, signs: frozenset[Sign]) -> bool:
        """Beside bad news, kind words are manners or sarcasm."""
        if not self._praised_at or self._clauses != self._praised_at + 1:
            return False
        return Sign.TROUBLE in signs or (self._praise is Sign.EXCLAIMS and Sign.BAD_NEWS in signs)
