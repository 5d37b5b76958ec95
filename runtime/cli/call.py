from functools import partial

import click
import trio

from vagus.api.arguments import check_call
from vagus.cli.options import json_flag, locate, place_options, print_json
from vagus.core.graph import Graph
from vagus.ipc import access
from vagus.persistence.text import parse_json


@click.command("call")
@click.argument("tool")
@click.argument("arguments", metavar="[JSON]", default="{}")
@place_options
@json_flag
def command(
    tool: str, arguments: str, workspace: str | None, config: str | None, as_json: bool
) -> None:
    """Call a tool, and print its JSON result."""
    given = parse_json(arguments.strip() or "{}", "the arguments")
    folder, setup = locate(workspace, config)
    check_call(Graph(setup), tool, given)
    print_json(trio.run(partial(access.ask, folder, setup, "call", tool=tool, arguments=given)))
