"""Prints a life as it was lived, beside the same life under other settings."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from vagus.cli.charts import sparkline
from vagus.cli.messages import one_line
from vagus.history.comparison import Comparison, Course


def show_both(comparison: Comparison, name: str) -> None:
    lives = comparison.recorded, comparison.other
    table = Table(box=None, header_style="bold", pad_edge=False)
    table.add_column()
    for title in ("as lived", one_line(name)):
        table.add_column(Text(title), style="cyan", no_wrap=True, max_width=16)
        table.add_column("mean", justify="right")
        table.add_column("end", justify="right")
    for key in lives[0].numbers | lives[1].numbers:
        courses = [life.numbers.get(key) for life in lives]
        low, high = min(c.low for c in courses if c), max(c.high for c in courses if c)
        table.add_row(
            Text(one_line(key)), *(cell for c in courses for cell in _cells(c, low, high))
        )
    table.add_row()
    rows = {f"tone {tone}": [f"{life.tones.get(tone, 0):.0%}" for life in lives]
            for tone in lives[0].tones | lives[1].tones}  # fmt: skip
    rows["gate open"] = [f"{life.gate_open:.0%}" for life in lives]
    rows["urges"] = [str(life.urges) for life in lives]
    rows["setbacks"] = [str(life.setbacks) for life in lives]
    for label, (ours, theirs) in rows.items():
        table.add_row(label, "", ours, "", "", theirs, "")
    print()
    Console().print(table)


def _cells(course: Course | None, low: float, high: float) -> list[str]:
    if course is None:
        return ["none", "", ""]
    return [sparkline(course.curve, low, high), f"{course.mean:z.2f}", f"{course.end:z.2f}"]
