"""Every clause that the model can be told, in both styles, and a host's own words for them."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from string import Formatter
from typing import Annotated, Literal

import attrs

from vagus.actors.locale import Language, Phrase
from vagus.actors.settings import Minutes, Share, Within

PREFIX = "[hormone] "
LONGEST = 110
LONGEST_PHRASE = 300
SHORTEST_TITLE = 12

TAGGED = {
    "cortisol": Phrase(
        "cortisol {value}: keep answers short, take on no extra work",
        "cortisol {value}：回答简短，别主动揽活",
    ),
    "energy": Phrase(
        "energy {value}: one sentence where one will do", "energy {value}：能一句话说完就一句"
    ),
    "dopamine": Phrase(
        "dopamine {value}: room to say a little more", "dopamine {value}：可以多说两句"
    ),
    "boredom": Phrase(
        "boredom {value}: free to bring something up", "boredom {value}：可以主动找个话题"
    ),
    "all_clear": Phrase("all clear: answer at full length", "已恢复：可以完整地回答"),
    "distress": Phrase("speaker in distress: be gentle from now on", "对方正难过：从现在起温柔些"),
    "terse": Phrase("tone: terse, stay civil", "语气：有点急，但保持礼貌"),
    "withdrawn": Phrase("tone: withdrawn", "语气：低落"),
    "playful": Phrase("tone: playful", "语气：俏皮"),
    "warm": Phrase("tone: warm", "语气：温和"),
    "neutral": Phrase("tone: neutral again", "语气：恢复平常"),
    "still_open": Phrase("still open: {title}", "还惦记着：{title}"),
    # They hold no speaker's id, which is a user's text and means nothing to a model.
    "acquaintance": Phrase("bond: acquaintance", "关系：相识"),
    "friend": Phrase("bond: friend, be at ease", "关系：朋友，放松些"),
    "close": Phrase("bond: close, be open", "关系：亲近，坦诚些"),
    "strained": Phrase("bond: strained, stay civil", "关系：紧张，保持礼貌"),
    "own_sense": Phrase("{clause}", "{clause}"),
    "loop": Phrase(
        "{tool} gave the same result {count} times: try another approach",
        "{tool} 已 {count} 次得到相同结果：换个思路试试",
    ),
    "failures": Phrase(
        "{count} failures in a row, the last from {tool}: try another approach",
        "已连续失败 {count} 次，最近一次是 {tool}：换个思路试试",
    ),
    "unnamed_tool": Phrase("a tool", "工具"),
    "cortisol_nudge": Phrase(
        "cortisol {value}: step back, try another approach", "cortisol {value}：先退一步，换个思路"
    ),
    "energy_nudge": Phrase(
        "energy {value}: finish what matters most first", "energy {value}：先做完最要紧的"
    ),
}
# All four fit in a tagged line.
BRIEF = {
    "cortisol": Phrase("cortisol {value}: be brief", "cortisol {value}：简短些"),
    "energy": Phrase("energy {value}: say less", "energy {value}：少说些"),
    "dopamine": Phrase("dopamine {value}: chat a bit", "dopamine {value}：可多聊"),
    "boredom": Phrase("boredom {value}: speak up", "boredom {value}：找话题"),
}
# A small model is thrown by small changes to these: run `make follows` after any.
PLAIN = {
    "cortisol": Phrase("Reply briefly, in a sentence or two.", "请用一两句话回答。"),
    "energy": Phrase("Keep your reply to one sentence.", "请只用一句话回答。"),
    "dopamine": Phrase("Answer with enthusiasm.", "请带着热情回答。"),
    "boredom": Phrase("Answer, then ask a question.", "先回答，再问一个问题。"),
    "all_clear": Phrase("Reply at full length from now on.", "从现在起可以完整地回答了。"),
    "distress": Phrase(
        "From now on, reply gently and with care.", "从现在起，请温柔、体贴地回答。"
    ),
    "terse": Phrase("Answer directly but politely.", "请直截了当地回答，但保持礼貌。"),
    "withdrawn": Phrase("Reply calmly and quietly.", "请用低沉、平静的语气回答。"),
    "playful": Phrase("Answer in a playful tone.", "请用俏皮的语气回答。"),
    "warm": Phrase("Reply warmly.", "请用温和的语气回答。"),
    "neutral": Phrase("Reply as you normally would.", "请像平常那样回答。"),
    "still_open": Phrase("After answering, ask about {title}.", "回答之后，问一问{title}的进展。"),
    "acquaintance": Phrase("Reply in a friendly way.", "请友好地回答。"),
    "friend": Phrase("Answer casually, like a friend.", "请像朋友那样随意地回答。"),
    "close": Phrase("Reply like a close friend.", "请像知心朋友那样坦诚地回答。"),
    "strained": Phrase("Be polite but reserved.", "请保持礼貌，但有所保留。"),
    "own_sense": Phrase("Let this guide you: {clause}.", "回答时请留意：{clause}。"),
    "loop": Phrase(
        "Calling {tool} keeps giving the same result. Try a different approach.",
        "调用{tool}总是得到相同的结果，请换个思路试试。",
    ),
    "failures": Phrase(
        "Your calls keep failing, most recently to {tool}. Try a different approach.",
        "调用接连失败，最近一次是{tool}，请换个思路试试。",
    ),
    "unnamed_tool": TAGGED["unnamed_tool"],
    "cortisol_nudge": Phrase("Step back and try another approach.", "请先退一步，换个思路。"),
    "energy_nudge": Phrase("Finish what matters most first.", "请先做完最要紧的事。"),
}
BETWEEN = {"tagged": Phrase("; ", "；"), "plain": Phrase(" ", "")}
_QUOTED = r'"(?:[^"\\]|\\.)*"'


@attrs.frozen
class PromptSettings:
    senses: bool = False  # whether a line also tells of a new tone or a heavy item
    moods: bool = True  # whether dopamine, boredom and the tone are told
    repeat_after: Minutes = 10_080  # the least time before a mood is told again
    distress_lasts: Annotated[float, Within(0, 1_440)] = 360  # how long the line stays gentle
    unfiltered: bool = False  # as the plugins did: every state is told, whoever is listening
    tone_margin: Share = 0.05  # how far the mood must move before a new tone is told
    heavy_item: Share = 0.6  # the weight from which an unresolved item is told
    style: Literal["tagged", "plain"] = "plain"  # ordinary sentences, or a tag and numbers
    #: your own words for any clause
    phrases: Mapping[str, str] = attrs.field(default={}, hash=False)


class Wording:
    """The phrases of one style and language, with the host's own in place of ours."""

    def __init__(self, settings: PromptSettings, language: Language) -> None:
        self.is_plain = settings.style == "plain"
        self.takes_back = self.is_plain or not settings.unfiltered
        ours = _in(language, PLAIN if self.is_plain else TAGGED)
        theirs = {key: one_line(text) for key, text in settings.phrases.items() if key in ours}
        self._phrases = ours | theirs
        self._brief = _in(language, BRIEF) | theirs
        self._prefix = "" if self.is_plain else PREFIX
        self._between: str = getattr(BETWEEN[settings.style], language)
        # What fits in our words then fits in the host's.
        shortest = ours if self.is_plain else ours | _in(language, BRIEF)
        self._longest = LONGEST + sum(max(0, len(theirs[k]) - len(shortest[k])) for k in theirs)

    def say(self, key: str, **values: object) -> str:
        return self._phrases[key].format(**values)

    def level(self, key: str, value: float, brief: bool = False) -> str:
        return (self._brief if brief else self._phrases)[key].format(value=f"{value:.2f}")

    def still_open(self, title: str, others: list[str]) -> str:
        """It is empty if the other clauses leave too little room."""
        room = self.room(others) - len(self.say("still_open", title=""))
        return self.say("still_open", title=quoted(title, room)) if room >= SHORTEST_TITLE else ""

    def own_sense(self, words: str) -> str:
        """A sense's own words, cut to fit in a line alone."""
        words = one_line(words).rstrip(".。") if self.is_plain else one_line(words)
        room = self.room([]) - len(self.say("own_sense", clause=""))
        return self.say("own_sense", clause=words[:room]) if words else ""

    def trouble(self, key: str, tool: str, count: int) -> str:
        room = self.room([]) - len(self.say(key, tool="", count=count))
        name = quoted(tool, room) if tool else self.say("unnamed_tool")
        return self.line([self.say(key, tool=name, count=count)])

    def room(self, clauses: list[str]) -> int:
        """How long one more clause may be."""
        return self._longest - len(self.line([*clauses, ""]))

    def line(self, clauses: list[str]) -> str:
        return self._prefix + self._between.join(clauses) if clauses else ""

    def is_line(self, text: str) -> bool:
        """A plain line has no tag, so it is known by its sentences."""
        if text.startswith(PREFIX):
            return True
        text = text.strip()
        return self.is_plain and 0 < len(text) <= self._longest and bool(self._lines.match(text))

    @cached_property
    def _lines(self) -> re.Pattern[str]:
        unnamed = re.escape(self.say("unnamed_tool"))
        holes = {"value": r"\d\.\d\d", "count": r"\d+", "title": _QUOTED, "clause": ".+"}
        holes["tool"] = f"(?:{_QUOTED}|{unnamed})"

        def pattern(phrase: str) -> str:
            parts = Formatter().parse(phrase)
            return "".join(re.escape(text) + holes.get(name or "", "") for text, name, *_ in parts)

        clauses = [phrase for key, phrase in self._phrases.items() if key != "unnamed_tool"]
        # One with no words of its own would match whatever a user writes.
        worded = (c for c in clauses if re.search(r"\w", c.replace("{clause}", "")))
        choices = "|".join(map(pattern, sorted(worded, key=len, reverse=True)))
        return re.compile(rf"(?>(?:{choices}) ?)++\Z")


