"""Who hears whom. A message or a view with no route here cannot reach an actor.

An actor stands below all those that it sees or follows, and publishes in this order. Its `receive`
is typed with the kinds that it hears, and its `seen` with the names that it sees.
"""

import re
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal, NamedTuple

import attrs
from msgspec import Struct

from vagus.actors.bond.actor import Bonds
from vagus.actors.dlc.actor import Dlc
from vagus.actors.emotion.actor import Emotions
from vagus.actors.emotion.mood import AffectWithEmotions
from vagus.actors.hormone.actor import Hormone
from vagus.actors.rules import AnyRules, Rules, Sent
from vagus.actors.senses.affect_core import AffectCore as Affect
from vagus.actors.senses.body import Body
from vagus.actors.senses.expression_bias import ExpressionBias as Expression
from vagus.actors.senses.face import Face
from vagus.actors.senses.need_tension import NeedTension as Needs
from vagus.actors.senses.residue_trace import ResidueTrace as Residue
from vagus.actors.senses.silence_gate import SilenceGate as Gate
from vagus.actors.senses.time_sense import TimeSense as Time
from vagus.actors.senses.unresolved_weight import UnresolvedWeight as Unresolved
from vagus.actors.senses.workspace_pulse import WorkspacePulse as Pulse
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.events import Compacted, Feel, Outcome, TurnEnd, UrgeUndelivered, Usage
from vagus.bus.messages import (
    CardFeeling,
    CardUrge,
    CardUrgeEnded,
    CharacterMessage,
    Closing,
    Conversation,
    Files,
    HumanMessage,
    ItemsOpen,
    Lapse,
    Lasting,
    LineShown,
    Nudged,
    Sample,
    Shaken,
    SnoozeUntil,
    Started,
    ToolEnded,
    WorkOutcome,
)

Sense = type[AnyRules]
# A "missed" mark lies within a gap. A "late" one is noticed soon enough after it to be lived.
Timing = Literal["on time", "late", "missed"]


class Route(NamedTuple):
    rules: Sense
    hears: tuple[type, ...] = ()  # kinds of message
    sends: tuple[type, ...] = ()
    sees: tuple[Sense, ...] = ()  # whose views it is given
    parting: tuple[Sent, ...] = ()  # what it sends when it is switched off
    # False if no mark changes what others use of it, so that on a mark they need not wait for it.
    awaited_on_marks: bool = True
    catches_up_on: tuple[Timing, ...] = ("missed",)  # the marks on which it gets `catch_up`
    drops_missed_marks: bool = False  # what it would have published on them is not made up for
    reads_paths: bool = False  # its `answer` gets a `SenseReader` as `seen`
    added: bool = False  # a sense beside the twelve, which may be left out and may add a clause
    from_host: bool = False  # an added sense that is not ours, so that its steps are checked


SESSION_EVENTS = (HumanMessage, ToolEnded, Usage, TurnEnd, Outcome, Lasting, Closing)
LINES = (LineShown, Compacted)
CARD_URGES = (CardUrge, CardUrgeEnded)

BUILT_IN = (
    Route(Pulse, hears=(Started, Files, Lapse), sends=(Sample,), parting=(Sample(0.0),)),
    Route(Time, sees=(Pulse,), awaited_on_marks=False),
    Route(Needs, hears=(Started, Sample, Conversation, ItemsOpen), awaited_on_marks=False),
    Route(Hormone, hears=(Started, Nudged, CharacterMessage, *LINES, *SESSION_EVENTS),
          sends=(WorkOutcome,), awaited_on_marks=False),
    Route(Affect, hears=(Started, Sample, WorkOutcome, Feel, CardFeeling), sends=(Shaken,),
          awaited_on_marks=False),
    Route(Residue, hears=(Shaken,), sees=(Affect,)),
    Route(Expression, hears=LINES, sees=(Affect, Needs), awaited_on_marks=False),
    Route(Unresolved, hears=(Started, *LINES), awaited_on_marks=False),
    Route(Gate,
          hears=(HumanMessage, TurnEnd, SnoozeUntil, UrgeUndelivered, LineShown, *CARD_URGES),
          sees=(Pulse, Time, Needs, Expression, Unresolved, Hormone), drops_missed_marks=True),
    Route(Body, sees=(Time, Affect, Needs, Expression)),
    Route(Face, sees=(Affect, Needs, Expression)),
    Route(Dlc, hears=(Conversation,), catches_up_on=("late", "missed"), reads_paths=True),
)  # fmt: skip

# Added like a host's own senses, and off until their settings enable them. Unlike a host's,
# they may hear any kind of message.
BUNDLED = (Bonds, Emotions)
HEARD_BY_ADDED = (HumanMessage, Compacted)
SENSE_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")


