"""Opens one being, whose actors run in a trio nursery until it closes."""

from vagus.api.being import Being
from vagus.api.lifetime import Opening
from vagus.api.runner import open_live
from vagus.config.clock import Clock, reader_of
from vagus.config.setup import Config, StrPath, resolve
from vagus.ipc.endpoint import serve
from vagus.live.opening import Plan
from vagus.persistence.store import Store
from vagus.storage.lifecycle import default_store


def open_being(
    workspace: StrPath | None = None,
    *,
    config: Config | StrPath | None = None,
    clock: Clock | None = None,
    store: Store | None = None,
) -> Opening[Being]:
    """Opens the being of a workspace, under trio or asyncio, and catches up with its time off.

    `config` is a `Config` or the path of a TOML file, by default `<workspace>/vagus.toml`. `clock`
    returns epoch seconds or a datetime. `store` replaces the files under `state_dir`.

    Use it with `async with`, or await it and call `aclose` later. However a block is left, the
    state is saved and the lock released, and its exception reaches the caller as itself. Raises
    `LockedError` if another being holds the same state.
    """

    def plan() -> Plan:
        folder, setup = resolve(workspace, config)
        chosen = default_store(setup, folder) if store is None else store
        return Plan(setup, folder, reader_of(clock), chosen, serve=serve)

    return open_live(plan, Being)
