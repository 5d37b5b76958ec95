import math
import time
from pathlib import Path

import click

from vagus.bus.errors import InputError
from vagus.cli.group import complain
from vagus.cli.options import being_options, in_habitat, in_zone, locate, timezone_option
from vagus.cli.output import write_output
from vagus.cli.progress import shown
from vagus.config.extras import require
from vagus.config.setup import Setup, resolve
from vagus.history.report.lately import lately
from vagus.history.report.page import render
from vagus.ipc.homes import clock_of, own_setup, store_of
from vagus.persistence.store import MemoryStore, Store
from vagus.simulation.scenario import instant_of

DAYS = 7
WHOLE_JOURNAL = {"enabled": True, "days": 3_650, "megabytes": 10_000}


@click.command("report")
@click.argument("scenario", required=False)
@click.option("--output", "-o", metavar="FILE", required=True, help="The HTML file to write.")
@click.option("--days", type=float, help=f"By default {DAYS}, or all of a scenario.")
@click.option("--until", metavar="TIME", help="By default the last that is known of the being.")
@timezone_option
@being_options
def command(
    scenario: str | None,
    output: str,
    days: float | None,
    until: str | None,
    timezone: str | None,
    workspace: str | None,
    config: str | None,
) -> None:
    """Draw the being's last days, or a scenario's, as one HTML file."""
    require("jinja2", "report")
    if days is not None and not days > 0:
        raise InputError("--days must be more than 0")
    if scenario and in_habitat():
        raise InputError("give a scenario or a habitat's being, not both")
    store: Store
    if scenario:
        folder, setup = resolve(workspace, config, warn=False)
        setup = in_zone(setup, timezone).but(journal=WHOLE_JOURNAL)
        store, name = MemoryStore(), Path(scenario).stem
        setup = _simulated(scenario, setup, folder, store)
    else:
        home, setup = locate(workspace, config)
        store, name, days = store_of(home, setup), home.name, days or DAYS
        setup = own_setup(store, setup) if in_habitat() else setup
    why_zone, setup = None if scenario else setup.zone, in_zone(setup, timezone)
    end = math.inf if until is None else instant_of(until, setup.zone, "--until")
    now = time.time() if scenario else clock_of(home)()
    timeline, notes = lately(store, setup, now, days or math.inf, end, shown)
    if timeline.began is not None and (routine := timeline.engine.routine) and routine.zone:
        why_zone = why_zone and timeline.engine.locale.zone
        setup = setup if timezone and not scenario else in_zone(setup, routine.zone)
    page = render(timeline, setup, name, notes, why_zone)
    write_output(output, page)
    for note in notes:
        complain(note)


def _simulated(scenario: str, setup: Setup, folder: Path, store: Store) -> Setup:
    """The settings that the scenario ended with."""
    import trio  # which a report on a journal does without

    from vagus.cli.simulate import checked_scenario
    from vagus.simulation.simulator import Simulation

    simulation = Simulation(setup, folder, store, (), lambda line: None)
    with checked_scenario(scenario, setup) as lines:
        trio.run(simulation.run, iter(shown(lines, "Simulating")))
    if not hasattr(simulation, "driver"):
        raise InputError(f"{scenario}: the scenario is empty")
    return simulation.driver.setup
