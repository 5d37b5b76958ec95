import os
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from vagus.actors.dlc.library import BUNDLED, converted_files, load_cards, new_card_files
from vagus.bus import limits
from vagus.bus.errors import CardError, InputError
from vagus.cli.group import Group
from vagus.cli.messages import one_line
from vagus.cli.options import ask, being_options, json_flag, json_text, place_options, print_json
from vagus.cli.output import write_folder, write_output
from vagus.config.setup import Setup, resolve
from vagus.persistence.card_files import NO_CARD, find_cards
from vagus.persistence.text import decode, parse_json, read_text
from vagus.storage.card_folder import cards_folder

card_option = click.option("--card", metavar="ID", help="By default the being's default card.")


@click.group("card", cls=Group, invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Write, check and play cards, and move their state."""
    if context.invoked_subcommand is None:
        print(context.get_help())


@command.command()
@click.argument("folder", metavar="DIR")
@place_options
@json_flag
def new(folder: str, workspace: str | None, config: str | None, as_json: bool) -> None:
    """Write a small working card, with the folder's name as its id."""
    _write_card(new_card_files, folder, workspace, config, as_json)


@command.command()
@click.argument("file")
@click.argument("folder", metavar="DIR")
@place_options
@json_flag
def convert(
    file: str, folder: str, workspace: str | None, config: str | None, as_json: bool
) -> None:
    """Write a Character Card (.json, .png, .charx or .jpeg) out as a card to build on."""
    files_for = partial(converted_files, Path(os.path.expanduser(file)))
    _write_card(files_for, folder, workspace, config, as_json)


def _write_card(
    files_for: Callable[[str], dict[str, str]],
    folder: str,
    workspace: str | None,
    config: str | None,
    as_json: bool,
) -> None:
    path = Path(folder)
    if workspace or config:
        path = resolve(workspace, config, warn=False)[0] / path
    card_id = Path(os.path.abspath(path)).name
    files = files_for(card_id)
    if os.path.lexists(path) and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} is already there; a new card needs a new or empty folder")
    write_folder(path, files)
    if as_json:
        print_json({"card_id": card_id, "path": str(path), "files": list(files)})
    else:
        print(one_line(f"Wrote the card {card_id}. Try it: vagus card play {path}"))


@command.command()
@click.argument("name", metavar="[DIR]", required=False)
@place_options
@json_flag
def check(name: str | None, workspace: str | None, config: str | None, as_json: bool) -> None:
    """Report every problem of a card, or of a folder of cards. Errors give exit status 1."""
    from vagus.actors.card_lint.check import check_card

    paths = _cards_named(name, *resolve(workspace, config, warn=False))
    found = [(path, problem) for path in paths for problem in check_card(path)]
    if name and os.path.isfile(name) and found and found[0][1].message.startswith(NO_CARD):
        raise CardError(str(found[0][1]))
    counts = Counter(problem.severity for _, problem in found)
    if as_json:
        problems = [{"card": str(path)} | problem._asdict() for path, problem in found]
        print_json({"errors": counts["error"], "warnings": counts["warning"], "problems": problems})
    else:
        for path, problem in found:
            place = f"{path}: " if len(paths) > 1 else ""
            print(one_line(f"{problem.severity}: {place}{problem}"))
        tally = (f"{count} {severity}{'s' * (count > 1)}" for severity, count in counts.items())
        print(", ".join(tally) or "No problems found.")
    if counts["error"]:
        raise click.exceptions.Exit(1)


@command.command()
@click.argument("name", metavar="[DIR]", required=False)
@click.option("--keep", is_flag=True, help="Play in the workspace's being, which keeps the state.")
@place_options
@json_flag
def play(
    name: str | None, keep: bool, workspace: str | None, config: str | None, as_json: bool
) -> None:
    """Play a card at a prompt or from a pipe, on throw-away state.

    DIR is the card's folder or file, or the id of a card in the workspace or bundled with Vagus.
    """
    from vagus.cli.card.play import play_card

    folder, setup = resolve(workspace, config, warn=False)
    paths = _cards_named(name, folder, setup)
    cards, problems = load_cards(paths)
    if not cards:
        raise CardError(problems[0])
    default = setup.settings.tables["dlc"].default_card
    path, card = cards[default if default in cards else min(cards)]
    if not (keep and path.resolve() in map(Path.resolve, _own_cards(folder, setup))):
        setup = setup.but(dlc={"cards_dir": str(path.absolute()), "default_card": card.id})
    play_card(path, card, folder, setup, keep=keep, as_json=as_json)


