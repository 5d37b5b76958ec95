"""The demo's script. It says only what happens to the being, never how the being takes it."""

from vagus.bus.events import News, TurnEnd
from vagus.cli.demo.diary import Chapter, Diary
from vagus.config.setup import Config, Setup
from vagus.simulation.world import World

START = "2026-03-02 09:00"
FIRST_EVENING = "2026-04-06 20:00"
EVENING = ("Long day.", "Tell me more.", "Thanks, that helps!", "And then?", "I see.")
CARD = {"cards_dir": "bundled", "default_card": "ember", "tick": 300, "seed": 7}


async def live(setup: Setup) -> list[Chapter]:
    world = World(START, config=Config(**setup.but(disabled=[], dlc=CARD).given))
    async with world.open_being() as being, being.subscribe("urge", "dlc/change") as bus:
        diary = Diary(world, being, bus)
        for chapter in (_good_work, _failures, _late_night, _silence, _dragon):
            await chapter(diary)
    return diary.chapters


async def make_a_friend(setup: Setup) -> Chapter:
    """Another being, under `companion`, as a bond takes weeks."""
    on = {"enabled": True}
    given = setup.but(profile="companion", disabled=["dlc"], bond=on, emotion=on).given
    world = World(FIRST_EVENING, config=Config(**given))
    async with world.open_being() as being, being.subscribe("bond/change") as bus:
        diary = Diary(world, being, bus, sleeps=True)
        curves = ("familiarity", "affection")
        diary.begin("A friendship forms", hours=51 * 24, curves=curves, topic="bond/change")
        await diary.say("Hi. Do you know anything about otters?")
        diary.note("scene", "Another agent, a companion. A chat each evening, some of it kind.")
        await _evenings(diary, 20)
        await diary.next_evening()
        await diary.say("Guess who saw an otter today.", "a new chat", News(0.5, cause="an otter"))
        await diary.feel_for_them()
        diary.note("scene", "The evening ends in a quarrel.")
        await diary.chat(*["You got it wrong again.", "You're useless."] * 2)
        await diary.feel_for_them()
        await diary.say("I'm sorry, I was unfair to you.")
        await diary.feel_for_them()
        await _evenings(diary, 21)
        await diary.next_evening(7)
        diary.note("scene", "A week has passed without a word.")
        await diary.say("Back from the coast!", "after the trip")
        await diary.next_evening()
        loss = News(-0.9, cause="their dog died")
        await diary.say("Thanks for being here. My dog died today.", "after the trip", loss)
        await diary.finish()
    return diary.chapters[0]


async def _evenings(diary: Diary, count: int) -> None:
    for _ in range(count):
        await diary.next_evening()
        await diary.chat(*EVENING)


async def _good_work(diary: Diary) -> None:
    diary.begin("A good morning", hours=4, curves=("dopamine",))
    await diary.wait(minutes=10)
    await diary.say("Morning! Could you add CSV export?")
    diary.note("scene", "Three turns of work. Every tool call succeeds.")
    for _ in range(3):
        await diary.work("++++", minutes=30, tokens=150_000)
    await diary.say("Perfect, thank you! I am so happy with it.")
    await diary.wait(minutes=20)
    await diary.work("+++", minutes=60, tokens=100_000)
    await diary.finish()


async def _failures(diary: Diary) -> None:
    diary.begin("The build breaks", hours=5, curves=("cortisol", "valence"))
    await diary.wait(minutes=30)
    await diary.say("The migration fails on staging. Have a look?")
    diary.note("scene", "Nine tool calls fail in a row.")
    for _ in range(3):
        await diary.work("---", minutes=25, tokens=300_000)
    await diary.say("No, that's wrong. It's still broken.")
    await diary.look()
    await diary.being.call("sense_unresolved_weight", {"add": "the migration"})
    await diary.work("+-+", minutes=150, tokens=300_000)
    await diary.finish()


async def _late_night(diary: Diary) -> None:
    await diary.skip(hours=6)
    diary.begin("A late night", hours=7, curves=("energy", "cortisol"))
    await diary.say("One more try before bed.")
    diary.note("scene", "Eight huge turns, and most of the tool calls fail.")
    for _ in range(8):
        await diary.work("+--", minutes=25, tokens=6_000_000)
    await diary.say("Let's stop here.")
    await diary.being.emit(TurnEnd())
    await diary.look()
    await diary.finish()


async def _silence(diary: Diary) -> None:
    diary.begin("Nobody comes", hours=51, curves=("boredom", "energy"), topic="urge")
    diary.note("scene", "No message for two days, and no file changes.")
    await diary.wait(hours=50)
    await diary.say("Sorry, I was out sick. Found it: a typo in the schema.")
    await diary.being.call("sense_unresolved_weight", {"resolve": "the migration"})
    await diary.work("++", minutes=20, tokens=50_000)
    await diary.finish()


async def _dragon(diary: Diary) -> None:
    name = diary.being.card().name
    channels = ("warmth", "belly", "trust")
    diary.begin(f"{name}, a Digital Life Card", hours=13, curves=channels, topic="dlc/change")
    diary.note("scene", "A small dragon lives in the stove. Nobody has looked in.")
    await diary.wait(minutes=20)
    for line in ("/feed 3", "/stoke 3", "/market", "/use chestnut", "/fly"):
        await diary.command(line)
        await diary.wait(minutes=25)
    await diary.finish()
