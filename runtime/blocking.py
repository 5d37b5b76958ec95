"""A being for programs that have no event loop: the same calls, without `await`."""

from collections.abc import Iterator
from contextlib import contextmanager

from vagus.api import being as awaited
from vagus.api.blocking import BlockingBeing as Being
from vagus.api.blocking import BlockingSubscription, entered
from vagus.api.runner import LiveRunner
from vagus.being import plan_of
from vagus.config.clock import Clock
from vagus.config.setup import Config, StrPath
from vagus.habitat.api import opened
from vagus.habitat.blocking import BlockingHabitat as Habitat
from vagus.live.bridge import BlockingPortal, Guest
from vagus.live.waiters import BlockingWaiter
from vagus.persistence.store import Store

__all__ = ["Being", "Habitat", "open_being", "open_habitat"]

Subscription = BlockingSubscription


@contextmanager
def open_being(
    workspace: StrPath | None = None,
    *,
    config: Config | StrPath | None = None,
    clock: Clock | None = None,
    store: Store | None = None,
) -> Iterator[Being]:
    """Like `vagus.open_being`, for a plain `with`. Ctrl-C too saves the state and unlocks it."""
    portal = BlockingPortal(Guest(plan_of(workspace, config, clock, store)))
    with entered(portal.open()) as driver:
        yield Being(awaited.Being(LiveRunner(driver, portal)))


@contextmanager
def open_habitat(
    url: StrPath, *, config: Config | StrPath | None = None, clock: Clock | None = None
) -> Iterator[Habitat]:
    """Like `vagus.open_habitat`, for a plain `with`."""
    with entered(opened(url, config, clock, BlockingWaiter())) as habitat:
        yield Habitat(habitat)
