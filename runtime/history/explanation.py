"""What `being.why` returns, and its words."""

from datetime import datetime

from vagus.actors.locale import Phrase
from vagus.bus.results import Result


class Cause(Result, frozen=True):
    """`share` is how much of the value it still accounts for, in the value's own unit.

    It happened `at` one time. If it went on for a while, or stands for a `count` of lesser events,
    it did so from `since` until `at`.
    """

    cause: str
    share: float
    at: datetime
    since: datetime | None = None
    count: int | None = None


class Rule(Result, frozen=True):
    """How one label was chosen. If no condition `held`, the label is what remains otherwise."""

    label: str
    result: str
    inputs: dict[str, float | str | bool]
    held: tuple[str, ...]
    passed_over: tuple[str, ...]  # the condition that ruled out each earlier rule


class Explanation(Result, frozen=True):
    """A number has `causes`, largest first, which add up to it. A label has `rules`.

    `notes` say what the journal could not tell.
    """

    name: str
    at: datetime
    value: float | str
    causes: tuple[Cause, ...] = ()
    rules: tuple[Rule, ...] = ()
    notes: tuple[str, ...] = ()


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
