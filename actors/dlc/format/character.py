"""What a Character Card (V1, V2 or V3) says to a model: its texts, greetings and lorebook."""

from typing import Any

from attrs import frozen

from vagus.actors.dlc.format.lorebook import Lorebook
from vagus.actors.dlc.format.macros import filled
from vagus.actors.dlc.format.structuring import structure
from vagus.actors.dlc.format.written import JsonPath
from vagus.bus import limits
from vagus.persistence.card_files import Problem

# In the order in which a model gets them. The creator's notes are for people, and are not here.
PROMPTS = (
    "system_prompt",
    "description",
    "personality",
    "scenario",
    "mes_example",
    "post_history_instructions",
)
_OLDER_KEYS = {  # as Pygmalion and text-generation-webui write V1
    "name": "char_name",
    "description": "char_persona",
    "scenario": "world_scenario",
    "first_mes": "char_greeting",
    "mes_example": "example_dialogue",
}


@frozen(eq=False, repr=False)
class Character:
    """Its methods fill in the macros, with `user` as the user's name."""

    name: str  # what `{{char}}` stands for
    _prompts: dict[str, str]
    _greetings: tuple[str, ...]
    _lorebook: Lorebook

    @property
    def has_lore(self) -> bool:
        return bool(self._lorebook.entries)

    def prompts(self, user: str) -> dict[str, str]:
        """Those of `PROMPTS` that are not empty."""
        texts = {key: filled(text, self.name, user).strip() for key, text in self._prompts.items()}
        return {key: text for key, text in texts.items() if text}

    def greetings(self, user: str) -> list[str]:
        return [filled(text, self.name, user) for text in self._greetings if text.strip()]

    def lore(self, text: str, user: str) -> list[str]:
        return self._lorebook.called_up(text, self.name, user)


def character_of(document: Any, at: JsonPath, name: str, problems: list[Problem]) -> Character:
    """Adds what is wrong to `problems`. `name` is for a character that has none."""
    data = structure(document, dict[str, Any], at, problems) or {}
    if data.get("spec") or isinstance(data.get("data"), dict):
        at = at.child("data")
        data = structure(data.get("data"), dict[str, Any], at, problems) or {}

    def text(key: str) -> str:
        value = data.get(key) or data.get(_OLDER_KEYS.get(key, key)) or ""
        return structure(value, str, at.child(key), problems) or ""

    others = data.get("alternate_greetings")
    greetings = [text("first_mes"), *(others if isinstance(others, list) else [others])]
    name = text("nickname").strip() or text("name").strip() or name
    if len(name) * sum(map(repr(data).count, ("{{", "<"))) > limits.CARD_BYTES:
        problems.append(at.child("name").error("the name is too long to fill in so many times"))
    return Character(
        name,
        {key: text(key) for key in PROMPTS},
        tuple(greeting for greeting in greetings if isinstance(greeting, str)),
        Lorebook(data.get("character_book"), at.child("character_book"), problems),
    )
