"""A lorebook with each of SillyTavern's features, a chat, and what that program calls up in it."""

import re

GREETING = "The kettle is on."


def entry(name, keys, says="", *, order=100, secondary="", constant=False, **extensions):
    """As SillyTavern exports one. Its content is known by `E_name`."""
    return {
        "keys": keys.split(",") if keys else [],
        "secondary_keys": secondary.split(",") if secondary else [],
        "content": f"E_{name} {says}",
        "constant": constant,
        "selective": True,
        "insertion_order": order,
        "enabled": True,
        "use_regex": True,
        "extensions": {"selectiveLogic": 0, "match_whole_words": None} | extensions,
    }


def names_in(text):
    return set(re.findall(r"\bE_(\w+)", text))


ENTRIES = [
    entry("wood", "wood"),
    entry("part", "wood", match_whole_words=False),
    entry("phrase", "safe haven"),
    entry("case", "Rose", case_sensitive=True),
    entry("chinese", "灯塔"),
    entry("japanese", "ドラゴン"),
    entry("pattern", r"/gh?osts?\b/i"),
    entry("speaker", r"/\x01{{user}}:[^\x01]*bell/"),
    entry("name", "{{char}}", secondary="bell"),
    entry("kettle", "kettle"),
    entry("shallow", "kettle", scan_depth=1),
    entry("deep", "kettle", scan_depth=5),
    entry("blind", "kettle", scan_depth=0),
    entry("any", "lamp", secondary="oil,wick"),
    entry("not_all", "lamp", secondary="oil,wick", selectiveLogic=1),
    entry("none", "lamp", secondary="oil,wick", selectiveLogic=2),
    entry("all", "lamp", secondary="oil,wick", selectiveLogic=3),
    entry("castle", "castle", "It has a cellar."),
    entry("cellar", "cellar", "It has a barrel.", prevent_recursion=True),
    entry("barrel", "barrel"),
    entry("aloof", "cellar", exclude_recursion=True),
    entry("later", "cellar", delay_until_recursion=True),
    entry("last", "cellar", delay_until_recursion=2),
    entry("never", "dice", probability=0),
    entry("unrolled", "dice", probability=0, useProbability=False),
    entry("sun", "weather", group="sky", group_override=True, order="101"),
    entry("snow", "weather", group="sky", group_override=True, order=99),
    entry("rain", "weather", group="sky", order=200),
    entry("light", "coin", group="toss", group_weight=0),
    entry("heavy", "coin", group="toss"),
    entry("vague", "song", group="tune", use_group_scoring=True),
    entry("exact", "song,sailor", group="tune", use_group_scoring=True),
    entry("spoiler", "secret", delay=10),
    entry("late", "", constant=True, delay=19),
    entry("swipe", "secret", triggers=["swipe"]),
    entry("off", "secret") | {"enabled": False},
    entry("barred", "secret") | {"content": "@@dont_activate\nE_barred"},
]
# The user's message, the entries that it calls up, and the reply.
CHAT = [
    ("Hollywood has a secret, a rose.", "part kettle deep", "Hm."),
    ("The WOOD, Rose: safe havens!", "wood part phrase case deep", "Ring the bell."),
    ("我们去灯塔吧。あのドラゴンは？", "chinese japanese name", "Hm."),
    ("A secret bell, for Ghosts.", "pattern speaker name", "Fetch the oil."),
    ("The secret of the lamp?", "spoiler any not_all", "Hm."),
    ("Just the lamp, and dice.", "not_all none unrolled", "Mind the wick."),
    ("Lamp oil for the castle.", "any all castle cellar later last", "Hm."),
    ("And the cellar?", "cellar aloof later last", "Hm."),
    ("What weather! Toss a coin.", "sun heavy", "I knew a sailor."),
    ("A song, then the kettle.", "exact kettle shallow deep late", "Hm."),
]
