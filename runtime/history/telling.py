"""Says in plain words why a label or an emotion is as it is, and what it rests on."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from vagus.actors.bond.growth import STAGES, Bond
from vagus.actors.emotion.actor import Felt
from vagus.actors.labels import label_in
from vagus.actors.locale import Locale, Phrase
from vagus.actors.senses.affect_core import affect_label
from vagus.actors.senses.expression_bias import shown_tone
from vagus.actors.senses.need_tension import NEEDS
from vagus.core.engine import Engine
from vagus.history import sentences as words
from vagus.history.bonds import bonds_of
from vagus.history.causes import CAUSES, SMALLER, Row, clock, day_of
from vagus.history.emotions import emotion_in
from vagus.history.explanation import Basis, Explanation
from vagus.history.labels import LABELS
from vagus.history.quantities import ACTOR_OF, QUANTITIES

NAMED = 3  # events in one sentence
NOTABLE = 0.1  # of the largest event's share, below which another is not named
SLIGHT = 0.005
BACKGROUND = "start", "earlier", "baseline", "time", "workspace activity", "unrecorded"


class Answer(NamedTuple):
    title: str
    text: str
    summary: str
    rests_on: tuple[Basis, ...] = ()


def figure(value: float) -> str:
    return f"{value:z.3f}"


def title_of(name: str, locale: Locale, speaker: str = "") -> str:
    if name in words.TITLES:
        return locale.say(words.TITLES[name]).format(speaker or locale.say(words.THE_USER))
    if name in QUANTITIES:
        return locale.say(QUANTITIES[name].label)
    return emotion_in(locale.language, name)


class Teller:
    """For the engine's instant. `number` explains a number, of a speaker if it is a bond's."""

    def __init__(self, engine: Engine, number: Callable[[str, str], Explanation]) -> None:
        self._engine, self._number, self._locale = engine, number, engine.locale
        self._now = engine.locale.local(engine.now)

    def label(self, name: str) -> Answer:
        tell = {"mood": self._mood, "mask": self._mask, "gate": self._gate, "tone": self._tone}
        said, names = tell.get(name, self._felt_tone)()
        bases = [Basis(n, self._title(n), self._text(n)) for n in names if self._has(n)]
        return self._answer(self._title(name), self._text(name), said, bases)

    def stage(self, speaker: str, bond: Bond) -> Answer:
        met = datetime.fromordinal(bond.first_day)
        said = [
            self._say(words.STAGES[bond.stage], self._who(speaker)),
            self._say(words.MET, day_of(met, self._locale.language)),
            *self._events("affection", speaker),
            *self._next_stage(bond),
        ]
        bases = [
            Basis(f"bond.{name}:{speaker}", self._title(name, speaker), figure(getattr(bond, name)))
            for name in ("affection", "familiarity")
        ]
        return self._answer(self._title("stage", speaker), self._word(bond.stage), said, bases)

    def emotion(self, name: str, felt: Sequence[Felt]) -> Answer:
        def strength(*kinds: str) -> str:
            return figure(sum((one.intensity for one in felt if one.name in kinds), 0.0))

        kinds = dict.fromkeys(one.name for one in felt)
        if name == "emotion":
            bases = [Basis(f"emotion.{kind}", self._title(kind), strength(kind)) for kind in kinds]
        else:
            bases = [
                Basis(f"bond.stage:{who}", self._title("stage", who), self._word(bond.stage))
                for who in dict.fromkeys(one.speaker for one in felt[:NAMED])
                if who is not None and (bond := self.bond(who))
            ]
        said = [self._episode(one) for one in felt[:NAMED]]
        said = said or [self._say(words.NONE_FELT if name == "emotion" else words.NOT_FELT)]
        return self._answer(self._title(name), strength(*kinds), said, bases)

    def bond(self, speaker: str) -> Bond | None:
        bonds = bonds_of(self._engine)
        return bonds[0].view_of(bonds[1], speaker, self._engine.now).bond if bonds else None

    def _mood(self) -> tuple[list[str], Sequence[str]]:
        return self._feeling(words.MOOD, self._value("mood")), ("valence", "arousal")

    def _felt_tone(self) -> tuple[list[str], Sequence[str]]:
        said = self._feeling(words.FELT_TONE, self._value("underlying_tone"))
        return said, ("valence", "arousal")

    def _tone(self) -> tuple[list[str], Sequence[str]]:
        shown, felt = self._value("tone"), self._value("underlying_tone")
        if shown == felt:
            return self._feeling(words.OPEN_TONE, felt), ("valence", "arousal", "mask")
        is_lonely = shown == "warm"
        reason = self._say(words.HIDES_LONELY if is_lonely else words.HIDES)
        said = [self._say(words.OPEN_TONE, self._word(shown), reason)]
        said += self._feeling(words.FELT_TONE, felt)
        return said, ["underlying_tone", "mask"] + ["connection"] * is_lonely

    def _mask(self) -> tuple[list[str], Sequence[str]]:
        if not self._engine.actor("expression_bias").rules.settings.masking:
            return [self._say(words.NEVER_MASKS)], ()
        said = [self._say(words.MASKS[self._value("mask")]), *self._events("valence")]
        return said, ("valence", "dominance")

    def _gate(self) -> tuple[list[str], Sequence[str]]:
        gate, expression = self._engine.views("silence_gate", "expression_bias")
        rules = self._engine.actor("silence_gate").rules
        said = [self._say(words.VERDICTS[gate.verdict])]
        if reason := gate.state.card_urges.next_text:
            said.append(self._say(words.CARD_REASON, reason))
        elif expression.mask != "none":
            said.append(self._say(words.HELD_BACK))
        if self._has("connection"):
            if expression.needs.largest_deficit > 0.5:
                said.append(self._say(words.LACKS[expression.needs.dominant]))
            spoke = gate.last_dialogue
            told = words.NEVER_SPOKE if spoke is None else words.LAST_SPOKE
            said.append(self._say(told, self._clock(spoke or 0.0)))
        earliest = rules.stamp(rules.reading(gate), gate, self._now).next_urge_not_before
        if earliest is None:
            was_asked = gate.state.holds.quiet and rules.settings.quiet_requests
            said.append(self._say(words.ASKED_FOR_QUIET if was_asked else words.WAITS))
        elif earliest.timestamp() > self._engine.now:
            said.append(self._say(words.NOT_BEFORE, self._clock(earliest.timestamp())))
        return said, (*NEEDS, "valence", "arousal", "mask")

    def _feeling(self, sentence: Phrase, label: str) -> list[str]:
        said = self._say(sentence, self._word(label), self._say(words.FEELS[label]))
        named: set[str] = set()
        events = self._events("valence", named=named, is_marked=label != "neutral")
        if label in ("calm", "bright", "tense", "terse", "playful"):
            events += self._events("arousal", named=named)
        return [said, *events]

    def _events(
        self, name: str, speaker: str = "", named: set[str] | None = None, is_marked: bool = False
    ) -> list[str]:
        """What moved a number each way, but for what was `named` already.

        One that `is_marked` is far from its middle, so its largest cause is told, event or not.
        """
        if name in ACTOR_OF and not self._has(name):
            return []
        why, named = self._number(name, speaker), set() if named is None else named
        rows = why.rows(self._locale.language)
        passed = {self._say(SMALLER), *(self._say(CAUSES[kind]) for kind in BACKGROUND)}
        events = [r for r in rows if r.cause not in passed or (is_marked and r is rows[0])]
        least = max(SLIGHT, NOTABLE * abs(events[0].share)) if events else 0.0
        events = [row for row in events if abs(row.share) >= least and row.cause not in named]
        said = []
        for lowers in dict.fromkeys(row.share < 0 for row in events):
            told = [row for row in events if (row.share < 0) == lowers][:NAMED]
            listed = self._say(words.SEMICOLON).join(map(self._event, told))
            said.append(self._say(words.MOVED[name][lowers], listed))
            named.update(row.cause for row in told)
        return said or [self._say(words.UNMOVED)] * (name == "valence" and not why.notes)

    def _event(self, row: Row) -> str:
        is_ours = row.cause in map(self._say, CAUSES.values()) or "“" in row.cause
        cause = row.cause if is_ours else self._say(words.QUOTED, row.cause)
        return self._say(words.DATED, cause, row.when)

    def _episode(self, felt: Felt) -> str:
        said = self._say(words.EMOTIONS[felt.name], self._who(felt.speaker))
        if felt.cause:
            return self._say(words.WITH_CAUSE, said, felt.cause, self._clock(felt.since))
        return self._say(words.WITHOUT_CAUSE, said, self._clock(felt.since))

    def _next_stage(self, bond: Bond) -> Iterator[str]:
        s = self._engine.actor("bond").rules.settings
        if bond.stage == "strained":
            needed = {"affection": s.strained_affection + s.stage_margin}
        elif bond.stage == "close":
            needed = {}
        else:
            stage = STAGES[STAGES.index(bond.stage) + 1]
            needed = {n: getattr(s, f"{stage}_{n}", -1.0) for n in ("familiarity", "affection")}
        missing = [
            self._say(words.MUST_REACH, self._say(QUANTITIES[name].label), least)
            for name, least in needed.items()
            if getattr(bond, name) < least
        ]
        if missing:
            yield self._say(words.NEXT_STAGE, self._say(words.AND).join(missing))

    def _value(self, name: str) -> Any:
        (view,) = self._engine.views(self._actor_of(name))
        match name:
            case "mood":
                return affect_label(view.valence, view.arousal)
            case "tone":
                return shown_tone(view.mask, view.underlying_tone, 1 - view.needs.connection)
            case "gate":
                return self._say(words.YES if view.verdict.should_speak else words.NOT_NOW)
        return getattr(view, name)

    def _text(self, name: str) -> str:
        value = self._value(name)
        return self._word(value) if isinstance(value, str) else figure(value)

    def _actor_of(self, name: str) -> str:
        return ACTOR_OF.get(name) or LABELS[name][0]

    def _has(self, name: str) -> bool:
        return not self._engine.actor(self._actor_of(name)).off

    def _answer(self, title: str, text: str, said: list[str], bases: list[Basis]) -> Answer:
        return Answer(title, text, self._say(words.SPACE).join(said), tuple(bases))

    def _title(self, name: str, speaker: str = "") -> str:
        return title_of(name, self._locale, speaker)

    def _who(self, speaker: str | None) -> str:
        return speaker or self._say(words.THE_USER)

    def _word(self, label: str) -> str:
        return label_in(self._locale.language, label)

    def _clock(self, at: float) -> str:
        return clock(self._locale.local(at), self._now, self._locale.language)

    def _say(self, phrase: Phrase, *values: object) -> str:
        return self._locale.say(phrase).format(*values)
