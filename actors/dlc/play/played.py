"""What a move gives back. Diffs, changes and a tick's text are built only when they are read."""

from collections.abc import Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.play.move import Fired, one_for_each_event
from vagus.actors.dlc.play.narrator import Narrator, Scene, joined, tenths
from vagus.actors.dlc.play.state import CardState, Dice, EntityState
from vagus.bus.errors import CardError
from vagus.bus.publications import CardChange, ChannelDiff
from vagus.bus.results import Result

SMALLEST_MOVE = 0.001
_NO_ENTITY = EntityState({}, {})


class CommandResult(Result, frozen=True):
    """What a command did. Outside the first entity, keys are `entity.channel` or `entity.flag`."""

    narrative_ids: list[str] = field(default_factory=list)
    state_diff: dict[str, ChannelDiff] = field(default_factory=dict)
    flags: dict[str, int] = field(default_factory=dict)
    error: str | None = None
    text: str = ""


class Played(Struct):
    """The state after a move, and what to publish, answer and remember."""

    card: CardDefinition
    before: CardState
    after: CardState
    state: CardState  # later than `after` when a tick passes after each command
    now: float
    label: str = "tick"  # the `command` of the changes that it publishes
    command: str | None = None  # if set, the move is logged, and published though nothing moved
    ids: Sequence[str] = ()
    text: str = ""
    error: str | None = None
    memories: Sequence[str] = ()
    backup: bool = False
    fired: Fired = {}
    action: str = ""  # as it would be typed, without the slash
    feelings: Sequence[tuple[float, float]] = ()  # of the action's own effects

    @property
    def changes(self) -> list[CardChange]:
        """A `dlc/change` for each entity that moved."""
        always = self.command is not None and self.error is None
        changes = self._changes(self.before, self.after, self.label, self.ids, always=always)
        return changes + self._changes(self.after, self.state, "tick", (), always=False)

    @property
    def result(self) -> CommandResult:
        """The reply to whoever made the move."""
        return self._result(self.ids, self.text)

    def _result(self, ids: Sequence[str], text: str) -> CommandResult:
        diff: dict[str, ChannelDiff] = {}
        flags = {}
        for entity_id, old, new in self._moved(self.before, self.after):
            prefix = "" if entity_id == self.card.first_entity else f"{entity_id}."
            diff |= {prefix + name: moved for name, moved in _diff(old, new).items()}
            for name in {**old.flags, **new.flags}:
                if old.flags.get(name, 0) != new.flags.get(name, 0):
                    flags[prefix + name] = new.flags.get(name, 0)
        return CommandResult(list(ids), diff, flags, self.error, text)

    def _changes(
        self, before: CardState, after: CardState, label: str, ids: Sequence[str], *, always: bool
    ) -> list[CardChange]:
        moved = self._moved(before, after)
        if always and not moved:
            first = self.card.first_entity
            entity = _NO_ENTITY if first is None else after.entities[first]
            return [self._change(first, entity, entity, label, ids)]
        return [self._change(entity_id, old, new, label, ids) for entity_id, old, new in moved]

    def _change(
        self, entity: str | None, old: EntityState, new: EntityState, label: str, ids: Sequence[str]
    ) -> CardChange:
        return CardChange(
            card_id=self.card.id,
            entity_id=entity,
            command=label,
            narrative_ids=tuple(ids),
            channels_before=old.channels.copy(),
            channels_after=new.channels.copy(),
            flags_before=old.flags.copy(),
            flags_after=new.flags.copy(),
            diff=_diff(old, new),
            timestamp=round(self.now * 1000.0),
        )

    def _moved(
        self, before: CardState, after: CardState
    ) -> list[tuple[str, EntityState, EntityState]]:
        moved = []
        for entity_id in self.card.entities:
            old, new = before.entities[entity_id], after.entities[entity_id]
            if old is not new and (old.channels != new.channels or old.flags != new.flags):
                moved.append((entity_id, old, new))
        return moved


class Ticked(Played):
    """Any number of ticks, summed up."""

    @property
    def changes(self) -> list[CardChange]:
        if not self.fired:
            return self._changes(self.before, self.state, "tick", (), always=False)
        ids = [rule.narrative_id for rule in one_for_each_event(self.fired.values())]
        return self._changes(self.before, self.state, "tick", ids, always=True)

    @property
    def result(self) -> CommandResult:
        narrator = Narrator(self.card, Dice(self.state))
        scene = replace(Scene.of(self.state), before=self.before.entities)
        rules = one_for_each_event(self.fired.values())
        try:
            text = joined(narrator.tell_threshold(rule, scene) for rule in rules)
        except CardError as error:
            text = str(error)  # time has passed, whether or not it can be told
        return self._result([rule.narrative_id for rule in rules], text)


def _diff(old: EntityState, new: EntityState) -> dict[str, ChannelDiff]:
    diff = {}
    for name, after in new.channels.items():
        if abs(after - (before := old.channels[name])) > SMALLEST_MOVE:
            diff[name] = ChannelDiff(tenths(before), tenths(after), tenths(after - before))
    return diff
