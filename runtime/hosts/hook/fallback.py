"""With no being running, the hook opens one for its event, and so must load the engine."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vagus.bus.errors import VagusError
from vagus.config.setup import Setup, resolve
from vagus.hosts.hook.place import BeingPaths
from vagus.ipc import inline

if TYPE_CHECKING:
    from vagus.ipc.homes import Home

LOCK_TIMEOUT = 20.0  # It may wait this long behind other hooks. Hosts wait 30 seconds or more.


def print_warnings(warn: Callable[[str], None]) -> None:
    """Each is printed once, though a being that is busy is tried twice."""
    printed = set()

    class Printer(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if (message := record.getMessage()) not in printed:
                printed.add(message)
                warn(message)

    logging.getLogger("vagus").addHandler(Printer(logging.WARNING))


def ask_in_workspace(place: BeingPaths, request: dict[str, Any]) -> str:
    workspace, setup = resolve(place.workspace, place.config, found=place.found)
    config = Path(place.config).expanduser() if place.config else None
    told = inline.emit(workspace, setup, config, **request)
    return _ask_patiently(workspace, setup, request) if told is None else told


def ask_in_habitat(options: dict[str, str], request: dict[str, Any]) -> str:
    from vagus.ipc.homes import habitat_named, habitat_setup

    home = habitat_named(options.get("--habitat"), options.get("--being"))
    assert home
    setup = habitat_setup(home, options.get("--workspace"), options.get("--config"))
    return _ask_patiently(home, setup, request)


def _ask_patiently(home: "Home", setup: Setup, request: dict[str, Any]) -> str:
    """As the other commands do, which wait for their turn and can do without a disk."""
    import trio

    from vagus.ipc import access

    async def ask() -> str:
        with trio.move_on_after(LOCK_TIMEOUT):
            return str(await access.ask(home, setup, "emit", **request))
        name = f"the being in {home}" if isinstance(home, Path) else home
        raise VagusError(f"{name} was busy for {LOCK_TIMEOUT:.0f} seconds")

    return trio.run(ask)
