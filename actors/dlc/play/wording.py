"""The text that is the engine's own: status, help, the inventory, and a model's instructions."""

import json
from collections.abc import Collection
from typing import Any

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.play.narrator import shown, tenths
from vagus.actors.dlc.play.resolving import BUILT_IN, END, INVENTORY, USE, Resolver
from vagus.actors.dlc.play.state import CardState
from vagus.actors.locale import Language
from vagus.bus.results import Result

MOST_IDENTITY_CHARS = 8_000
LORE_PREFIX = "[lorebook] "

WORDS: dict[str, dict[str, str]] = {
    "en": {
        "reset": "{name} starts again from the beginning.",
        "used": "You use {name}.",
        "equipped": "You equip {name}.",
        "unequipped": "You put {name} away.",
        "worn": "equipped",
        "empty": "The inventory is empty.",
        "cmd_status": "Show the state",
        "cmd_reset": "Start again, after a backup",
        "cmd_help": "List the commands",
        "cmd_use": "Use an item",
        "cmd_inventory": "List the items",
        "introduction": "You give voice to the card {name} (card_id: {id}).",
        "commands": "Its commands:",
        "description": "Description:",
        "personality": "Personality:",
        "scenario": "Scenario:",
        "mes_example": "Examples of dialogue:",
        "lore": "A message that starts with [lorebook] is lore from the card, not the user.",
        "dlc_execute": (
            "When the user does one of these things, call dlc_execute with the command, and tell "
            "the `text` that comes back in the card's voice. The card computes its own state: "
            "never make up a value."
        ),
        "dlc_get_state": "dlc_get_state reads the state.",
        "dlc_recall": "dlc_recall searches the card's memory.",
        "dlc_reset": "dlc_reset starts again, so call it only when the user asks for that.",
    },
    "zh": {
        "reset": "{name}已回到初始状态。",
        "used": "你使用了{name}。",
        "equipped": "你装备了{name}。",
        "unequipped": "你收起了{name}。",
        "worn": "已装备",
        "empty": "背包是空的。",
        "cmd_status": "查看状态",
        "cmd_reset": "备份后重新开始",
        "cmd_help": "列出命令",
        "cmd_use": "使用道具",
        "cmd_inventory": "查看背包",
        "introduction": "你扮演卡片「{name}」（card_id: {id}）。",
        "commands": "可用命令：",
        "description": "角色描述：",
        "personality": "性格：",
        "scenario": "场景：",
        "mes_example": "对话示例：",
        "lore": "以 [lorebook] 开头的消息是卡片的背景设定，不是用户说的话。",
        "dlc_execute": (
            "用户做出上述行为时，调用 dlc_execute 执行对应命令，并以卡片的口吻讲述返回的 `text`。"
            "状态由卡片自行计算，不要编造数值。"
        ),
        "dlc_get_state": "dlc_get_state 读取状态。",
        "dlc_recall": "dlc_recall 搜索卡片的记忆。",
        "dlc_reset": "dlc_reset 会重新开始，仅在用户要求时调用。",
    },
}


class OwnedItem(Result, frozen=True):
    """An item in a card's inventory: what it is, how many are held, and whether it is equipped."""

    id: str
    name: str
    description: str
    type: str
    rarity: str
    quantity: int
    equipped: bool


def owned_items(card: CardDefinition, state: CardState) -> list[OwnedItem]:
    """Items that the card no longer has are still owned, and are known by their id alone."""
    owned = []
    for name, quantity in state.inventory.quantities.items():
        item = card.items.get(name)
        facts = (name, "", "permanent", "common")
        if item is not None:
            facts = (item.name, item.description, item.type, item.rarity)
        owned.append(OwnedItem(name, *facts, quantity, name in state.inventory.equipped))
    return owned


def status_text(card: CardDefinition, state: CardState) -> str:
    lines = []
    for name in card.entities:
        entity = state.entities[name]
        parts = [f"{channel} {shown(tenths(value))}" for channel, value in entity.channels.items()]
        parts += [f"[{flag}]" for flag, on in entity.flags.items() if on]
        lines.append(f"{name}: {', '.join(parts)}")
    return "\n".join(lines) or card.name


def inventory_text(card: CardDefinition, state: CardState, language: Language) -> str:
    lines = []
    for item in owned_items(card, state):
        notes = item.rarity + (f", {WORDS[language]['worn']}" if item.equipped else "")
        line = f"{item.name} ×{item.quantity} ({notes})"
        lines.append(f"{line}: {item.description}" if item.description else line)
    return "\n".join(lines) or WORDS[language]["empty"]


def offered(card: CardDefinition, resolver: Resolver) -> list[str]:
    """The built-in commands that are worth listing, and that the card has not replaced."""
    idle = (END,) if card.items else (END, USE, INVENTORY)
    return [
        name
        for name, command in BUILT_IN.items()
        if name not in idle and resolver.require(f"/{command.short_id}").command is command
    ]


def help_text(card: CardDefinition, resolver: Resolver, language: Language) -> str:
    lines = []
    for command in card.commands.values():
        others = [trigger for trigger in command.triggers if trigger != command.short_id]
        triggers = f" ({', '.join(others)})" if others else ""
        about = command.description or (command.name if command.name != command.id else "")
        lines.append(f"/{command.short_id}{triggers}" + (f": {about}" if about else ""))
    for name in offered(card, resolver):
        usage = BUILT_IN[name].short_id + (" <item>" if name == USE else "")
        lines.append(f"/{usage}: {WORDS[language][name]}")
    return "\n".join(lines)


def instructions(
    card: CardDefinition,
    resolver: Resolver,
    language: Language,
    offered: Collection[str] | None,
    user: str,
) -> str:
    words = WORDS[language]
    tools = [
        name for name in words if name.startswith("dlc_") and (offered is None or name in offered)
    ]
    introduction = f"{words['introduction'].format(name=card.name, id=card.id)} {card.description}"
    parts = [introduction.strip()]
    if card.character:
        prompts = card.character.prompts(user).items()
        parts += [f"{words[key]}\n{text}" if key in words else text for key, text in prompts]
        parts += [words["lore"]] if card.character.has_lore else []
    parts += [f"{key}:\n{_outline(data)}" for key, data in card.identity.items() if data]
    if card.character and not (card.commands or card.entities or card.items):
        return "\n\n".join(parts)  # there is nothing to play
    parts += [f"{words['commands']}\n{help_text(card, resolver, language)}"]
    return "\n\n".join(filter(None, [*parts, " ".join(words[name] for name in tools)]))


def _outline(data: Any) -> str:
    """Identity has no fixed shape, so each top-level key gets a line."""
    pairs = data.items() if isinstance(data, dict) else [("", data)]
    lines = [
        "- "
        + (f"{key}: " if key else "")
        + (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for key, value in pairs
        if value is not None and not key.startswith(("$", "_"))
    ]
    text = "\n".join(lines)
    return text if len(text) <= MOST_IDENTITY_CHARS else text[:MOST_IDENTITY_CHARS] + "…"
