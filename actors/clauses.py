"""What the model should be asked at one moment, as the keys of phrases that agree with each other.

At most one strain sets the length of its answer, and one mood its manner, beside the stage of the
bond. An emotion takes the place of a mood, and the addressee's distress outranks them all.
"""

from collections.abc import Iterable
from typing import NamedTuple

from vagus.actors.emotion.actor import Felt
from vagus.actors.emotion.kinds import KINDS
from vagus.actors.hormone.state import HormoneState
from vagus.actors.hormone.told import SPELL
from vagus.actors.locale import MINUTE
from vagus.actors.wording import PromptSettings

STRAINS = ("energy", "cortisol")  # the one that asks for less comes first
FRIENDLY = ("acquaintance", "friend", "close")
STAGES = (*FRIENDLY, "strained")
LOW = ("terse", "withdrawn")
CHEERFUL = ("dopamine", "playful")
BRIGHT = (*CHEERFUL, "boredom", "warm")
MOODS = (*LOW, *BRIGHT)  # the first that may be told is the one
TONES = (*LOW, "playful", "warm")
HOSTILE = ("anger", "resentment", "gloating")  # no stage of a bond is told beside these
GLAD = ("joy", "happy_for", "gratification", "satisfaction", "gloating")
CARING = ("pity", "remorse")

JOY_LASTS = 60 * MINUTE
PRAISE_LASTS = 180 * MINUTE


class Addressee(NamedTuple):
    """What is known of the human who will read the answer."""

    distress_at: float | None = None  # when they last voiced it, if it still counts
    wants_detail: bool = False
    is_glad: bool = False
    near_distress: bool = False  # someone has voiced it in this session, if not they


def addressee_of(
    state: HormoneState, session: str | None, now: float, settings: PromptSettings
) -> Addressee:
    presence, horizon = state.presence, now - settings.distress_lasts * MINUTE
    address = presence.address_in(session)
    if address is None or settings.unfiltered:
        return Addressee()
    distress, joy = presence.distress.get(address.speaker), presence.joy.get(address.speaker)
    return Addressee(
        distress.at if distress and distress.at > horizon else None,
        address.wants_detail,
        joy is not None and now - joy.at < JOY_LASTS,
        any(f.at > horizon and f.session == (session or "") for f in presence.distress.values()),
    )


def resting(state: HormoneState, addressee: Addressee, now: float, s: PromptSettings) -> set[str]:
    """The moods that may not be told anew. One that stands in a session may go on standing."""
    if s.unfiltered:
        return set()
    rest = s.repeat_after * MINUTE
    moods = {mood for mood, at in state.moods_told.items() if SPELL < now - at < rest}
    if moods.intersection(BRIGHT) and not addressee.is_glad:  # or they would take turns all week
        moods.update(BRIGHT)
    # People give thanks in grief too, and not all grief is heard.
    is_praised = state.praised_at is not None and now - state.praised_at < PRAISE_LASTS
    return moods.union(CHEERFUL) if is_praised and not addressee.is_glad else moods


def key_of(felt: Felt) -> str:
    return f"feels_{felt.name}"


def tellable(emotions: Iterable[Felt], addressee: Addressee) -> list[Felt]:
    """Of those that this addressee may know, the ones that suit the moment: one of each name."""
    if addressee.distress_at is not None:  # Pity with no cause adds nothing to being gentle.
        emotions = (felt for felt in emotions if felt.name in CARING and felt.cause)
    elif addressee.near_distress:
        emotions = (felt for felt in emotions if felt.name not in GLAD)
    strongest: dict[str, Felt] = {}
    for felt in emotions:
        # A message's own joy or distress has no cause, and the host may have given one.
        if felt.name not in strongest or (felt.cause and not strongest[felt.name].cause):
            strongest[felt.name] = felt
    return list(strongest.values())


def fitting(states: set[str], emotions: list[Felt], addressee: Addressee) -> list[str]:
    """Of the states that the being is in, those to tell this addressee."""
    felt = [key_of(one) for one in emotions]
    if addressee.distress_at is not None:
        return ["distress", *felt]
    strains = [] if addressee.wants_detail else [key for key in STRAINS if key in states]
    stages = [key for key in STAGES if key in states]
    if emotions:
        if any(one.name in HOSTILE for one in emotions):
            stages = []
        elif KINDS[emotions[0].name].valence < 0:  # or it would be sad, and casual
            stages = [key for key in stages if key not in FRIENDLY]
        return [*felt, *strains[:1], *stages]
    moods = LOW if states & {*STRAINS, "strained"} else MOODS
    barred = {
        *(CHEERFUL if addressee.near_distress else ()),
        *(LOW if addressee.wants_detail else ()),
    }
    return [*strains[:1], *stages, *[key for key in moods if key in states - barred][:1]]


def clash(key: str, others: list[str]) -> bool:
    """Whether a low mood would share a line with a friendly stage."""
    return key in LOW and any(other in FRIENDLY for other in others)
