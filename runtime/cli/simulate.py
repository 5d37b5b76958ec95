import os
import shutil
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

import click
import trio

from vagus.bus.errors import InputError
from vagus.cli.options import (
    in_zone,
    json_flag,
    json_text,
    place_options,
    split_topics,
    timezone_option,
)
from vagus.config.setup import Setup, resolve
from vagus.persistence.file_store import FileStore
from vagus.persistence.store import MemoryStore
from vagus.simulation.scenario import ScenarioLine, read_scenario
from vagus.simulation.simulator import Simulation


@click.command("simulate")
@click.argument("file")
@timezone_option
@click.option("--topics", metavar="A,B", help="Also print these bus topics.")
@click.option("--state-dir", metavar="DIR", help="Keep the state here, not in memory.")
@place_options
@json_flag
def command(
    file: str,
    timezone: str | None,
    topics: str | None,
    state_dir: str | None,
    workspace: str | None,
    config: str | None,
    as_json: bool,
) -> None:
    """Run a scenario (or - for standard input) on virtual time, and print JSON Lines."""
    # The workspace gives a simulation its settings and cards, and none of its files.
    folder, setup = resolve(workspace, config, warn=False)
    setup = in_zone(setup, timezone)
    store = FileStore(state_dir) if state_dir else MemoryStore()
    simulation = Simulation(
        setup, folder, store, split_topics(topics, setup), lambda line: print(json_text(line))
    )
    with checked_scenario(file, setup) as lines:
        trio.run(simulation.run, lines)


@contextmanager
def checked_scenario(name: str, setup: Setup) -> Iterator[Iterator[ScenarioLine]]:
    """It is read through once first, so that a bad line is found before anything has changed."""
    with ExitStack() as stack:
        file: BinaryIO
        try:
            file = sys.stdin.buffer if name == "-" else stack.enter_context(open(name, "rb"))
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}") from None
        if not os.path.isfile(name):
            piped, file = file, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(piped, file)
        file.seek(0)
        deque(read_scenario(file, name, setup.zone, setup.senses), maxlen=0)
        file.seek(0)
        yield read_scenario(file, name, setup.zone, setup.senses)
