"""Makes text of passages and a state. Card text is only ever filled in, never evaluated."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from vagus.actors.dlc.format import passages
from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.model import AssemblyEffect, Condition, EventEffect, Threshold
from vagus.actors.dlc.format.narratives import split_level
from vagus.actors.dlc.format.passages import Passage
from vagus.actors.dlc.format.references import assembly_name
from vagus.actors.dlc.play.state import CardState, Dice, EntityState
from vagus.actors.rules import SenseReader
from vagus.bus import limits
from vagus.bus.errors import CardError

MOST_STEPS = 10_000
SEVERITIES = ("mild", "medium", "intense", "peak")
_VARIABLE = re.compile(r"\{([^{}]+)\}")

Entities = Mapping[str, EntityState]
Variables = Mapping[str, str | bool | float]


def no_senses(path: str) -> None:
    return None


class Scene(Struct, frozen=True):
    """What a passage can read. A bare name is sought in `entity` first, then in each in turn."""

    before: Entities
    after: Entities
    level: int = 1
    variables: Variables = {}
    entity: str = ""
    owned: Mapping[str, int] = {}
    sense: SenseReader = no_senses

    @classmethod
    def of(cls, state: CardState, sense: SenseReader = no_senses) -> "Scene":
        """A state in which nothing has just changed."""
        return cls(state.entities, state.entities, owned=state.inventory.quantities, sense=sense)


class Narrator:
    """Tells the text of one move, within one budget of steps and characters."""

    def __init__(self, card: CardDefinition, dice: Dice) -> None:
        self._card, self._dice = card, dice
        self._steps = self._characters = 0
        self._telling: list[tuple[Passage, str]] = []  # each with the name that led to it

    def tell(self, told: Iterable[Passage], scene: Scene, severity: str = "warning") -> str:
        return joined(self._passage(passage, scene, severity, "") for passage in told)

    def tell_threshold(self, rule: Threshold, scene: Scene) -> str:
        severity = "medium" if rule.event_type == "warning" else "intense"
        told = self._card.narratives.event(rule.event_id)
        scene = replace(scene, entity=rule.entity)
        more = (e for e in rule.effects if isinstance(e, EventEffect | AssemblyEffect))
        own = self.tell(told, scene, severity)
        return joined([own, *(self.tell_effect(e, rule.event_id, scene) for e in more)])

    def tell_effect(self, effect: EventEffect | AssemblyEffect, action: str, scene: Scene) -> str:
        if isinstance(effect, EventEffect):
            return self.tell(self._card.narratives.event(effect.event_id), scene)
        name, level = split_level(assembly_name(effect, action), scene.level)
        scene = replace(scene, level=level, variables=effect.vars)
        return self.tell(self._card.narratives.action(name, level), scene)

    def fill(self, template: str, scene: Scene) -> str:
        def filled(match: re.Match[str]) -> str:
            value = self._variable(match[1], scene)
            text = match[0] if value is None else value
            self._spend(len(text) - len(match[0]))
            return text

        self._spend(len(template))
        return _VARIABLE.sub(filled, template)

    def _spend(self, characters: int) -> None:
        self._characters += characters
        if self._characters > 2 * limits.TEXT_CHARS:
            raise CardError(f"The card's text is longer than {2 * limits.TEXT_CHARS:,} characters.")

    def _passage(self, passage: Passage, scene: Scene, severity: str, name: str) -> str:
        gate = passage.condition
        if not all(_flag(flag, scene) for flag in gate.flag_set):
            return ""
        if any(_flag(flag, scene) for flag in gate.flag_unset):
            return ""
        if not passage.pipeline:
            return self.fill(_by_severity(passage.texts, severity) or passage.text, scene)
        for start, (outer, _) in enumerate(self._telling):
            if outer is passage:
                names = [name, *(inner for _, inner in self._telling[start + 1 :]), name]
                raise CardError(f"Events name each other in a loop: {' → '.join(names)}.")
        if len(self._telling) >= limits.NESTING:
            raise CardError(f"Events are nested deeper than {limits.NESTING} levels.")
        self._telling.append((passage, name))
        try:
            return joined([text for step in passage.pipeline for text in self._step(step, scene)])
        finally:
            self._telling.pop()

    def _step(self, step: passages.PipelineStep, scene: Scene) -> Iterator[str]:
        # A step with a long list to go through counts as several.
        choices = sum(len(getattr(step, name, ())) for name in ("brackets", "tests", "variants"))
        self._steps += 1 + choices // 20
        if self._steps > MOST_STEPS:
            raise CardError(f"The card's text takes more than {MOST_STEPS:,} steps to tell.")
        if isinstance(step, passages.EventStep):
            for passage in self._card.narratives.event(step.event_id):
                yield self._passage(passage, scene, step.severity, step.event_id)
        elif isinstance(step, passages.RandStep):
            if variant := self._pick(step.variants):
                variables = {**scene.variables, "variant": variant.id}
                yield self.fill(variant.text, replace(scene, variables=variables))
        else:
            for template in _templates(step, scene):
                yield self.fill(template, scene)

    def _pick(self, variants: tuple[passages.Variant, ...]) -> passages.Variant | None:
        bounds = list(accumulate(variant.weight for variant in variants))
        point = self._dice.roll() * bounds[-1] if bounds else 0.0
        return next((v for v, bound in zip(variants, bounds, strict=True) if point < bound), None)

    def _variable(self, name: str, scene: Scene) -> str | None:
        if name in scene.variables:
            return shown(scene.variables[name])
        if name.startswith("sense."):
            sensed = scene.sense(name.removeprefix("sense."))
            return "" if sensed is None else shown(sensed)
        kind, _, subject = name.partition("_")
        if kind == "flag":
            flag = _flag(subject, scene)
            return None if flag is None else str(flag)
        before, after = _channel(subject, scene, before=True), _channel(subject, scene)
        if before is None or after is None:
            return None
        return {
            "channel": shown(after),
            "before": f"{tenths(before):.1f}",
            "after": f"{tenths(after):.1f}",
            "delta": f"{tenths(after - before):+.1f}",
        }.get(kind)


def joined(texts: Iterable[str]) -> str:
    return "\n".join(text for text in texts if text)


def tenths(value: float) -> float:
    return round(value, 1) + 0.0  # adding zero turns -0.0 into 0.0


def shown(value: str | bool | float) -> str:
    """A value in a sentence: 15, not 15.0, and 15.3, not 15.2871."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    return f"{round(value, 2) + 0.0:.15g}"


