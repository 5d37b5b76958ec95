"""The one short line that tells the model what has changed in it. Most turns have none."""

from collections.abc import Mapping
from typing import NamedTuple

from vagus.actors.hormone.actor import Hormones
from vagus.actors.hormone.levels import out_of_range
from vagus.actors.hormone.settings import HormoneSettings
from vagus.actors.hormone.told import NUDGED, Told
from vagus.actors.locale import MINUTE
from vagus.actors.senses.expression_bias import Expression, underlying_tone
from vagus.actors.senses.unresolved_weight import Unresolved
from vagus.actors.wording import PREFIX as PREFIX
from vagus.actors.wording import PromptSettings, Wording
from vagus.actors.wording import quoted as quoted
from vagus.bus.messages import LineShown

SHORT_CLAUSE = 30  # the others make room for the first added clause, if it is no longer
BOND = "bond"  # the added sense whose clause is a stage, for which we have the words
STRAINS = ("cortisol", "energy")
STAGES = ("acquaintance", "friend", "close", "strained")
NOTHING = ("stranger", "neutral")  # the stage and the tone that ask for nothing


class Moment(NamedTuple):
    """What one line is made from."""

    hormones: Hormones | None
    outside: tuple[str, ...]
    expression: Expression
    unresolved: Unresolved
    added: Mapping[str, str]
    told: Told
    now: float


class Draft:
    """A line in the making, and what it has told so far."""

    def __init__(self, wording: Wording) -> None:
        self._wording = wording
        self.clauses: list[str] = []
        self.named = False
        self.tone: str | None = None
        self.item_id: str | None = None
        self.spoke: list[str] = []
        self.standing: list[str] = []

    def add(self, clause: str, kept: list[str] | None = None) -> bool:
        """Whether it fits, beside the clauses for which room is `kept`."""
        if fits := 0 < len(clause) <= self._wording.room(self.clauses + (kept or [])):
            self.clauses.append(clause)
        return fits


class PromptLine:
    def __init__(self, settings: PromptSettings, hormone: HormoneSettings, words: Wording) -> None:
        self._settings = settings
        self._hormone = hormone
        self._words = words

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
        moment = Moment(hormones, outside, expression, unresolved, added, told, now)
        draft = self._plain(moment) if self._words.is_plain else self._tagged(moment)
        line, standing = self._words.line(draft.clauses), tuple(sorted(draft.standing))
        shown = LineShown(outside, draft.named, draft.tone, draft.item_id, session, standing)
        is_news = line or outside != told.out_of_range or (hormones and standing != told.standing)
        return line, shown if is_news else None, draft.spoke

    def _tagged(self, moment: Moment) -> Draft:
        words, draft, told = self._words, Draft(self._words), moment.told
        added = {
            name: words.say(clause) if name == BOND else words.own_sense(clause)
            for name, clause in moment.added.items()
            if name != BOND or clause in STAGES
        }
        kept = [clause for clause in list(added.values())[:1] if len(clause) <= SHORT_CLAUSE]
        names = [name for name in moment.outside if name not in told.out_of_range]
        if not names and self._reminder_is_due(moment):
            names = list(moment.outside)
        full = [self._level(moment, name) for name in names]
        if full and len(full[-1]) > words.room(full[:-1] + kept):
            full = [self._level(moment, name, brief=True) for name in names]
        draft.clauses, draft.named = full, bool(full)
        if (tone := self._new_tone(moment)) and draft.add(words.say(tone), kept):
            draft.tone = tone
        self._add_item(draft, moment, kept)
        draft.spoke = [name for name, clause in added.items() if draft.add(clause)]
        return draft

    def _plain(self, moment: Moment) -> Draft:
        """A line stays in the history, so what it asks for stands until another takes it back."""
        words, draft, told = self._words, Draft(self._words), moment.told
        before = set(told.standing) if moment.hormones else {told.tone}
        # To be brief and to be lively cannot both be asked for.
        strains = [name for name in moment.outside if name in STRAINS]
        lively = [] if strains else list(moment.outside)
        stage = moment.added.get(BOND) or next((s for s in STAGES if s in before), "stranger")
        new_tone = self._new_tone(moment)
        tone = new_tone or (told.tone if self._settings.senses else "neutral")
        holds = [key for key in (*strains, stage, tone, *lively) if key not in NOTHING]
        nudged = [NUDGED[name] for name in strains if NUDGED[name] in before]
        passed = before - {*holds, *nudged, *NOTHING}

        eased = passed & {*STRAINS, *NUDGED.values()}
        replaced = {
            *(STAGES if stage in STAGES else ()),
            *([told.tone] if tone != "neutral" else []),
            *(("dopamine", "boredom") if strains else ()),
        }
        if eased and not strains:
            draft.add(words.say("all_clear"))
        elif passed - eased - replaced or new_tone == "neutral":
            draft.add(words.say("neutral"))
        if draft.clauses:  # which takes back all that was asked, so the rest is said again
            before = set()
            draft.tone = "neutral" if new_tone else None
        hormones = {*strains, *lively}
        if eased or (hormones <= before and self._reminder_is_due(moment)):
            before -= hormones
        if BOND in moment.added:
            before.discard(stage)

        for key in holds:
            if key not in before:
                if not draft.add(self._level(moment, key) if key in hormones else words.say(key)):
                    continue
                draft.named |= key in hormones
                draft.spoke += [BOND] if key == stage and BOND in moment.added else []
            draft.standing.append(key)
        if new_tone in draft.standing:
            draft.tone = new_tone
        elif told.tone in before and new_tone:  # the new one has to wait
            draft.standing.append(told.tone)
        draft.standing += nudged
        self._add_item(draft, moment, [])
        for name, clause in moment.added.items():
            if name != BOND and draft.add(words.own_sense(clause)):
                draft.spoke.append(name)
        return draft

    def _level(self, moment: Moment, name: str, brief: bool = False) -> str:
        assert moment.hormones
        return self._words.level(name, getattr(moment.hormones.levels, name), brief)

    def _reminder_is_due(self, moment: Moment) -> bool:
        return moment.now - (moment.told.named_at or 0.0) >= self._hormone.remind_after * MINUTE

    def _new_tone(self, moment: Moment) -> str | None:
        """Only once affect is clear of the tone last told, so that a cut-off causes no flicker."""
        if not self._settings.senses:
            return None
        affect, margin = moment.expression.affect, self._settings.tone_margin
        nudges = (-margin, 0.0, margin)
        near = {
            underlying_tone(affect.valence + v, affect.arousal + a) for v in nudges for a in nudges
        }
        return None if moment.told.tone in near else moment.expression.underlying_tone

    def _add_item(self, draft: Draft, moment: Moment, kept: list[str]) -> None:
        item, s = moment.unresolved.heaviest, self._settings
        if not (s.senses and item) or item.id == moment.told.item_id or item.weight < s.heavy_item:
            return
        if draft.add(self._words.still_open(item.title, draft.clauses + kept)):
            draft.item_id = item.id


def _told(
    session: str | None, hormones: Hormones | None, expression: Expression, unresolved: Unresolved
) -> Told:
    kept = hormones.state.told_sessions.get(session or "", Told()) if hormones else Told()
    if session:
        return kept
    names, at = (hormones.state.told, hormones.state.told_at) if hormones else ((), None)
    return Told(0.0, names, at, expression.told_tone, unresolved.state.told_id, kept.standing)
