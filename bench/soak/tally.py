"""Numbered steps that each leave a countable mark, so that any loss or double shows.

`take(being, n)` is step n. After the steps before n, `marks(being, store)` is `expected(n)`.
"""

import json
from datetime import datetime, timedelta
from pathlib import Path

from vagus import Being, Store
from vagus.actors.dlc.actor import DlcSettings

KINDS = ("command", "add", "give", "record", "add", "resolve", "summarize", "command", "backup")
LONG_AGO = datetime(2000, 1, 1)  # commands write the present hour, so summaries take others
COUNTER = {"channels": {"count": {"initial": 0}}}
PLUS_ONE = {"count": {"type": "add", "base": 1}}
# One command changes two entities, the inventory and three logs, which are six files and more.
CARD = {
    "card.json": {
        "card_id": "tally",
        "modules": {name: {"enabled": True} for name in ("engine", "interaction", "memory")},
    },
    "engine/entities.json": {"left": COUNTER, "right": COUNTER},
    "engine/modifiers.json": {
        side: {"target_entity": side, "effects": PLUS_ONE} for side in ("left", "right")
    },
    "engine/narratives.json": {"action.count": "Counted."},
    "interaction/items.json": {
        "items": [{"id": name, "max_quantity": 10**9} for name in ("token", "coin")]
    },
    "interaction/commands.json": {
        "commands": [
            {
                "id": "cmd_count",
                "triggers": ["count"],
                "effects": [
                    {"type": "modifier", "modifier_id": "left"},
                    {"type": "item", "item_id": "token"},
                    {"type": "modifier", "modifier_id": "right"},
                ],
            }
        ]
    },
}


def furnish(workspace: Path) -> Path:
    """Puts the card into a workspace, and returns the workspace."""
    for name, document in CARD.items():
        file = workspace / "cards/tally" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(document))
    return workspace


async def take(being: Being, step: int) -> None:
    card = being.card("tally")
    match KINDS[step % len(KINDS)]:
        case "command":
            assert not (await card.execute(f"count step {step}")).error
        case "add":
            await being.call("sense_unresolved_weight", {"add": f"step {step}"})
        case "resolve":
            await being.call("sense_unresolved_weight", {"resolve": f"step {step - 1}"})
        case "give":
            await card.give("coin")
        case "record":
            await card.memory.record("note", f"第 {step} 步")
        case "summarize":
            await card.memory.summarize(f"step {step}", LONG_AGO + timedelta(hours=step))
        case "backup":
            await card.backup()


def expected(steps: int) -> dict[str, object]:
    taken = {kind: [n for n in range(steps) if KINDS[n % len(KINDS)] == kind] for kind in KINDS}
    commands, resolved = len(taken["command"]), {n - 1 for n in taken["resolve"]}
    return {
        **dict.fromkeys(("left", "right", "tokens", "state log"), commands),
        "coins": len(taken["give"]),
        "typed": [f"count step {n}" for n in taken["command"]],
        "notes": [f"第 {n} 步" for n in taken["record"]],
        "summaries": [f"step {n}" for n in taken["summarize"]],
        "backups": min(len(taken["backup"]), DlcSettings().backups),
        "open": [f"step {n}" for n in taken["add"] if n not in resolved],
        "resolved": sorted(f"step {n}" for n in resolved),
        "counts": (len(taken["add"]) - len(resolved), len(resolved)),
    }


async def marks_in_state(being: Being) -> dict[str, object]:
    """Those of the marks that can be read without the store."""
    card = being.card("tally")
    owned = {item.id: item.quantity for item in await card.inventory()}
    matters = (await being.snapshot()).unresolved_weight
    return {
        **{side: entity["channels"]["count"] for side, entity in (await card.state()).items()},
        "tokens": owned.get("token", 0),
        "coins": owned.get("coin", 0),
        "counts": (matters.count, matters.resolved_count),
    }


async def marks(being: Being, store: Store) -> dict[str, object]:
    card = being.card("tally")
    memory = await card.memory.recall(limit=None)
    said, slots = memory.chatlog[::-1], memory.timeline[::-1]
    rows = json.loads(store.read("sensory/unresolved_weight.json"))["items"]
    archives = (store.read(f"sensory/resolved/{name}") for name in store.names("sensory/resolved"))
    rows += [json.loads(line) for data in archives for line in data.splitlines()]
    return await marks_in_state(being) | {
        "state log": len(await card.memory.state_log(limit=None)),
        "typed": [entry["content"] for entry in said if entry["role"] == "user"],
        "notes": [entry["content"] for entry in said if entry["role"] == "note"],
        "summaries": [slot["summary"] for slot in slots if slot["date_hour"] < "2020"],
        "backups": len(await card.backups()),
        "open": [row["title"] for row in rows if not row["resolved_at"]],
        "resolved": sorted(row["title"] for row in rows if row["resolved_at"]),
    }


def steps_shown(found: dict[str, object], acknowledged: int) -> int:
    """How many steps the marks show: those acknowledged, and perhaps the one under way."""
    for steps in (acknowledged, acknowledged + 1):
        if found == expected(steps):
            return steps
    wrong = {
        key: (found[key], due) for key, due in expected(acknowledged).items() if found[key] != due
    }
    raise AssertionError(f"after {acknowledged} steps, (found, expected): {wrong}")
