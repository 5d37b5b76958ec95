from functools import partial

import click
import trio

from vagus.api.arguments import check_call
from vagus.cli.options import being_options, json_flag, locate, print_json
from vagus.ipc import access
from vagus.persistence.text import parse_json


@click.command("call")
@click.argument("tool")
@click.argument("arguments", metavar="[JSON]", default="{}")
@click.option("--key", help="A repeat with this key within a day changes nothing.")
@being_options
@json_flag
def command(
    tool: str,
    arguments: str,
    key: str | None,
    workspace: str | None,
    config: str | None,
    as_json: bool,
) -> None:
    """Call a tool, and print its JSON result."""
    given = parse_json(arguments.strip() or "{}", "the arguments")
    home, setup = locate(workspace, config)
    check_call(setup.routes, tool, given)
    call = {"tool": tool, "arguments": given} | ({} if key is None else {"key": key})
    print_json(trio.run(partial(access.ask, home, setup, "call", **call)))
