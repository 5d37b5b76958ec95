"""Explains a label by calling its rule with inputs that note each comparison made of them.

A rule is a chain of `if a and b: return`. So each comparison that fails rules one link out, and
those that hold after the last failure are the link that gave the label.
"""

import inspect
import operator
from collections.abc import Callable
from typing import Any

from vagus.actors.locale import Locale, Phrase
from vagus.actors.senses.affect_core import affect_label
from vagus.actors.senses.expression_bias import mask_of, shown_tone, underlying_tone
from vagus.actors.senses.silence_gate import Verdict, verdict
from vagus.core.engine import Engine
from vagus.history.explanation import Rule

OPEN, CLOSED = Phrase("open ({})", "开（{}）"), Phrase("closed ({})", "关（{}）")
Comparisons = list[tuple[str, bool]]


def _noting(symbol: str, compare: Callable[[Any, Any], bool]) -> Callable[["Probe", Any], bool]:
    def method(probe: "Probe", other: Any) -> bool:
        holds = compare(probe.value, other)
        probe.made.append((f"{probe.name} {symbol} {other}", holds))
        return holds

    return method


class Probe:
    def __init__(self, name: str, value: Any, made: Comparisons) -> None:
        self.name, self.value, self.made = name, value, made

    __lt__, __le__ = _noting("<", operator.lt), _noting("≤", operator.le)
    __gt__, __ge__ = _noting(">", operator.gt), _noting("≥", operator.ge)
    __eq__ = _noting("is", operator.eq)

    def __bool__(self) -> bool:
        self.made.append((self.name, bool(self.value)))
        return bool(self.value)


def probed(label: str, rule: Callable[..., Any], locale: Locale, *values: Any) -> Rule:
    inputs = dict(zip(inspect.signature(rule).parameters, values, strict=True))
    made: Comparisons = []
    result = rule(*(Probe(name, value, made) for name, value in inputs.items()))
    if isinstance(result, Probe):
        result = result.value
    elif isinstance(result, Verdict):
        wording = OPEN if result.should_speak else CLOSED
        result = locale.say(wording).format(locale.say(result.reason))
    failed = [place for place, (_, holds) in enumerate(made) if not holds]
    held = tuple(condition for condition, _ in made[max(failed, default=-1) + 1 :])
    return Rule(label, result, inputs, held, tuple(dict.fromkeys(made[i][0] for i in failed)))


def _mood(engine: Engine) -> list[Rule]:
    (affect,) = engine.views("affect_core")
    return [probed("mood", affect_label, engine.locale, affect.valence, affect.arousal)]


def _underlying_tone(engine: Engine) -> list[Rule]:
    affect, locale = engine.views("expression_bias")[0].affect, engine.locale
    return [probed("underlying_tone", underlying_tone, locale, affect.valence, affect.arousal)]


def _mask(engine: Engine) -> list[Rule]:
    (view,) = engine.views("expression_bias")
    return [probed("mask", mask_of, engine.locale, view.mask_score)]


def _tone(engine: Engine) -> list[Rule]:
    (view,) = engine.views("expression_bias")
    inputs = view.mask, view.underlying_tone, 1 - view.needs.connection
    shown = probed("tone", shown_tone, engine.locale, *inputs)
    return [shown, *_underlying_tone(engine), *_mask(engine)]


def _gate(engine: Engine) -> list[Rule]:
    gate, pulse = engine.views("silence_gate", "workspace_pulse")
    initiative = gate.state.card_urges.raised(gate.initiative)
    inputs = gate.activity, gate.time.is_late_night, initiative, pulse.quiet_minutes or 0.0
    return [probed("gate", verdict, engine.locale, *inputs)]


# Each label's actor, and its rules: the label's own, then those that gave it its inputs.
LABELS: dict[str, tuple[str, Callable[[Engine], list[Rule]]]] = {
    "mood": ("affect_core", _mood),
    "tone": ("expression_bias", _tone),
    "underlying_tone": ("expression_bias", _underlying_tone),
    "mask": ("expression_bias", _mask),
    "gate": ("silence_gate", _gate),
}
