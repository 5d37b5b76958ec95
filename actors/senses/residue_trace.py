"""What lingers after a strong feeling: the stronger the shock, the slower it fades."""

from datetime import datetime
from math import exp
from typing import Any, Literal

import attrs
import msgspec
from msgspec import Struct
from msgspec.structs import replace

from vagus.actors.locale import MINUTE, Locale, Phrase
from vagus.actors.rounding import tenths, thousandths
from vagus.actors.rules import Bipolar, Instant, Reading, Rules, Step, Unit, instant_of, iso_of
from vagus.actors.senses.affect_core import Affect
from vagus.actors.senses.expression_bias import underlying_tone
from vagus.actors.settings import Period, Span
from vagus.bus.publications import UNSTAMPED
from vagus.persistence.commit import Document

Feeling = Literal["tense", "low", "bright", "warm", "neutral", "none"]
FEELINGS: dict[str, Feeling] = {
    "terse": "tense",
    "withdrawn": "low",
    "playful": "bright",
    "warm": "warm",
    "neutral": "neutral",
}
FAINTEST = 0.01


@attrs.frozen
class ResidueSettings:
    period: Period = 300
    full_shock_drift: Span = 0.5
    strong_tau: Span = 360
    medium_tau: Span = 180
    slight_tau: Span = 45


class Trace(Struct, frozen=True, gc=False):
    at: Instant
    valence: Bipolar
    arousal: Unit
    dominance: Unit
    shock: Unit


class ResidueState(Struct, frozen=True, gc=False):
    traces: tuple[Trace | None, Trace | None, Trace | None] = (None, None, None)  # by tier
    inherited: tuple[Trace, ...] = ()  # an older plugin's history, kept for those who read the file


class Residue(Struct, frozen=True, gc=False):
    contributions: list[tuple[float, Trace]]  # largest first
    now: float


class Contribution(Struct, frozen=True, gc=False):
    at: datetime
    age_minutes: float
    shock: float
    contribution: float


class ResidueReading(Reading, frozen=True):
    lingering: float
    dominant_residue: Feeling
    active_events: int
    top_contributions: tuple[Contribution, ...]


def _tier(shock: float) -> int:
    return 0 if shock >= 0.5 else 1 if shock >= 0.25 else 2


def _size(contribution: tuple[float, Trace]) -> float:
    return contribution[0]


class ResidueTrace(Rules[ResidueState, Residue, ResidueReading]):
    name = "residue_trace"
    about = Phrase("What still lingers from earlier feelings.", "先前的情绪还留下多少余波。")
    settings_type = ResidueSettings
    state_type = ResidueState
    replays_marks = True
    settings: ResidueSettings

    def __init__(self, settings: ResidueSettings, locale: Locale) -> None:
        super().__init__(settings, locale)
        taus = settings.strong_tau, settings.medium_tau, settings.slight_tau
        self._taus = [tau * MINUTE for tau in taus]

    def tick(self, state: ResidueState, now: float, seen: tuple[Affect]) -> Step[ResidueState]:
        (affect,) = seen
        shock = min(1.0, affect.drift / self.settings.full_shock_drift)
        trace = Trace(now, affect.valence, affect.arousal, affect.dominance, shock)
        return self._with(state, trace), ()

    def receive(
        self, state: ResidueState, letter: Any, now: float, seen: Any
    ) -> Step[ResidueState]:
        return self.tick(state, now, seen)

    def shift(self, state: ResidueState, seconds: float) -> ResidueState:
        moved = tuple(trace and replace(trace, at=trace.at + seconds) for trace in state.traces)
        return replace(state, traces=moved)

    def _with(self, state: ResidueState, trace: Trace) -> ResidueState:
        tier = _tier(trace.shock)
        held = state.traces[tier]
        if held and trace.shock < self._left(held, tier, trace.at):
            return state
        return replace(state, traces=(*state.traces[:tier], trace, *state.traces[tier + 1 :]))

    def _left(self, trace: Trace, tier: int, now: float) -> float:
        return (
            trace.shock * exp((trace.at - now) / self._taus[tier])
            if now > trace.at
            else trace.shock
        )

    def view(self, state: ResidueState, now: float, seen: Any) -> Residue:
        contributions = []
        for tier, trace in enumerate(state.traces):
            if trace and (left := self._left(trace, tier, now)) > FAINTEST:
                contributions.append((left, trace))
        contributions.sort(key=_size, reverse=True)
        return Residue(contributions, now)

    def reading(self, view: Residue) -> ResidueReading:
        if not view.contributions:
            return ResidueReading(0.0, "none", 0, ())
        top = [
            Contribution(
                UNSTAMPED,
                tenths((view.now - trace.at) / MINUTE),
                thousandths(trace.shock),
                thousandths(left),
            )
            for left, trace in view.contributions
        ]
        strongest = view.contributions[0][1]
        feeling = FEELINGS[underlying_tone(strongest.valence, strongest.arousal)]
        return ResidueReading(top[0].contribution, feeling, len(top), tuple(top))

    def stamp(self, reading: ResidueReading, view: Residue, at: datetime) -> ResidueReading:
        pairs = zip(reading.top_contributions, view.contributions, strict=True)
        top = tuple([replace(row, at=self.locale.local(trace.at)) for row, (_, trace) in pairs])
        return replace(reading, scanned_at=at, top_contributions=top)

    def baseline(self, view: Residue) -> dict[str, Any]:
        return {"lingering": 0}

    def drift(self, view: Residue) -> float:
        return view.contributions[0][0] if view.contributions else 0.0

    def dump(self, state: ResidueState, view: Residue, now: float) -> dict[str, Document]:
        documents = super().dump(state, view, now)
        traces = sorted(
            {*state.inherited, *filter(None, state.traces)}, key=lambda t: (t.at, t.shock)
        )
        rows = [msgspec.to_builtins(trace) | {"at": iso_of(trace.at)} for trace in traces]
        documents[self.paths[0]]["history"] = rows
        return documents

    def adopt(self, document: Document, now: float) -> ResidueState:
        rows = [row | {"at": instant_of(row["at"])} for row in document.get("history", ())]
        state = ResidueState(inherited=msgspec.convert(rows, tuple[Trace, ...]))
        for trace in state.inherited:
            state = self._with(state, trace)
        return state
