"""Where a command finds its being: in a workspace, or in a habitat."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import NamedTuple

from vagus.api.runner import Runner
from vagus.config.clock import reader_of
from vagus.config.setup import Setup
from vagus.live.opening import default_store
from vagus.live.waiters import AnyLoopWaiter
from vagus.persistence.documents import parse
from vagus.persistence.store import Store

log = logging.getLogger("vagus")


class InHabitat(NamedTuple):
    url: str
    name: str  # the being's id

    def __str__(self) -> str:
        return f"the being {self.name}"  # the URL may hold a password


Home = Path | InHabitat


@asynccontextmanager
async def visit(home: InHabitat, setup: Setup) -> AsyncIterator[Runner]:
    from vagus.habitat.api import opened

    async with opened(home.url, setup, None, AnyLoopWaiter(), visiting=True) as habitat:
        if await habitat.settings(home.name) is None:
            log.warning("the habitat has no being %r yet, so this is a newborn", home.name)
        runner = habitat.being(home.name)._runner
        await runner.read(lambda _: None)  # which brings in the being's own settings
        yield runner


def store_of(home: Home, setup: Setup) -> Store:
    """The being's files, to be read. Those of a habitat's being are a copy."""
    if isinstance(home, Path):
        return default_store(setup, home)
    from vagus.habitat.worker import Worker

    with closing(Worker(home.url, setup, reader_of(None))) as worker:
        return worker.folder(home.name)


def own_setup(copy: Store, setup: Setup) -> Setup:
    """The settings with those of the habitat's being laid over them."""
    from vagus.habitat.archive import SETTINGS_PATH

    return setup.but(**(parse(copy.read(SETTINGS_PATH) or b"") or {}))
