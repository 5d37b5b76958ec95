"""Names what in a Character Card will not take effect."""

from collections.abc import Iterator

from vagus.actors.dlc.format.character import Character
from vagus.actors.dlc.format.macros import filled
from vagus.persistence.card_files import Problem

_UNUSED = {
    "assets": "pictures and sounds are not shown",
    "group_only_greetings": "there are no chats of several characters",
}
# Extensions that are used, or that only keep a program's records.
_HARMLESS = ("depth_prompt", "world", "fav", "talkativeness", "chub")


def unheeded(character: Character) -> Iterator[Problem]:
    data, at, book = character.data, character.at, character.lorebook
    for key, cause in _UNUSED.items():
        if data.get(key):
            yield at.child(key).warning(f"it has no effect: {cause}")
    extensions = data["extensions"] if isinstance(data.get("extensions"), dict) else {}
    for key, value in extensions.items():
        if value and key not in _HARMLESS:
            message = "it has no effect: another program's scripts and settings are not used"
            yield at.child("extensions").child(key).warning(message)
    if extensions.get("world") and not data.get("character_book"):
        message = f"it has no effect: the lorebook {extensions['world']!r:.60} is not in the card"
        yield at.child("extensions").child("world").warning(message)
    yield from character.unheeded
    yield from book.unheeded
    for entry in book.entries:
        if cause := book.why_never(entry, character.greeting_count):
            yield entry.at.warning(f"it is never called up: {cause}")
    for place, text in character.texts:
        filled(text, "", "", unknown=(unknown := list[str]()))
        for macro in dict.fromkeys(unknown):
            yield place.warning(f"the macro {macro:.60} is not supported, and stays as written")
