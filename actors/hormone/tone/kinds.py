"""The parts that a word or phrase can play in praise and blame."""

from enum import Enum, auto


class Kind(Enum):
    """A role that is the same in every language, so that one set of rules serves them all."""

    OTHER = auto()  # unlisted words, and idioms that only look like a verdict: "no thanks"
    FILLER = auto()  # changes nothing: "really"

    THIS = auto()  # the agent's last turn, unless the message has brought up something else
    YOU = auto()
    YOUR = auto()
    BE = auto()
    NOT = auto()
    STILL = auto()
    AGAIN = auto()
    WHY = auto()
    OBJECT = auto()  # puts the object before its verb: "把"
    ABOUT = auto()  # leads from praise to its reason: "for"

    GOOD = auto()
    WRY = auto()  # good, but often said of bad news: "great"
    RIGHT = auto()  # mere agreement, though its negation blames: "correct"
    WORKS = auto()  # good news, which makes a later "thanks" more than a sign-off
    THANKS = auto()
    PRAISE = auto()  # needs no subject: "well done"

    BAD = auto()
    FAILS = auto()  # what a bug report says: "crashes"
    FAULT = auto()  # blames after "you": "misunderstood"
    HARM = auto()  # blames after "you" with "why" or "again": "deleted"
    BLAME = auto()  # needs no subject, and may be a question: "how many times do I have to"

    ASK = auto()
    REQUEST = auto()
    IF = auto()  # its clause and the rest of the sentence are only supposed
    REPORT = auto()  # the rest of the sentence is someone else's words
    SOUR = auto()  # sarcasm, or thanks that decline
    SORRY = auto()  # the writer takes the blame

    AND = auto()
    BUT = auto()
    COMMA = auto()
    COLON = auto()
    STOP = auto()
    QUERY = auto()
    ELLIPSIS = auto()

    USER_PRAISE = auto()
    USER_BLAME = auto()

    # Enum's own hash runs Python code, and every word of a message is looked up in sets.
    __hash__ = object.__hash__
