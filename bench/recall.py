"""Automatic recall: how often it is right over a month, and what it adds to a turn.

The month is made up, with a new session each day. Facts are planted in its first half, and their
subjects come up again in the second. All other messages are small talk, of which none is repeated
word for word more often than chance has it.
"""

import random
import tempfile
import time
from itertools import accumulate
from pathlib import Path
from statistics import median, quantiles
from typing import Any, NamedTuple

import trio

import vagus
from bench.figures import GOAL_HEADS, goal, print_table
from vagus.testing import World

SETTINGS: dict[str, Any] = {"profile": "companion", "memory": {"automatic": True}}
FACTS = {
    "Our dog Biscuit died this morning": "I miss Biscuit",
    "I'm allergic to peanuts, I carry an epipen": "Is satay made with peanuts?",
    "My sister Ingrid is expecting twins in May": "Ingrid rang earlier",
    "I start chemotherapy on the 20th": "nervous about the chemotherapy",
    "we finally put an offer on the cottage in Dorset": "still no word about the cottage",
    "My landlord is raising the rent by 200": "the landlord came round again",
    "I've been learning the cello since autumn": "Any tips for cello practice?",
    "I failed my driving test for the second time": "thinking of booking another driving test",
    "Tomasz and I broke up last night": "I saw Tomasz at the station",
    "my thesis is due at the end of the month": "can't focus on the thesis today",
    "I quit smoking three weeks ago": "really tempted to smoke",
    "My grandmother has dementia and forgets my name": "visiting my grandmother tomorrow",
    "I got promoted to head nurse on the ward": "Long shift on the ward",
    "I signed up for the Berlin marathon": "how should I train for a marathon?",
    "The vet says Mochi has kidney disease": "Mochi wouldn't eat today",
    "I don't drink, I've been sober for six years": "Hard to stay sober at the party",
    "My son Leo was diagnosed with dyslexia": "Leo has a spelling test",
    "I sprained my ankle on the stairs": "ankle is still swollen",
    "I'm saving up for a trip to Patagonia": "What is Patagonia like in March?",
    "My manager keeps taking credit for my reports": "my manager did it again",
}
SMALL_TALK = """
Good morning!|hey, how are you?|Thanks, that helps|ok good night|lol that's funny|I'm so bored
What should I cook tonight?|It's been raining all day|I just got back from the shops|brb, doorbell
Can you explain how tides work?|Tell me a joke|I had toast for breakfast|What's 15% of 80?
I need to do the laundry|The bus was late again|Recommend me a film|I slept badly|Any good podcasts?
My phone battery is nearly dead|I made pasta for dinner|Who painted the Mona Lisa?|nice one
I'm watching a documentary about whales|Do you like music?|I think I'll have an early night
How do I get a stain out of a shirt?|The coffee machine at work is broken|I went for a short walk
What's the capital of Peru?|My neighbours are noisy tonight|I can't find my keys|It is so cold today
Write me a short poem about the sea|I should clean the kitchen|Just finished a long meeting
How long do I boil an egg?|I bought new socks|Traffic was awful|I fancy a cup of tea|What's new?
Translate thank you into French|I have a lot of emails to answer|The sunset was lovely|I'm hungry
Why is the sky blue?|I'm reading a thriller|My laptop is so slow|I forgot my umbrella|see you later
Should I go to the gym or stay in?|I ordered a pizza|The football was dull|I watered the plants
Give me a word that rhymes with orange|I need a haircut|The wifi keeps dropping|Nearly the weekend
I burnt the rice|What do octopuses eat?|I'm waiting for a parcel|I took the bins out|Good afternoon
How does a fridge work?|I did the crossword|The train is packed|I'm making soup|That makes sense
Is it worth learning chess?|I tidied my desk|I had a sandwich for lunch|The heating is on at last
What's a good name for a robot?|I'm folding towels|There's a spider in the bath|I ran out of milk
Summarise the plot of Hamlet|I'm on my second coffee|The queue at the bank was long|I need a nap
""".strip().replace("\n", "|").split("|")  # fmt: skip
OPENINGS = ("", "", "", "Anyway, ", "Hmm. ", "By the way, ", "Oh, ", "So, ", "Right. ")
DAYS, TALK_A_DAY = 30, 10
ENTRIES, KEPT_DAYS, TURNS = 10_000, 200, 200


