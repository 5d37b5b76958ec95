import re
from datetime import datetime
from functools import partial

import click
import msgspec
import trio
from rich.cells import cell_len, set_cell_size

from vagus.actors.locale import Locale, Phrase
from vagus.cli.messages import one_line
from vagus.cli.options import being_options, json_flag, locate, print_json, zone_of
from vagus.history.explanation import Cause, Explanation, Rule
from vagus.ipc import access

BAR = 10
HEADLINE = Phrase("{name} is {value} at {at}", "{at}，{name} 为 {value}")
MORE = Phrase("{cause} ({count} lesser ones)", "{cause}（较小的 {count} 次）")
SINCE = Phrase("since {}", "{} 以来")
BECAUSE, AND = Phrase("because", "因为"), Phrase(" and ", " 且 ")
OTHERWISE = Phrase("no other rule holds", "其他规则都不成立")
NOT_SO, INPUTS = Phrase("not", "不满足"), Phrase("inputs", "输入")


@click.command("why")
@click.argument("name")
@click.option("--at", metavar="TIME", help="Such as 14:30, for today, or 2026-03-02 14:30.")
@being_options
@json_flag
def command(
    name: str, at: str | None, workspace: str | None, config: str | None, as_json: bool
) -> None:
    """Explain a hormone, an axis of affect, a need, an emotion, affection, a label or a channel."""
    home, setup = locate(workspace, config)
    if at and re.fullmatch(r"\s*\d\d?(:\d\d){1,2}\s*", at):
        zone = zone_of(trio.run(access.ask, home, setup, "status"), setup.zone)
        at = f"{datetime.now(zone):%Y-%m-%d} {at.strip()}"
    answer = trio.run(partial(access.ask, home, setup, "why", name=name, at=at))
    if as_json:
        print_json(answer)
    else:
        locale = Locale(setup.zone, setup.settings.general.language)
        show(msgspec.convert(answer, Explanation), locale)


def show(why: Explanation, locale: Locale) -> None:
    value = why.value if isinstance(why.value, str) else f"{why.value:z.3f}"
    headline = locale.say(HEADLINE).format(name=why.name, value=value, at=f"{why.at:%Y-%m-%d %X}")
    print(one_line(headline))
    largest = max((abs(cause.share) for cause in why.causes), default=0.0)
    rows = [_told(cause, largest, why.at, locale) for cause in why.causes]
    for rule in why.rules:
        rows += [("", ""), *_rows(rule, locale)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        cells = (set_cell_size(cell, width) for cell, width in zip(rest, widths[1:], strict=True))
        indent = " " * (2 + widths[0] - cell_len(first))
        print("  ".join([indent + first, *cells]).rstrip())
    for note in why.notes:
        print(one_line(note))


def _told(cause: Cause, largest: float, now: datetime, locale: Locale) -> tuple[str, ...]:
    def clock(at: datetime, time: str) -> str:
        return format(at, time if at.date() == now.date() else f"%m-%d {time}")

    words, when = one_line(cause.cause), clock(cause.at, "%H:%M:%S")
    if cause.since:
        when = locale.say(SINCE).format(clock(cause.since, "%H:%M"))
    if cause.count:
        words = locale.say(MORE).format(cause=words, count=cause.count)
    bar = ("█" if cause.share > 0 else "░") * round(abs(cause.share) / largest * BAR)
    return f"{cause.share:+z.3f}", bar, when, words


def _rows(rule: Rule, locale: Locale) -> list[tuple[str, str]]:
    inputs = (
        f"{name} = {f'{value:z.3f}' if isinstance(value, float) else str(value).lower()}"
        for name, value in rule.inputs.items()
    )
    rows = [
        (rule.label, rule.result),
        (locale.say(BECAUSE), locale.say(AND).join(rule.held) or locale.say(OTHERWISE)),
        (locale.say(NOT_SO), "; ".join(rule.passed_over)),
        (locale.say(INPUTS), ", ".join(inputs)),
    ]
    return [row for row in rows if row[1]]
