"""Every reading at one instant."""

from datetime import datetime
from types import SimpleNamespace
from typing import Any

import msgspec

from vagus.actors.bond.actor import BondReading
from vagus.actors.hormone.actor import HormoneReading
from vagus.actors.senses.affect_core import AffectReading
from vagus.actors.senses.body import BodyReading
from vagus.actors.senses.expression_bias import ExpressionReading
from vagus.actors.senses.face import FaceReading
from vagus.actors.senses.need_tension import NeedReading
from vagus.actors.senses.residue_trace import ResidueReading
from vagus.actors.senses.silence_gate import GateReading
from vagus.actors.senses.time_sense import TimeReading
from vagus.actors.senses.unresolved_weight import UnresolvedReading
from vagus.actors.senses.workspace_pulse import PulseReading
from vagus.core.engine import Engine


class Snapshot(SimpleNamespace):
    """A reading for each actor, valued at `at`. One that is disabled or switched off is None."""

    at: datetime
    workspace_pulse: PulseReading
    time_sense: TimeReading
    affect_core: AffectReading
    need_tension: NeedReading
    expression_bias: ExpressionReading
    silence_gate: GateReading
    residue_trace: ResidueReading
    unresolved_weight: UnresolvedReading
    body: BodyReading
    face: FaceReading
    hormone: HormoneReading
    bond: BondReading | None = None

    def as_dict(self) -> dict[str, Any]:
        """From actor name to reading, in plain JSON values."""
        readings = {name: r for name, r in vars(self).items() if name != "at" and r is not None}
        plain: dict[str, Any] = json_values(readings)
        return plain


def take_snapshot(engine: Engine) -> Snapshot:
    return Snapshot(at=engine.locale.local(engine.now), **engine.readings())


def json_values(value: object) -> Any:
    """What a reader of the JSON would get: lists for tuples, and text for times."""
    return msgspec.json.decode(msgspec.json.encode(value))
