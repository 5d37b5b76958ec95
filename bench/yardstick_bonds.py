"""Weeks and months of simulated chat, alone and in groups, and the goals for the bonds that form.

The being sleeps between messages, so that half a year takes a fraction of a second.
"""

from collections.abc import Iterator
from itertools import pairwise
from random import Random

from bench.traffic import BLAME, MONDAY, PLAIN, PRAISE
from vagus import Compacted, UserMessage
from vagus.actors.bond.growth import STAGES
from vagus.actors.locale import DAY, HOUR, MINUTE
from vagus.config.setup import Setup
from vagus.core.engine import Engine
from vagus.core.graph import Graph
from vagus.core.intake import Intake

TEXTS = {
    "en": {
        "plain": PLAIN,
        "kind": PRAISE,
        "cruel": BLAME,
        "sorry": ("I'm sorry, I was unfair to you", "sorry for shouting at you"),
    },
    "zh": {
        "plain": ("给我讲讲水獭吧", "周末有什么安排？", "我中午吃了面条"),
        "kind": ("谢谢你，帮大忙了", "太棒了！", "做得好，谢谢"),
        "cruel": ("你又搞错了", "你真没用", "不对，这不是我要的"),
        "sorry": ("对不起，我刚才不该那样说你", "抱歉，是我态度不好"),
    },
}
TOLD = {"en": ("a friend", "a close friend"), "zh": ("像朋友", "像知心朋友")}
Results = Iterator[tuple[str, float | str, bool]]  # a goal, what was seen, and whether it is met


