"""The words of an urge's prompt, which asks a model to write first.

No phrase tells the model that it missed them, waited or was let down: a reply is never owed.
"""

from enum import IntEnum
from typing import NamedTuple

from vagus.actors.locale import DAY, HOUR, Language, Phrase
from vagus.actors.wording import quoted
from vagus.bus.publications import OpenItem

LONGEST_QUOTE = 200


class Ending(IntEnum):
    """How a talk ended. The numbers are stored."""

    UNKNOWN, CALM, WARM, JOY, DISTRESS, QUARREL, MADE_UP = range(7)


# They take turns, so two urges in a row never have the same prompt.
OPENINGS = (
    Phrase("Write to them first, in a sentence or two.", "请主动给对方发一条消息，一两句话即可。"),
    Phrase("Send them a short message of your own.", "请主动给对方写一条简短的消息。"),
    Phrase("Start a conversation with a brief message.", "请用一条简短的消息开启对话。"),
)
NEVER_TALKED = Phrase("You have not talked yet.", "你们还没有聊过。")
SILENCE = Phrase("You last talked {time} ago{ending}.", "你们上次聊天是在 {time}前{ending}。")
UNITS = (
    (2 * DAY, DAY, Phrase("{n} days", "{n} 天")),
    (1.5 * HOUR, HOUR, Phrase("{n} hours", "{n} 小时")),
    (0, 60, Phrase("{n} min", "{n} 分钟")),
)
ENDINGS: dict[Ending, Phrase] = {
    Ending.UNKNOWN: Phrase("", ""),
    Ending.CALM: Phrase(", and it ended calmly", "，聊得很平常"),
    Ending.WARM: Phrase(", and it ended warmly", "，聊得很愉快"),
    Ending.JOY: Phrase(", and they had good news", "，对方当时有好消息"),
    Ending.DISTRESS: Phrase(", and they were going through a hard time", "，对方当时很难过"),
    Ending.QUARREL: Phrase(", and it ended in a quarrel", "，最后闹得不太愉快"),
    Ending.MADE_UP: Phrase(", and you made up after a quarrel", "，有过争执，但已经和好了"),
}
UNANSWERED = (
    Phrase("1 message of yours since then is unanswered.", "之后你发过 1 条消息，还没有回复。"),
    Phrase(
        "{n} messages of yours since then are unanswered.", "之后你发过 {n} 条消息，还没有回复。"
    ),
)
NO_REPROACH = Phrase("That is fine, so do not mention it.", "这很正常，不要提起。")
TOPICS = {
    "card": Phrase("Your reason for writing is {text}.", "你想联系对方的原因是{text}。"),
    "due": Phrase(
        "The time for {text} has come. Ask how it went.", "{text}的时间已经到了，问问情况如何。"
    ),
    "item": Phrase("Ask how things stand with {text}.", "问一问{text}的进展。"),
    "trip": Phrase(
        "They were going away for about {days} days, and should be back. Ask how the trip was.",
        "对方说过要离开 {days} 天左右，现在应该回来了。问问这一趟过得怎么样。",
    ),
    "distress": Phrase("Ask gently how they are doing now.", "温柔地问问对方现在怎么样了。"),
    "joy": Phrase(
        "Say that you are happy for them, and ask what comes next.",
        "说说你为对方高兴，再问问接下来有什么打算。",
    ),
    "their_trouble": Phrase(
        "You feel for them because of {text}. Ask gently how they are doing.",
        "因为{text}，你很心疼对方。温柔地问问对方现在怎么样了。",
    ),
    "their_news": Phrase(
        "You are happy for them because of {text}. Ask how that is going.",
        "因为{text}，你很为对方高兴。问问这件事的近况。",
    ),
    "thanks": Phrase(
        "Thank them for {text}, and ask how they are.", "为{text}向对方道谢，再问问近况。"
    ),
    "apology": Phrase("Say that you are sorry for {text}.", "为{text}向对方道歉。"),
    "prospect": Phrase("Ask whether there is any news of {text}.", "问问{text}有没有新消息。"),
    "own_news": Phrase(
        "Share that you are glad about {text}, and ask how they are.",
        "说说{text}让你很高兴，再问问对方的近况。",
    ),
    "careful": Phrase(
        "Be calm and kind, and just ask how they are.", "语气平和、友善，只问问对方近来如何。"
    ),
}
GENERAL = (
    Phrase("Ask how their day is going.", "问问对方今天过得怎么样。"),
    Phrase("Ask what they are looking forward to.", "问问对方最近有什么期待的事。"),
    Phrase("Ask what has been keeping them busy.", "问问对方最近在忙些什么。"),
    Phrase("Ask about something that they told you before.", "问问对方以前提到过的某件事。"),
    Phrase("Ask what they have enjoyed lately.", "问问对方最近有什么开心的事。"),
    Phrase("Ask what they are reading, watching or playing.", "问问对方最近在读、在看或在玩什么。"),
    Phrase("Ask about their plans for the next few days.", "问问对方这几天有什么安排。"),
)
NO_PRESSURE = Phrase("Do not press for a reply.", "不要催对方回复。")


class Topic(NamedTuple):
    """The one thing to ask about. `kind` is a key of `TOPICS`, or "general"."""

    kind: str
    text: str = ""
    days: int = 0
    due: OpenItem | None = None


class Occasion(NamedTuple):
    number: int  # of this urge in the being's life
    silence: float | None  # seconds since the last talk
    ending: Ending
    unanswered: int
    topic: Topic


def compose(occasion: Occasion, language: Language) -> str:
    number, silence, ending, unanswered, topic = occasion

    def say(phrase: Phrase, **values: object) -> str:
        return str(getattr(phrase, language)).format(**values)

    sentences = [say(OPENINGS[number % len(OPENINGS)])]
    if silence is None:
        sentences.append(say(NEVER_TALKED))
    else:
        unit, words = next(
            (unit, words) for least, unit, words in UNITS if max(silence, 0) >= least
        )
        time = say(words, n=max(1, round(silence / unit)))
        sentences.append(say(SILENCE, time=time, ending=say(ENDINGS[ending])))
    if unanswered:
        sentences += say(UNANSWERED[unanswered > 1], n=unanswered), say(NO_REPROACH)
    general = GENERAL[0 if silence is None else number % len(GENERAL)]
    text = quoted(topic.text, LONGEST_QUOTE)
    sentences += say(TOPICS.get(topic.kind, general), text=text, days=topic.days), say(NO_PRESSURE)
    return (" " if language == "en" else "").join(sentences)
