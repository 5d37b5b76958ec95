"""What `vagus watch` knows, and the lines that show it. Every text goes in as text."""

import re
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from itertools import zip_longest
from typing import Any

from rich.text import Text

from vagus.actors.labels import CHINESE, label_in
from vagus.actors.locale import Locale, Phrase
from vagus.cli.charts import sparkline
from vagus.cli.messages import describe, emotions_in, one_line
from vagus.cli.options import zone_of
from vagus.cli.watch.curves import Curves
from vagus.history.quantities import QUANTITIES, quantities_of

HALF, GAP, LABEL = 39, 2, 12
CARD_ROWS = 3
KEPT_MESSAGES = 200
HORMONES = Phrase("Hormones", "激素")
AFFECT = Phrase("Affect", "情绪")
NEEDS = Phrase("Needs", "需求")
AROUND = Phrase("Surroundings", "周围")
OUTSIDE = Phrase("Outward", "外在")
CARDS = Phrase("Cards", "卡片")
BUS = Phrase("Bus", "消息")
MOOD = Phrase("mood", "心情")
TONE = Phrase("tone", "语气")
MASKED = Phrase("{0}, over {1}", "{0}，底下是{1}")
WORKSPACE = Phrase("workspace", "工作区")
PULSE = Phrase("activity {activity_level:.2f}", "活跃度 {activity_level:.2f}")
UNRESOLVED = Phrase("unresolved", "未了的事")
BOND = Phrase("bond", "关系")
EMOTIONS = Phrase("feels", "情感")
FACE = Phrase("face", "表情")
BODY = Phrase("body", "身体")
GATE = Phrase("may speak", "主动开口")
YES, NO = Phrase("yes: ", "可以："), Phrase("no: ", "不宜：")
QUIET = Phrase("Nothing has gone out yet.", "还没有消息。")
WAITING = Phrase("Reaching the being…", "正在连接…")
OWN = Phrase("running here", "在此运行")
ATTACHED = Phrase("attached to process {0}", "已连接到进程 {0}")
FOOTER = Phrase("q quits · the curves show the last two hours", "按 q 退出 · 曲线是最近两小时")
# The words of the bus's readings, for a Chinese reader.
GLOSSARY = CHINESE | {name: one.chinese for name, one in QUANTITIES.items()} | {
    "activity": "活跃度", "quiet": "安静", "min": "分钟", "files": "文件", "underneath": "底下是",
    "mask": "掩饰", "initiative": "主动性", "open": "件未了", "weight": "分量",
    "was": "原为", "now": "现为", "with": "对象",
    "morning": "上午", "afternoon": "下午", "evening": "傍晚", "night": "夜里",
    "left its range at": "超出范围：", "is back in range at": "回到范围内：",
}  # fmt: skip
GLOSSED = re.compile(rf"\b({'|'.join(GLOSSARY)})\b")


