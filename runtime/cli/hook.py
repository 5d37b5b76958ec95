"""For `vagus --help`. `vagus hook` itself goes straight to its own module, without click."""

import click

from vagus.hosts.hook import main as hook


@click.command("hook")
@click.option("--workspace", metavar="DIR", help="By default the project's folder.")
@click.option("--config", metavar="FILE", help="By default the workspace's vagus.toml.")
@click.option("--host", metavar="NAME", help="By default it is told from the event.")
@click.option("--mode", metavar="MODE", help='With "observe", it prints no line.')
@click.option("--habitat", metavar="URL", help="A file or a URL, or else $VAGUS_HABITAT.")
@click.option("--being", metavar="ID", help="The being in that habitat.")
def command(**options: str | None) -> int:
    """Feed the being one hook event of Claude Code, Codex, Gemini CLI, Cursor or DSH.

    Reads the event from standard input, and prints a line for the model, if there is one, in the
    host's form. On bad input or a fault it exits 1, which blocks nothing.
    """
    return hook.main([f"--{name}={value}" for name, value in options.items() if value is not None])
