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
LONGEST_WHOLE = 4  # times as long, since nothing in it can wait a turn

# What `{emotion}` stands for. They are the same in both styles.
FELT = {
    "feels_joy": Phrase("happy", "高兴"),
    "feels_distress": Phrase("sad", "难过"),
    "feels_gratitude": Phrase("grateful to them", "感激对方"),
    "feels_anger": Phrase("angry with them", "生对方的气"),
    "feels_gratification": Phrase("glad that you helped them", "欣慰自己帮到了对方"),
    "feels_remorse": Phrase("sorry for what you did", "后悔自己对对方做的事"),
    "feels_happy_for": Phrase("happy about their good news", "高兴对方有了好消息"),
    "feels_pity": Phrase("sad for them", "心疼对方"),
    "feels_resentment": Phrase("envious of their luck", "嫉妒对方的好运"),
    "feels_gloating": Phrase("pleased at their bad luck", "幸灾乐祸"),
    "feels_hope": Phrase("hopeful", "期待"),
    "feels_fear": Phrase("afraid", "害怕"),
    "feels_satisfaction": Phrase("glad that it came true", "高兴能如愿以偿"),
    "feels_fears_confirmed": Phrase("shaken that it came true", "难受，担心的事成真了"),
    "feels_disappointment": Phrase("disappointed", "失望"),
    "feels_relief": Phrase("relieved", "庆幸"),
    "very": Phrase("very {emotion}", "非常{emotion}"),
}
PARTS = {*FELT, "unnamed_tool"}  # the phrases that are no clause by themselves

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
    "emotion": Phrase("feeling: {emotion}", "感受：{emotion}"),
    "emotion_cause": Phrase("feeling: {emotion}, cause {cause}", "感受：{emotion}，因为{cause}"),
    "absence": Phrase("back after {days} days: welcome them", "对方 {days} 天后回来：欢迎一下"),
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
} | FELT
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
    "emotion": Phrase("You are {emotion}. Let it show.", "你此刻{emotion}，请自然地流露出来。"),
    "emotion_cause": Phrase(
        "You are {emotion} because of {cause}. Let it show.",
        "因为{cause}，你此刻{emotion}，请自然地流露出来。",
    ),
    "absence": Phrase(
        "It has been {days} days. Welcome them back.", "你们有 {days} 天没聊了，请欢迎对方回来。"
    ),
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
} | FELT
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
        self._settings, self._language = settings, language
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

    @cached_property
    def whole(self) -> "Wording":
        """The same words, with the room of a whole line."""
        roomy = Wording(self._settings, self._language)
        roomy._longest *= LONGEST_WHOLE
        return roomy

    def say(self, key: str, **values: object) -> str:
        return self._phrases[key].format(**values)

    def level(self, key: str, value: float, brief: bool = False) -> str:
        return (self._brief if brief else self._phrases)[key].format(value=f"{value:.2f}")

    def still_open(self, title: str, others: list[str]) -> str:
        """It is empty if the other clauses leave too little room."""
        room = self.room(others) - len(self.say("still_open", title=""))
        title = quoted(title, min(LONGEST, room)) if room >= SHORTEST_TITLE else ""
        return title and self.say("still_open", title=title)

    def emotion(self, key: str, is_strong: bool, cause: str, others: list[str]) -> str:
        """It is empty if the other clauses would cut the cause short, as it can wait a turn."""
        felt = self.say("very", emotion=self.say(key)) if is_strong else self.say(key)
        if not one_line(cause):
            return self.say("emotion", emotion=felt)
        frame = len(self.say("emotion_cause", emotion=felt, cause=""))
        room = min(LONGEST, self.room([]) - frame)
        clause = self.say("emotion_cause", emotion=felt, cause=quoted(cause, max(room, 4)))
        return clause if len(clause) <= self.room(others) else ""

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
        fits = 0 < len(text) <= LONGEST_WHOLE * self._longest
        return self.is_plain and fits and bool(self._lines.match(text))

    @cached_property
    def _lines(self) -> re.Pattern[str]:
        unnamed = re.escape(self.say("unnamed_tool"))
        holes = {"value": r"\d\.\d\d", "count": r"\d+", "title": _QUOTED, "clause": ".+"}
        holes |= {"tool": f"(?:{_QUOTED}|{unnamed})", "days": r"\d+", "cause": _QUOTED}

        def pattern(phrase: str) -> str:
            parts = Formatter().parse(phrase)
            return "".join(re.escape(text) + holes.get(name or "", "") for text, name, *_ in parts)

        felt = [self.say(key) for key in FELT if key != "very"]
        felt += [self.say("very", emotion=words) for words in felt]
        holes["emotion"] = f"(?:{'|'.join(map(re.escape, sorted(felt, key=len, reverse=True)))})"
        clauses = [phrase for key, phrase in self._phrases.items() if key not in PARTS]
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
