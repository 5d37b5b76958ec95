"""What a Character Card (V1, V2 or V3) says to a model: its texts, greetings and lorebook."""

from datetime import datetime
from functools import cached_property
from typing import Any

from attrs import frozen

from vagus.actors.dlc.format.lore_entries import MOST_NOTES
from vagus.actors.dlc.format.lorebook import Chat, Lorebook
from vagus.actors.dlc.format.macros import STAND_IN, filled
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
    _greetings: tuple[str, ...]  # with the empty ones, which `@@is_greeting` counts
    lorebook: Lorebook
    # For a check: its fields as written, the places of its macros, and what could not be read.
    at: JsonPath
    data: dict[str, Any]
    texts: list[tuple[JsonPath, str]]
    unheeded: list[Problem]

    @property
    def has_lore(self) -> bool:
        """Whether a turn may have something to tell: an entry, or the time."""
        return bool(self.lorebook.entries or self.stand_ins)

    @property
    def greeting_count(self) -> int:
        return len(self._greetings)

    @cached_property
    def stand_ins(self) -> str:
        """What stands for the time in its prompts."""
        found = STAND_IN.finditer("\n".join(self.prompts("").values()))
        return "".join({match[0] for match in found})

    def prompts(self, user: str) -> dict[str, str]:
        """Those of `PROMPTS` that are not empty, and then the character's note."""
        texts = {key: filled(text, self.name, user).strip() for key, text in self._prompts.items()}
        return {key: text for key, text in texts.items() if text}

    def greetings(self, user: str, now: datetime | None) -> list[str]:
        return [filled(text, self.name, user, now) for text in self._greetings if text.strip()]

    def lore(self, chat: Chat, user: str) -> list[str]:
        if len(chat.messages) > 1 and any(e.greeting is not None for e in self.lorebook.entries):
            chat = chat._replace(greeting=self._greeting_in(chat.messages[0], user))
        return self.lorebook.called_up(chat, self.name, user)

    def _greeting_in(self, message: str, user: str) -> int:
        """The number of the greeting that `message` is, at whatever time it was shown, or 0."""
        for number, text in enumerate(self._greetings):
            first, *rest = STAND_IN.split(filled(text, self.name, user).strip())[::2]
            is_timed = rest and message.lstrip().startswith(first)
            if message.strip() == first or (is_timed and all(part in message for part in rest)):
                return number
        return 0


def character_of(document: Any, at: JsonPath, name: str, problems: list[Problem]) -> Character:
    """Adds what is wrong to `problems`. `name` is for a character that has none."""
    data = structure(document, dict[str, Any], at, problems) or {}
    if data.get("spec") or isinstance(data.get("data"), dict):
        at = at.child("data")
        data = structure(data.get("data"), dict[str, Any], at, problems) or {}

    texts: list[tuple[JsonPath, str]] = []
    unheeded: list[Problem] = []

    def text(key: str) -> str:
        value = data.get(key) or data.get(_OLDER_KEYS.get(key, key)) or ""
        return loose(structure(value, str, at.child(key), problems), at.child(key))

    def loose(value: object, place: JsonPath) -> str:
        if value and not isinstance(value, str) and len(unheeded) < MOST_NOTES:
            unheeded.append(place.warning("it has no effect: expected text"))
        if isinstance(value, str) and "{{" in value:
            texts.append((place, value))
        return value if isinstance(value, str) else ""

    others, place = data.get("alternate_greetings") or [], at.child("alternate_greetings")
    others = others if isinstance(others, list) else [others]
    greetings = text("first_mes"), *(loose(one, place.child(n)) for n, one in enumerate(others))
    name = text("nickname").strip() or text("name").strip() or name
    if len(name) * sum(map(repr(data).count, ("{{", "<"))) > limits.CARD_BYTES:
        problems.append(at.child("name").error("the name is too long to fill in so many times"))
    prompts = {key: text(key) for key in PROMPTS}
    extensions = data.get("extensions")
    note = extensions.get("depth_prompt") if isinstance(extensions, dict) else None
    note = note.get("prompt") if isinstance(note, dict) else note
    prompts["depth_prompt"] = loose(note, at.child("extensions").child("depth_prompt"))
    book = Lorebook(data.get("character_book"), at.child("character_book"), problems)
    texts += [(entry.at.child("content"), entry.content) for entry in book.entries]
    return Character(name, prompts, greetings, book, at, data, texts, unheeded)