class Rates(NamedTuple):
    came_back: float  # of the facts, when their subject did
    unasked: float  # of the other turns, those that got any memory


async def month(seed: int) -> Rates:
    dice, half = random.Random(seed), DAYS // 2
    days: list[list[tuple[str, str | None]]] = [
        [(dice.choice(OPENINGS) + text, None) for text in dice.sample(SMALL_TALK, TALK_A_DAY)]
        for _ in range(DAYS)
    ]
    for fact, cue in FACTS.items():
        days[dice.randrange(half)].append((fact, None))
        days[dice.randrange(half, DAYS)].append((cue, fact))
    world, came_back, unasked = World(config=vagus.Config(**SETTINGS)), [], []
    for day, messages in enumerate(days):
        async with world.open_being() as being:
            for text, wanted in dice.sample(messages, len(messages)):
                async with being.turn(text, session=f"day {day}") as turn:
                    if wanted:
                        came_back.append(wanted in turn.line)
                    else:
                        unasked.append(bool(turn.recalled))
                await world.advance(minutes=3)
        await world.advance(hours=24, minutes=-3 * len(messages))
    return Rates(sum(came_back) / len(came_back), sum(unasked) / len(unasked))


def sentences(count: int, dice: random.Random) -> list[str]:
    """Small talk, and 3 to 15 of 10,000 other words, the nth of which is 1/n as common."""
    letters = random.Random(0)
    words = ["".join(letters.choices("aeioubcdfglmnprst", k=6)) for _ in range(10_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    more = (dice.choices(words, cum_weights=weights, k=dice.randint(3, 15)) for _ in range(count))
    return [" ".join([dice.choice(SMALL_TALK).rstrip("?"), *own]) for own in more]


async def turns(being: vagus.Being, clock: list[float]) -> list[float]:
    """The milliseconds of each turn, one straight after another. The first builds the index."""
    dice, times = random.Random(1), []
    for text in sentences(ENTRIES, dice):
        clock[0] += KEPT_DAYS * 86_400 / ENTRIES
        await being.memory.record("user", text, speaker="ann")
    for text in sentences(TURNS, dice):
        started = time.perf_counter()
        async with being.turn(text, session="chat", speaker="ann"):
            pass
        times.append(1e3 * (time.perf_counter() - started))
    return times


async def costs() -> dict[str, list[float]]:
    config, clock = vagus.Config(**SETTINGS), [time.time()]
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        async with vagus.open_being(one, config=config, clock=lambda: clock[0]) as being:
            found = {"a state folder": await turns(being, clock)}
        url = Path(other, "beings.db")
        async with vagus.open_habitat(url, config=config, clock=lambda: clock[0]) as habitat:
            return found | {"SQLite": await turns(habitat.being("a"), clock)}


def main() -> None:
    months = [trio.run(month, seed) for seed in range(10)]
    came_back, unasked = (sum(own) / len(own) for own in zip(*months, strict=True))
    rows = [(f"{came_back:.1%}", f"{unasked:.1%}")]
    print_table(("Facts that came back", "Other turns with a memory"), rows)
    found = trio.run(costs)
    figures = {n: (median(t[1:]), quantiles(t[1:], n=20)[-1], t[0]) for n, t in found.items()}
    times = [(name, *(f"{ms:.1f}" for ms in own)) for name, own in figures.items()]
    print_table((f"A turn with {ENTRIES:,} entries, ms", "Median", "95%", "First"), times)
    goals = [goal(f"a turn on {name}, ms", own[0], most=20) for name, own in figures.items()]
    print_table(GOAL_HEADS, [*goals, goal("other turns with a memory", unasked, most=0.2)])


if __name__ == "__main__":
    main()
