"""What one clause says, judged by the kinds of its phrases.

A rule is a regular expression over the names of kinds, and is matched at a clause's start.
"""

from collections.abc import Iterator
from enum import IntEnum, auto
from functools import lru_cache

from vagus.actors.hormone.tone.kinds import Kind, compiled


class Sign(IntEnum):
    """Something that a clause does. `evidence.py` adds up the signs of a message."""

    THANKS = auto()  # "thanks", which may be only a sign-off
    CREDITS = auto()  # "thanks for the link"
    PRAISES = auto()  # "good catch"
    APPROVES = auto()  # "that's neat", where "that" may be anything
    EXCLAIMS = auto()  # a bare "great", which may turn out to be sarcasm
    GOOD_NEWS = auto()
    TROUBLE = auto()
    BAD_NEWS = auto()
    SOUR = auto()

    ACCUSES = auto()  # "you broke it"
    DISAPPROVES = auto()  # "that's wrong", where "that" may be anything
    AIMS = auto()  # names the agent or its work, or has words that can only be meant for it
    CURSES = auto()
    SIGHS = auto()
    REFUSES = auto()  # "no"
    DECLINES = auto()  # "no", "I'm good"
    RECALLS = auto()  # "I asked for"
    HOLDS_TO = auto()  # "you said"
    RECOUNTS = auto()  # "you put it in the wiki"
    HARMED = auto()  # "you deleted it"
    CHALLENGES = auto()  # "why did you"
    UNDOES = auto()
    PERSISTS = auto()  # "still", "again"
    NEGATES = auto()
    ADDRESSES = auto()  # has "you" in it, or gives an order
    JOKES = auto()

    ASKS = auto()
    REQUESTS = auto()
    NEW_SUBJECT = auto()  # a later "it" may mean something other than the agent's last turn
    OF_WORK = auto()  # "the diff", which a later "it" then means
    OF_OTHERS = auto()
    SUPPOSES = auto()  # the rest of the sentence too
    REPORTS = auto()  # likewise

    OWNS_UP = auto()
    SORRY = auto()
    REGRETS = auto()
    PARTS = auto()
    HUSHES = auto()
    IS_BUSY = auto()  # "I'm busy until Friday"


# Groups of kinds, for use between brackets.
_NOUN = "OTHER PAST ING WORK REQUEST REPORT MISHAP"
_NEGATION = "NO NOT DIDNT"
_SUBJECT = "THIS WORK YOU BE STILL AGAIN WHY"
_KIND = "GOOD WRY APPROVES THANKS PRAISE"
_UNKIND = "BAD INSULT SCORN"
_VERDICT = f"{_SUBJECT} {_KIND} {_UNKIND} {_NEGATION} RIGHT WORKS FAILS SORRY"
_DEED = "PAST HARM FAULT WRECK"

_YOU = "NO* [THIS WHY STILL AGAIN]* BE? YOU [YOU BE STILL AGAIN WHY]*"
_YOURS = f"NO* [THIS BE]* YOUR [{_NOUN} THIS ABOUT]{{0,5}} [BE STILL AGAIN]*"
_WELL = f"[THIS WORK YOU BE AGAIN RIGHT WORKS {_KIND}]*"  # nothing in it takes praise back
_THEN = "($ | [PLEASE REQUEST] . | ME | THIS BE)"  # a next clause that has lost its comma

