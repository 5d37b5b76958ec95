import click

from vagus.cli.options import ask, json_flag, place_options, print_json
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
    given = parse_json(arguments, "the arguments")
    print_json(ask(workspace, config, "call", tool=ascii(tool)[1:-1], arguments=given))
