"""The words in which a label or an emotion is explained, in English and Chinese."""

from vagus.actors.locale import Phrase
from vagus.actors.senses import silence_gate as gate

TITLES = {
    "mood": Phrase("mood", "心情"),
    "tone": Phrase("tone", "语气"),
    "underlying_tone": Phrase("felt tone", "内心的语气"),
    "mask": Phrase("mask", "掩饰"),
    "gate": Phrase("may speak first", "主动开口"),
    "emotion": Phrase("emotion", "情感"),
    "stage": Phrase("bond with {}", "与{}的关系"),
    "affection": Phrase("affection for {}", "对{}的好感"),
    "familiarity": Phrase("familiarity with {}", "与{}的熟悉度"),
}
THE_USER = Phrase("the user", "用户")
YES, NOT_NOW = Phrase("yes", "可以"), Phrase("not now", "暂不")
SPACE, SEMICOLON = Phrase(" ", ""), Phrase("; ", "；")
QUOTED, DATED = Phrase("“{}”", "“{}”"), Phrase("{} ({})", "{}（{}）")

# By number: what raised it, and what lowered it.
MOVED = {
    "valence": (
        Phrase("What cheers it: {}.", "让它高兴的：{}。"),
        Phrase("What weighs on it: {}.", "让它难受的：{}。"),
    ),
    "arousal": (
        Phrase("What stirs it: {}.", "让它激动的：{}。"),
        Phrase("What calms it: {}.", "让它平静的：{}。"),
    ),
    "affection": (
        Phrase("What won its affection: {}.", "赢得好感的：{}。"),
        Phrase("What cost affection: {}.", "损害好感的：{}。"),
    ),
}
UNMOVED = Phrase("Nothing has moved it much lately.", "最近没有什么事明显触动它。")

MOOD = Phrase("Its mood is {}, because {}.", "它的心情{}，因为{}。")
FELT_TONE = Phrase("Underneath it is {}, because {}.", "它内心的语气{}，因为{}。")
OPEN_TONE = Phrase("It sounds {}, because {}.", "它的语气{}，因为{}。")
_WORKED_UP = Phrase("it feels bad and is worked up", "它感觉不好，又很激动")
_SUBDUED = Phrase("it feels bad, but is not worked up", "它感觉不好，但并不激动")
_LIVELY = Phrase("it feels good and is lively", "它感觉很好，又有精神")
# By mood or felt tone.
FEELS = {
    "calm": Phrase("it feels good and is at rest", "它感觉很好，又很平静"),
    "bright": _LIVELY,
    "playful": _LIVELY,
    "warm": Phrase("it feels good", "它感觉不错"),
    "tense": _WORKED_UP,
    "terse": _WORKED_UP,
    "low": _SUBDUED,
    "withdrawn": _SUBDUED,
    "neutral": Phrase("it feels neither very good nor very bad", "它的感觉不算很好，也不算很差"),
}
HIDES = Phrase("it hides a bad mood", "它在掩饰坏心情")
HIDES_LONELY = Phrase("it hides a bad mood and wants company", "它在掩饰坏心情，又想有人陪")

MASKS = {
    "strong": Phrase(
        "It hides its mood firmly, because it feels very bad and has the self-control to.",
        "它在尽力掩饰，因为它感觉很差，又还能自持。",
    ),
    "light": Phrase(
        "It hides its mood a little, because it feels bad. The worse it feels, and the more in"
        " control it is, the more it hides.",
        "它稍有掩饰，因为它感觉不好。感觉越差、越能自持，就掩饰得越多。",
    ),
    "none": Phrase(
        "It hides nothing, because it does not feel bad enough to.",
        "它没有掩饰，因为心情还没差到需要掩饰。",
    ),
}
NEVER_MASKS = Phrase(
    "It hides nothing, because its settings tell it to show its mood.",
    "它没有掩饰，因为设置要求它如实表露心情。",
)

