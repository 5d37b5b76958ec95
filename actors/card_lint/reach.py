"""Which values a channel can take, and so which thresholds and brackets can matter."""

from collections import defaultdict
from collections.abc import Iterator

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.model import LARGEST, Change, ModifierEffect, Threshold
from vagus.actors.dlc.format.passages import RangeStep
from vagus.actors.dlc.format.references import channel_names
from vagus.actors.dlc.play.narrator import shown
from vagus.persistence.card_files import Problem

Interval = tuple[float, float]


def unreachable(card: CardDefinition) -> Iterator[Problem]:
    spans = _spans(card)
    tellers: dict[int, list[Threshold]] = defaultdict(list)
    for rule in card.thresholds.values():
        span = spans.get((rule.entity, rule.channel))
        if span and not _holding(rule, span):
            comparison = f"{rule.channel} {rule.operator} {shown(rule.value)}"
            yield rule.at.warning(f"{comparison} can never hold: the channel {_in_words(span)}")
        for passage in card.narratives.event(rule.event_id):
            tellers[id(passage)].append(rule)

    names = channel_names(card)
    for passage in card.narratives:
        for step in passage.pipeline:
            if not isinstance(step, RangeStep):
                continue
            if not step.channel:
                top = max((low or 1 for low, _ in step.brackets), default=1)
                yield from _gaps(step, (1, top))
            elif channel := names.get(step.channel):
                yield from _gaps_where_told(step, spans[channel], channel, tellers[id(passage)])


def _gaps_where_told(
    step: RangeStep, span: Interval, channel: tuple[str, str], rules: list[Threshold]
) -> Iterator[Problem]:
    """A threshold's own event need only cover the values at which the threshold holds."""
    narrowed = step.read != "before" and {(r.entity, r.channel) for r in rules} == {channel}
    for part in [_holding(rule, span) for rule in rules] if narrowed else [span]:
        if part:
            yield from _gaps(step, part)


def _gaps(step: RangeStep, span: Interval) -> Iterator[Problem]:
    # A gap can open only at the bottom, or just past a bracket's reach.
    edges = {span[0], *(high + 1 for _, high in step.brackets if high is not None)}
    for value in sorted(edges):
        if span[0] <= value <= span[1] and step.bracket_of(value) is None:
            lows = [low for low, _ in step.brackets if low is not None and value < low <= span[1]]
            start = "" if value == -LARGEST else f" from {shown(value)}"
            end = f" below {shown(min(lows))}" if lows else " up"
            yield step.at.warning(f"no bracket covers {step.channel or 'the level'}{start}{end}")


def _spans(card: CardDefinition) -> dict[tuple[str, str], Interval]:
    effects = [effect for command in card.commands.values() for effect in command.effects]
    effects += [effect for item in card.items.values() for effect in item.effects]
    effects += [effect for rule in card.thresholds.values() for effect in rule.effects]
    inverted = {e.modifier_id for e in effects if isinstance(e, ModifierEffect) and e.intensity < 0}
    pushes: dict[tuple[str, str], set[int]] = defaultdict(set)
    for modifier_id, modifier in card.modifiers.items():
        for name, change in modifier.effects.items():
            ways = {-1, 1} if modifier_id in inverted else _directions(change)
            pushes[modifier.target_entity, name] |= ways
    spans = {}
    for entity_id, entity in card.entities.items():
        for name, channel in entity.channels.items():
            values = [channel.clamp(channel.initial)]
            values += [channel.max if way > 0 else channel.min for way in pushes[entity_id, name]]
            if channel.decay_per_tick < 0 or (
                channel.decay_per_tick and max(values) > channel.rest
            ):
                values.append(channel.rest)
            spans[entity_id, name] = min(values), max(values)
    return spans


def _directions(change: Change) -> set[int]:
    """Intensity scales an amount without limit, so all that can be known is its sign."""
    if change.type == "batch_restore":
        return set()
    signs = {1 if end > 0 else -1 for end in (change.base, change.base + change.random) if end}
    return signs if change.type == "add" else {-1, 1}


def _holding(rule: Threshold, span: Interval) -> Interval | None:
    """The part of `span` in which `rule` holds."""
    low, high = span
    near = [rule.value + offset for offset in (-1e-9, 0, 1e-9)]
    values = [value for value in (low, high, *near) if low <= value <= high and rule.holds(value)]
    return (min(values), max(values)) if values else None


def _in_words(span: Interval) -> str:
    low, high = span
    if low == high:
        return f"is always {shown(low)}, as nothing moves it"
    if low == -LARGEST or high == LARGEST:
        return f"is at most {shown(high)}" if low == -LARGEST else f"is at least {shown(low)}"
    return f"stays between {shown(low)} and {shown(high)}"