def routes_with(senses: Sequence[Sense]) -> tuple[Route, ...]:
    """The built-in routes and those of these senses. Raises `InputError` if one cannot be wired."""
    *seeable, cards = BUILT_IN
    if len(senses) > limits.SENSES:
        raise InputError(f"senses: there are more than {limits.SENSES}")
    known = {route.rules.name: route.rules for route in seeable}
    senses = (*BUNDLED, *senses)
    for sense in senses:
        if sense not in BUNDLED:
            _check(sense)
        if sense.name in known or sense.name == cards.rules.name:
            raise InputError(f"senses: there is an actor named {sense.name} already")
        known[sense.name] = sense
    for sense in senses:
        for name in set(sense.sees) - known.keys():
            raise InputError(f"senses: {sense.name} sees {name!r:.40}, which is no sense")
    try:
        order = list(TopologicalSorter({sense.name: sense.sees for sense in senses}).static_order())
    except CycleError as error:
        raise InputError(f"senses: {' and '.join(error.args[1][1:])} see each other") from None
    added = [
        Route(
            sense,
            hears=tuple(sense.hears),
            sends=(Shaken,) if sense is Emotions else (),
            sees=tuple(known[name] for name in sense.sees),
            awaited_on_marks=sense not in BUNDLED,
            added=True,
            from_host=sense not in BUNDLED,
        )
        for sense in sorted(senses, key=lambda sense: order.index(sense.name))
    ]
    # Nobody knows which parts of a view a host's sense uses.
    if any(route.sees and route.from_host for route in added):
        seeable = [route._replace(awaited_on_marks=True) for route in seeable]
    return (*seeable, *added, cards)


def switched_on(routes: Sequence[Route], tables: Mapping[str, Any]) -> tuple[Route, ...]:
    """Leaves out the added senses that are off and that nobody sees, so that they cost nothing."""
    kept: list[Route] = []
    for route in reversed(routes):
        if is_enabled(route, tables) or any(route.rules in other.sees for other in kept):
            kept.insert(0, route)
    if any(route.rules is Emotions for route in kept):
        kept = _above_affect(kept)
    if not tables[Gate.name].waits_for_turns:  # or each dose would publish the gate's reading anew
        kept = [_blind_to(Hormone, route) if route.rules is Gate else route for route in kept]
    return tuple(kept)


def is_enabled(route: Route, tables: Mapping[str, Any]) -> bool:
    """An added sense may have the setting `enabled`."""
    return not route.added or bool(getattr(tables[route.rules.name], "enabled", True))


def _above_affect(routes: Sequence[Route]) -> list[Route]:
    """Emotions move affect, so they and the bonds that they see go before it."""
    others = [route for route in routes if route.rules not in BUNDLED]
    place = next(place for place, route in enumerate(others) if route.rules is Affect)
    moved = others[place]._replace(rules=AffectWithEmotions, sees=(Emotions,))
    others = [r._replace(sees=(*r.sees, Emotions)) if r.rules is Gate else r for r in others]
    bundled = (route for route in routes if route.rules in BUNDLED)
    return [*others[:place], *bundled, moved, *others[place + 1 :]]


def _blind_to(actor: Sense, route: Route) -> Route:
    return route._replace(sees=tuple(other for other in route.sees if other is not actor))


def _check(sense: Sense) -> None:
    if not isinstance(sense, type) or not issubclass(sense, Rules):
        raise InputError(f"senses: {sense!r:.60} is not a subclass of vagus.actors.rules.Rules")
    state = getattr(sense, "state_type", None)
    faults = {
        "a name in lower case, such as build": not SENSE_NAME.fullmatch(
            str(getattr(sense, "name", ""))
        ),
        "a msgspec.Struct as state_type": not _is_struct(state),
        "an attrs class with defaults as settings_type": not attrs.has(sense.settings_type)
        or any(field.default is attrs.NOTHING for field in attrs.fields(sense.settings_type)),
        "tuples of names as signals and sees": any(
            isinstance(names, str) for names in (sense.signals, sense.sees)
        ),
        "a tuple of HumanMessage or Compacted as hears": not isinstance(sense.hears, tuple | list)
        or any(kind not in HEARD_BY_ADDED for kind in sense.hears),
        "a msgspec.Struct as arguments_type": not _is_struct(sense.arguments_type or Struct),
        "the methods view and reading": sense.view is Rules.view or sense.reading is Rules.reading,
    }
    for wanted in (wanted for wanted, fault in faults.items() if fault):
        raise InputError(f"senses: {sense.__name__} needs {wanted}")


def _is_struct(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, Struct)
