"""A dozen characters on game time, who hear of the player's deeds. Run it to see a short story."""

import asyncio
import json
import tempfile
import tomllib
import zipfile
from contextlib import AsyncExitStack
from datetime import datetime, timedelta
from pathlib import Path

import vagus
from vagus.testing import World

SETTINGS = tomllib.loads(Path(__file__).with_name("vagus.toml").read_text("utf-8"))
PLAYER = "player"
TEMPERAMENTS = {
    "baker": {"extraversion": 0.6},
    "miller": {"agreeableness": 0.4},
    "smith": {"agreeableness": -0.6},
    "priest": {"agreeableness": 0.9, "neuroticism": -0.5},
    "healer": {"agreeableness": 0.7},
    "innkeeper": {"extraversion": 0.9},
    "shepherd": {"extraversion": -0.7},
    "weaver": {"neuroticism": 0.8},
    "hunter": {"neuroticism": -0.8},
    "elder": {"conscientiousness": 0.8},
    "guard": {"agreeableness": -0.3},
    "fisher": {"openness": 0.5},
}
NEIGHBOURS = 0.25  # what villagers feel for each other, but for these:
AFFECTION = {("baker", "miller"): 0.9, ("baker", "smith"): -0.7, ("healer", "weaver"): 0.7}
GOSSIP = timedelta(hours=3)  # until everyone has heard


def affection(one: str, other: str) -> float:
    return AFFECTION.get((one, other), AFFECTION.get((other, one), NEIGHBOURS))


class Village:
    """A new game, or the one in a `saved` file."""

    def __init__(self, saved: Path | None = None) -> None:
        self.stores = {name: vagus.MemoryStore() for name in TEMPERAMENTS}
        self.people: dict[str, vagus.Being] = {}
        self._is_new, self._open = saved is None, AsyncExitStack()
        game = self._read(saved) if saved else {"now": "2026-09-01 08:00", "rumours": []}
        self.world, self.rumours = World(game["now"]), game["rumours"]

    async def __aenter__(self) -> "Village":
        await self._wake()
        if self._is_new:
            for name, being in self.people.items():
                others = (other for other in self.people if other != name)
                await being.emit(*(vagus.Acquaint(o, 0.8, affection(name, o)) for o in others))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._open.aclose()

    async def _wake(self) -> None:
        for name, temperament in TEMPERAMENTS.items():
            config = vagus.Config(**SETTINGS, temperament=temperament)
            opening = self.world.open_being(name, config=config, store=self.stores[name])
            self.people[name] = await self._open.enter_async_context(opening)

    async def deed(self, target: str, effect: float, cause: str) -> None:
        """The player helps or harms someone, who knows at once. The others hear of it later."""
        await self.people[target].emit(vagus.Deed(effect, PLAYER, cause))
        self.rumours.append([(self.world.now + GOSSIP).isoformat(), target, effect, cause])

    async def pass_time(self, hours: float) -> None:
        until = self.world.now + timedelta(hours=hours)
        while self.rumours and datetime.fromisoformat(self.rumours[0][0]) <= until:
            heard_at, target, effect, cause = self.rumours.pop(0)
            await self.world.advance_to(heard_at)
            for name in self.people.keys() - {target}:
                await self._hear(name, target, effect, cause)
        await self.world.advance_to(until)

    async def _hear(self, name: str, target: str, effect: float, cause: str) -> None:
        """They feel for the target, and take the deed to heart as far as they are fond of them."""
        share = max(0.0, affection(name, target))
        news, deed = vagus.News(effect, target, cause), vagus.Deed(effect * share, PLAYER, cause)
        await self.people[name].emit(news, deed)

    async def talk(self, name: str, text: str) -> str:
        """The line to put after the player's words in that character's prompt."""
        await self.people[name].emit(vagus.UserMessage(text, speaker=PLAYER))
        return await self.people[name].prompt_line(whole=True)

    async def save(self, path: Path) -> None:
        await self._open.aclose()  # A store is whole once its being is closed.
        try:
            draft = path.with_suffix(".draft")
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
                game = {"now": self.world.now.isoformat(), "rumours": self.rumours}
                archive.writestr("game.json", json.dumps(game))
                for name, store in self.stores.items():
                    for file, data in store.files.items():
                        archive.writestr(f"{name}/{file}", bytes(data))
            draft.replace(path)
        finally:
            await self._wake()

    def _read(self, path: Path) -> dict:
        with zipfile.ZipFile(path) as archive:
            for entry in archive.namelist():
                name, _, file = entry.partition("/")
                if file:
                    self.stores[name].write(file, archive.read(entry))
            return json.loads(archive.read("game.json"))


async def show(village: Village, *names: str) -> None:
    for name in names:
        now = await village.people[name].snapshot()
        felt = ", ".join(f"{one.name} {one.intensity:.1f}" for one in now.emotion.emotions)
        bond = (await village.people[name].call("sense_bond", {"speaker": PLAYER}))["reading"]
        weights = vagus.avatar(now)
        look = max(weights, key=weights.get)
        print(f"  {name}: {felt or 'nothing'}; looks {look}; to the player, {bond['stage']}")


async def main(saved: Path) -> None:
    cast = "baker", "miller", "smith", "priest"
    async with Village() as village:
        await village.save(saved)
        await village.deed("baker", -1, "the player burnt the baker's orchard")
        await village.pass_time(hours=12)
        print("The evening after the fire:")
        await show(village, *cast)
        print("The baker's line:", await village.talk("baker", "Good evening."))
        await village.pass_time(hours=10 * 24)
        print("Ten days later:")
        await show(village, "baker")
    async with Village(saved) as village:
        await village.deed("baker", 0.8, "the player saved the baker's harvest")
        await village.pass_time(hours=12)
        print("The first evening again, after loading the game and doing better:")
        await show(village, *cast)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder, "first-day.zip")))
