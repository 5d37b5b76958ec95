"""The causes of a number: their names, their sums by kind, and the rows in which they are shown."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from math import fsum
from typing import NamedTuple

from vagus.actors.locale import Language, Locale, Phrase
from vagus.actors.senses.affect_core import FELT
from vagus.bus.results import Result

FEW = 5  # events of one kind that are still told apart
MOST_ROWS = 12
FAINT = 0.0005  # which would show as 0
NOTHING = 1e-12
MONTHS = "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"

# By the names that the rules give their moves.
CAUSES = {
    "tool failure": Phrase("a tool failed", "工具调用失败"),
    "failures in a row": Phrase("several tools failed in a row", "工具接连失败"),
    "most tools failing": Phrase("most of a turn's tools failed", "一轮中多数工具失败"),
    "clean turn": Phrase("a turn of work ended well", "顺利完成一轮工作"),
    "message": Phrase("a human spoke", "有人说话"),
    "praise": Phrase("praise", "受到夸奖"),
    "blame": Phrase("blame", "受到责备"),
    "apology": Phrase("an apology", "收到道歉"),
    "deed": Phrase("something that they did", "对方做的一件事"),
    "acquainted": Phrase("how the host set it", "宿主设定的关系"),
    "company": Phrase("time spent talking", "一起聊天的时光"),
    "feeling": Phrase("something that the host appraised", "宿主评价的一件事"),
    "work": Phrase("tokens spent on work", "工作消耗的 token"),
    "setback": Phrase("a setback at work", "工作受挫"),
    "success": Phrase("a success at work", "工作顺利"),
    "silence": Phrase("time with nobody to talk to", "没人说话的时间"),
    "rest": Phrase("rest", "休息"),
    "new day": Phrase("a new day", "新的一天"),
    "sleep debt": Phrase("sleep debt", "睡眠债"),
    "baseline": Phrase("the pull to its baseline", "向基线回落"),
    "nothing unresolved": Phrase("nothing is unresolved", "没有未了之事"),
    "workspace activity": Phrase("the workspace, busy or quiet", "工作区的忙与闲"),
    "time": Phrase("time passing", "时间流逝"),
    "start": Phrase("its value at the first start", "初始值"),
    "initial": Phrase("the card's initial value", "卡片的初始值"),
    "earlier": Phrase("everything before this time", "此前的一切"),
    "unrecorded": Phrase("a change that the journal does not hold", "日志之外的变化"),
}
THRESHOLD = Phrase("a card's threshold, “{}”", "卡片的阈值“{}”")
SMALLER = Phrase("all smaller causes", "其余较小的原因")
SINCE, TODAY = Phrase("since {}", "{} 以来"), Phrase("today {}", "今天 {}")
EACH_TIME = Phrase("{} times: {}", "{} 次：{}")
MANY_TIMES = Phrase("{} times, {} to {}", "{} 次，{} 至 {}")


class Cause(Result, frozen=True):
    """`share` is how much of the value it still accounts for, in the value's own unit.

    It happened `at` one time. If it went on for a while, or is the sum of a `count` of like events,
    it did so from `since` until `at`.
    """

    cause: str
    share: float
    at: datetime
    since: datetime | None = None
    count: int | None = None


class Part(NamedTuple):
    """What is left of one move. One with no time is a step of something that goes on."""

    cause: str
    at: float | None
    share: float


class Row(NamedTuple):
    """All the causes of one name, with their times in words."""

    cause: str
    share: float
    when: str = ""


def causes_of(parts: Iterable[Part], since: float, now: float, locale: Locale) -> list[Cause]:
    """Like events are summed, but for a few that have not faded. The largest comes first."""
    causes, kinds, local = list[Cause](), defaultdict[str, list[Part]](list), locale.local
    for part in parts:
        if part.share:
            kinds[part.cause].append(part)
    for kind, group in kinds.items():
        name = locale.say(CAUSES[kind]) if kind in CAUSES else kind.removeprefix(FELT)
        if any(part.at is None for part in group):
            causes.append(Cause(name, fsum(p.share for p in group), local(now), local(since)))
            continue
        events = [Cause(name, part.share, local(part.at or 0.0)) for part in group]
        felt = [event for event in events if abs(event.share) >= FAINT]
        if len(felt) <= FEW:
            causes += felt
            events = [event for event in events if abs(event.share) < FAINT]
        if len(events) > 1:
            times, share = [event.at for event in events], fsum(event.share for event in events)
            events = [Cause(name, share, max(times), min(times), len(times))]
        causes += events
    kept = (cause for cause in causes if abs(cause.share) > NOTHING)
    return sorted(kept, key=lambda cause: (abs(cause.share), cause.at), reverse=True)


def rows_of(causes: Iterable[Cause], now: datetime, language: Language) -> list[Row]:
    """One for each name, the largest first. The last may sum up the small ones."""
    named = defaultdict[str, list[Cause]](list)
    for cause in causes:
        named[_for_people(cause.cause, language)].append(cause)
    rows = [
        Row(name, fsum(cause.share for cause in like), _when(like, now, language))
        for name, like in named.items()
    ]
    rows.sort(key=lambda row: -abs(row.share))
    shown = [row for row in rows[:MOST_ROWS] if abs(row.share) >= FAINT]
    rest = fsum(row.share for row in rows[len(shown) :])
    return shown + [Row(getattr(SMALLER, language), rest)] * (abs(rest) >= FAINT)


def _for_people(cause: str, language: Language) -> str:
    threshold = cause.removeprefix("threshold.")
    return cause if threshold == cause else str(getattr(THRESHOLD, language).format(threshold))


def _when(like: Sequence[Cause], now: datetime, language: Language) -> str:
    like = [cause for cause in like if abs(cause.share) >= FAINT] or like
    count = sum(cause.count or 1 for cause in like)
    start, end = min(cause.since or cause.at for cause in like), max(cause.at for cause in like)
    first, last = clock(start, now, language), clock(end, now, language)
    if count == 1:
        return str(getattr(SINCE, language).format(first)) if like[0].since else first
    if start.date() != end.date() or (first != last and any(cause.since for cause in like)):
        if start.date() != end.date() == now.date():
            last = getattr(TODAY, language).format(last)
        return str(getattr(MANY_TIMES, language).format(count, first, last))
    times = dict.fromkeys(clock(at, now, language) for at in sorted(cause.at for cause in like))
    comma = "、" if language == "zh" else ", "
    return str(getattr(EACH_TIME, language).format(count, comma.join(times)))


def day_of(at: datetime, language: Language) -> str:
    return f"{at.month}月{at.day}日" if language == "zh" else f"{MONTHS[at.month - 1]} {at.day}"


def clock(at: datetime, now: datetime, language: Language) -> str:
    """The time, with its day unless that is today."""
    return f"{at:%H:%M}" if at.date() == now.date() else f"{day_of(at, language)} {at:%H:%M}"
