"""What a working agent is told in mid-turn, and how much its host should let it write."""

from vagus.actors.clauses import addressee_of
from vagus.actors.hormone import loops, sessions
from vagus.actors.hormone.actor import Hormones
from vagus.actors.hormone.levels import strains_of
from vagus.actors.hormone.sessions import Session
from vagus.actors.hormone.settings import HormoneSettings
from vagus.actors.hormone.told import NUDGED
from vagus.actors.locale import MINUTE
from vagus.actors.rounding import thousandths
from vagus.actors.wording import PromptSettings, Wording
from vagus.bus.messages import Nudged
from vagus.bus.results import Result

LEAST_SHARE = 0.25


class Advice(Result, frozen=True):
    """How a host might pace its agent. Vagus itself never stops a run.

    `output_share`, from 0.25 to 1, is the share of its usual output to allow. It is 1 for a speaker
    who asks for detail or is in distress. `stuck` is whether the session is in a loop or a streak
    of failures. `reasons` has those that hold of `loop`, `failures`, `cortisol` and `energy`.
    """

    output_share: float = 1.0
    stuck: bool = False
    reasons: tuple[str, ...] = ()


class Nudger:
    def __init__(self, settings: HormoneSettings, prompt: PromptSettings, words: Wording) -> None:
        self._prompt = prompt
        self._settings = settings
        self._words = words

    def compose(self, hormones: Hormones, name: str | None, now: float) -> tuple[str, Nudged]:
        """The line, mostly empty, and what the hormone actor must remember of it."""
        session, levels = self._session(hormones, name, now), hormones.levels
        known = session.strained + session.strains_told
        news = tuple(h for h in strains_of(levels, self._settings) if h not in known)
        if session.opened_at is None:
            return "", Nudged(name)
        if line := self._trouble(session):
            return line, Nudged(name, True, news)
        clauses = [self._words.level(NUDGED[name], getattr(levels, name)) for name in news]
        return self._words.line(clauses), Nudged(name, False, news, self._words.takes_back)

    def advise(self, hormones: Hormones, name: str | None, now: float) -> Advice:
        s, levels, session = self._settings, hormones.levels, self._session(hormones, name, now)
        troubles = {"loop": sessions.in_loop(session, s), "failures": sessions.failing(session, s)}
        strains = strains_of(levels, s)
        calm = (1 - levels.cortisol) / (1 - s.cortisol_above) if "cortisol" in strains else 1
        rested = levels.energy / s.energy_below if "energy" in strains else 1
        addressee = addressee_of(hormones.state, name, now, self._prompt)
        is_owed_more = addressee.wants_detail or addressee.distress_at is not None
        return Advice(
            1.0 if is_owed_more else thousandths(LEAST_SHARE + (1 - LEAST_SHARE) * calm * rested),
            any(troubles.values()),
            (*(reason for reason, holds in troubles.items() if holds), *strains),
        )

    def quiet_repeats(self, session: Session) -> int:
        """How often any one call can succeed from now on, in any order, with no word of a loop."""
        after, times = self._settings.stuck_after, loops.most_repeated(session.calls).times
        # Another call in between can make the session forget what it was told.
        return min(after - 2, max(after, 2 * session.loop_told) - times - 1)

    def may_strain(self, hormones: Hormones) -> bool:
        """Whether a hormone is strained, or time alone could make it so."""
        s, stored = self._settings, hormones.state.levels
        least_energy = min(stored.energy, s.day_energy, s.night_energy, 1 - stored.debt)
        return least_energy < s.energy_below or bool(strains_of(hormones.levels, s))

    def _trouble(self, session: Session) -> str:
        """It is told again only once its count has doubled."""
        s, call, told = self._settings, loops.most_repeated(session.calls), session.streak_told
        if sessions.in_loop(session, s) and call.times >= 2 * session.loop_told:
            return self._words.trouble("loop", call.tool, call.times)
        # Failures that repeat themselves are told once as failures, and from then on as a loop.
        repeating = told and call.times > 1
        if sessions.failing(session, s) and session.streak >= 2 * told and not repeating:
            return self._words.trouble("failures", session.tool, session.streak)
        return ""

    def _session(self, hormones: Hormones, name: str | None, now: float) -> Session:
        lasts = self._settings.session_lasts * MINUTE
        return sessions.find(hormones.state.sessions, name or "", now, lasts)
