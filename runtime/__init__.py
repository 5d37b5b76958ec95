"""An inner state for long-lived LLM agents that is computed, not prompted.

Names are imported when they are first used, so that a command hook starts without trio.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vagus.actors.hormone.tone import feeling_of, tone_of
    from vagus.actors.nudge import Advice
    from vagus.api.avatar import avatar
    from vagus.api.being import Being
    from vagus.api.card import Card
    from vagus.api.tools import Tool
    from vagus.api.turn import Turn, current_turn
    from vagus.being import open_being
    from vagus.bus.errors import (
        ActorError,
        CardError,
        ClosedError,
        InputError,
        LockedError,
        StoreError,
        VagusError,
    )
    from vagus.bus.events import (
        Acquaint,
        Compacted,
        Deed,
        Feel,
        News,
        Outcome,
        Prospect,
        Signal,
        Snooze,
        ToolResult,
        Travel,
        TurnEnd,
        UrgeUndelivered,
        Usage,
        UserMessage,
    )
    from vagus.bus.publications import (
        BondChange,
        CardChange,
        Fault,
        HormoneEdge,
        Lagged,
        ReadingChange,
        Urge,
    )
    from vagus.config.setup import Config
    from vagus.core.snapshot import Snapshot
    from vagus.habitat.api import Habitat, open_habitat
    from vagus.history.explanation import Explanation
    from vagus.persistence.file_store import FileStore
    from vagus.persistence.store import MemoryStore, Store

_HOMES = {
    "actors.hormone.tone": "feeling_of tone_of",
    "actors.nudge": "Advice",
    "api.avatar": "avatar",
    "api.being": "Being",
    "being": "open_being",
    "bus.errors": "ActorError CardError ClosedError InputError LockedError StoreError VagusError",
    "bus.events": "Acquaint Compacted Deed News Prospect "
    "Feel Outcome Signal Snooze ToolResult Travel TurnEnd UrgeUndelivered Usage UserMessage",
    "bus.publications": "BondChange CardChange Fault HormoneEdge Lagged ReadingChange Urge",
    "api.card": "Card",
    "config.setup": "Config",
    "habitat.api": "Habitat open_habitat",
    "history.explanation": "Explanation",
    "persistence.file_store": "FileStore",
    "persistence.store": "MemoryStore Store",
    "core.snapshot": "Snapshot",
    "api.tools": "Tool",
    "api.turn": "Turn current_turn",
}

__all__ = [
    "Acquaint",
    "ActorError",
    "Advice",
    "Being",
    "BondChange",
    "Card",
    "CardChange",
    "CardError",
    "ClosedError",
    "Compacted",
    "Config",
    "Deed",
    "Explanation",
    "Fault",
    "Feel",
    "FileStore",
    "Habitat",
    "HormoneEdge",
    "InputError",
    "Lagged",
    "LockedError",
    "MemoryStore",
    "News",
    "Outcome",
    "Prospect",
    "ReadingChange",
    "Signal",
    "Snapshot",
    "Snooze",
    "Store",
    "StoreError",
    "Tool",
    "ToolResult",
    "Travel",
    "Turn",
    "TurnEnd",
    "Urge",
    "UrgeUndelivered",
    "Usage",
    "UserMessage",
    "VagusError",
    "avatar",
    "current_turn",
    "feeling_of",
    "open_being",
    "open_habitat",
    "tone_of",
]  # fmt: skip


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # so that a type checker still finds a misspelt name

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name == "testing":
            return import_module("vagus.testing")
        for home, names in _HOMES.items():
            if name in names.split():
                value = globals()[name] = getattr(import_module(f"vagus.{home}"), name)
                return value
        raise AttributeError(f"module 'vagus' has no attribute {name!r}")
