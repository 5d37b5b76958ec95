from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click
import trio

from vagus.cli.group import complain
from vagus.cli.messages import describe
from vagus.cli.options import being_options, json_flag, json_text, locate, split_topics
from vagus.cli.signals import run_until_stopped
from vagus.ipc import access
from vagus.ipc.homes import Home


@click.command("run")
@click.option("--topics", metavar="A,B", help="Topics or patterns to print. By default all.")
@being_options
@json_flag
def command(topics: str | None, workspace: str | None, config: str | None, as_json: bool) -> None:
    """Run the being on a real workspace, and print its bus until stopped."""
    home, setup = locate(workspace, config)
    print_bus = partial(_print_bus, home, split_topics(topics, setup), as_json)
    run_until_stopped(access.stay_with, home, setup, print_bus)


async def _print_bus(home: Home, topics: Sequence[str], as_json: bool, link: access.Link) -> None:
    where = f"living in {home}" if isinstance(home, Path) else f"listening to {home}"
    held = f", held by process {link.holder['pid']}" if isinstance(link, access.Remote) else ""
    async with link.listen(topics) as bus:
        complain(f"{where}{held}; Ctrl-C stops")
        async for message in bus:
            await _print(message, as_json)


async def _print(message: dict[str, Any], as_json: bool) -> None:
    """From a thread and past `sys.stdout`, so that a full pipe holds up neither being nor exit."""
    line = f"{json_text(message) if as_json else describe(message)}\n".encode()

    def write() -> None:
        with open(1, "wb", closefd=False) as output:
            output.write(line)

    await trio.to_thread.run_sync(write, abandon_on_cancel=True)
