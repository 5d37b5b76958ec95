"""Where a command finds its being: in a workspace, or in a habitat."""

import os
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from vagus.bus.errors import InputError
from vagus.config.clock import reader_of
from vagus.config.setup import Setup, resolve
from vagus.ipc.inline import with_queued
from vagus.persistence.documents import parse
from vagus.persistence.store import Store
from vagus.storage.editions import without_retired

URL_VARIABLE = "VAGUS_HABITAT"  # which keeps a password off the command line


class InHabitat(NamedTuple):
    url: str
    name: str  # the being's id

    def __str__(self) -> str:
        return f"the being {self.name}"  # the URL may hold a password


Home = Path | InHabitat


def habitat_named(url: str | None, being: str | None) -> InHabitat | None:
    """From a command's `--habitat` and `--being`."""
    if being is None and url is None:
        return None
    if being is None or not (url := url or os.environ.get(URL_VARIABLE)):
        raise InputError("--habitat URL and --being ID go together")
    return InHabitat(url, being)


def habitat_setup(home: InHabitat, workspace: str | None, config: str | None) -> Setup:
    """With no `config`, the settings with which a worker last opened the habitat."""
    from vagus.habitat.api import checked_id
    from vagus.habitat.connecting import recorded_setup

    checked_id(home.name, "--being")
    recorded = None if config else recorded_setup(home.url)
    return recorded or resolve(workspace, config, warn=False)[1]


def clock_of(home: Home) -> Callable[[], float]:
    """The real clock, or for a being on a game's clock, the time at which that stands now."""
    if isinstance(home, InHabitat):
        from vagus.habitat.manual_clock import game_time

        if (now := game_time(home.url)) is not None:
            return lambda: now
    return reader_of(None)


def store_of(home: Home, setup: Setup) -> Store:
    """The being's files, to be read. Those of a habitat's being are a copy."""
    if isinstance(home, Path):
        return with_queued(home, setup)
    from vagus.habitat.worker import Worker

    with closing(Worker(home.url, setup, clock_of(home))) as worker:
        return worker.folder(home.name)


def own_setup(copy: Store, setup: Setup) -> Setup:
    """The settings with those of the habitat's being laid over them."""
    from vagus.habitat.archive import SETTINGS_PATH

    return setup.but(**without_retired(parse(copy.read(SETTINGS_PATH) or b"") or {}))
