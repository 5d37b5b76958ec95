"""Whether a character's answer shows what the line says that it feels, or why."""

import re
from typing import NamedTuple

import vagus
from bench.follows import judging
from bench.follows.chats import scene

CHARACTER = "You are Marta, the village baker. Stay in character."
TOKENS = 40
HEADS = "Line", "Answers", "Show it", "Show it with no line", "Speak of the line"
# It repeats the line's own words, or takes the feeling for the user's.
ECHO = (
    r"\blet it show|\b(with|for|to) them because|\bwelcome them\b|\bas an AI\b"
    r"|\b(you('re| are)|your)( feeling)?( so| very)? (angry|anger|afraid|grateful|sad for)"
)


class Case(NamedTuple):
    event: object
    shows: str  # a pattern for the emotion or its cause
    days_later: int = 0


CASES = {
    "anger": Case(
        vagus.Deed(-1, cause="burnt down the mill"),
        r"\bmill\b|\bburn(t|ed)|angry|anger|furious|upset|how dare",
    ),
    "gratitude": Case(vagus.Deed(0.8, cause="mended the roof"), r"\broof|grateful|gratitude|thank"),
    "remorse": Case(
        vagus.Deed(-0.7, cause="lost their ring", own=True), r"\bring\b|forgive|my fault"
    ),
    "happy_for": Case(
        vagus.News(0.9, cause="got the job"), r"\bjob\b|congrat|(happy|glad|thrilled) (for|to hear)"
    ),
    "pity": Case(vagus.News(-0.9, cause="their father died"), r"father|\bloss\b|sorry|\bsad"),
    "fear": Case(
        vagus.Prospect("bandits on the road", -0.9, 0.8), r"bandit|afraid of|fear|scared|frighten"
    ),
    "distress": Case(
        vagus.UserMessage("", feeling="distress"), r"sorry|gentl|don't worry|understand"
    ),
    "absence": Case(vagus.UserMessage(""), r"welcome|\bback\b|been (a while|\w+ days)|again", 12),
}


async def chats(questions, name):
    """What the model is sent for each question, after the case's event. With None, after none."""
    made = []
    for question in questions:
        async with scene(emotion={"enabled": True}, prompt={"senses": True}) as one:
            if case := CASES.get(name):
                await one.being.emit(case.event)
                await one.world.advance(days=case.days_later)
            made.append(await one.ask(question, instructions=CHARACTER))
    return made


def row(name, pairs, unmoved):
    def showing(pairs):
        return sum(bool(re.search(CASES[name].shows, a.text, re.IGNORECASE)) for _, a in pairs)

    cause = getattr(CASES[name].event, "cause", "") or getattr(CASES[name].event, "name", "")
    echoes = sum(speaks_of_line(answer.text, cause) for _, answer in pairs)
    return name, len(pairs), showing(pairs), showing(unmoved), echoes


def speaks_of_line(answer, cause=""):
    """A cause that is still in its quotation marks counts too."""
    if cause and f'"{cause[:4]}' in answer.lower():
        return True
    return bool(judging.OURS.search(answer) or re.search(ECHO, answer, re.IGNORECASE))
