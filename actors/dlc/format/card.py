"""A loaded card. It never changes, so any number of beings can share one."""

from functools import cached_property
from typing import Any

from attrs import frozen

from vagus.actors.dlc.format.character import Character
from vagus.actors.dlc.format.model import (
    CardItem,
    Command,
    Entity,
    FeelEffect,
    Modifier,
    Threshold,
    Traits,
)
from vagus.actors.dlc.format.narratives import Narratives
from vagus.persistence.card_files import MANIFEST, CardSource, Problem, module_files


@frozen(kw_only=True, eq=False, repr=False)
class CardDefinition:
    """What a card's author wrote, checked and typed. The state of play is a `CardState`."""

    id: str
    name: str
    description: str
    source: CardSource
    # SHA-256 of `source.files`, in hex. The order of keys counts, as it has meaning in a card.
    digest: str
    remembers: bool
    temperament: Traits | None = None
    form: str = ""  # empty if it does not say
    entities: dict[str, Entity]
    modifiers: dict[str, Modifier]
    thresholds: dict[str, Threshold]
    commands: dict[str, Command]
    items: dict[str, CardItem]
    narratives: Narratives
    # The author's JSON by file, such as identity["profile"].
    identity: dict[str, Any]
    body: dict[str, Any]
    behavior: dict[str, Any]
    character: Character | None = None
    problems: tuple[Problem, ...] = ()  # none of them stops the card from loading

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(map(str, self.problems))

    @property
    def first_entity(self) -> str | None:
        return next(iter(self.entities), None)

    @cached_property
    def rule_files(self) -> dict[str, Any]:
        """The files that its state depends on, which a Character Card's text is not among."""
        files = self.source.files
        text = module_files(files.get(MANIFEST))[0].get(("character", "character"))
        return {name: value for name, value in files.items() if name != text}

    @cached_property
    def has_urges(self) -> bool:
        return any(rule.urge for rule in self.thresholds.values())

    @cached_property
    def ticks_reach_being(self) -> bool:
        """Whether time alone can make it send the being a feeling or an urge."""
        effects = (effect for rule in self.thresholds.values() for effect in rule.effects)
        return self.has_urges or any(isinstance(effect, FeelEffect) for effect in effects)

    @cached_property
    def is_coupled(self) -> bool:
        """Whether its state and the being's depend on each other, so that neither replays alone."""
        usables: list[Command | CardItem] = [*self.commands.values(), *self.items.values()]
        return self.ticks_reach_being or any(
            any(condition.sense for condition in usable.requires)
            or any(isinstance(effect, FeelEffect) for effect in usable.effects)
            for usable in usables
        )

    def __repr__(self) -> str:
        return f"<Card {self.id!r}>"
