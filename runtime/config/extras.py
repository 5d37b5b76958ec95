"""Imports what an extra brings, or says how to get it."""

from importlib import import_module
from types import ModuleType

from vagus.bus.errors import VagusError


class MissingExtraError(VagusError, ImportError):
    """A part of Vagus needs a package that is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import and return `module`, or raise `MissingExtraError` with how to install `extra`."""
    try:
        return import_module(module)
    except ImportError as error:
        # The name "vagus" on PyPI is not this project, so the command installs from the clone.
        command = f'pip install ".[{extra}]"'
        advice = f"this needs the {extra} extra ({error}): in your clone of Vagus, run {command}"
        raise MissingExtraError(advice, name=module) from error
