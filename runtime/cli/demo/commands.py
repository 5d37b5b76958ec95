from collections.abc import Iterator, Sequence

import click
import trio
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from vagus.cli.charts import sparkline
from vagus.cli.demo.diary import Chapter, Jotting
from vagus.cli.demo.story import live, make_a_friend
from vagus.cli.options import json_flag, place_options, print_json
from vagus.config.setup import Setup, resolve
from vagus.history.quantities import QUANTITIES

WIDTH = 80
SIGNED_TOP = 0.5  # valence seldom goes further from zero
CHANNEL_TOP = 100  # of the bundled card's channels
# For each kind of moment: who speaks, and in which style.
VOICES = {
    "user": ("you", "bold"),
    "scene": ("", "italic dim"),
    "prompt": ("prompt", "cyan"),
    "mood": ("feels", "magenta"),
    "emotion": ("feels", "magenta"),
    "bond": ("bond", "green"),
    "urge": ("urge", "yellow"),
    "command": ("you", "bold"),
    "card": ("card", ""),
    "threshold": ("card", "yellow"),
}
OPENING = (
    "Four days in the life of an agent, and seven weeks in that of another, on virtual time."
    " What happens to them is scripted. Every feeling, figure and curve is computed by the real"
    " actors, with no model. A prompt line is what the agent's model would be given along with the"
    " message."
)
NEXT = {
    "vagus watch": "see a being live in your own project",
    "vagus card play ember": "look after the dragon yourself",
}


@click.command("demo")
@place_options
@json_flag
def command(workspace: str | None, config: str | None, as_json: bool) -> None:
    """Live through a few days in seconds, and show what happened.

    It writes no file. With --workspace or --config, the days are lived under those settings.
    """
    setup = resolve(workspace, config, warn=False)[1] if workspace or config else Setup()
    chapters, friendship = trio.run(live, setup), trio.run(make_a_friend, setup)
    if as_json:
        print_json({"chapters": chapters, "friendship": friendship})
        return
    console = Console(highlight=False)
    console.width = min(WIDTH, console.width)
    for part in _page([*chapters, friendship], console.width):
        with console.capture() as captured:
            console.print(part)
        print("\n".join(line.rstrip() for line in captured.get().splitlines()), end="\n\n")


def _page(chapters: Sequence[Chapter], width: int) -> Iterator[RenderableType]:
    yield Text.assemble(("Vagus. ", "bold"), OPENING)
    for chapter in chapters:
        title, day = (
            f" {chapter.title} ",
            f" {chapter.start:{'%B' if _is_long(chapter) else '%A'}} ",
        )
        yield Text.assemble(
            ("──", "dim"), (title, "bold"), (f"{day}──".rjust(width - 2 - len(title), "─"), "dim")
        )
        yield _story(chapter)
        yield _curves(chapter)
    closing = Table.grid(padding=(0, 2))
    for index, (line, purpose) in enumerate(NEXT.items()):
        closing.add_row("" if index else "Next", Text(line, "bold"), purpose)
    yield closing


def _is_long(chapter: Chapter) -> bool:
    """Whether a weekday would not tell its days apart."""
    return (chapter.end - chapter.start).days >= 7


def _story(chapter: Chapter) -> Table:
    table, last = Table.grid(padding=(0, 1)), chapter.start
    table.add_column(style="dim", justify="right", width=9)
    table.add_column(style="dim", justify="right", width=6)
    for index, moment in enumerate(chapter.moments):
        time = f"{moment.at:%H:%M}" if moment.at.day == last.day else f"{moment.at:%a %H:%M}"
        if _is_long(chapter):
            time = f"day {(moment.at.date() - chapter.start.date()).days + 1}"
        speaker = VOICES[moment.kind][0]
        is_repeat = moment.at.date() == last.date() if _is_long(chapter) else moment.at == last
        table.add_row("" if index and is_repeat else time, speaker, _words(moment))
        last = moment.at
    return table


def _words(moment: Jotting) -> Text:
    words = Text.assemble((moment.text, VOICES[moment.kind][1]))
    if moment.moved:
        moves = (f"{name}\u00a0{moved.delta:+g}" for name, moved in moment.moved.items())
        words.append(f"\n{', '.join(moves)}", "dim")
    return words


def _curves(chapter: Chapter) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column(justify="right", width=16)
    for name, values in chapter.curves.items():
        if level := QUANTITIES.get(name):
            scale = (-SIGNED_TOP, SIGNED_TOP) if name == "valence" else (0.0, 1.0)
            curve = Text(sparkline(values, *scale), level.colour)
            extent = map(level.figure, (min(values), max(values)))
        else:
            curve = Text(sparkline(values, high=CHANNEL_TOP), "green")
            extent = map("{:.0f}".format, (min(values), max(values)))
        table.add_row(name, curve, Text("…".join(extent), "dim"))
    clock = "%d %b" if _is_long(chapter) else "%a %H:%M"
    start, end = format(chapter.start, clock), format(chapter.end, clock)
    table.add_row("", Text(start + end.rjust(len(curve) - len(start)), "dim"))
    return table
