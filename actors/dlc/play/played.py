"""What a move gives back. Diffs, changes and a tick's text are built only when they are read."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.play.narrator import Narrator, Scene, joined, tenths
from vagus.actors.dlc.play.state import CardState, Dice, EntityState
from vagus.actors.dlc.play.ticks import Fired
from vagus.bus.errors import CardError
from vagus.bus.publications import CardChange, ChannelDiff

SMALLEST_MOVE = 0.001
_NO_ENTITY = EntityState({}, {})


class CommandResult(Struct, frozen=True):
    """What a command did. Outside the first entity, keys are `entity.channel` or `entity.flag`."""

    narrative_ids: list[str] = []
    state_diff: dict[str, ChannelDiff] = {}
    flags: dict[str, int] = {}
    error: str | None = None
    text: str = ""


class Played:
    """The state after a move, and what to publish, answer and remember."""

    command: str | None = None
    memories: Sequence[str] = ()
    backup: bool = False

    def __init__(
        self, card: CardDefinition, before: CardState, state: CardState, now: float
    ) -> None:
        self.state = state
        self._card, self._before, self._now = card, before, now

    @property
    def changes(self) -> list[CardChange]:
        return []

    @property
    def result(self) -> CommandResult:
        return CommandResult()

    def _result(self, after: CardState, ids: Sequence[str], text: str) -> CommandResult:
        diff: dict[str, ChannelDiff] = {}
        flags = {}
        for entity_id, old, new in self._moved(self._before, after):
            prefix = "" if entity_id == self._card.first_entity else f"{entity_id}."
            diff |= {prefix + name: moved for name, moved in _diff(old, new).items()}
            for name in {**old.flags, **new.flags}:
                if old.flags.get(name, 0) != new.flags.get(name, 0):
                    flags[prefix + name] = new.flags.get(name, 0)
        return CommandResult(list(ids), diff, flags, None, text)

    def _changes(
        self, before: CardState, after: CardState, label: str, ids: Sequence[str], *, always: bool
    ) -> list[CardChange]:
        moved: list[tuple[str | None, EntityState, EntityState]] = [*self._moved(before, after)]
        if always and not moved:
            first = self._card.first_entity
            entity = _NO_ENTITY if first is None else after.entities[first]
            moved = [(first, entity, entity)]
        return [
            CardChange(
                card_id=self._card.id,
                entity_id=entity_id,
                command=label,
                narrative_ids=tuple(ids),
                channels_before=dict(old.channels),
                channels_after=dict(new.channels),
                flags_before=dict(old.flags),
                flags_after=dict(new.flags),
                diff=_diff(old, new),
                timestamp=round(self._now * 1000),
            )
            for entity_id, old, new in moved
        ]

    def _moved(
        self, before: CardState, after: CardState
    ) -> Iterator[tuple[str, EntityState, EntityState]]:
        for entity_id in self._card.entities:
            old, new = before.entities[entity_id], after.entities[entity_id]
            if old.channels != new.channels or old.flags != new.flags:
                yield entity_id, old, new


class Answered(Played):
    """A reply that changes nothing: a listing, or a refusal."""

    def __init__(
        self,
        card: CardDefinition,
        state: CardState,
        now: float,
        command: str | None,
        result: CommandResult,
    ) -> None:
        super().__init__(card, state, state, now)
        self.command, self._answer = command, result

    @property
    def result(self) -> CommandResult:
        return self._answer


class Acted(Played):
    """A command, a modifier, an item, a reset or an import, under the name `label`."""

    def __init__(
        self,
        card: CardDefinition,
        before: CardState,
        after: CardState,
        now: float,
        label: str,
        ids: Sequence[str] = (),
        text: str = "",
    ) -> None:
        super().__init__(card, before, after, now)
        self._after, self._label, self._ids, self._text = after, label, ids, text

    @property
    def changes(self) -> list[CardChange]:
        always = self.command is not None or bool(self._ids)
        changes = self._changes(self._before, self._after, self._label, self._ids, always=always)
        # `state` is later than `_after` when a tick passes after each command.
        return changes + self._changes(self._after, self.state, "tick", (), always=False)

    @property
    def result(self) -> CommandResult:
        return self._result(self._after, self._ids, self._text)


class Ticked(Played):
    """Any number of ticks, summed up."""

    def __init__(
        self, card: CardDefinition, before: CardState, state: CardState, now: float, fired: Fired
    ) -> None:
        # One is made on every tick, so it spares itself the call to its base.
        self.state = state
        self._card, self._before, self._now, self._fired = card, before, now, fired

    @property
    def changes(self) -> list[CardChange]:
        if self.state is self._before:
            return []
        ids = [rule.narrative_id for rule in self._fired.values()]
        return self._changes(self._before, self.state, "tick", ids, always=bool(ids))

    @property
    def result(self) -> CommandResult:
        narrator = Narrator(self._card, Dice(self.state))
        scene, rules = Scene(self._before.entities, self.state.entities), self._fired.values()
        try:
            text = joined(narrator.tell_threshold(rule, scene) for rule in rules)
        except CardError as error:
            text = str(error)  # time has passed, whether or not it can be told
        return self._result(self.state, [rule.narrative_id for rule in rules], text)


def _diff(old: EntityState, new: EntityState) -> dict[str, ChannelDiff]:
    pairs = ((name, old.channels[name], after) for name, after in new.channels.items())
    return {
        name: ChannelDiff(tenths(before), tenths(after), tenths(after - before))
        for name, before, after in pairs
        if abs(after - before) > SMALLEST_MOVE
    }
