"""What the subcommands share: where the being is, and how data is printed."""

import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec
import trio

from vagus.bus.subscriptions import Bus
from vagus.config.setup import FILE_NAME, Setup, resolve, zone_named
from vagus.core.graph import Graph
from vagus.ipc import access

F = TypeVar("F", bound=Callable[..., Any])
# JSON escapes the lower control characters itself. A terminal obeys these too.
_UPPER_CONTROLS = {code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)}

json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
timezone_option = click.option("--timezone", metavar="ZONE", help="An IANA time zone.")


def place_options(command: F) -> F:
    workspace = click.option("--workspace", metavar="DIR", help="By default the current folder.")
    config = click.option("--config", metavar="FILE", help="By default the workspace's vagus.toml.")
    return workspace(config(command))


def locate(workspace: str | None, config: str | None) -> tuple[Path, Setup]:
    at_home = os.path.exists(FILE_NAME) or os.path.exists(".dsh")
    return resolve(workspace, config, warn=not at_home)


def in_zone(setup: Setup, timezone: str | None) -> Setup:
    """The settings under `--timezone`, if that was given."""
    return setup.but(timezone=str(zone_named(timezone, "--timezone"))) if timezone else setup


def ask(workspace: str | None, config: str | None, operation: str, **arguments: Any) -> Any:
    return trio.run(partial(access.ask, *locate(workspace, config), operation, **arguments))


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
