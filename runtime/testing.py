"""Runs a real being on virtual time, in a virtual workspace, for your own tests."""

from vagus.simulation.world import World

__all__ = ["World"]
