"""Who hears whom. A message or a view with no route here cannot reach an actor.

An actor stands below all those that it sees or follows, and publishes in this order.
"""

import re
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import attrs
from msgspec import Struct

from vagus.actors.bond.actor import Bonds
from vagus.actors.dlc.actor import Dlc
from vagus.actors.hormone.actor import Hormone
from vagus.actors.rules import AnyRules, Rules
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


class Route(NamedTuple):
    rules: Sense
    hears: tuple[type, ...] = ()  # kinds of message
    sends: tuple[type, ...] = ()
    sees: tuple[Sense, ...] = ()  # whose views it is given, in this order
    steady: bool = False  # a mark never changes what others use of it, so they need not wait
    reads_paths: bool = False  # its `answer` gets a `SenseReader` as `seen`
    added: bool = False  # a sense beside the twelve, which may hear signals and add a clause


SESSION_EVENTS = (HumanMessage, ToolEnded, Usage, TurnEnd, Outcome, Lasting, Closing)
LINES = (LineShown, Compacted)
CARD_URGES = (CardUrge, CardUrgeEnded)

BUILT_IN = (
    Route(Pulse, hears=(Started, Files, Lapse), sends=(Sample,)),
    Route(Time, sees=(Pulse,), steady=True),
    Route(Needs, hears=(Started, Sample, Conversation, ItemsOpen), steady=True),
    Route(Hormone, hears=(Started, Nudged, *LINES, *SESSION_EVENTS), sends=(WorkOutcome,),
          steady=True),
    Route(Affect, hears=(Started, Sample, WorkOutcome, Feel, CardFeeling), sends=(Shaken,),
          steady=True),
    Route(Residue, hears=(Shaken,), sees=(Affect,)),
    Route(Expression, hears=LINES, sees=(Affect, Needs), steady=True),
    Route(Unresolved, hears=(Started, *LINES), steady=True),
    Route(Gate, hears=(HumanMessage, TurnEnd, SnoozeUntil, UrgeUndelivered, *CARD_URGES),
          sees=(Pulse, Time, Needs, Expression, Unresolved, Hormone)),
    Route(Body, sees=(Time, Affect, Needs, Expression)),
    Route(Face, sees=(Affect, Needs, Expression)),
    Route(Dlc, hears=(Conversation,), reads_paths=True),
)  # fmt: skip

BUNDLED = (Bonds,)  # added like a host's own senses, and off until their settings enable them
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
        Route(sense, tuple(sense.hears), sees=tuple(known[n] for n in sense.sees), added=True)
        for sense in sorted(senses, key=lambda sense: order.index(sense.name))
    ]
    if any(route.sees for route in added):  # nobody knows which parts of a view they use
        seeable = [route._replace(steady=False) for route in seeable]
    return (*seeable, *added, cards)


def switched_on(routes: Sequence[Route], tables: Mapping[str, Any]) -> tuple[Route, ...]:
    """Leaves out the added senses that are off and that nobody sees, so that they cost nothing."""
    seen = {sense for route in routes for sense in route.sees}
    kept = [route for route in routes if is_enabled(route, tables) or route.rules in seen]
    if not tables[Gate.name].waits_for_turns:  # or each dose would publish the gate's reading anew
        kept = [r._replace(sees=r.sees[:-1]) if r.rules is Gate else r for r in kept]
    return tuple(kept)


def is_enabled(route: Route, tables: Mapping[str, Any]) -> bool:
    """An added sense may have the setting `enabled`."""
    return not route.added or bool(getattr(tables[route.rules.name], "enabled", True))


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