def _templates(step: passages.PipelineStep, scene: Scene) -> list[str]:
    match step:
        case passages.InterpStep():
            return [step.template]
        case passages.TextStep():
            return list(step.texts[:1])
        case passages.RangeStep():
            value = _reading(step.channel, scene, before=step.read == "before")
            index = None if value is None else step.bracket_of(value)
            return [] if index is None else list(step.texts[index : index + 1])
        case passages.SwitchStep():
            cases = (step.cases[key] for key in _case_names(step.key, scene) if key in step.cases)
            return [next(cases, step.default or step.cases.get("default", ""))]
        case passages.CondStep():
            pairs = zip(step.tests, step.texts, strict=False)
            return [step.base, *(text for test, text in pairs if passes(test, scene))]
        case passages.ConditionalStep():
            return [step.text] if _spans(step.condition, scene) else []
        case passages.FlagStep():
            flag = _flag(step.flag, scene)
            on = step.default if flag is None else flag
            return [step.texts.get("true" if on else "false", "")]
    return []


def _by_severity(texts: dict[str, str], severity: str) -> str:
    if severity not in SEVERITIES:
        severity = "medium" if severity == "warning" else "intense"
    choices = [*(texts.get(key) for key in (severity, "medium", "mild")), *texts.values()]
    return next((text for text in choices if text), "")


def _case_names(key: str, scene: Scene) -> list[str]:
    if (value := _channel(key, scene)) is not None:
        return [shown(value), str(value), str(int(value))]
    if (flag := _flag(key, scene)) is not None:
        return [str(flag), shown(bool(flag)), str(bool(flag))]
    return [shown(scene.variables.get(key, scene.level))]


def passes(condition: Condition, scene: Scene) -> bool:
    if condition.flag:
        return bool(_flag(condition.flag, scene)) == condition.set
    if condition.item:
        return condition.holds(scene.owned.get(condition.item, 0))
    if condition.sense:
        return condition.holds(scene.sense(condition.sense))
    return condition.holds(_reading(condition.channel, scene))


def _spans(span: passages.Span, scene: Scene) -> bool:
    value = _reading(span.channel, scene)
    return (
        value is not None
        and (span.min is None or span.min <= value)
        and (span.max is None or value <= span.max)
    )


def _reading(channel: str, scene: Scene, *, before: bool = False) -> float | None:
    return _channel(channel, scene, before=before) if channel else scene.level


def _channel(name: str, scene: Scene, *, before: bool = False) -> float | None:
    places = _places(name, scene.before if before else scene.after, scene.entity)
    return next((entity.channels[key] for entity, key in places if key in entity.channels), None)


def _flag(name: str, scene: Scene) -> int | None:
    places = _places(name, scene.after, scene.entity)
    return next((entity.flags[key] for entity, key in places if key in entity.flags), None)


def _places(name: str, entities: Entities, first: str) -> Iterator[tuple[EntityState, str]]:
    if first in entities:
        yield entities[first], name
    for entity in entities.values():
        yield entity, name
    entity_id, _, key = name.rpartition(".")
    if entity_id in entities:
        yield entities[entity_id], key
