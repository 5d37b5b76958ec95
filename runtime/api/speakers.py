"""For whom a model calls a tool, and what it may then read of people."""

from typing import NamedTuple, cast

from msgspec.structs import replace

from vagus.actors.bond.actor import Bonds, BondView
from vagus.actors.emotion.actor import EmotionView
from vagus.actors.senses.unresolved_weight import Unresolved, UnresolvedWeight
from vagus.core.engine import Engine
from vagus.persistence.search.index import Owner


class Caller(NamedTuple):
    """Where a call comes from. With neither a turn nor a session, it is the host's own."""

    session: str | None = None
    speaker: Owner = None  # that of the turn under way, if it has one
    in_turn: bool = False

    @property
    def is_host(self) -> bool:
        return not (self.session or self.in_turn)

    def present(self, engine: Engine) -> Owner:
        """Who is being answered: "" for the one unnamed user, and None if that is not certain."""
        if self.speaker is not None:
            return self.speaker
        if not (hormones := engine.actor("hormone").state):
            bonds = engine.actor("bond").state if "bond" in engine.topology.index else None
            return bonds.speaker if bonds and bonds.session == self.session else None
        sessions = hormones.presence.sessions
        if own := sessions.get(self.session or ""):
            return str(own.speaker)
        known: set[str] = {address.speaker for address in sessions.values()}
        # A session in which nobody has written may be a stranger's.
        return known.pop() if known == {""} or (len(known) == 1 and not self.session) else None

    def bond(self, engine: Engine, view: BondView) -> BondView:
        """The present speaker's. Where that is not certain, it is a stranger's."""
        if (speaker := self.present(engine)) is None:
            return replace(view, speaker="", bond=None, last_seen=None)
        return cast(Bonds, engine.actor(Bonds.name).rules).view_of(view.state, speaker, view.now)

    def emotions(self, engine: Engine, view: EmotionView) -> EmotionView:
        """With no cause that the line would withhold. Until someone speaks, the host asks."""
        (hormones,), listener = engine.views("hormone"), self.speaker
        if listener is None and hormones:
            listener = hormones.speaker_in(self.session)
        return view if listener is None and not self.session else view.known_to(listener)

    def items(self, engine: Engine, view: Unresolved) -> Unresolved:
        """The present speaker's open items and nobody's, or all where memory is shared."""
        if self.is_host or engine.graph.tables["memory"].shared:
            return view
        rules = cast(UnresolvedWeight, engine.actor(UnresolvedWeight.name).rules)
        return rules.view_for(self.present(engine), view)
