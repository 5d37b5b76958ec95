from collections.abc import Iterator
from typing import Any

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

from vagus.cli.messages import gist, one_line
from vagus.cli.options import ask, being_options, in_habitat, json_flag, print_json
from vagus.cli.status_line import line_of
from vagus.history.quantities import QUANTITIES

BAR = 12
Row = tuple[str, str | Text]


@click.command("status")
@being_options
@click.option("--line", is_flag=True, help="Print a few words, for a status line.")
@json_flag
def command(workspace: str | None, config: str | None, line: bool, as_json: bool) -> None:
    """Show the state now."""
    if line and as_json:
        raise click.UsageError("give either --line or --json")
    if line:
        print(ask(workspace, config, "status_line") if in_habitat() else line_of(workspace, config))
        return
    status = ask(workspace, config, "status")
    if as_json:
        print_json(status)
        return
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    for group in filter(None, map(list, (_world(status), _levels(status), _outside(status)))):
        if table.rows:
            table.add_row()
        for label, value in group:
            table.add_row(Text(label), Text(value) if isinstance(value, str) else value)
    Console().print(table)


def bar(value: float, low: float = 0.0, note: str = "") -> Text:
    filled = round((value - low) / (1 - low) * BAR)
    return Text.assemble(
        ("█" * filled, "cyan"), ("░" * (BAR - filled), "dim"), f" {value:z5.2f}  {note}".rstrip()
    )


def _gists(status: dict[str, Any], **labels: str) -> Iterator[Row]:
    return (
        (label, gist(actor, status[actor])) for label, actor in labels.items() if actor in status
    )


def _world(status: dict[str, Any]) -> Iterator[Row]:
    return _gists(status, time="time_sense", workspace="workspace_pulse")


def _levels(status: dict[str, Any]) -> Iterator[Row]:
    for name, quantity in QUANTITIES.items():
        if quantity.actor != "bond" and (value := quantity.value_in(status)) is not None:
            yield name, bar(value, quantity.low, _note(name, status[quantity.actor]))


def _note(name: str, reading: dict[str, Any]) -> str:
    match name, reading[name]:
        case "energy", _ if reading["debt"]:
            return f"sleep debt {reading['debt']:.2f}"
        case ("valence", _):
            return str(reading["label"])
        case _, {"hint": hint}:
            return str(hint)
    return ""


def _outside(status: dict[str, Any]) -> Iterator[Row]:
    yield from _gists(
        status,
        emotions="emotion",
        tone="expression_bias",
        residue="residue_trace",
        face="face",
        body="body",
        bond="bond",
    )
    if gate := status.get("silence_gate"):
        yield "speak first", f"{'yes' if gate['should_speak'] else 'no'}: {gate['reason']}"
    if items := status.get("unresolved_weight"):
        titles = "".join(
            f"; {one_line(item['title'])[:40]}" for item in items["unresolved_items"][:2]
        )
        yield "unresolved", gist("unresolved_weight", items) + titles
    for card_id, entities in status.get("dlc", {}).items():
        channels = (pair for entity in entities.values() for pair in entity["channels"].items())
        yield (
            one_line(card_id),
            one_line(", ".join(f"{name} {value:.4g}" for name, value in channels)),
        )
