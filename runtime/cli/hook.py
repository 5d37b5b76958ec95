"""For `vagus --help`. `vagus hook` itself goes straight to its own module, without click."""

import click

from vagus.hosts.hook import main as hook


@click.command("hook")
@click.option("--workspace", metavar="DIR", help="By default the project's folder.")
@click.option("--config", metavar="FILE", help="By default the workspace's vagus.toml.")
def command(workspace: str | None, config: str | None) -> int:
    """Feed the being one hook event of Claude Code or DSH.

    Reads the event from standard input, and prints the prompt line, if there is one, as additional
    context. On bad input or a fault it exits 1, which blocks nothing.
    """
    given = zip(hook.OPTIONS, (workspace, config), strict=True)
    return hook.main([f"{name}={value}" for name, value in given if value is not None])
