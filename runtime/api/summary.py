"""The whole state as a short paragraph, for hosts that want a single tool."""

from collections.abc import Callable, Iterator
from string import Formatter
from typing import Any

from vagus.actors.emotion.actor import Emotion
from vagus.actors.labels import label_in
from vagus.actors.locale import Language, Locale, Phrase
from vagus.actors.wording import quoted
from vagus.api.speakers import Caller
from vagus.core.engine import Engine
from vagus.core.snapshot import Snapshot, take_snapshot

NAMED = 3  # emotions in a summary

TIME = Phrase("It is {0.local_time}.", "现在是 {0.local_time}。")
PULSE = Phrase(
    "Workspace activity is {0.activity_level:.2f}.", "工作区活跃度 {0.activity_level:.2f}。"
)
MOOD = Phrase(
    "Mood is {0.label:word} (valence {0.valence:+z.2f}, arousal {0.arousal:.2f}).",
    "情绪{0.label:word}（愉悦度 {0.valence:+z.2f}，唤醒度 {0.arousal:.2f}）。",
)
FEELS = Phrase("It feels {0}.", "此刻的情感：{0}。")
EMOTION = Phrase("{0} ({1:.2f})", "{0}（{1:.2f}）")
CAUSED = Phrase("{0} ({1:.2f}) about {2}", "{0}（{1:.2f}），因为 {2}")
RESIDUE = Phrase(
    "Something {0.dominant_residue:word} lingers.", "还留着一点{0.dominant_residue:word}的余波。"
)
TONE = Phrase("The tone is {0.tone:word}.", "语气{0.tone:word}。")
MASKED = Phrase(
    "The tone is {0.tone:word} over {0.underlying_tone:word}.",
    "语气{0.tone:word}，底下是{0.underlying_tone:word}。",
)
NEEDS = Phrase("It {0.summary}.", "{0.summary}。")
HORMONES = Phrase(
    "Cortisol {0.cortisol:.2f}, energy {0.energy:.2f}, dopamine {0.dopamine:.2f},"
    " boredom {0.boredom:.2f}.",
    "压力 {0.cortisol:.2f}，精力 {0.energy:.2f}，奖赏 {0.dopamine:.2f}，无聊 {0.boredom:.2f}。",
)
BOND = Phrase(
    "Bond with the latest speaker: {0.stage:word} (affection {0.affection:+z.2f}).",
    "与最近说话者的关系：{0.stage:word}（好感 {0.affection:+z.2f}）。",
)
OPEN = Phrase("Unresolved: {0}, the heaviest being {1}.", "未了的事有 {0} 件，最沉的是 {1}。")
LOOK = Phrase("Looks: {0}.", "样子：{0}。")
SPEAK = Phrase("It may speak first: {0.reason}.", "可以主动开口：{0.reason}。")
SILENT = Phrase("It should not speak first: {0.reason}.", "不宜主动开口：{0.reason}。")
SPACE, SEMICOLON = Phrase(" ", ""), Phrase("; ", "；")


class LabelFormatter(Formatter):
    """`{label:word}` is the label in the being's language."""

    def __init__(self, language: Language) -> None:
        self._language = language

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "word":
            return label_in(self._language, value)
        return format(value, format_spec)


def summary_for(caller: Caller, engine: Engine) -> str:
    """What `sense_summary` returns to this caller."""

    def reading(name: str, narrow: Callable[[Engine, Any], Any]) -> Any:
        rules = engine.actor(name).rules
        return engine.read(name, lambda view: rules.reading(narrow(engine, view)))

    now = take_snapshot(engine)
    if now.emotion:
        now.emotion = reading("emotion", caller.emotions)
    if now.bond and not caller.is_host:
        now.bond = reading("bond", caller.bond)
    if now.unresolved_weight:
        now.unresolved_weight = reading("unresolved_weight", caller.items)
    return summarize(now, engine.locale)


def summarize(now: Snapshot, locale: Locale) -> str:
    word = LabelFormatter(locale.language).format
    sentences = (word(locale.say(phrase), *values) for phrase, *values in _facts(now, locale))
    return locale.say(SPACE).join(sentences)


def _emotion(one: Emotion, locale: Locale) -> str:
    phrase = locale.say(CAUSED if one.cause else EMOTION)
    return phrase.format(label_in(locale.language, one.name), one.intensity, quoted(one.cause, 80))


def _facts(now: Snapshot, locale: Locale) -> Iterator[tuple[Phrase, *tuple[object, ...]]]:
    tone, residue, gate = now.expression_bias, now.residue_trace, now.silence_gate
    notable = residue and residue.lingering >= 0.25 and residue.dominant_residue != "neutral"
    readings = (
        (TIME, now.time_sense),
        (PULSE, now.workspace_pulse),
        (MOOD, now.affect_core),
        (RESIDUE, residue if notable else None),
        (MASKED if tone and tone.tone != tone.underlying_tone else TONE, tone),
        (NEEDS, now.need_tension),
        (HORMONES, now.hormone),
        (BOND, now.bond if now.bond and now.bond.last_seen else None),
    )
    yield from ((phrase, reading) for phrase, reading in readings if reading)
    if now.emotion and (felt := now.emotion.emotions[:NAMED]):
        yield FEELS, locale.say(SEMICOLON).join(_emotion(one, locale) for one in felt)
    if (items := now.unresolved_weight) and items.count:
        yield OPEN, items.count, quoted(items.unresolved_items[0].title, 60)
    if tells := [part.tell for part in (now.face, now.body) if part]:
        yield LOOK, locale.say(SEMICOLON).join(tells)
    if gate:
        yield SPEAK if gate.should_speak else SILENT, gate
