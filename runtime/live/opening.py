"""Opens a being under trio, and closes it whatever happens."""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import trio

from vagus.actors.dlc.actor import Dlc
from vagus.bus.errors import InputError, LockedError, StoreError
from vagus.config.setup import Setup
from vagus.live.background import Background
from vagus.live.driver import Life
from vagus.live.workspace.real import RealWorkspace
from vagus.live.workspace.source import Source
from vagus.live.workspace.virtual import VirtualWorkspace
from vagus.persistence.file_store import FileStore
from vagus.persistence.holder import read_holder
from vagus.persistence.store import Store
from vagus.persistence.wal import WriteAheadLog
from vagus.storage import restore as loading
from vagus.storage.card_folder import CardFolder, cards_folder
from vagus.storage.checkpoint import in_thread, is_volatile

BRIEF_HOLDER_WAIT = 20.0


class Plan(NamedTuple):
    """What to open. A virtual workspace goes with virtual time, which the caller moves."""

    setup: Setup
    workspace: Path | None
    clock: Callable[[], float]
    store: Store
    virtual: VirtualWorkspace | None = None
    brief: bool = False  # a command that leaves at once: it serves nobody, and ends no turn
    prepare: Callable[[Life], object] | None = None  # runs before the first wave


def default_store(setup: Setup, workspace: Path) -> FileStore:
    named = setup.settings.general.state_dir
    folder = setup.path(named, workspace) if "state_dir" in setup.given else workspace / named
    if workspace.is_relative_to(folder.resolve()):
        raise InputError(
            f"{setup.origin}: state_dir must not be the workspace or a folder above it"
        )
    return FileStore(folder)


@asynccontextmanager
async def open_life(plan: Plan) -> AsyncIterator[Life]:
    """The block's exception is caught inside the nursery and raised outside, so it stays itself."""
    life, shelf = await _load(plan)
    failure: BaseException | None = None
    try:
        async with trio.open_nursery() as nursery:
            life.scheduler.start(nursery)
            background = Background(plan, life, shelf)
            try:
                await background.start(nursery)
                yield life
            except BaseException as error:
                failure = error
            nursery.cancel_scope.shield = True
            try:
                await background.stop()
                await life.close(settle=not plan.brief)
            except BaseException as error:
                failure = error if failure is None else failure
            life.scheduler.stop()
    finally:
        plan.store.release()
    if failure is not None:
        raise failure


async def _load(plan: Plan) -> tuple[Life, CardFolder]:
    setup, store = plan.setup, plan.store
    actors = loading.make_actors(setup)
    dlc = next(rules for rules in actors if isinstance(rules, Dlc))
    shelf = CardFolder(cards_folder(setup, plan.workspace), dlc, store)
    await in_thread(store, shelf.find)
    plan.clock()  # a bad clock is refused before the folder is made
    await _acquire(store, wait=not plan.brief)
    try:
        life = await in_thread(store, partial(_revive, plan, actors, shelf, _source(plan)))
    except BaseException:
        store.release()
        raise
    return life, shelf


async def _acquire(store: Store, wait: bool) -> None:
    """A command that holds the state for a moment is waited for; a running being is not."""
    patience = time.monotonic() + (BRIEF_HOLDER_WAIT if wait else 0)
    while True:
        try:
            return await in_thread(store, store.acquire)
        except LockedError:
            if not isinstance(store, FileStore) or time.monotonic() >= patience:
                raise
            if read_holder(store.root).get("staying"):
                raise
        except StoreError as error:
            raise StoreError(f"{error}; set state_dir to a folder that can be written") from error
        await trio.sleep(0.02)


def _revive(plan: Plan, actors: list[loading.AnyRules], shelf: CardFolder, source: Source) -> Life:
    store, general, now = plan.store, plan.setup.settings.general, plan.clock()
    enabled = {rules.name: rules for rules in actors if rules.name not in general.disabled}
    if isinstance(store, FileStore) and not plan.brief:
        store.announce(staying=True)
    ours = loading.refuse_newer_files(store, actors, shelf)
    if isinstance(store, FileStore) and not (ours or plan.virtual) and "hormone" in enabled:
        loading.adopt_shared_hormones(store, enabled["hormone"], now)
    ledger = WriteAheadLog(
        store, durable=not is_volatile(store), sync_each=general.fsync == "always"
    )
    with shelf.as_it_was_left():
        ledger.recover()
    loaded = loading.load(store, list(enabled.values()), shelf, now)
    life = Life(plan.setup, plan.workspace, source, plan.clock, store, ledger, actors, loaded)
    life.journal.resume()
    return life


def _source(plan: Plan) -> Source:
    if (
        plan.virtual
        or not plan.workspace
        or "workspace_pulse" in plan.setup.settings.general.disabled
    ):
        return plan.virtual or VirtualWorkspace()
    return RealWorkspace(plan.workspace, partial(_own_folders, plan.store), plan.clock)


def _own_folders(store: Store) -> list[Path]:
    if not isinstance(store, FileStore):
        return []
    return [store.root, *(card / name for card in store.mounted for name in ("state", "MEMORY"))]
