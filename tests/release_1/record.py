"""Wrote the fixtures of this folder: `python -m tests.release_1.record`, with 7d67ff6 installed.

It reaches into that release, and runs under no other. Never edit the fixtures to make a test pass:
users have such files.
"""

import json
import shutil
import tempfile
from pathlib import Path

import attrs
import trio

import vagus
from tests.release_1.contents import contents
from vagus.settings import TABLES, GeneralSettings
from vagus.testing import World

HERE = Path(__file__).parent
# For the settings whose default, None, cannot be written in TOML.
SAMPLES = {"workspace": ".", "profile": "coder", "timezone": "UTC", "cards_dir": "bundled",
           "default_card": "ember", "seed": 7, "daily_limit": 3}  # fmt: skip
SETTINGS = """\
profile = "companion"
timezone = "Europe/Berlin"
state_dir = "state"

[dlc]
cards_dir = "cards"
seed = 7
"""


def every_setting():
    lines = []
    for name, table in ({"": GeneralSettings} | TABLES).items():
        lines += [f"\n[{name}]"] if name else []
        for key, default in attrs.asdict(table()).items():
            lines.append(f"{key} = {json.dumps(SAMPLES[key] if default is None else default)}")
    return "\n".join(lines) + "\n"


def world_in(workspace, start):
    return World(start, workspace=workspace, store=vagus.FileStore(workspace / "state"))


async def live_two_evenings(workspace):
    shutil.copytree(
        Path(vagus.__file__).parent / "actors/dlc/bundled/ember", workspace / "cards/ember"
    )
    (workspace / "vagus.toml").write_text(SETTINGS)
    world = world_in(workspace, "2026-03-02 19:00:07")
    async with world.open_being() as being:
        card = being.card()
        await being.emit(vagus.UserMessage("thanks, that was lovely", session="a"))
        await being.prompt_line()
        await world.touch("diary/monday.md", "diary/plans.md")
        for command in ("/pet", "/market", "/knit", "/use chilli", "/confide 我明天面试"):
            await card.execute(command)
            await world.advance(minutes=2)
        await card.memory.record("user", "My sister is called Mei.", mood="glad")
        await card.memory.summarize("We went to the market.")
        await being.call("sense_unresolved_weight", {"add": "the interview", "note": "at ten"})
        await being.call("sense_unresolved_weight", {"add": "buy stamps"})
        await being.emit(vagus.Usage(1_200, session="a"))
        await being.emit(vagus.TurnEnd(300, "a"))
        await card.backup()
        await world.advance(minutes=20)
    await world.advance(days=1)
    async with world.open_being() as being:
        card = being.card()
        await being.emit(vagus.UserMessage("you got it wrong again"))
        for _ in range(3):
            await being.emit(vagus.ToolResult(ok=False))
        await being.emit(vagus.Outcome(good=False))
        await being.prompt_line()
        await being.emit(vagus.TurnEnd(9_000))
        await being.call("sense_unresolved_weight", {"resolve": "buy stamps"})
        await being.call("sense_face")
        await card.use("scarf")
        await card.give("chestnut")
        await card.apply_modifier("feed", 2)
        await card.memory.record("assistant", "How did the interview go?")
        await world.advance(minutes=12)
    return world.now


async def record(scratch):
    (HERE / "every_setting.toml").write_text(every_setting())
    workspace = HERE / "workspace"
    closed_at = await live_two_evenings(workspace)
    (workspace / "state/.gitignore").unlink()  # It would keep the fixture out of the repository.
    copy = shutil.copytree(workspace, scratch / "copy")
    async with world_in(copy, closed_at).open_being() as being:
        found = await contents(being)
    write(HERE / "contents.json", {"at": closed_at.isoformat(), "contents": found})


def write(path, document):
    path.write_text(json.dumps(document, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        trio.run(record, Path(scratch))