def faults(phrases: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each known key whose phrase cannot be used, with the reason."""
    for key in filter(PLAIN.__contains__, phrases):
        phrase, known = phrases[key], _placeholders(TAGGED[key].en)
        if not 0 < len(one_line(phrase)) <= LONGEST_PHRASE:
            yield key, f"must have from 1 to {LONGEST_PHRASE} characters"
            continue
        try:
            used = _placeholders(phrase)
        except ValueError:
            yield key, "has a brace with no partner; write {{ or }} for a brace itself"
            continue
        for name in dict.fromkeys(used):
            if name not in known:
                yield key, f"has the unknown placeholder {name}; it takes {_listed(known)}"
            elif used.count(name) > 1:
                yield key, f"has {name} more than once"


def quoted(title: str, room: int) -> str:
    """A user's title as one quoted string of at most `room` characters, which it cannot leave."""
    text = one_line(title)[:room]
    while len(literal := json.dumps(text, ensure_ascii=False)) > room:
        text = text[:-2] + "…"
    return literal


def one_line(text: str) -> str:
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def _in(language: Language, phrases: Mapping[str, Phrase]) -> dict[str, str]:
    return {key: getattr(phrase, language) for key, phrase in phrases.items()}


def _placeholders(phrase: str) -> list[str]:
    """Each as it is written, so that one with a format or a conversion is unknown."""
    return [
        "{" + name + (f"!{conversion}" if conversion else "") + (f":{form}" if form else "") + "}"
        for _, name, form, conversion in Formatter().parse(phrase)
        if name is not None
    ]


def _listed(names: Iterable[str]) -> str:
    return " and ".join(names) or "none"