# These hold in any clause.
_ALWAYS = {
    Sign.SOUR: ".* SOUR",
    Sign.OWNS_UP: ".* [OOPS SORRY REGRET]",
    Sign.NEGATES: f".* [{_NEGATION}]",
    Sign.PERSISTS: ".* [STILL AGAIN]",
    Sign.OF_WORK: ".* [YOUR WORK]",
    Sign.AIMS: ".* [YOU YOUR WORK BLAME ASKED CLAIMED USER_BLAME] | [NO PLEASE]* QUIT",
    Sign.OF_OTHERS: "THEY",
    Sign.ADDRESSES: ".* [YOU YOUR CLAIMED] | NO* [PLEASE REQUEST QUIT UNDO NOT HARM WHY]",
    Sign.REFUSES: "NO (?! [FAILS BAD])",
    Sign.DECLINES: "NO+ $ | .* DECLINE",
    Sign.UNDOES: ".* UNDO",
}
# These hold in the writer's own voice, in a question too.
_SAID = {
    Sign.ACCUSES: f"""
        [{_SUBJECT} NO ME PLEASE]* BLAME | .* BLAME $
        | [NO PLEASE YOU]* QUIT [ING HARM FAULT WRECK]
        | NO* (YOU WHY | WHY [BE DIDNT NOT]* YOU) [BE STILL AGAIN]*
          ((OBJECT .*)? [HARM FAULT WRECK {_UNKIND}] | AGAIN . | .* AGAIN $)
        | NO* WHY (DIDNT YOU | BE YOU [NOT DIDNT])
        | NO* (WHY AGAIN | AGAIN WHY) [BAD FAULT]
        | NO* [YOU BE]* INSULT+ $ | [^THEY ME]* YOU BE? BAD* INSULT $ | THIS DIDNT .* INSULT $
    """,
    Sign.CHALLENGES: "NO* (WHY [BE DIDNT NOT]* YOU | YOU WHY)",
    Sign.HARMED: f"(?! BE) {_YOU} HARM",
    Sign.RECALLS: "[NO THIS BE]* ASKED",
    Sign.HOLDS_TO: "[NO ME]* CLAIMED",
    Sign.HUSHES: """
        [NO PLEASE YOU SORRY THANKS UNTIL]* (OTHER+ UNTIL)? QUIET
        ($ | [UNTIL AGAIN ABOUT IF ME PLEASE THANKS QUIET] | OTHER $)
    """,
}
# These hold in a statement in the writer's own voice.
_STATED = {
    Sign.ACCUSES: f"""
        {_YOU} ((OBJECT .*)? FAULT | [{_UNKIND}] | FAILS $)
        | {_YOU} (DIDNT [^{_UNKIND} FAULT WRECK] | NOT [GOOD WRY RIGHT] $ | OBJECT .* [BAD WRECK])
        | NO* YOU (BE? AGAIN [ING HARM] | STILL NOT . | [{_DEED}] .{{0,3}} BAD | HARM .* AGAIN $)
        | .* YOU [BE STILL AGAIN]* WRECK
        | {_YOURS} ([{_UNKIND} FAILS FAULT WRECK] | [NOT DIDNT] [GOOD WRY RIGHT WORKS APPROVES])
        | {_YOURS} [^{_NEGATION}]{{0,4}} BAD $
        | [^THEY ME {_NEGATION} PLEASE REQUEST]* SCORN
        | [^{_NEGATION}]* USER_BLAME
    """,
    Sign.DISAPPROVES: f"""
        (NO+ (?= THIS | $))? [{_SUBJECT}]*
        ([{_UNKIND}] | [{_NEGATION}] BE? RIGHT | AGAIN [FAULT WRECK]) [{_VERDICT}]* $
        | NO* [{_SUBJECT}]+ [NOT DIDNT] [GOOD WRY APPROVES] [{_VERDICT}]* $
        | NO* [{_SUBJECT}]* STILL [{_SUBJECT}]* FAILS [{_VERDICT} ABOUT]* $
    """,
    Sign.RECOUNTS: f"{_YOU} ([{_DEED}] | NOT ING) | .* YOU [FAULT DIDNT]",
    Sign.THANKS: f"(?! [PLEASE REQUEST] [^THANKS]) [^REPORT]* (?<! [{_NEGATION}]) THANKS",
    Sign.CREDITS: f"""
        (?! [PLEASE REQUEST]) .* (?<! [{_NEGATION}]) (THANKS [ABOUT YOU] . | CREDIT)
    """,
    Sign.PRAISES: f"""
        [ME NO]? {_WELL} PRAISE {_WELL} ({_THEN} | [ABOUT ING YOUR THEY UNTIL] | OTHER $)
        | [^THEY PLEASE REQUEST {_NEGATION}]* YOU BE? [GOOD WRY APPROVES PRAISE] {_WELL}
          ({_THEN} | ABOUT)
        | {_YOURS} [GOOD WRY APPROVES PRAISE] {_WELL} ({_THEN} | ABOUT)
        | [THIS BE]* [GOOD WRY]+ WORK {_WELL} ({_THEN} | ABOUT) | THIS GOOD REQUEST $
        | (?! [PLEASE REQUEST]) [^THEY ME ASK {_NEGATION}]* APPROVES {_WELL} ({_THEN} | ABOUT)
        | [THIS]? WORK+ BE [GOOD WRY] {_WELL} $
        | LIKE (YOUR | THIS? [GOOD OTHER]? WORK | (ASK | THIS) YOU | YOU $)
        | [^{_NEGATION}]* USER_PRAISE
    """,
    Sign.APPROVES: f"""
        {_WELL} (GOOD | [THIS BE WORKS] WRY | WRY WRY) {_WELL} {_THEN}
        | THIS WORKS $ | LIKE THIS $
    """,
    Sign.EXCLAIMS: f"WRY {_WELL} {_THEN}",
    Sign.GOOD_NEWS: f"[^{_NEGATION}]* WORKS",
    Sign.TROUBLE: f"""
        [^ME {_NEGATION} {_KIND} WORKS]* [BAD SCORN FAILS WRECK STILL] (?! .* WORKS)
        | THIS [NOT DIDNT] (?! .* BAD) | [^ME]* [NOT DIDNT] WORKS
    """,
    Sign.BAD_NEWS: f"[^{_KIND} WORKS]* [MISHAP AGAIN HARM] | THEY",
    Sign.SORRY: "ME? SORRY+ (YOU | ABOUT THIS | AGAIN | OTHER)? $",
    Sign.REGRETS: "[^THEY]* REGRET (?! .? THEY)",
    Sign.PARTS: f"""
        ([{_KIND} ME PARTING WORK SORRY]* | .* THANKS .*) PARTING
        [{_KIND} PARTING YOU UNTIL]* (THEY? OTHER)? $
    """,
    Sign.IS_BUSY: "ME OTHER* (BE? BUSY [^THEY]{0,3} UNTIL | UNTIL OTHER* BUSY $) | BUSY UNTIL",
}
_QUESTION = f"(?! .* [THANKS CREDIT]) (BE [^{_KIND}] | ASK | [^THIS ME]* ASK OTHER* $)"
_REQUEST = "NO* [PLEASE REQUEST OBJECT HARM UNDO] | [^BAD FAILS STILL THANKS]* PLEASE"
_ON_TOPIC = f"[{_VERDICT} OOPS UNDO]* $ | [{_KIND} YOU YOUR]"
_DISTANCING = "IF | (?<! [YOUR THIS GOOD BAD ABOUT]) REPORT"  # "your draft" reports nothing
_UNLISTED = Kind.OTHER + Kind.PAST + Kind.ING
_ASIDES = {Kind.CURSE: Sign.CURSES, Kind.SIGH: Sign.SIGHS, Kind.JOKE: Sign.JOKES}


