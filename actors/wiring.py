"""Who hears whom. A letter or a view with no route here cannot reach an actor.

An actor stands below all those that it sees or follows, and publishes in this order.
"""

from typing import Any, NamedTuple

from vagus.actors.dlc.actor import Dlc
from vagus.actors.hormone.actor import Hormone
from vagus.actors.rules import Rules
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
from vagus.bus.events import Outcome, ToolResult, TurnEnd, UrgeUndelivered, Usage
from vagus.bus.messages import (
    Closing,
    Conversation,
    Files,
    HumanMessage,
    Lapse,
    Lasting,
    LineShown,
    Sample,
    Shaken,
    SnoozeUntil,
    Started,
    WorkOutcome,
)

Actor = type[Rules[Any, Any, Any]]


class Wire(NamedTuple):
    actor: Actor
    hears: tuple[type, ...] = ()  # kinds of letter
    sends: tuple[type, ...] = ()
    sees: tuple[Actor, ...] = ()  # whose views it is given, in this order
    steady: bool = False  # a mark never changes what others use of it, so they need not wait


SESSION_EVENTS = (HumanMessage, ToolResult, Usage, TurnEnd, Outcome, Lasting, Closing)

WIRING = (
    Wire(Pulse, hears=(Started, Files, Lapse), sends=(Sample,)),
    Wire(Time, sees=(Pulse,), steady=True),
    Wire(Needs, hears=(Started, Sample, Conversation), steady=True),
    Wire(Hormone, hears=(Started, LineShown, *SESSION_EVENTS), sends=(WorkOutcome,), steady=True),
    Wire(Affect, hears=(Started, Sample, WorkOutcome), sends=(Shaken,), steady=True),
    Wire(Residue, hears=(Shaken,), sees=(Affect,)),
    Wire(Expression, hears=(LineShown,), sees=(Affect, Needs), steady=True),
    Wire(Unresolved, hears=(LineShown,), steady=True),
    Wire(Gate, hears=(SnoozeUntil, UrgeUndelivered),
         sees=(Pulse, Time, Needs, Expression, Unresolved)),
    Wire(Body, sees=(Time, Affect, Needs, Expression)),
    Wire(Face, sees=(Affect, Needs, Expression)),
    Wire(Dlc),
)  # fmt: skip

ACTORS = {wire.actor.name: wire.actor for wire in WIRING}