class Board:
    def __init__(self, title: str, locale: Locale) -> None:
        self.locale = locale
        self.holder: int | None = None  # the process that runs the being, if it is another
        self.curves = Curves()
        self.messages = deque[dict[str, Any]](maxlen=KEPT_MESSAGES)
        self._title = one_line(title)
        self._status: dict[str, Any] | None = None
        self._now: datetime | None = None

    def update(self, status: dict[str, Any], now: float) -> None:
        zone = zone_of(status, self.locale.zone)
        self._status, self._now = status, datetime.fromtimestamp(now, zone)
        self.curves.add(status, now)

    def lines(self, width: int, height: int) -> list[Text]:
        """No more than fit. The bus gets the rows that are left."""
        say = self.locale.say
        if self._status is None:
            return [Text(say(WAITING), "dim")]
        top = [self._header(width), *self._state(self._status, width), self._rule(BUS, width)]
        room = max(0, height - len(top) - 1)
        latest = list(self.messages)[max(0, len(self.messages) - room) :]
        bus = list(map(self._message, latest)) or [Text(say(QUIET), "dim")]
        rows = [*top, *bus, *[Text()] * room][: height - 1]
        return [_fitted(row, width) for row in (*rows, Text(say(FOOTER), "dim"))]

    def _header(self, width: int) -> Text:
        link = self.locale.say(OWN if self.holder is None else ATTACHED).format(self.holder)
        right = Text.assemble((f"  {link}  ", "dim"), f"{self._now:%H:%M:%S}")
        left = Text.assemble(("vagus ", "bold"), self._title)
        return _fitted(left, max(1, width - right.cell_len), pad=True) + right

    def _state(self, status: dict[str, Any], width: int) -> Iterator[Text]:
        right = max(1, width - HALF - GAP)
        hormones = self._levels(status, "hormone")
        affect = self._levels(status, "affect_core")
        if reading := status.get("affect_core"):
            affect.append(self._row(MOOD, self._label(reading["label"])))
        needs = self._levels(status, "need_tension")
        for left_rows, right_rows in (
            ([self._rule(HORMONES, HALF), *hormones], [self._rule(AFFECT, right), *affect]),
            ([self._rule(NEEDS, HALF), *needs], [self._rule(AROUND, right), *self._around(status)]),
        ):
            for one, other in zip_longest(left_rows, right_rows, fillvalue=Text()):
                yield _fitted(one, HALF + GAP, pad=True) + other
        if felt := status.get("emotion"):
            yield self._row(EMOTIONS, emotions_in(felt, self.locale.language))
        yield self._rule(OUTSIDE, width)
        yield from self._outside(status)
        if cards := status.get("dlc"):
            yield self._rule(CARDS, width)
            yield from _card_rows(cards, width)

    def _levels(self, status: dict[str, Any], actor: str) -> list[Text]:
        rows = []
        for level in quantities_of(actor):
            if (value := level.value_in(status)) is not None:
                row = self._row(level.label, f"{level.figure(value):>5} ", "bold")
                for past in self.curves[level.name]:
                    block = "·" if past is None else sparkline([past], level.low)
                    row.append(block, "dim" if past is None else level.colour)
                rows.append(row)
        return rows

    def _around(self, status: dict[str, Any]) -> Iterator[Text]:
        if pulse := status.get("workspace_pulse"):
            yield self._row(WORKSPACE, self.locale.say(PULSE).format_map(pulse))
        if items := status.get("unresolved_weight"):
            heaviest = (f" · {one_line(item['title'])}" for item in items["unresolved_items"][:1])
            yield self._row(UNRESOLVED, f"{items['count']}{''.join(heaviest)}")
        if bond := status.get("bond"):
            who = f" · {one_line(bond['speaker'])}" if bond["speaker"] else ""
            yield self._row(BOND, f"{self._label(bond['stage'])} {bond['affection']:+z.2f}{who}")

    def _outside(self, status: dict[str, Any]) -> Iterator[Text]:
        say = self.locale.say
        if bias := status.get("expression_bias"):
            shown, beneath = self._label(bias["tone"]), self._label(bias["underlying_tone"])
            yield self._row(TONE, shown if shown == beneath else say(MASKED).format(shown, beneath))
        for label, actor in ((FACE, "face"), (BODY, "body")):
            if actor in status:
                yield self._row(label, status[actor]["tell"])
        if gate := status.get("silence_gate"):
            yield self._row(GATE, say(YES if gate["should_speak"] else NO) + gate["reason"])

    def _message(self, message: dict[str, Any]) -> Text:
        line, topic = describe(message), message["topic"]
        head, content = line[:33], line[33:]
        if topic == "sense/emotion":  # whose causes are not ours to translate
            content = f" {emotions_in(message['reading'], self.locale.language)}"
        elif self.locale.language == "zh" and topic.startswith(("sense/", "hormone/", "bond/")):
            ours, comma, speaker = content.partition(", with ")
            content = GLOSSED.sub(lambda word: GLOSSARY[word[0]], ours + comma) + speaker
        style = {"urge": "yellow", "hormone/edge": "yellow", "runtime/fault": "red"}.get(topic, "")
        return Text.assemble((head, "dim"), (content[1:], style))

    def _label(self, label: str) -> str:
        return label_in(self.locale.language, label)

    def _row(self, label: Phrase, value: str, style: str = "") -> Text:
        return _fitted(Text(self.locale.say(label)), LABEL, pad=True).append(value, style)

    def _rule(self, title: Phrase, width: int) -> Text:
        rule = Text.assemble((self.locale.say(title), "bold"), " ")
        return rule.append("─" * (width - rule.cell_len), "dim")


def _card_rows(cards: dict[str, Any], width: int) -> list[Text]:
    """A card's channels flow over its share of the rows."""
    rows: list[Text] = []
    for card_id, entities in list(cards.items())[:CARD_ROWS]:
        own = [_fitted(Text(one_line(card_id)), LABEL - 1, pad=True).append(" ")]
        for entity_id, entity in entities.items():
            prefix = f"{entity_id}." if entity_id != next(iter(entities)) else ""
            for name, value in entity["channels"].items():
                part = Text.assemble(f"{one_line(prefix + name)} ", (f"{value:.4g}", "bold"))
                if own[-1].cell_len + part.cell_len > width and len(own) < CARD_ROWS // len(cards):
                    own.append(Text(" " * LABEL))
                own[-1].append(part).append("  ")
        rows += own
    return rows


def _fitted(text: Text, width: int, pad: bool = False) -> Text:
    text = text.copy()
    text.rstrip()
    text.truncate(width, overflow="ellipsis", pad=pad)
    return text
