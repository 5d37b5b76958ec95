"""A hook that finds no running being opens it for the one event."""

import gc
from collections.abc import Callable

from vagus.bus.errors import VagusError
from vagus.hosts.hook.place import Place

PATIENCE = 20.0  # for its turn among other hooks; hosts wait 30 s or more


def ask_alone(place: Place, request: dict[str, object], warn: Callable[[str], None]) -> str:
    gc.disable()  # the process is about to end, and most of what it makes is modules
    import logging

    import trio

    from vagus.config.setup import resolve
    from vagus.ipc import access

    class Warnings(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            warn(record.getMessage())

    async def ask() -> str:
        workspace, setup = resolve(place.workspace, place.config)
        with trio.move_on_after(PATIENCE):
            return str(await access.ask(workspace, setup, "emit", **request))
        raise VagusError(f"the being in {workspace} was busy for {PATIENCE:.0f} seconds")

    logging.getLogger("vagus").addHandler(Warnings(logging.WARNING))
    try:
        return trio.run(ask)
    finally:
        gc.freeze()  # or Python would search all of it for cycles as it exits
