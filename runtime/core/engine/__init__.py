"""A being's whole state and all its policy, with no event loop, clock or store."""

from vagus.core.engine.dump import Dump
from vagus.core.engine.effects import Call, Note
from vagus.core.engine.engine import DEBUG_PATH, Engine
from vagus.core.engine.timekeeping import GRACE

__all__ = ["DEBUG_PATH", "GRACE", "Call", "Dump", "Engine", "Note"]