@lru_cache(maxsize=4096)  # Clauses differ far less in their kinds than in their words.
def signs_of(clause: str, end: Kind, distanced: Sign | None) -> frozenset[Sign]:
    """What a clause does. `distanced` is the supposition or report that it goes on with."""
    signs = {sign for aside, sign in _ASIDES.items() if aside in clause and not distanced}
    for aside in _ASIDES:
        clause = clause.replace(aside, "")
    if clause.startswith((Kind.ME, Kind.THEY)) and Kind.YOU not in clause:
        signs.discard(Sign.CURSES)  # venting
    if clause:
        signs.update(_signs(clause, end, distanced))
    return frozenset(signs)


def _signs(clause: str, end: Kind, distanced: Sign | None) -> Iterator[Sign]:
    question = end is Kind.QUERY or _fits(clause, _QUESTION)
    request = _fits(clause, _REQUEST)
    own = "" if distanced else _own_part(clause)
    if distanced is Sign.SUPPOSES and clause == Kind.THANKS:
        own = clause  # "Might do that, thanks"
    found = {*_matching(clause, _ALWAYS), *_matching(own, _SAID)}
    if not question:
        found.update(_matching(own, _STATED))
    if request:
        found -= {Sign.TROUBLE, Sign.BAD_NEWS, Sign.GOOD_NEWS}
    if end is Kind.ELLIPSIS:
        found.discard(Sign.EXCLAIMS)
    yield from found
    if end is Kind.QUERY:
        yield Sign.ASKS
    if request:
        yield Sign.REQUESTS
    if distanced:
        yield distanced
    elif own != clause:
        yield Sign.REPORTS if Kind.REPORT in clause else Sign.SUPPOSES
    if not _fits(clause, _ON_TOPIC):
        yield Sign.NEW_SUBJECT


def _own_part(clause: str) -> str:
    """The clause as far as the word that supposes or reports the rest."""
    if Kind.IF_BEFORE in clause:
        return ""
    found = compiled(_DISTANCING, Kind).search(clause)
    return clause[: found.start()] + Kind.OTHER * 2 if found else clause


def _matching(clause: str, rules: dict[Sign, str]) -> list[Sign]:
    if not clause.strip(_UNLISTED):
        return []
    return [sign for sign, rule in rules.items() if _fits(clause, rule)]


def _fits(clause: str, rule: str) -> bool:
    return compiled(rule, Kind).match(clause) is not None
