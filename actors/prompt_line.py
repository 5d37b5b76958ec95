"""The one short line that tells the model what has changed in it. Most turns have none."""

import json
from collections.abc import Mapping
from typing import NamedTuple

import attrs

from vagus.actors.hormone.actor import Hormones
from vagus.actors.hormone.levels import out_of_range
from vagus.actors.hormone.settings import HormoneSettings
from vagus.actors.hormone.told import Told
from vagus.actors.locale import MINUTE, Locale, Phrase
from vagus.actors.senses.expression_bias import Expression, underlying_tone
from vagus.actors.senses.unresolved_weight import Unresolved
from vagus.actors.settings import Share
from vagus.bus.messages import LineShown

PREFIX = "[hormone] "
LONGEST = 110
SHORTEST_TITLE = 12
SHORT_CLAUSE = 30  # the others make room for the first added clause, if it is no longer


@attrs.frozen
class PromptSettings:
    senses: bool = False
    tone_margin: Share = 0.05
    heavy_item: Share = 0.6


class Guidance(NamedTuple):
    full: Phrase
    brief: Phrase  # all four brief ones fit in a line


ADVICE = {
    "cortisol": Guidance(
        Phrase("keep answers short, take on no extra work", "回答简短，别主动揽活"),
        Phrase("be brief", "简短些"),
    ),
    "energy": Guidance(
        Phrase("one sentence where one will do", "能一句话说完就一句"),
        Phrase("say less", "少说些"),
    ),
    "dopamine": Guidance(
        Phrase("room to say a little more", "可以多说两句"), Phrase("chat a bit", "可多聊")
    ),
    "boredom": Guidance(
        Phrase("free to bring something up", "可以主动找个话题"), Phrase("speak up", "找话题")
    ),
}
TONES = {
    "terse": Phrase("tone: terse, stay civil", "语气：有点急，但保持礼貌"),
    "withdrawn": Phrase("tone: withdrawn", "语气：低落"),
    "playful": Phrase("tone: playful", "语气：俏皮"),
    "warm": Phrase("tone: warm", "语气：温和"),
    "neutral": Phrase("tone: neutral again", "语气：恢复平常"),
}
STILL_OPEN = Phrase("still open: ", "还惦记着：")
COLON, SEMICOLON = Phrase(": ", "："), Phrase("; ", "；")


class PromptLine:
    def __init__(self, settings: PromptSettings, hormone: HormoneSettings, locale: Locale) -> None:
        self._settings = settings
        self._hormone = hormone
        self._say = locale.say

    def compose(
        self,
        hormones: Hormones | None,
        expression: Expression,
        unresolved: Unresolved,
        added: Mapping[str, str],
        now: float,
        session: str | None = None,
    ) -> tuple[str, LineShown | None, list[str]]:
        """The line, anything that the actors must remember, and whose `added` clauses are in it.

        What does not fit waits a turn.
        """
        session = session if hormones else None  # whose actor remembers the named ones
        told = _told(session, hormones, expression, unresolved)
        outside = out_of_range(hormones.levels, self._hormone) if hormones else ()
        kept = [words for words in list(added.values())[:1] if len(words) <= SHORT_CLAUSE]
        clauses = self._hormone_clauses(hormones, outside, told, kept, now) if hormones else []
        named, tone, item_id = bool(clauses), None, None
        if self._settings.senses:
            clause = self._say(TONES[expression.underlying_tone])
            fits = len(clause) <= self._room(clauses + kept)
            if fits and self._tone_has_changed(expression, told):
                clauses.append(clause)
                tone = expression.underlying_tone
            if unresolved.heaviest and (
                clause := self._item_clause(unresolved, told, clauses + kept)
            ):
                clauses.append(clause)
                item_id = unresolved.heaviest.id
        spoke = []
        for name, words in added.items():
            clause = _one_line(words)[: self._room([])]
            if clause and len(clause) <= self._room(clauses):
                clauses.append(clause)
                spoke.append(name)
        line = self._line(clauses) if clauses else ""
        is_news = line or outside != told.out_of_range
        return line, LineShown(outside, named, tone, item_id, session) if is_news else None, spoke

    def _hormone_clauses(
        self, hormones: Hormones, outside: tuple[str, ...], told: Told, kept: list[str], now: float
    ) -> list[str]:
        colon = self._say(COLON)
        names = [name for name in outside if name not in told.out_of_range]
        if not names and now - (told.named_at or 0.0) >= self._hormone.remind_after * MINUTE:
            names = list(outside)
        heads = {name: f"{name} {getattr(hormones.levels, name):.2f}{colon}" for name in names}
        full = [head + self._say(ADVICE[name].full) for name, head in heads.items()]
        if len(self._line(full + kept)) <= LONGEST:
            return full
        return [head + self._say(ADVICE[name].brief) for name, head in heads.items()]

    def _tone_has_changed(self, expression: Expression, told: Told) -> bool:
        """Only once affect is clear of the tone last told, so that a cut-off causes no flicker."""
        affect, margin = expression.affect, self._settings.tone_margin
        nudges = (-margin, 0.0, margin)
        near = {
            underlying_tone(affect.valence + v, affect.arousal + a) for v in nudges for a in nudges
        }
        return told.tone not in near

    def _item_clause(self, unresolved: Unresolved, told: Told, clauses: list[str]) -> str:
        item, head = unresolved.heaviest, self._say(STILL_OPEN)
        room = self._room(clauses) - len(head)
        if not item or item.id == told.item_id:
            return ""
        if item.weight < self._settings.heavy_item or room < SHORTEST_TITLE:
            return ""
        return head + quoted(item.title, room)

    def _room(self, clauses: list[str]) -> int:
        return LONGEST - len(self._line([*clauses, ""]))

    def _line(self, clauses: list[str]) -> str:
        return PREFIX + self._say(SEMICOLON).join(clauses)


def _told(
    session: str | None, hormones: Hormones | None, expression: Expression, unresolved: Unresolved
) -> Told:
    if hormones and session:
        return hormones.state.told_sessions.get(session, Told())
    names, at = (hormones.state.told, hormones.state.told_at) if hormones else ((), None)
    return Told(0.0, names, at, expression.told_tone, unresolved.state.told_id)


def quoted(title: str, room: int) -> str:
    """A user's title as one quoted string of at most `room` characters, which it cannot leave."""
    text = _one_line(title)[:room]
    while len(literal := json.dumps(text, ensure_ascii=False)) > room:
        text = text[:-2] + "…"
    return literal


def _one_line(text: str) -> str:
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())
