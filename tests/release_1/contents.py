"""What is compared before and after an upgrade. It is public, so it runs under any release."""

import msgspec


async def contents(being):
    """All that a being with one card can tell of itself, as JSON values."""
    card = being.card()
    found = {
        "snapshot": (await being.snapshot()).as_dict(),
        "card": await card.state(),
        "inventory": await card.inventory(),
        "memory": await card.memory.recall(limit=None),
        "state log": await card.memory.state_log(limit=None),
        "backups": await card.backups(),
        "cortisol's shares": [round(c.share, 9) for c in (await being.why("cortisol")).causes],
    }
    return msgspec.json.decode(msgspec.json.encode(found))
