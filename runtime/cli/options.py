"""What the subcommands share: where the being is, and how data is printed."""

import json
import logging
import os
from collections.abc import Callable
from datetime import datetime, tzinfo
from functools import partial
from typing import Any, TypeVar

import click
import msgspec

from vagus.bus.subscriptions import Bus
from vagus.config.setup import FILE_NAME, Setup, resolve, zone_named
from vagus.core.graph import Graph
from vagus.ipc.homes import URL_VARIABLE, Home, InHabitat, habitat_named, habitat_setup

F = TypeVar("F", bound=Callable[..., Any])
# JSON escapes the lower control characters itself. A terminal obeys these too.
_UPPER_CONTROLS = {code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)}
SERVED = "--habitat beings.db --being ID"
log = logging.getLogger("vagus")

json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
timezone_option = click.option("--timezone", metavar="ZONE", help="An IANA time zone.")


def place_options(command: F) -> F:
    workspace = click.option("--workspace", metavar="DIR", help="By default the current folder.")
    config = click.option("--config", metavar="FILE", help="By default the workspace's vagus.toml.")
    return workspace(config(command))


def habitat_options(command: F) -> F:
    """`locate` and `in_habitat` read them, so the command's function does not take them."""

    def keep(context: click.Context, option: click.Parameter, value: str | None) -> None:
        context.meta[f"vagus.{option.name}"] = value

    option = partial(click.option, expose_value=False, callback=keep)
    habitat = option("--habitat", metavar="URL", help=f"A file or a URL, or else ${URL_VARIABLE}.")
    return habitat(option("--being", metavar="ID", help="The being in that habitat.")(command))


def being_options(command: F) -> F:
    return place_options(habitat_options(command))


def in_habitat() -> InHabitat | None:
    given = click.get_current_context().meta
    return habitat_named(given.get("vagus.habitat"), given.get("vagus.being"))


def locate(workspace: str | None, config: str | None) -> tuple[Home, Setup]:
    if not (home := in_habitat()):
        at_home = os.path.exists(FILE_NAME) or os.path.exists(".dsh")
        found = resolve(workspace, config, warn=not at_home)
        if not workspace and os.path.exists(found[0] / "beings.db"):
            log.warning("this is the folder's own being; for the server's, add %s", SERVED)
        return found
    return home, habitat_setup(home, workspace, config)


def in_zone(setup: Setup, timezone: str | None) -> Setup:
    """The settings under `--timezone`, if that was given."""
    return setup.but(timezone=str(zone_named(timezone, "--timezone"))) if timezone else setup


def ask(workspace: str | None, config: str | None, operation: str, **arguments: Any) -> Any:
    import trio  # which the commands that only read a journal do without

    from vagus.ipc import access

    return trio.run(partial(access.ask, *locate(workspace, config), operation, **arguments))


def zone_of(status: dict[str, Any], otherwise: tzinfo) -> tzinfo:
    """Where the being is by its readings, as it may have travelled."""
    stamps = (reading["scanned_at"] for name, reading in status.items() if name != "dlc")
    return next((datetime.fromisoformat(stamp).tzinfo for stamp in stamps), None) or otherwise


def split_topics(topics: str | None, setup: Setup) -> list[str]:
    """An unknown one is refused here, before any state is touched."""
    patterns = [topic.strip().lower() for topic in (topics or "").split(",") if topic.strip()]
    if patterns:
        Bus(Graph(setup).topics).match(patterns)
    return patterns


def json_text(value: object, indent: int | None = None) -> str:
    text = msgspec.json.encode(value).decode()
    if indent is not None:
        text = json.dumps(json.loads(text), ensure_ascii=False, indent=indent)
    return text if text.isascii() and "\x7f" not in text else text.translate(_UPPER_CONTROLS)


def print_json(value: object) -> None:
    print(json_text(value, indent=2))