@command.command()
@click.argument("file", default="-")
@card_option
@being_options
@json_flag
def export(
    file: str, card: str | None, workspace: str | None, config: str | None, as_json: bool
) -> None:
    """Write a card's state to FILE, or else print it."""
    document = _ask(workspace, config, card, "export_state")
    if file == "-":
        print_json(document)
        return
    write_output(file, json_text(document, indent=2) + "\n")
    _tell(as_json, "Exported {card_id} to {file}", card_id=document["card_id"], file=file)


@command.command("import")
@click.argument("file")
@click.option("--card", metavar="ID", help="By default the card that FILE names.")
@being_options
@json_flag
def import_(
    file: str, card: str | None, workspace: str | None, config: str | None, as_json: bool
) -> None:
    """Take an export from FILE (or - for a pipe), after a backup."""
    document = parse_json(_read_export(file), file)
    if card is None and isinstance(document, dict):
        card = document.get("card_id")
    _ask(workspace, config, card, "import_state", document)
    _tell(as_json, "Imported {imported}; `vagus card restore` undoes it", imported=file)


@command.command()
@click.option("--list", "listing", is_flag=True, help="List the backups, oldest first.")
@card_option
@being_options
@json_flag
def backup(
    listing: bool, card: str | None, workspace: str | None, config: str | None, as_json: bool
) -> None:
    """Store an export beside the card's state."""
    if not listing:
        _tell(as_json, "Backed up as {backup}", backup=_ask(workspace, config, card, "backup"))
        return
    names = _ask(workspace, config, card, "backups")
    if as_json:
        print_json({"backups": names})
    else:
        print("\n".join(map(one_line, names)) or "No backups.")


@command.command()
@click.argument("name", required=False)
@card_option
@being_options
@json_flag
def restore(
    name: str | None, card: str | None, workspace: str | None, config: str | None, as_json: bool
) -> None:
    """Go back to a backup, by default the latest, after a backup."""
    _tell(as_json, "Restored {restored}", restored=_ask(workspace, config, card, "restore", name))


def _own_cards(workspace: Path, setup: Setup) -> list[Path]:
    folder = cards_folder(setup, workspace)
    return find_cards(folder) if folder else []


def _cards_named(name: str | None, workspace: Path, setup: Setup) -> list[Path]:
    """The cards at a path, the card with an id, or else the workspace's cards."""
    if name is None:
        if paths := _own_cards(workspace, setup):
            return paths
        raise CardError(f"{workspace} has no cards; name one, or write one with `vagus card new`")
    if paths := find_cards(Path(name)):
        return paths
    known = load_cards([*_own_cards(workspace, setup), *find_cards(BUNDLED)])[0]
    if name in known:
        return [known[name][0]]
    cause = "has no card.json and is no card's file" if os.path.exists(name) else "does not exist"
    raise CardError(f"there is no card at {name}: it {cause}")


def _read_export(file: str) -> str:
    if file != "-":
        return read_text(Path(os.path.expanduser(file)), limits.IMPORT_BYTES)
    data = sys.stdin.buffer.read(limits.IMPORT_BYTES + 1)
    if len(data) > limits.IMPORT_BYTES:
        raise InputError(f"the import is larger than the limit of {limits.IMPORT_BYTES:,} bytes")
    return decode(data, "standard input")


def _ask(
    workspace: str | None, config: str | None, card: object, method: str, *arguments: object
) -> Any:
    return ask(workspace, config, "card", card_id=card, method=method, arguments=list(arguments))


def _tell(as_json: bool, sentence: str, **facts: str) -> None:
    if as_json:
        print_json(facts)
    else:
        print(one_line(sentence.format(**facts)))
