import click

from vagus.api.arguments import check_call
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
    given = parse_json(arguments.strip() or "{}", "the arguments")
    check_call(tool, given)
    print_json(ask(workspace, config, "call", tool=tool, arguments=given))
