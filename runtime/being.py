"""Opens one being, whose actors run in a trio nursery for as long as the block lasts."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from vagus.api.being import Being
from vagus.api.runner import LiveRunner
from vagus.config.clock import Clock, reader_of
from vagus.config.setup import Config, StrPath, resolve
from vagus.ipc.endpoint import serve
from vagus.live.bridge import host
from vagus.live.opening import Plan
from vagus.persistence.store import Store
from vagus.storage.opening import default_store


@asynccontextmanager
async def open_being(
    workspace: StrPath | None = None,
    *,
    config: Config | StrPath | None = None,
    clock: Clock | None = None,
    store: Store | None = None,
) -> AsyncIterator[Being]:
    """Opens the being of a workspace, under trio or asyncio, and catches up with its time off.

    `config` is a `Config` or the path of a TOML file, by default `<workspace>/vagus.toml`. `clock`
    returns epoch seconds or a datetime. `store` replaces the files under `state_dir`.

    However the block is left, even by cancellation, the state is saved and the lock released. An
    exception from the block reaches the caller as itself. Raises `LockedError` if another being
    holds the same state.
    """
    async with host(plan_of(workspace, config, clock, store)) as opened:
        yield Being(LiveRunner(*opened))


def plan_of(
    workspace: StrPath | None,
    config: Config | StrPath | None,
    clock: Clock | None,
    store: Store | None,
) -> Plan:
    folder, setup = resolve(workspace, config)
    store = default_store(setup, folder) if store is None else store
    return Plan(setup, folder, reader_of(clock), store, serve=serve)
