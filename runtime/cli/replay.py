from pathlib import Path

import attrs
import click
import msgspec

from vagus.bus.errors import VagusError
from vagus.cli.group import complain
from vagus.cli.messages import one_line
from vagus.cli.options import habitat_options, in_habitat, json_flag, json_text, locate, print_json
from vagus.cli.output import write_output
from vagus.cli.progress import shown
from vagus.config.setup import FILE_NAME, Setup, setup_of
from vagus.history.audit import Audit, audit
from vagus.history.comparison import compare
from vagus.ipc.homes import Home, own_setup, store_of
from vagus.persistence.file_store import claim_of
from vagus.persistence.store import Store
from vagus.simulation.export import Export
from vagus.storage.journal import journal_files

TIME = "%Y-%m-%d %H:%M:%S"


@click.command("replay")
@click.option("--workspace", metavar="DIR", help="By default the current folder.")
@click.option("--config", metavar="FILE", help="Also show the same life under these settings.")
@click.option("--output", metavar="FILE", help="Also write the life out as a scenario.")
@habitat_options
@json_flag
def command(workspace: str | None, config: str | None, output: str | None, as_json: bool) -> int:
    """Live the journal again, and confirm that it arrives at the stored state. Changes nothing."""
    other = setup_of(config) if config else None
    home, store, setup = _journal_of(workspace, config)
    if other and not setup.senses:
        setup = attrs.evolve(setup, senses=other.senses)
    found = audit(store, setup, shown)
    if found.end is None:
        place = claim_of(store).root or home
        raise VagusError(f"{place}: nothing to replay. {' '.join(found.notes[:2])}")
    end = found.end.timestamp()
    comparison = compare(store, other, end, shown) if other else None
    if as_json:
        print_json(msgspec.to_builtins(found) | {"comparison": comparison})
    else:
        _show(found)
        if comparison:
            from vagus.cli.comparison import show_both  # rich is slow to import

            show_both(comparison, Path(config or "").name)
    if output:
        _write_scenario(Export(store, end, shown, setup.senses), output)
    return 0 if found.confirmed else 1


def _journal_of(workspace: str | None, config: str | None) -> tuple[Home, Store, Setup]:
    """The workspace's own being; or else the one that `config` points at, if it has a journal."""
    own = Path(workspace or ".").expanduser() / FILE_NAME
    named = config and own.exists() and own.samefile(Path(config).expanduser())
    home, setup = locate(workspace, config if named else None)
    store = store_of(home, setup)
    if config and not journal_files(store):
        home, setup = locate(workspace, config)
        store = store_of(home, setup)
    return home, store, own_setup(store, setup) if in_habitat() else setup


def _show(found: Audit) -> None:
    print(
        f"Replayed {found.events:,} events, from {found.start:{TIME}} to {found.end:{TIME}},"
        f" past {found.checkpoints} checkpoint(s)."
    )
    if found.resumed:
        print(
            f"{len(found.resumed)} time(s) the being went on from its files, after a kill or a"
            f" change of settings, cards or files; last at {found.resumed[-1]:{TIME}}."
        )
    for start, end in found.gaps:
        print(
            f"The journal could not be written from {start:{TIME}} to {end:{TIME}},"
            " so that gap is not checked."
        )
    for note in found.notes:
        print(one_line(note))
    if difference := found.difference:
        print(f"First difference, at {difference.at:{TIME}}: {one_line(difference.place)}")
        print(f"  replayed  {json_text(difference.replayed)[:200]}")
        print(f"  stored    {json_text(difference.stored)[:200]}")
    elif found.confirmed:
        print("The replay arrives at the stored state.")
    else:
        print("What can be read of the journal arrives at the stored state.")


def _write_scenario(export: Export, output: str) -> None:
    write_output(output, (f"{json_text(line)}\n" for line in export.lines))
    if not export.whole:
        complain("the clock was once set far back, so the scenario begins after that")
    if export.private:
        complain(
            f"{output} holds {' and '.join(sorted(export.private))}; read it before you share it"
        )
