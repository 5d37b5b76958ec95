"""A life with speakers, memories and a card, and all that can be asked of it, under any release."""

from datetime import datetime, timedelta

import msgspec

import vagus

PROFILES = {"plain": None, "coder": "coder", "companion": "companion"}
START = datetime.fromisoformat("2026-03-02T19:00:07+01:00")
NUMBERS = (
    "cortisol", "energy", "dopamine", "boredom", "valence", "arousal", "dominance", "connection",
    "stimulation", "resolution", "sparks",
)  # fmt: skip
LABELS = ("mood", "tone", "gate")
# Minutes after START: in each of the two evenings, in the night between, and at the end.
MOMENTS = (9, 600, 1_525, 1_620)
HAS_SPEAKERS = "speaker" in vagus.UserMessage.__struct_fields__  # 7d67ff6 had none


def said(text, speaker):
    return vagus.UserMessage(
        text, session=speaker, **({"speaker": speaker} if HAS_SPEAKERS else {})
    )


async def line_for(being, session):
    await being.prompt_line(*([session] if HAS_SPEAKERS else []))


async def remember(being, role, content, **marks):
    await being.card().memory.record(role, content, **(marks if HAS_SPEAKERS else {}))
    if HAS_SPEAKERS:
        await being.memory.record(role, content, **marks)


async def first_evening(being, wait):
    card = being.card()
    await being.emit(said("thanks, that was lovely", "mei"))
    await line_for(being, "mei")
    await remember(being, "user", "My sister lives in Chengdu.", speaker="mei", salience=0.9)
    await remember(being, "user", "我明天有面试，有点紧张", speaker="lin")
    await remember(being, "assistant", "I will ask how the interview went.")
    for command in ("/pet", "/market", "/use chilli", "/confide 我明天面试"):
        await card.execute(command)
        await wait(2)
    await being.emit(said("you got it wrong again", "lin"))
    await being.call("sense_unresolved_weight", {"add": "the interview", "note": "at ten"})
    for ok in (True, False, True, True):
        await being.emit(vagus.ToolResult(ok, "mei"))
    await being.emit(vagus.Usage(900_000, 700_000, "mei"))
    await being.emit(vagus.TurnEnd(300, "mei"))
    await card.memory.summarize("We went to the market.")
    if HAS_SPEAKERS:
        await being.memory.summarize("Mei told of her sister, and Lin of an interview.")
    await card.backup()
    await wait(10)
    await being.emit(said("please stop messaging me", "lin"))
    await wait(2)
    await being.emit(said("good night", "mei"))


async def second_evening(being, wait):
    await being.emit(said("sorry, I was unfair", "lin"))
    await remember(being, "user", "The interview went well.", speaker="lin")
    await being.call("sense_unresolved_weight", {"resolve": "the interview"})
    for _ in range(9):
        await being.emit(vagus.ToolResult(False, "mei"))
        await wait(1)
    await being.emit(said("you're useless", "mei"))
    await line_for(being, "mei")
    await being.emit(vagus.TurnEnd(2_000_000, "mei"))
    await wait(20)
    await being.emit(vagus.Outcome(good=True))
    await being.emit(said("great job!", "lin"))
    await line_for(being, "lin")
    await being.card().execute("/pet")


async def contents(being):
    """What it holds, which no setting changes."""
    card, now = being.card(), await being.snapshot()
    found = {
        "card": await card.state(),
        "inventory": await card.inventory(),
        "card's memory": await card.memory.recall(limit=None),
        "state log": await card.memory.state_log(limit=None),
        "backups": await card.backups(),
        "hormones": [getattr(now.hormone, name) for name in NUMBERS[:4]],
        "mood": [getattr(now.affect_core, name) for name in NUMBERS[4:7]],
        "needs": [getattr(now.need_tension, name).saturation for name in NUMBERS[7:10]],
        "items": now.unresolved_weight,
    }
    if HAS_SPEAKERS:
        found["memory"] = await being.memory.recall(limit=None)
        found["found"] = [entry["content"] for entry in await being.memory.search("sister")]
        found["bonds"] = now.as_dict().get("bond")
    return _json(found)


async def causes(being, moments=MOMENTS, bonds=False):
    found = {}
    for minutes in moments:
        for name in (*NUMBERS, *LABELS, *(("affection:mei", "affection:lin") if bonds else ())):
            why = await being.why(name, START + timedelta(minutes=minutes))
            found[f"{name} at {minutes}"] = {
                "value": why.value if name in LABELS else round(why.value, 9),
                "causes": [(c.cause, round(c.share, 9), c.at, c.count) for c in why.causes],
                "rules": [(rule.result, rule.held) for rule in why.rules],
                "notes": why.notes,
            }
    return _json(found)


def _json(value):
    return msgspec.json.decode(msgspec.json.encode(value))
