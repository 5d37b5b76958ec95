"""How a journal that was written under earlier rules is replayed.

A change that leads the same records to another state, with no new setting given, begins a new
edition of the rules. It comes with a setting that keeps the old rule, which is listed here.
"""

from msgspec.structs import replace

from vagus.config.setup import overlay
from vagus.core.records import Keyframe

EDITION = 2
FIRST_SETTINGS = {"silence_gate": {"undelivered_backoff": False}}
# The first edition's states lack these keys, and none of its records depends on them.
UNKNOWN_TO_FIRST = frozenset({"absence", "strained"})


def as_lived(keyframe: Keyframe) -> Keyframe:
    """The keyframe, with the settings under which today's rules are those that it was lived by."""
    if keyframe.edition > 1:
        return keyframe
    return replace(keyframe, settings=overlay(FIRST_SETTINGS, keyframe.settings))
