import sys
from pathlib import Path

import click

from vagus.bus.errors import InputError
from vagus.cli.group import Group
from vagus.cli.messages import one_line
from vagus.cli.options import json_flag, print_json
from vagus.cli.output import write_output
from vagus.cli.progress import shown
from vagus.habitat.api import opened
from vagus.habitat.blocking import BlockingHabitat
from vagus.habitat.connecting import recorded_setup
from vagus.habitat.copying import copy_habitat
from vagus.ipc.homes import URL_VARIABLE
from vagus.live.waiters import finish

url_option = click.option(
    "--habitat", "url", metavar="URL", required=True, envvar=URL_VARIABLE, help="A file or a URL."
)
config_option = click.option("--config", metavar="FILE", help="By default the workers' settings.")
being_option = click.option("--being", metavar="ID", required=True, help="The being's id.")


@click.group("habitat", cls=Group, invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """List, move and erase the beings of a habitat."""
    if context.invoked_subcommand is None:
        print(context.get_help())


@command.command()
@click.argument("source", metavar="FROM")
@click.argument("target", metavar="TO")
@json_flag
def copy(source: str, target: str, as_json: bool) -> None:
    """Copy a whole habitat into a new one, such as from SQLite to PostgreSQL.

    Stop its workers first. A copy that was cut short goes on when it is run again.
    """
    count = sum(shown(copy_habitat(source, target), "Copying"))
    if as_json:
        print_json({"copied": count})
    else:
        print(f"Copied {count:,} being(s).")


@command.command("list")
@click.argument("prefix", default="")
@url_option
@json_flag
def list_(prefix: str, url: str, as_json: bool) -> None:
    """Print the ids of the beings, or of those that begin with PREFIX."""
    ids: list[str] = []
    with _visit(url, None) as habitat:
        while page := habitat.ids(prefix, ids[-1] if ids else None):
            ids += page
    if as_json:
        print_json({"ids": ids})
    else:
        sys.stdout.writelines(f"{being}\n" for being in ids)


@command.command()
@click.argument("file")
@url_option
@being_option
@config_option
def export(file: str, url: str, being: str, config: str | None) -> None:
    """Write a being to FILE, as a zip of its state folder."""
    with _visit(url, config) as habitat:
        write_output(file, habitat.export(being))
    print(one_line(f"Exported {being} to {file}"))


@command.command("import")
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option("--replace", is_flag=True, help="Take the place of a being that has this id.")
@url_option
@being_option
@config_option
def import_(source: Path, replace: bool, url: str, being: str, config: str | None) -> None:
    """Store a state folder, or an export of one, as a being."""
    with _visit(url, config, create=True) as habitat:
        if not replace and habitat.settings(being) is not None:
            raise InputError(f"there is a being {being!r} already; --replace takes its place")
        habitat.import_(being, source if source.is_dir() else source.read_bytes())
    print(one_line(f"Imported {source} as {being}"))


@command.command()
@url_option
@being_option
def erase(url: str, being: str) -> None:
    """Delete all that is stored of a being, for good."""
    with _visit(url, None) as habitat:
        if habitat.ids(being, limit=1) != [being]:
            raise InputError(f"there is no being {being!r} in the habitat")
        habitat.erase(being)
    print(one_line(f"Erased {being}"))


def _visit(url: str, config: str | None, create: bool = False) -> BlockingHabitat:
    recorded = recorded_setup(url, create)
    return BlockingHabitat(finish(opened(url, config or recorded, None, visiting=True)))
