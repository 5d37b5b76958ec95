"""Explains a number by replaying its last days, and a label by probing its rule."""

import re
from collections.abc import Collection
from datetime import datetime

from msgspec.structs import replace

from vagus.actors.dlc.actor import Cards
from vagus.actors.locale import Phrase
from vagus.bus.errors import InputError
from vagus.bus.spelling import nearest
from vagus.core.engine import Engine
from vagus.history.bonds import AffectionTracer
from vagus.history.emotions import emotion_named, explain_emotion
from vagus.history.explanation import Explanation
from vagus.history.labels import LABELS
from vagus.history.quantities import ACTOR_OF, Channel, channels_of
from vagus.history.replay import Replay
from vagus.history.tracing import ChannelTracer, NumberTracer, Tracer, causes_of
from vagus.persistence.store import Store
from vagus.storage.journal import journal_files
from vagus.storage.journal_reader import NO_JOURNAL, SWITCHED_OFF, covering

ALIASES = {
    "affect": "mood",
    "affect_core": "mood",
    "label": "mood",
    "expression_bias": "tone",
    "expression": "tone",
    "silence": "gate",
    "silence_gate": "gate",
    "should_speak": "gate",
}
SENSES = {"hormones": "hormone", "need": "need_tension", "needs": "need_tension"}
AFFECTION = re.compile(r"\s*(?:bond|(?:bond\.)?affection)\s*(?::(.+))?", re.IGNORECASE | re.DOTALL)
BEGINS = Phrase(
    "There is no journal before {:%Y-%m-%d %H:%M:%S}, so what came earlier is one sum.",
    "{:%Y-%m-%d %H:%M:%S} 之前没有日志，更早的原因只能合计。",
)


def explain(store: Store, present: Engine, name: str, at: datetime | None) -> Explanation:
    keeping = present.graph.tables["journal"].enabled
    locale = present.locale
    when = present.now if at is None else round(locale.instant(at), 3)
    if when < 0:  # in some zones, the year 1 cannot even be written as a local time
        raise InputError(f"at: {at} is before 1970, which no journal reaches")
    if when > present.now:
        now = locale.local(present.now)
        raise InputError(f"{at} is in the future; it is {now:%Y-%m-%d %H:%M:%S} for the being")
    cards = present.actor("dlc").state or Cards()
    coupled = any(one.game.card.is_coupled for one in cards.instances.values())
    channels = channels_of(present.actor("dlc").state)
    if (asked := AFFECTION.fullmatch(name)) and _is_ours(name, channels):
        follower = AffectionTracer(present, asked[1])
        title = f"affection:{follower.speaker}" if follower.speaker else "affection"
        return _number(follower, title, store, present, when, keeping)
    if (emotion := emotion_named(name)) and _is_ours(name, channels):
        replay = Replay(only={"bond", "emotion"})
        engine = present if when == present.now else _rewind(replay, store, when, when, present)
        notes = tuple(damage.told(locale) for damage in replay.damage)
        return replace(explain_emotion(emotion, engine, locale, locale.local(when)), notes=notes)
    subject = _subject(name, channels)
    if isinstance(subject, str) and subject in LABELS:
        replay = Replay(only=None if coupled else present.topology.index.keys() - {"dlc"})
        engine = present if when == present.now else _rewind(replay, store, when, when, present)
        actor, rules_of = LABELS[subject]
        engine.working(actor)
        engine.locale, notes = locale, tuple(damage.told(locale) for damage in replay.damage)
        rules = tuple(rules_of(engine))
        return Explanation(subject, locale.local(when), rules[0].result, rules=rules, notes=notes)
    tracer = (
        NumberTracer(subject, coupled)
        if isinstance(subject, str)
        else ChannelTracer(subject, coupled)
    )
    return _number(tracer, str(subject), store, present, when, keeping)


def _number(
    tracer: Tracer, name: str, store: Store, present: Engine, when: float, keeping: bool
) -> Explanation:
    locale, start, notes = present.locale, when - tracer.looks_back, []
    if when < present.now:
        _rewind(tracer, store, start, when, present)
    else:
        tracer.play(store, covering(journal_files(store), start, when) if keeping else [])
        if tracer.began is not None:
            tracer.pass_time(when)
        elif not tracer.damage:
            notes.append(locale.say(NO_JOURNAL if keeping else SWITCHED_OFF))
        tracer.take_up(present, follows=True)  # so that the value is the true one in any case
    value, parts = tracer.parts()
    if not parts:
        raise InputError(f"{name} was not in play at that time")
    began = when if tracer.began is None else tracer.began
    notes += [damage.told(locale) for damage in tracer.damage]
    if not notes and began > start and not tracer.from_birth:
        notes.append(locale.say(BEGINS).format(locale.local(began)))
    since = min(part.at for part in parts if part.at is not None)
    causes = tuple(causes_of(parts, since, when, locale))
    return Explanation(name, locale.local(when), value, causes, notes=tuple(notes))


def _rewind(replay: Replay, store: Store, start: float, when: float, present: Engine) -> Engine:
    found, locale = journal_files(store), present.locale
    replay.play(store, covering(found, start, when), until=when)
    if replay.began is not None and replay.began <= when:
        replay.pass_time(when)
        return replay.engine
    reason = "there is no journal"
    if replay.damage:
        reason = replay.damage[0].told(locale)
    elif found:
        reason = f"the journal begins at {locale.local(found[0].start):%Y-%m-%d %H:%M:%S}"
    raise InputError(f"{locale.local(when):%Y-%m-%d %H:%M:%S} cannot be rebuilt: {reason}")


def _is_ours(name: str, channels: Collection[Channel]) -> bool:
    """A card's channel may have the same name, and keeps it; `emotion.fear` is always ours."""
    return not any(channel.answers_to(name.strip().casefold()) for channel in channels)


def _subject(name: str, channels: Collection[Channel]) -> str | Channel:
    wanted = name.strip().casefold()
    actor, _, field = wanted.replace("-", "_").replace(" ", "_").rpartition(".")
    own = ALIASES.get(field, field)
    owner = ACTOR_OF.get(own) or (own in LABELS and LABELS[own][0])
    if owner and actor in ("", owner):
        return own
    found = [channel for channel in channels if channel.answers_to(wanted)]
    if len(found) > 1:
        raise InputError(f"{name!r:.60} could be {' or '.join(map(str, found))}; say which")
    if not found:
        sense = SENSES.get(field, field)
        if numbers := [number for number, owner in ACTOR_OF.items() if owner == sense]:
            raise InputError(f"{name!r:.60} could be {' or '.join(numbers)}; say which")
        known = [
            *ACTOR_OF,
            *LABELS,
            "affection",
            "emotion",
            *dict.fromkeys(channel.name for channel in channels),
        ]
        raise InputError(f"there is nothing called {name!r:.60} to explain{nearest(wanted, known)}")
    return found[0]
