"""The parts that a word or phrase can play in a message."""

import re
from enum import StrEnum, auto
from functools import cache


class Role(StrEnum):
    """A role that is the same in every language, so that one set of rules serves them all.

    Each value is one letter, so a clause is a string and a rule is a regular expression.
    """

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[str]) -> str:
        letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
        return (letters + "àáâãäåæçèéêëìíîïðñòóôõöøùúûü")[count]


@cache
def compiled(rule: str, roles: type[Role]) -> re.Pattern[str]:
    """A regular expression that is written with the names of roles, and spaced freely."""
    return re.compile("".join(re.sub("[A-Z_]{2,}", lambda name: roles[name[0]], rule).split()))


class Kind(Role):
    """A language's file lists its phrases under these names, in the table `[phrases]`."""

    OTHER = auto()  # unlisted words, and idioms that only look like a verdict: "no thanks"
    PAST = auto()  # any verb in the past tense
    ING = auto()  # any verb that is under way
    FILLER = auto()  # changes nothing: "really"

    THIS = auto()  # the agent's last turn, unless the message has brought up something else
    WORK = auto()  # what an agent makes: "answer", "fix"
    YOU = auto()
    YOUR = auto()
    ME = auto()
    THEY = auto()  # other people, and the writer's own things: "she", "my"
    BE = auto()
    NO = auto()  # an answer, or a negation
    NOT = auto()
    NOT_AFTER = auto()  # negates the phrase before it: "じゃない"
    DIDNT = auto()  # a negation in the past
    STILL = auto()
    AGAIN = auto()
    WHY = auto()
    OBJECT = auto()  # puts the object before its verb: "把"
    ABOUT = auto()  # leads from praise to its reason: "for"

    GOOD = auto()
    WRY = auto()  # good, but often said of bad news: "great"
    APPROVES = auto()  # good, and said of work even when that is named: "looks great"
    LIKE = auto()  # praises if the agent or its work follows: "I love"
    RIGHT = auto()  # mere agreement, though its negation blames: "correct"
    WORKS = auto()  # good news
    THANKS = auto()
    CREDIT = auto()  # thanks for whatever follows: "I appreciate the"
    PRAISE = auto()  # needs no subject: "well done"

    BAD = auto()
    INSULT = auto()  # a name to call someone: "idiot"
    SCORN = auto()  # bad, and said of work even when that is named: "looks awful"
    FAILS = auto()  # what a bug report says: "crashes"
    MISHAP = auto()  # bad news from life, which makes "great" sarcastic: "cancelled"
    WRECK = auto()  # blames after "you", anywhere in a clause: "broke"
    FAULT = auto()  # blames when the clause starts with "you": "misunderstood"
    HARM = auto()  # blames after "you" with "why" or "again": "deleted"
    BLAME = auto()  # needs no subject, and may be a question: "how many times do I have to"
    ASKED = auto()  # recalls an order: "I asked for"
    CLAIMED = auto()  # recalls a promise: "you said"
    QUIT = auto()  # "stop"
    UNDO = auto()  # "put it back"

    # Asides colour the whole message, and are no part of their clause.
    CURSE = auto()  # "wtf"
    SIGH = auto()  # "ugh"
    JOKE = auto()  # "lol", "just curious"

    ASK = auto()
    PLEASE = auto()
    REQUEST = auto()  # a verb that gives an order when it comes first
    IF = auto()  # the rest of the sentence is only supposed
    IF_BEFORE = auto()  # its whole clause is only supposed: "的话"
    REPORT = auto()  # the rest of the sentence is someone else's words
    SOUR = auto()  # sarcasm, or thanks in advance
    DECLINE = auto()  # makes a "thanks" after it mere manners: "I'm good"

    OOPS = auto()  # the writer owns a slip: "my bad"
    SORRY = auto()  # an apology if it stands alone, and else mere manners
    REGRET = auto()  # the writer owns an unkindness: "I was rude"
    PARTING = auto()  # "good night"
    QUIET = auto()  # "stop messaging me"
    BUSY = auto()  # asks for quiet when a time goes with it
    UNTIL = auto()  # "until", "all week"

    AND = auto()
    BUT = auto()
    COMMA = auto()
    COLON = auto()
    STOP = auto()
    LINE = auto()
    QUERY = auto()
    ELLIPSIS = auto()

    USER_PRAISE = auto()
    USER_BLAME = auto()
