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
        added, stage = self._clauses(hormones.speaker_in(session) if hormones else None)
        moment = Moment(hormones, tone, unresolved, stage, added, self.now, session)
        line, shown, spoke = self.graph.composer.compose(moment)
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

    def _clauses(self, speaker: str | None) -> tuple[dict[str, str], str | None]:
        """What each added sense has to say, and the stage of the bond with this speaker.

        A sense that fails says nothing, and stops no turn.
        """
        wave, stage = self.look(), None
        senses = {a.rules.name: a for a in self.actors if a.route.added and not a.off}
        clauses = {name: self._guarded(wave, a, a.rules.clause) for name, a in senses.items()}
        if speaker is not None and (bond := senses.get(BOND)):
            stage = self._guarded(wave, bond, partial(cast(Bonds, bond.rules).stage_of, speaker))
            if speaker != bond.state.speaker:  # its clause is about the latest speaker anywhere
                del clauses[BOND]
        self.finish(wave)
        return {name: str(clause) for name, clause in clauses.items() if clause}, stage
