"""The lines that a being adds to a model's prompt."""

from functools import partial
from typing import cast

from vagus.actors.bond.actor import Bonds
from vagus.actors.nudge import Advice
from vagus.actors.prompt_line import BOND, Moment
from vagus.bus.messages import ClauseShown
from vagus.core.engine.calls import Calls
from vagus.core.engine.effects import Call


class Prompts(Calls):
    def prompt_line(self, session: str | None = None) -> Call[str]:
        """The line for this turn. The actors remember what it told."""
        if self.graph.tables["hormone"].mode == "observe":
            return ""
        hormones, tone, unresolved = self.views("hormone", "expression_bias", "unresolved_weight")
        speaker = hormones.speaker_in(session) if hormones else None
        added, (stage, is_latest) = self._clauses(), self._stage_of(speaker)
        if stage and not is_latest:  # The bond's own clause is about the latest speaker anywhere.
            added = added | {BOND: stage}
        moment = Moment(hormones, tone, unresolved, stage, added, self.now, session)
        line, shown, spoke = self.graph.composer.compose(moment)
        spoke = [name for name in spoke if is_latest or name != BOND]
        if shown:
            yield from self.deliver([shown, *map(ClauseShown, spoke)], quiet=True)
        return line

    def nudge(self, session: str | None = None) -> Call[str]:
        """The line to follow a tool's result. The hormone actor remembers what it told."""
        if self.graph.tables["hormone"].mode == "observe" or self.actor("hormone").off:
            return ""
        line, nudged = self.graph.nudger.compose(self.views("hormone")[0], session, self.now)
        if line:
            yield from self.deliver([nudged], quiet=True)
        return line

    def advice(self, session: str | None = None) -> Advice:
        if self.actor("hormone").off:
            return Advice()
        return self.graph.nudger.advise(self.views("hormone")[0], session, self.now)

    def _clauses(self) -> dict[str, str]:
        """What each added sense has to say. One that fails says nothing, and stops no turn."""
        wave = self.look()
        speakers = (actor for actor in self.actors if actor.route.added and not actor.off)
        clauses = {a.rules.name: self._guarded(wave, a, a.rules.clause) for a in speakers}
        self.finish(wave)
        return {name: str(clause) for name, clause in clauses.items() if clause}

    def _stage_of(self, speaker: str | None) -> tuple[str | None, bool]:
        """The stage of the bond with this speaker, and whether nobody else has spoken since."""
        if speaker is None or BOND not in self.topology.index or (bond := self.actor(BOND)).off:
            return None, True
        wave, is_latest = self.look(), speaker == bond.state.speaker
        stage = self._guarded(wave, bond, partial(cast(Bonds, bond.rules).stage_of, speaker))
        self.finish(wave)
        return stage, is_latest