VERDICTS = {
    gate.BUSY: Phrase(
        "It would not speak first now, because somebody is busy with the files of its workspace.",
        "它现在不会主动开口，因为有人正忙着改动工作区的文件。",
    ),
    gate.TOO_LATE: Phrase(
        "It would not speak first now, because it is late at night, and nothing is that pressing.",
        "它现在不会主动开口，因为夜已深，又没有那么急的事。",
    ),
    gate.LITTLE_TO_SAY: Phrase(
        "It would not speak first now, because it has little wish to. That grows as its needs go"
        " unmet.",
        "它现在不会主动开口，因为没什么想说的。需求越得不到满足，它越想开口。",
    ),
    gate.JUST_ACTIVE: Phrase(
        "It would not speak first now, because somebody was at work on its files a moment ago.",
        "它现在不会主动开口，因为刚刚还有人在改动工作区的文件。",
    ),
    gate.WANTS_TO: Phrase(
        "It may speak first, because it very much wants to, and nobody seems busy.",
        "它可以主动开口，因为它很想说话，对方看来也不忙。",
    ),
    gate.MAY: Phrase(
        "It may speak first, because it has some wish to, and nobody seems busy.",
        "它可以主动开口，因为它有点想说话，对方看来也不忙。",
    ),
    gate.NOT_YET: Phrase(
        "It would not speak first now, because its wish to is still too weak. That grows as its"
        " needs go unmet.",
        "它现在不会主动开口，因为还不够想说话。需求越得不到满足，它越想开口。",
    ),
}
LACKS = {
    "connection": Phrase("What it lacks most is company.", "它最缺的是陪伴。"),
    "stimulation": Phrase("What it lacks most is something new.", "它最缺的是新鲜事。"),
    "resolution": Phrase("What it lacks most is to finish something.", "它最缺的是把事情办完。"),
}
CARD_REASON = Phrase("A card has given it a reason: “{}”", "卡片给了它一个开口的理由：“{}”")
HELD_BACK = Phrase("Hiding a bad mood holds it back.", "掩饰坏心情让它更不想开口。")
LAST_SPOKE = Phrase("Nobody has spoken to it since {}.", "上次有人和它说话是在 {}。")
NEVER_SPOKE = Phrase("Nobody has spoken to it yet.", "还没有人和它说过话。")
NOT_BEFORE = Phrase(
    "Whatever it wishes, its manners allow no message before {}.",
    "不论多想，出于礼貌，它在 {} 之前不会主动发消息。",
)
ASKED_FOR_QUIET = Phrase(
    "It was asked for quiet, so it will wait to be spoken to.",
    "有人请它别来打扰，所以它会等对方先开口。",
)
WAITS = Phrase(
    "Whatever it wishes, its manners have it wait to be spoken to.",
    "不论多想，出于礼貌，它会等对方先开口。",
)

STAGES = {
    "strained": Phrase(
        "Things are strained with {}, because it has come to dislike them.",
        "它与{}关系紧张，因为它对对方有了反感。",
    ),
    "stranger": Phrase(
        "It counts {} as a stranger, because they have spent little time together.",
        "它与{}还很陌生，因为相处还不多。",
    ),
    "acquaintance": Phrase(
        "It counts {} as an acquaintance, because they have spent some time together.",
        "它与{}算是相识，因为已经相处过一阵。",
    ),
    "friend": Phrase(
        "It counts {} as a friend, because it knows them well and likes them.",
        "它把{}当作朋友，因为彼此熟悉，也有好感。",
    ),
    "close": Phrase(
        "It is close to {}, because it knows them very well and is very fond of them.",
        "它与{}很亲近，因为彼此非常熟悉，好感也很深。",
    ),
}
MET = Phrase("They met on {}.", "初次见面是在{}。")
NEXT_STAGE = Phrase("For the next stage, {}.", "要更进一步，{}。")
MUST_REACH = Phrase("{} must reach {:.2f}", "{}须达到 {:.2f}")
AND = Phrase(" and ", "，")

EMOTIONS = {
    "joy": Phrase("It feels joy, because something good happened", "它感到喜悦，因为发生了好事"),
    "distress": Phrase(
        "It feels distress, because something bad happened", "它感到难过，因为发生了坏事"
    ),
    "gratitude": Phrase("It feels gratitude, because {} did it good", "它心怀感激，因为{}帮了它"),
    "anger": Phrase("It feels anger, because {} did it harm", "它感到愤怒，因为{}伤害了它"),
    "gratification": Phrase(
        "It feels gratification, because it did {} good", "它感到欣慰，因为它帮到了{}"
    ),
    "remorse": Phrase("It feels remorse, because it did {} harm", "它感到懊悔，因为它伤害了{}"),
    "happy_for": Phrase("It is happy for {}, who had good news", "它替{}高兴，因为对方有好消息"),
    "pity": Phrase("It feels pity for {}, who had bad news", "它同情{}，因为对方遇到了坏事"),
    "resentment": Phrase(
        "It feels resentment, because {}, whom it dislikes, had good news",
        "它心中不平，因为它反感的{}遇到了好事",
    ),
    "gloating": Phrase(
        "It gloats, because {}, whom it dislikes, had bad news",
        "它幸灾乐祸，因为它反感的{}遇到了坏事",
    ),
    "hope": Phrase("It feels hope, because something good may come", "它心怀期待，因为可能有好事"),
    "fear": Phrase("It feels fear, because something bad may come", "它感到害怕，因为可能有坏事"),
    "satisfaction": Phrase(
        "It feels satisfaction, because a hope came true", "它如愿以偿，因为盼望的事成真了"
    ),
    "fears_confirmed": Phrase("What it feared has come true", "它担心的事成真了"),
    "disappointment": Phrase(
        "It feels disappointment, because a hope came to nothing", "它感到失望，因为盼望的事落空了"
    ),
    "relief": Phrase(
        "It feels relief, because what it feared did not happen", "它释然了，因为担心的事没有发生"
    ),
}
WITH_CAUSE = Phrase("{}: “{}” ({}).", "{}：“{}”（{}）。")
WITHOUT_CAUSE = Phrase("{} ({}).", "{}（{}）。")
NOT_FELT = Phrase("It does not feel this at present.", "它目前没有这种感受。")
NONE_FELT = Phrase("It feels no emotion at present.", "它目前没有任何情感。")
