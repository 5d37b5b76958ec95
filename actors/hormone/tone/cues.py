"""The parts that a phrase can play in what writers say of themselves."""

from enum import auto

from vagus.actors.hormone.tone.kinds import Role


class Cue(Role):
    """A language's file lists its phrases under these names, in the table `[feelings]`.

    They are apart from the kinds, as most words play another part here: "lost", "great", "mum".
    """

    OTHER = auto()  # unlisted words, and idioms that only look like a feeling: "happy to"
    FILLER = auto()

    ME = auto()  # the writer as the subject: "I", "makes me"
    MY = auto()
    YOU = auto()
    THEY = auto()
    KIN = auto()  # someone close: "mum", "dog"
    IT = auto()
    FEEL = auto()
    NOT = auto()
    ABOUT = auto()  # leads from a feeling to its cause or time
    IF = auto()  # the rest of the sentence is not the writer's present: "suppose", "translate"

    DISTRESS = auto()  # says whose it is: "lost my job"
    WOE = auto()  # the writer's, unless someone else is named: "rough week"
    HURT = auto()  # needs the writer as its subject, or no subject: "lonely", "cried"
    UNEASY = auto()  # likewise, but is also said of a task: "worried"
    ANGRY = auto()  # distress only when it is about life
    LOW = auto()  # distress only when it is felt: "empty", "terrible"
    WORTHLESS = auto()  # what people call themselves: "a failure"
    FOOL = auto()  # likewise, but also after any small slip: "idiot"
    ILL = auto()  # a noun for what one suffers from: "anxiety"
    LOSS = auto()  # what befalls someone close: "died"
    SICK = auto()  # what befalls the writer or someone close: "in hospital"
    WELL = auto()  # distress when it is negated: "okay"
    SLIP = auto()  # a mistake, when the writer is its subject: "forgot"

    JOY = auto()  # says whose it is: "best day of my life"
    GLAD = auto()  # needs the writer as its subject, or no subject: "thrilled", "got the job"

    LIFE = auto()  # shows that the talk is of the writer's life: "rent"
    DAY = auto()  # likewise, but is nothing to despair of: "bus"
    TECH = auto()  # shows that it is of software: "query"
    JOKE = auto()

    WANT = auto()  # "please", "I'd like"
    DETAIL = auto()  # "step by step"
    OPT_OUT = auto()  # asks for quiet when it is the whole message: "stop"

    AND = auto()
    COMMA = auto()
    COLON = auto()
    STOP = auto()
    LINE = auto()