class Chat:
    """A being under `companion`, and people who write to it."""

    def __init__(self, seed: int, language: str) -> None:
        self.rng, self.language = Random(f"bonds {seed}"), language
        self.talkative = (3, 6, 9, 18, 30)[seed % 5]  # messages in an evening
        graph = Graph(Setup({"profile": "companion", "timezone": "UTC", "language": language}))
        now = MONDAY.timestamp()
        self.engine = Engine(graph, {rules.name: rules.start(now) for rules in graph.enabled}, now)
        self.engine.run_inline(self.engine.start())
        self._intake = Intake(graph, None)

    def wait(self, seconds: float) -> None:
        self.engine.run_inline(self.engine.wake(round(self.engine.now + seconds, 3)))

    def next_evening(self) -> None:
        self.wait(DAY - self.engine.now % DAY + self.rng.uniform(18, 22) * HOUR)

    def say(self, kind: str, speaker: str | None = None, addressed: bool = True) -> str:
        """Returns the prompt line."""
        text = self.rng.choice(TEXTS[self.language][kind])
        messages = self._intake.messages(UserMessage(text, speaker=speaker, addressed=addressed))
        self.engine.run_inline(self.engine.emit(messages))
        return self.engine.run_inline(self.engine.prompt_line()) if addressed else ""

    def evenings(self, count: int, third: str) -> None:
        """A `third` of each evening's messages is of one kind, and the rest are plain."""
        for _ in range(count):
            self.next_evening()
            kinds = [third, "plain", "plain"] * (self.talkative // 3)
            for kind in self.rng.sample(kinds, len(kinds)):
                self.say(kind)
                self.wait(self.rng.uniform(0.3, 3) * MINUTE)

    def bond(self, speaker: str | None = None):
        actor = self.engine.actor("bond")
        return actor.rules.reading(actor.rules.view_of(actor.state, speaker or "", self.engine.now))

    def read(self, actor: str):
        return self.engine.readings()[actor]


def kind_weeks(chat: Chat) -> Results:
    chat.evenings(21, "kind")
    bond = chat.bond()
    yield "21 evenings, a third kind: friend or close", bond.stage, bond.stage in STAGES[-2:]
    yield "and affection is 0.4 or more", bond.affection, bond.affection >= 0.4
    chat.next_evening()
    chat.engine.run_inline(chat.engine.emit([Compacted()]))
    line = chat.say("plain")
    told = any(words in line for words in TOLD[chat.language])
    yield "and a new context is told so", "told" if told else "untold", told


def cruel_weeks(chat: Chat) -> Results:
    chat.evenings(21, "cruel")
    bond = chat.bond()
    yield "21 evenings, a third cruel: strained", bond.stage, bond.stage == "strained"
    yield "and affection is -0.3 or less", bond.affection, bond.affection <= -0.3
    chat.evenings(21, "kind")
    stage = chat.bond().stage
    yield "three kind weeks later, no longer strained", stage, stage != "strained"


def plain_weeks(chat: Chat) -> Results:
    chat.evenings(21, "plain")
    stage = chat.bond().stage
    yield "21 neutral evenings: acquaintance or friend", stage, stage in ("acquaintance", "friend")


def flood_of_thanks(chat: Chat) -> Results:
    chat.wait(chat.rng.choice([23.5, chat.rng.uniform(0, 24)]) * HOUR)  # some cross midnight
    for _ in range(200):
        chat.say("kind")
        chat.wait(HOUR / 200)
    bond = chat.bond()
    yield "200 thanks in an hour add 0.1 at most", bond.affection, 0 < bond.affection <= 0.1
    yield "and no stage past acquaintance", bond.stage, bond.stage in ("stranger", "acquaintance")


def good_month(chat: Chat) -> Results:
    chat.evenings(chat.rng.randint(28, 31), "kind")
    before = chat.bond().stage
    chat.say("cruel")
    stage = chat.bond().stage
    yield "one cross message in a good month changes no stage", stage, stage == before
    chat.wait(60 * DAY)
    lost = STAGES.index(stage) - STAGES.index(chat.bond().stage)
    yield "60 days away cost one stage at most", lost, lost <= 1


def quarrel(chat: Chat) -> Results:
    chat.evenings(chat.rng.randint(3, 20), "kind")
    chat.next_evening()
    before = chat.bond().affection
    for _ in range(chat.rng.randint(1, 12)):
        chat.say("cruel")
        chat.wait(MINUTE)
    chat.wait(chat.rng.uniform(0, 2) * HOUR)
    hurt, stress = chat.bond().affection, chat.read("hormone").cortisol
    chat.say("sorry")
    mended, eased = chat.bond().affection, stress - chat.read("hormone").cortisol
    part = (mended - hurt) / (before - hurt)
    yield "an apology mends a part of the day's harm", part, 0 < part < 1
    yield "and eases cortisol", eased, eased > 0
    for _ in range(5):
        chat.say("sorry")
    more = chat.bond().affection - mended
    yield "and further apologies mend nothing", more, more == 0


def half_a_year(chat: Chat) -> Results:
    """Most evenings are plain or kind, one in twenty is a quarrel, and some weeks are missed."""
    stages = []
    for _ in range(150):
        chat.wait(chat.rng.choices([0, 1, 7], [88, 10, 2])[0] * DAY)
        chat.evenings(1, chat.rng.choices(["plain", "kind", "cruel"], [55, 40, 5])[0])
        stages.append(chat.bond().stage)
    changes = sum(a != b for a, b in pairwise(stages))
    stage = stages[-1]
    yield "150 mixed evenings in half a year: friend or close", stage, stage in STAGES[-2:]
    yield "and the stage changes twice a month at most", changes, changes <= 12


def group(chat: Chat) -> Results:
    """For a month, two people are kind and three neutral. One is cruel for six hours each day."""
    people = {"kind 1": "kind", "kind 2": "kind"} | {f"plain {n}": "plain" for n in (1, 2, 3)}
    peaceful, moods = Chat(0, chat.language), []
    for _ in range(30):
        chat.wait(DAY - chat.engine.now % DAY + 14 * HOUR)
        for _ in range(36):
            chat.say("cruel", "bully")
            chat.wait(10 * MINUTE)
        moods.append(chat.read("affect_core").valence)
        peaceful.wait(chat.engine.now - peaceful.engine.now)
        for speaker in chat.rng.choices(list(people), k=20):
            kind = chat.rng.choice([people[speaker], "plain", "plain"])
            addressed, pause = chat.rng.random() < 0.7, chat.rng.uniform(0.3, 3) * MINUTE
            for one in (chat, peaceful):
                one.say(kind, speaker, addressed)
                one.wait(pause)
    stage = chat.bond("bully").stage
    yield "a month in a group of six: the one abuser is strained", stage, stage == "strained"
    changed = sum(chat.bond(speaker) != peaceful.bond(speaker) for speaker in people)
    yield "and changes no other bond", changed, changed == 0
    yield "and after six hours of abuse valence is above -0.2", min(moods), min(moods) > -0.2


LIVES = (
    kind_weeks, cruel_weeks, plain_weeks, flood_of_thanks, good_month, quarrel, half_a_year, group,
)  # fmt: skip


def live(life, seed: int, language: str) -> list[tuple[str, float | str, bool]]:
    return list(life(Chat(seed, language)))
