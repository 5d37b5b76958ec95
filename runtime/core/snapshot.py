"""Every reading at one instant."""

from collections.abc import Iterator
from datetime import datetime
from types import SimpleNamespace
from typing import Any

import msgspec

from vagus.actors.bond.actor import BondReading
from vagus.actors.emotion.actor import EmotionReading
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
    workspace_pulse: PulseReading | None
    time_sense: TimeReading | None
    affect_core: AffectReading | None
    need_tension: NeedReading | None
    expression_bias: ExpressionReading | None
    silence_gate: GateReading | None
    residue_trace: ResidueReading | None
    unresolved_weight: UnresolvedReading | None
    body: BodyReading | None
    face: FaceReading | None
    hormone: HormoneReading | None
    bond: BondReading | None = None
    emotion: EmotionReading | None = None

    def as_dict(self) -> dict[str, Any]:
        """From actor name to reading, in plain JSON values."""
        readings = {name: r for name, r in vars(self).items() if name != "at" and r is not None}
        plain: dict[str, Any] = json_values(readings)
        return plain

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        """As for any `Result`."""
        return iter(self.as_dict().items())


def take_snapshot(engine: Engine) -> Snapshot:
    return Snapshot(at=engine.locale.local(engine.now), **engine.readings())


def json_values(value: object) -> Any:
    """What a reader of the JSON would get: lists for tuples, and text for times."""
    return msgspec.json.decode(msgspec.json.encode(value))
