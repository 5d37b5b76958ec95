import re
from datetime import datetime
from functools import partial
from shlex import quote

import click
import msgspec
import trio
from rich.cells import cell_len, set_cell_size

from vagus.actors.locale import Locale, Phrase
from vagus.cli.messages import one_line
from vagus.cli.options import being_options, json_flag, locate, print_json, zone_of
from vagus.history.causes import Row
from vagus.history.explanation import Explanation
from vagus.history.sentences import DATED
from vagus.ipc import access
from vagus.ipc.homes import clock_of

BAR = 10
NUMBER = Phrase("{title} is {text} at {at}", "{at}，{title}为 {text}")
LABEL = Phrase("{title}: {text}, at {at}", "{at}，{title}：{text}")
RESTS_ON = Phrase("It rests on:", "它取决于：")


@click.command("why")
@click.argument("name")
@click.option("--at", metavar="TIME", help="Such as 14:30, for today, or 2026-03-02 14:30.")
@being_options
@json_flag
def command(
    name: str, at: str | None, workspace: str | None, config: str | None, as_json: bool
) -> None:
    """Explain a hormone, an axis of affect, a need, an emotion, a bond, a label or a channel."""
    home, setup = locate(workspace, config)
    if at and re.fullmatch(r"\s*\d\d?(:\d\d){1,2}\s*", at):
        zone = zone_of(trio.run(access.ask, home, setup, "status"), setup.zone)
        at = f"{datetime.fromtimestamp(clock_of(home)(), zone):%Y-%m-%d} {at.strip()}"
    answer = trio.run(partial(access.ask, home, setup, "why", name=name, at=at))
    if as_json:
        print_json(answer)
    else:
        locale = Locale(setup.zone, setup.settings.general.language)
        show(msgspec.convert(answer, Explanation), locale)


def show(why: Explanation, locale: Locale) -> None:
    headline = locale.say(LABEL if isinstance(why.value, str) else NUMBER)
    print(one_line(headline.format(title=why.title, text=why.text, at=f"{why.at:%Y-%m-%d %X}")))
    print(one_line(why.summary))
    rows = why.rows(locale.language)
    largest = max((abs(row.share) for row in rows), default=0.0)
    _print_table([_cells(row, largest, locale) for row in rows])
    if why.rests_on:
        print(locale.say(RESTS_ON))
        _print_table([(b.text, b.title, f"vagus why {quote(b.name)}") for b in why.rests_on])
    for note in why.notes:
        print(one_line(note))


def _cells(row: Row, largest: float, locale: Locale) -> tuple[str, ...]:
    bar = ("█" if row.share > 0 else "░") * round(abs(row.share) / largest * BAR)
    words = locale.say(DATED).format(row.cause, row.when) if row.when else row.cause
    return f"{row.share:+.3f}", bar, words


def _print_table(rows: list[tuple[str, ...]]) -> None:
    """The first column is set to the right."""
    rows = [tuple(map(one_line, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        cells = (set_cell_size(cell, width) for cell, width in zip(rest, widths[1:], strict=True))
        indent = " " * (2 + widths[0] - cell_len(first))
        print("  ".join([indent + first, *cells]).rstrip())
