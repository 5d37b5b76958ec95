"""How settings and journals that an earlier release stored are read.

A change of a default, or one that leads the same records to another state, begins a new edition.
What it adds or changes is listed here.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from vagus.config.setup import Defaults, Setup, overlay
from vagus.core.records import Keyframe

EDITION = 3
# For each setting that is newer than the second edition, the value that does what was done before.
ADDED: dict[str, Any] = {
    "memory": {"automatic": False, "shared": True},
    "bond": {"deed_familiarity": 0.2, "help_gain": 0.4, "harm_share": 0.85},
    "emotion": {
        "enabled": False, "period": 300, "longest_half_life": 2_880, "shortest_half_life": 20,
        "message_effect": 0.8, "stranger_share": 0.7, "pleasant_gain": 1, "unpleasant_gain": 1,
        "goodwill_gain": 1,
    },
    "expression_bias": {"masking": True},
    "workspace_pulse": {"file_names": True},
    "silence_gate": {"learns_sleep": False, "waits_to_be_addressed": False},
    "prompt": {"unfiltered": True, "moods": True, "repeat_after": 0, "distress_lasts": 0},
}  # fmt: skip
# By edition, the parts of the states to which it leads the same records otherwise than the last.
CHANGED: dict[int, tuple[str, ...]] = {3: ("silence_gate.holds",)}
# By edition, the keys that it added to the states. No earlier record depends on them.
NEW_KEYS: dict[int, tuple[str, ...]] = {
    2: ("absence", "strained"),
    3: ("presence", "praised_at", "talk", "raised"),
}
FIRST_SETTINGS = {"silence_gate": {"undelivered_backoff": False}}


@cache
def early_defaults() -> Defaults:
    """Those of the first two editions, which stored only what differed from them. Never edit it."""
    frozen = json.loads(Path(__file__).with_name("edition_2.json").read_bytes())
    return Defaults(overlay(ADDED, frozen["values"]), frozen["profiles"])


def as_lived(keyframe: Keyframe) -> Keyframe:
    """The keyframe, with a value for every setting that it does not name."""
    if keyframe.edition > 2:
        return replace(keyframe, settings=overlay(ADDED, keyframe.settings))
    first = FIRST_SETTINGS if keyframe.edition == 1 else {}
    return replace(keyframe, settings=completed(overlay(first, keyframe.settings)))


def completed(stored: Mapping[str, Any]) -> dict[str, Any]:
    return overlay(early_defaults().values, stored)


def since(edition: int, listed: Mapping[int, tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(name for later, names in listed.items() if later > edition for name in names)


def without_retired(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out the settings that a release once had. Any other unknown key is still a mistake."""
    kept = dict(stored)
    for name, retired in _retired().items():
        if isinstance(table := kept.get(name), Mapping):
            kept[name] = {key: value for key, value in table.items() if key not in retired}
    return kept


@cache
def _retired() -> dict[str, set[str]]:
    today, once = Setup().settings.full(), early_defaults().values
    return {name: t.keys() - today[name].keys() for name, t in once.items() if isinstance(t, dict)}
