"""Follows one number through a replay, to find what moved it."""

from vagus.actors.curves import Traced, retrace
from vagus.actors.emotion.mood import described
from vagus.actors.locale import DAY, Locale
from vagus.actors.senses.affect_core import FELT
from vagus.bus.publications import CardChange
from vagus.core.engine import Engine
from vagus.core.wave import Wave
from vagus.history.causes import Part
from vagus.history.emotions import emotions_of, in_words
from vagus.history.quantities import ACTOR_OF, Channel, channels_of, holder, with_value
from vagus.history.replay import Replay, is_newborn, published


class Tracer(Replay):
    looks_back: float
    from_birth = False

    def parts(self) -> tuple[float, list[Part]]:
        """The present value, and what it is made of."""
        raise NotImplementedError


class NumberTracer(Tracer):
    """The rules run on a float that remembers. At a keyframe it is carried over."""

    looks_back = DAY  # four times the slowest default time constant

    def __init__(self, name: str, locale: Locale, coupled: bool = False) -> None:
        self._name, self._actor, self._locale = name, ACTOR_OF[name], locale
        upstream = () if self._actor == "hormone" else ("workspace_pulse", "hormone")
        items = ("unresolved_weight",) if self._actor == "need_tension" else ()
        feelings = ("bond", "emotion") if self._actor == "affect_core" else ()
        whole = coupled and self._actor == "affect_core"
        super().__init__(only=None if whole else {self._actor, *upstream, *items, *feelings})

    def on_keyframe(self, recorded: Engine, follows: bool) -> None:
        name, actor = self._name, self._actor
        if (state := recorded.actor(actor).state) is None:
            return
        value, at = getattr(holder(name, state), name), holder(name, state).at
        before = None if self.began is None else self.engine.actor(actor).state
        if before is None or is_newborn(recorded, actor):
            self.from_birth = is_newborn(recorded, actor)
            traced = retrace(value, value, "start" if self.from_birth else "earlier", at)
        else:
            if holder(name, before).at < at == self.engine.now:  # as after an upgrade
                before = self.engine.views(actor)[0]
                before = getattr(before, "own", None) or before  # No state has the emotions' part.
            traced = retrace(getattr(holder(name, before), name), value, "unrecorded", at)
        recorded.put(actor, with_value(name, state, traced))

    def parts(self) -> tuple[float, list[Part]]:
        self.engine.working(self._actor)
        value = getattr(holder(self._name, self.engine.views(self._actor)[0]), self._name)
        assert isinstance(value, Traced), "every move of a number goes through `curves`"
        parts = [Part(*move) for move in value.contributions()]
        return float(value), self._with_emotions(parts) if self._actor == "affect_core" else parts

    def _with_emotions(self, parts: list[Part]) -> list[Part]:
        """Puts their names into words. A `Feel` and the emotion that it gave are one event."""
        places = {(part.cause, part.at): place for place, part in enumerate(parts)}
        view = emotions_of(self.engine)
        for one in view.emotions if view else ():
            if (place := places.get((FELT + described(one), one.since))) is None:
                continue
            part = parts[place]
            feel = places.get((FELT + one.cause if one.cause else "feeling", one.since))
            if feel is not None and one.name in ("joy", "distress"):
                parts[feel] = parts[feel]._replace(share=parts[feel].share + part.share)
                parts[place] = part._replace(share=0.0)
            else:
                words = in_words(one.name, one.cause, None, self._locale)
                parts[place] = part._replace(cause=FELT + words)
        return parts


class ChannelTracer(Tracer):
    """Nothing fades in a card, so a channel is the sum of the changes that were published."""

    looks_back = 3 * DAY

    def __init__(self, channel: Channel, coupled: bool = False) -> None:
        super().__init__(only=None if coupled else {"dlc"})
        self._channel = channel
        self._parts: list[Part] = []
        self._value = 0.0

    def on_keyframe(self, recorded: Engine, follows: bool) -> None:
        self._arrive(recorded, recorded.now)

    def after_wave(self, wave: Wave) -> None:
        card, entity, name = self._channel
        for change in published(wave):
            if not isinstance(change, CardChange) or not self._parts:
                continue
            is_ours = change.card_id == card and change.entity_id == entity
            if is_ours and name in change.channels_after:
                value, command = change.channels_after[name], change.command
                cause, at = ("time", None) if command == "tick" else (_typed(command), wave.now)
                self._parts.append(Part(cause, at, value - self._value))
                self._value = value
        if wave.request:  # an edit of the card publishes nothing
            self._arrive(self.engine, wave.now)

    def _arrive(self, engine: Engine, now: float) -> None:
        value = channels_of(engine.actor("dlc").state).get(self._channel)
        if value is not None and (value != self._value or not self._parts):
            if not self._parts:
                card, entity, name = self._channel
                entities = engine.actor("dlc").state.instances[card].game.card.entities
                self.from_birth = value == entities[entity].channels[name].initial
            cause = "unrecorded" if self._parts else "initial" if self.from_birth else "earlier"
            self._parts.append(Part(cause, now, value - self._value))
            self._value = value

    def parts(self) -> tuple[float, list[Part]]:
        return self._value, self._parts


def _typed(command: str) -> str:
    return f"/{command.removeprefix('cmd_')}"
