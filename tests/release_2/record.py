"""Wrote each zip here: `python -m tests.release_2.record c6f0112`, with that release installed.

A zip has a workspace with no profile and one for each profile. That of c6f0112 also has a habitat
for each, a being's export and a life as a scenario. `expected.json` is what the release told of
them. Never write them again to make a test pass: users have such files.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

import trio

import vagus
from tests.release_2 import lives
from vagus.testing import World

END = lives.START + timedelta(minutes=lives.MOMENTS[-1])
# Beings of each habitat, with their own settings.
OWN = {"usual": {}, "own": {"profile": "companion", "hormone": {"blame_cortisol": 0.2}}}


def settings_file(folder, profile):
    folder.mkdir()
    named = f'profile = "{profile}"\n' if profile else ""
    text = f'{named}timezone = "Europe/Berlin"\n\n[dlc]\ncards_dir = "bundled"\nseed = 7\n'
    (folder / "vagus.toml").write_text(text)
    return folder / "vagus.toml"


async def state_folder(workspace, profile):
    settings_file(workspace, profile)
    world = World(lives.START, workspace=workspace, store=vagus.FileStore(workspace / ".dsh"))

    async def wait(minutes):
        await world.advance(minutes=minutes)

    async with world.open_being() as being:
        await world.touch("diary/monday.md", "diary/plans.md")
        await lives.first_evening(being, wait)
    await wait(1_480)
    async with world.open_being() as being:
        await lives.second_evening(being, wait)
        await world.advance(seconds=(END - world.now).total_seconds())
        bonds = lives.HAS_SPEAKERS and profile == "companion"
        return {
            "contents": await lives.contents(being),
            "causes": await lives.causes(being, bonds=bonds),
        }


async def habitat(folder, profile):
    """Its beings have slept for an hour and a half when it is closed."""
    config, now, told = settings_file(folder, profile), [lives.START], {}

    async def wait(minutes):
        now[0] += timedelta(minutes=minutes)

    async with vagus.open_habitat(folder / "beings.db", config=config, clock=lambda: now[0]) as h:
        for name, own in OWN.items():
            now[0], being = lives.START, h.being(name)
            await h.configure(name, **own)
            await lives.first_evening(being, wait)
            await wait(1_480)
            await lives.second_evening(being, wait)
            now[0] = END
            told[name] = {
                "settings": await h.settings(name),
                "contents": await lives.contents(being),
                "causes": await lives.causes(being, bonds=bool(own) or profile == "companion"),
            }
        (folder / "usual.zip").write_bytes(await h.export("usual"))
    return told


async def record(root):
    expected = {}
    for name, profile in lives.PROFILES.items():
        expected[name] = await state_folder(root / name, profile)
        if hasattr(vagus, "open_habitat"):
            expected[f"{name}-habitat"] = await habitat(root / f"{name}-habitat", profile)
    (root / "expected.json").write_text(json.dumps(expected, ensure_ascii=False), "utf-8")
    export = ["replay", "--workspace", root / "plain", "--output", root / "plain.jsonl"]
    await trio.run_process([sys.executable, "-m", "vagus", *export], stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        trio.run(record, Path(scratch))
        shutil.make_archive(Path(__file__).parent / sys.argv[1], "zip", scratch)
