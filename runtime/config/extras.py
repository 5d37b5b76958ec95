"""Imports what an extra brings, or says how to get it."""

from importlib import import_module
from types import ModuleType

from vagus.bus.errors import VagusError


class MissingExtraError(VagusError, ImportError):
    """A part of Vagus needs a package that is not installed."""


def require(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        advice = f'this needs the {extra} extra ({error}): pip install "vagus[{extra}]"'
        raise MissingExtraError(advice, name=module) from error
