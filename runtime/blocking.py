"""A being for programs that have no event loop: the same calls, without `await`."""

from vagus import being
from vagus.api.blocking import BlockingBeing as Being
from vagus.api.blocking import BlockingTurn as Turn
from vagus.config.clock import Clock
from vagus.config.setup import Config, StrPath
from vagus.habitat.api import opened
from vagus.habitat.blocking import BlockingHabitat as Habitat
from vagus.live.waiters import finish
from vagus.persistence.store import Store

__all__ = ["Being", "Habitat", "Turn", "open_being", "open_habitat"]


def open_being(
    workspace: StrPath | None = None,
    *,
    config: Config | StrPath | None = None,
    clock: Clock | None = None,
    store: Store | None = None,
) -> Being:
    """Like `vagus.open_being`. Use it with `with`, or call `close` later.

    Ctrl-C too saves the state and unlocks it, and so does the program's exit.
    """
    return Being(finish(being.open_being(workspace, config=config, clock=clock, store=store)))


def open_habitat(
    url: StrPath, *, config: Config | StrPath | None = None, clock: Clock | None = None
) -> Habitat:
    """Like `vagus.open_habitat`. Use it with `with`, or call `close` later."""
    return Habitat(finish(opened(url, config, clock)))
