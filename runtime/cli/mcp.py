import os

import click

from vagus.cli.options import habitat_options, in_habitat, locate
from vagus.cli.signals import run_until_stopped
from vagus.config.extras import require
from vagus.config.setup import resolve
from vagus.hosts.hook.place import find_place


@click.command("mcp")
@click.option("--workspace", metavar="DIR", help="By default the project's folder.")
@click.option("--config", metavar="FILE", help="By default the workspace's vagus.toml.")
@habitat_options
def command(workspace: str | None, config: str | None) -> None:
    """Serve the tools and the snapshot to an MCP client, over stdio."""
    require("mcp.server.subscriptions", "mcp")  # a module that the first SDK lacks
    from vagus.hosts.mcp.server import serve

    if in_habitat():
        run_until_stopped(serve, *locate(workspace, config))
        return
    place = find_place(workspace, config, os.curdir)  # the being that the host's hooks feed
    run_until_stopped(serve, *resolve(place.workspace, place.config, found=place.found))
