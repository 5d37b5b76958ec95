"""Small cards on disk, and worlds to run them in."""

import json

from vagus import Config
from vagus.persistence.file_store import FileStore
from vagus.testing import World

FILES = {
    "engine/entities.json": {
        "pot": {
            "channels": {
                "heat": {"initial": 50, "min": 0, "max": 1000, "decay_per_tick": 1},
                "steam": {"initial": 0},
            },
            "flags": {"lid": False},
        }
    },
    "engine/modifiers.json": {
        "heat": {"effects": {"heat": {"type": "add", "base": 10}}},
        "gamble": {"effects": {"heat": {"type": "add", "base": 1, "random": 9}}},
        "boil": {"effects": {"steam": {"type": "state_set", "base": 9, "duration_ticks": 3}}},
    },
    "engine/thresholds.json": {
        "cold": {"channel": "heat", "operator": "<=", "value": 40, "event_id": "cold"}
    },
    "engine/narratives.json": {
        "command_assembly": {"cmd_heat": "Heat is {channel_heat}."},
        "events": {"cold": "Only {channel_heat} now."},
    },
    "interaction/commands.json": [
        {"id": "cmd_heat", "triggers": ["warm up"], "modifier": "heat"},
        {"id": "cmd_gamble", "modifier": "gamble"},
        {
            "id": "cmd_boil",
            "cooldown_seconds": 600,
            "effects": [
                {"type": "modifier", "modifier_id": "boil"},
                {"type": "state", "action": "flag_set", "flag": "lid"},
                {"type": "item", "item_id": "tea", "quantity": 2},
            ],
        },
        {"id": "cmd_note", "effects": [{"type": "memory", "template": "Noted: {input}"}]},
    ],
    "interaction/items.json": [{"id": "tea", "max_quantity": 5, "effect": "heat"}],
}


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(value if isinstance(value, str) else json.dumps(value), "utf-8")


def write_card(workspace, card_id="pot", **manifest):
    folder = workspace / "cards" / card_id
    for name, value in (FILES | {"card.json": {"card_id": card_id} | manifest}).items():
        write(folder / name, value)
    return folder


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def world_in(workspace, timezone=None, **dlc):
    """It starts on 2026-01-05 at 09:00, and keeps real files under `.dsh`."""
    config = Config(timezone=timezone, dlc=dlc)
    return World(workspace=workspace, config=config, store=FileStore(workspace / ".dsh"))


async def heat(card):
    return (await card.state())["pot"]["channels"]["heat"]


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
