"""What lingers after a strong feeling: the stronger the shock, the slower it fades."""

from collections.abc import Callable
from datetime import datetime
from math import exp, inf, log
from operator import itemgetter
from typing import Any, Literal, TypedDict

import attrs
import msgspec
from msgspec import Struct
from msgspec.structs import replace

from vagus.actors.codec import Codec
from vagus.actors.curves import clamp
from vagus.actors.locale import MINUTE, Locale, Phrase
from vagus.actors.rounding import tenths, thousandths
from vagus.actors.rules import (
    Bipolar,
    Instant,
    Reading,
    Step,
    Unit,
    instant_of,
    iso_of,
    shifted,
)
from vagus.actors.sampling import Sampling
from vagus.actors.senses.affect_core import Affect, drift_between
from vagus.actors.senses.expression_bias import underlying_tone
from vagus.actors.settings import Period, Span
from vagus.bus.messages import Shaken
from vagus.bus.publications import UNSTAMPED
from vagus.bus.results import Result
from vagus.persistence.commit import Document

Feeling = Literal["tense", "low", "bright", "warm", "neutral", "none"]
FEELINGS: dict[str, Feeling] = {
    "terse": "tense",
    "withdrawn": "low",
    "playful": "bright",
    "warm": "warm",
    "neutral": "neutral",
}
STRONG, MEDIUM = 0.5, 0.25  # the least shocks of the first two tiers
CEILINGS = (1.0, STRONG, MEDIUM)
FAINTEST = 0.01
ROUNDING = 1e-10  # the share by which a bound on shocks is widened, as floats are not exact


@attrs.frozen
class ResidueSettings:
    period: Period = 300
    full_shock_drift: Span = 0.5
    strong_tau: Span = 360
    medium_tau: Span = 180
    slight_tau: Span = 45


class Seen(TypedDict):
    affect_core: Affect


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


class Contribution(Result, frozen=True, gc=False):
    """One past shift of mood: its size (`shock`), and what is left of it."""

    at: datetime
    age_minutes: float
    shock: float
    contribution: float


class ResidueReading(Reading, frozen=True):
    """The feeling that lingers from past shifts of mood, and those that add most to it."""

    lingering: float
    dominant_residue: Feeling
    active_events: int
    top_contributions: tuple[Contribution, ...]


_size = itemgetter(0)


def _tier(shock: float) -> int:
    return 0 if shock >= STRONG else 1 if shock >= MEDIUM else 2


class ResidueCodec(Codec[ResidueState]):
    """The file has the `history` that dsh-sensorium reads and writes."""

    rules: "ResidueTrace"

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
            state = self.rules.with_trace(state, trace)
        return state


class ResidueTrace(Sampling[ResidueState, Residue, ResidueReading]):
    name = "residue_trace"
    about = Phrase("What still lingers from earlier feelings.", "先前的情绪还留下多少余波。")
    settings_type = ResidueSettings
    state_type = ResidueState
    codec_type = ResidueCodec
    settings: ResidueSettings

    def __init__(self, settings: ResidueSettings, locale: Locale) -> None:
        super().__init__(settings, locale)
        taus = settings.strong_tau, settings.medium_tau, settings.slight_tau
        self._taus = [tau * MINUTE for tau in taus]

    def tick(self, state: ResidueState, now: float, seen: Seen) -> Step[ResidueState]:
        return self.with_trace(state, self._trace(now, seen["affect_core"])), ()

    def _trace(self, at: float, affect: Affect) -> Trace:
        shock = clamp(affect.drift / self.settings.full_shock_drift)
        return Trace(at, affect.valence, affect.arousal, affect.dominance, shock)

    def leap(
        self, state: ResidueState, since: float, now: float, seen_at: Callable[[float], Seen]
    ) -> ResidueState:
        """Returns the state after `catch_up` on each mark after `since`, up to `now`."""
        period = self.settings.period
        first, last = (since // period + 1) * float(period), now // period * float(period)
        # A trace does not fade before its own time, so until then the order of the marks matters.
        newest = max([trace.at for trace in state.traces if trace], default=-inf)
        while first < newest and first <= last:
            state, _ = self.tick(state, first, seen_at(first))
            first += period
        if first <= last:
            for trace in self._contenders(state, first, last, seen_at):
                state = self.with_trace(state, trace)
        return state

    def _contenders(
        self, state: ResidueState, first: float, last: float, seen_at: Callable[[float], Seen]
    ) -> list[Trace]:
        """The traces of the marks from `first` to `last`, less many that cannot survive.

        The traces of a tier fade at one rate, so the survivor is the one with the highest rank,
        ln(shock) + time / tau. This is a branch and bound over the marks. Near ties are all
        returned, so that rounding settles them as it does mark by mark.
        """
        period, full, taus = self.settings.period, self.settings.full_shock_drift, self._taus
        best, traces = [-inf] * len(taus), {}

        def rank(tier: int, trace: Trace | None) -> None:
            if trace and trace.shock:
                best[tier] = max(best[tier], log(trace.shock) + (trace.at - last) / taus[tier])

        def look(at: float) -> Affect:
            affect = seen_at(at)["affect_core"]
            trace = traces[at] = self._trace(at, affect)
            rank(_tier(trace.shock), trace)
            return affect

        def search(start: float, before: Affect, end: float, after: Affect) -> None:
            if end - start <= period:
                return
            low, high = drift_between(before, after)
            low, high = low / full - ROUNDING, high / full * (1 + ROUNDING)
            # No mark before `earliest` can outrank the best so far, in any tier that it may be in.
            earliest = end
            for tier in range(_tier(high), _tier(low) + 1) if high else ():
                lead = best[tier] - log(min(high, CEILINGS[tier])) - ROUNDING
                earliest = min(earliest, last + lead * taus[tier])
            if earliest <= end - period:
                middle = (start + end) / 2 // period * period
                at = -(-earliest // period) * period if earliest > middle else middle
                affect = look(at)
                search(at, affect, end, after)
                if earliest <= at - period:
                    search(start, before, at, affect)

        for tier, held in enumerate(state.traces):
            rank(tier, held)
        if first == last:
            look(last)
        else:
            search(first, look(first), last, look(last))
        return [traces[at] for at in sorted(traces)]

    def receive(
        self, state: ResidueState, message: Shaken, now: float, seen: Seen
    ) -> Step[ResidueState]:
        return self.tick(state, now, seen)

    def shift(self, state: ResidueState, seconds: float) -> ResidueState:
        moved = tuple(
            trace and replace(trace, at=shifted(trace.at, seconds)) for trace in state.traces
        )
        return replace(state, traces=moved)

    def with_trace(self, state: ResidueState, trace: Trace) -> ResidueState:
        """The trace takes the place of that of its tier, unless more is left of that one."""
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
        rows, top = reading.top_contributions, []
        for place, (_, trace) in enumerate(view.contributions):
            top.append(replace(rows[place], at=self.locale.local(trace.at)))
        return replace(reading, scanned_at=at, top_contributions=tuple(top))

    def baseline(self, view: Residue) -> dict[str, Any]:
        return {"lingering": 0}

    def drift(self, view: Residue) -> float:
        return view.contributions[0][0] if view.contributions else 0.0
