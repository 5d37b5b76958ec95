"""Explains a number by replaying its last days, and a label by the numbers behind it."""

import re
from collections.abc import Collection
from datetime import datetime
from typing import Any

from vagus.actors.dlc.actor import Cards
from vagus.actors.locale import Phrase
from vagus.bus.errors import InputError
from vagus.bus.spelling import nearest
from vagus.core.engine import Engine
from vagus.history.bonds import BondTracer, speaker_named
from vagus.history.causes import Cause, causes_of
from vagus.history.emotions import emotion_named, emotions_of, in_words
from vagus.history.explanation import Explanation
from vagus.history.labels import LABELS
from vagus.history.quantities import ACTOR_OF, QUANTITIES, Channel, channels_of
from vagus.history.replay import Replay
from vagus.history.telling import Answer, Teller, figure, title_of
from vagus.history.tracing import ChannelTracer, NumberTracer, Tracer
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
BOND = re.compile(
    r"\s*(?:bond|(?:bond\.)?(affection|familiarity|stage))\s*(?::(.*))?",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
MEANS, OF = Phrase("{}.", "{}。"), Phrase("{}'s {}", "{} 的 {}")
CHANNEL = Phrase(
    "A number of the card {}, which its commands and time move.",
    "卡片 {} 的一项数值，随命令和时间变化。",
)
BEGINS = Phrase(
    "There is no journal before {:%Y-%m-%d %H:%M:%S}, so what came earlier is one sum.",
    "{:%Y-%m-%d %H:%M:%S} 之前没有日志，更早的原因只能合计。",
)


def explain(store: Store, present: Engine, name: str, at: datetime | None) -> Explanation:
    locale = present.locale
    when = present.now if at is None else round(locale.instant(at), 3)
    if when < 0:  # in some zones, the year 1 cannot even be written as a local time
        raise InputError(f"at: {at} is before 1970, which no journal reaches")
    if when > present.now:
        now = locale.local(present.now)
        raise InputError(f"{at} is in the future; it is {now:%Y-%m-%d %H:%M:%S} for the being")
    question, channels = _Question(store, present, when), channels_of(present.actor("dlc").state)
    if (asked := BOND.fullmatch(name)) and _is_ours(name, channels):
        field = (asked[1] or "affection").lower()
        speaker = speaker_named(present, field, asked[2])
        return question.stage(speaker) if field == "stage" else question.number(field, speaker)
    if (emotion := emotion_named(name)) and _is_ours(name, channels):
        return question.emotion(emotion)
    subject = _subject(name, channels)
    if isinstance(subject, Channel):
        return question.channel(subject)
    return question.label(subject) if subject in LABELS else question.number(subject)


class _Question:
    """One question about one instant. A label's answer draws on those for its numbers."""

    def __init__(self, store: Store, present: Engine, when: float) -> None:
        self._store, self._present, self._when = store, present, when
        self._locale, self._at = present.locale, present.locale.local(when)
        self._cards: Cards = present.actor("dlc").state or Cards()
        self._coupled = any(one.game.card.is_coupled for one in self._cards.instances.values())
        self._notes: list[str] = []

    def number(self, name: str, speaker: str = "") -> Explanation:
        tracer = (
            NumberTracer(name, self._locale, self._coupled)
            if name in ACTOR_OF
            else BondTracer(name, speaker)
        )
        title, meaning = title_of(name, self._locale, speaker), QUANTITIES[name].meaning
        summary = self._locale.say(MEANS).format(self._locale.say(meaning))
        return self._traced(tracer, f"{name}:{speaker}" if speaker else name, title, summary)

    def channel(self, channel: Channel) -> Explanation:
        card, say = self._cards.instances[channel.card].game.card, self._locale.say
        owner = card.name if len(card.entities) == 1 else channel.entity
        title, summary = say(OF).format(owner, channel.name), say(CHANNEL).format(card.name)
        return self._traced(ChannelTracer(channel, self._coupled), str(channel), title, summary)

    def label(self, name: str) -> Explanation:
        engine = self._then(
            None if self._coupled else self._present.topology.index.keys() - {"dlc"}
        )
        actor, rules_of = LABELS[name]
        engine.working(actor)
        rules = tuple(rules_of(engine))
        answer = Teller(engine, self.number).label(name)
        return self._answered(name, rules[0].result, answer, rules=rules)

    def stage(self, speaker: str) -> Explanation:
        name = f"stage:{speaker}" if speaker else "stage"
        teller = Teller(self._then({"bond"}), self.number)
        if (bond := teller.bond(speaker)) is None:
            raise InputError(f"{name} was not in play at that time")
        return self._answered(name, bond.stage, teller.stage(speaker, bond))

    def emotion(self, name: str) -> Explanation:
        """Its value is the sum of the intensities of that name, which is 0 if none is felt."""
        engine, locale = self._then({"bond", "emotion"}), self._locale
        if (view := emotions_of(engine)) is None:
            raise InputError(
                f"there is no {name} to explain, as emotions are off (emotion.enabled)"
            )
        felt = [one for one in view.emotions if name in (one.name, "emotion")]
        causes = tuple(
            Cause(in_words(f.name, f.cause, f.speaker, locale), f.intensity, locale.local(f.since))
            for f in felt
        )
        answer = Teller(engine, self.number).emotion(name, felt)
        return self._answered(name, sum((f.intensity for f in felt), 0.0), answer, causes=causes)

    def _answered(self, name: str, value: float | str, answer: Answer, **more: Any) -> Explanation:
        notes = tuple(dict.fromkeys(self._notes))
        return Explanation(name, self._at, value, notes=notes, **answer._asdict(), **more)

    def _then(self, only: Collection[str] | None) -> Engine:
        if self._when == self._present.now:
            return self._present
        replay = Replay(only)
        engine = _rewind(replay, self._store, self._when, self._when, self._present)
        engine.locale = self._locale
        self._notes += [damage.told(self._locale) for damage in replay.damage]
        return engine

    def _traced(self, tracer: Tracer, name: str, title: str, summary: str) -> Explanation:
        store, present, when, locale = self._store, self._present, self._when, self._locale
        start, notes = when - tracer.looks_back, []
        if when < present.now:
            _rewind(tracer, store, start, when, present)
        else:
            keeping = present.graph.tables["journal"].enabled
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
        self._notes += notes
        since = min(part.at for part in parts if part.at is not None)
        causes = tuple(causes_of(parts, since, when, locale))
        return self._answered(name, value, Answer(title, figure(value), summary), causes=causes)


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
            "familiarity",
            "stage",
            "emotion",
            *dict.fromkeys(channel.name for channel in channels),
        ]
        raise InputError(f"there is nothing called {name!r:.60} to explain{nearest(wanted, known)}")
    return found[0]
