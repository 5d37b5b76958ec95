"""Moved to `lifecycle`."""

from vagus.storage.lifecycle import default_store

__all__ = ["default_store"]
