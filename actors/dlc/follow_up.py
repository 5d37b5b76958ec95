"""What a card's move means to the rest of the being: feelings, and reasons to speak first."""

from collections.abc import Iterator
from functools import partial

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.model import FeelEffect, Threshold
from vagus.actors.dlc.play.move import holding
from vagus.actors.dlc.play.narrator import Narrator, Scene
from vagus.actors.dlc.play.played import Played, Ticked
from vagus.actors.dlc.play.state import CardState, Dice
from vagus.actors.rules import FollowUp, SenseReader, SentBack
from vagus.bus.errors import CardError
from vagus.bus.messages import CardFeeling, CardUrge, CardUrgeEnded

URGE_CHARS = 1_000


def follow_ups(played: Played) -> list[FollowUp]:
    """One, if the move has anything for the other actors."""
    card, fired = played.card, played.fired
    felt = [(f"/{played.action.replace('.', ' ', 1)}", *feeling) for feeling in played.feelings]
    felt += [
        (rule.narrative_id, effect.valence, effect.arousal)
        for rule in fired.values()
        for effect in rule.effects
        if isinstance(effect, FeelEffect)
    ]
    messages: list[SentBack] = [CardFeeling(_share(v), _share(a), cause) for cause, v, a in felt]
    crossed = [name for name, rule in fired.items() if rule.urge]
    if card.has_urges and not isinstance(played, Ticked):
        # A command fires every threshold that holds, and not only those that it crosses.
        before, after = holding(card, played.before), holding(card, played.after)
        crossed = [name for name in crossed if name not in before]
        ended = [name for name in before if name not in after and card.thresholds[name].urge]
        messages += [CardUrgeEnded(card.id, name) for name in ended]
    if played.backup:  # a reset or an import
        messages.append(CardUrgeEnded(card.id))
    return [FollowUp(partial(_with_urges, messages, played, crossed))] * bool(messages or crossed)


def threshold_text(
    card: CardDefinition, state: CardState, rule: Threshold, sense: SenseReader
) -> str:
    """For a threshold that time has crossed. That stands whether or not it can be told."""
    try:
        return Narrator(card, Dice(state)).tell_threshold(rule, Scene.of(state, sense))
    except CardError:
        return ""


def _with_urges(
    messages: list[SentBack], played: Played, crossed: list[str], sense: SenseReader
) -> Iterator[SentBack]:
    yield from messages
    for name in crossed:
        rule = played.card.thresholds[name]
        text = threshold_text(played.card, played.after, rule, sense) or rule.narrative_id
        yield CardUrge(played.card.id, name, text[:URGE_CHARS])


def _share(value: float) -> float:
    return min(max(value, -1.0), 1.0)
