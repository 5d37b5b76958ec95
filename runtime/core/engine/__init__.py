"""A being's whole state and all its policy, with no event loop, clock or store."""

from vagus.core.engine.calls import DEBUG_PATH
from vagus.core.engine.effects import Call, Note
from vagus.core.engine.prompts import Prompts
from vagus.core.engine.state import Dump
from vagus.core.engine.timekeeping import GRACE, Timekeeping

__all__ = ["DEBUG_PATH", "GRACE", "Call", "Dump", "Engine", "Note"]


class Engine(Timekeeping, Prompts):
    """Its parts have a file each, and each part uses only those before it.

    In order: `EngineState`, `Publishing`, `Looking`, `Calls`, then `Timekeeping` and `Prompts`.
    """
