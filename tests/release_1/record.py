"""Wrote the fixtures of this folder: `python -m tests.release_1.record`, with 7d67ff6 installed.

It reaches into that release, and runs under no other. Never edit the fixtures to make a test pass:
users have such programs and such files.
"""

import ast
import inspect
import json
import shutil
import tempfile
from pathlib import Path

import attrs
import trio

import vagus
from tests.release_1 import subjects
from vagus.settings import TABLES, GeneralSettings
from vagus.testing import World

HERE = Path(__file__).parent
# These modules have no `__all__`, and the manual names only one thing in each.
ONLY = {"vagus.cli": ["main"], "vagus.actors.hormone.tone": ["tone_of"]}
# Programs are handed these and never make them, so their members are read from an instance.
HANDED_OUT = ("Being", "Card", "Snapshot")
PROTOCOLS = ("__aiter__", "__anext__", "__iter__", "__next__")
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


def names_in(module):
    if listed := ONLY.get(module.__name__) or getattr(module, "__all__", None):
        return listed
    body = ast.parse(inspect.getsource(module)).body
    names = [node.name for node in body if isinstance(node, ast.ClassDef | ast.FunctionDef)]
    names += [node.targets[0].id for node in body if isinstance(node, ast.Assign)]
    return [name for name in names if len(name) > 1]  # which leaves out the type variables


def described(thing):
    return subjects.signature_of(thing) if inspect.isroutine(thing) else None


def class_entries(name, kind):
    if name in HANDED_OUT:
        return {name: None}
    ours = [base for base in kind.__mro__ if base.__module__.startswith("vagus")]
    is_made = hasattr(kind, "__struct_fields__") or any(
        inspect.isfunction(vars(base).get(maker)) and not vars(base).get("_is_protocol")
        for base in ours
        for maker in ("__init__", "__new__")
    )
    members = sorted({m for base in ours for m in vars(base) if not m.startswith("_")})
    return {name: subjects.signature_of(kind) if is_made else None} | {
        f"{name}.{member}": described(getattr(kind, member)) for member in members
    }


def module_entries(module):
    entries = {}
    for name in names_in(module):
        thing = getattr(module, name)
        is_class = isinstance(thing, type)
        entries |= class_entries(name, thing) if is_class else {name: described(thing)}
    return entries


def handle_entries(handles):
    return {
        words: {
            name: described(getattr(handle, name))
            for name in dir(handle)
            if name in PROTOCOLS or not name.startswith("_")
        }
        for words, handle in handles.items()
    }


async def offers(folder):
    found = {"modules": {name: module_entries(m) for name, m in subjects.modules().items()}}
    with subjects.blocking_handles(folder) as handles:
        found["blocking"] = handle_entries(handles)
    async with subjects.handles(folder) as handles:
        found["handles"] = handle_entries(handles)
        found["tools"] = subjects.tools_of(handles["being"])
        found["topics"] = list(handles["being"]._life.organism.bus.audiences)
    return found | {"commands": subjects.commands()}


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
    write(HERE / "offers.json", await offers(scratch))
    (HERE / "every_setting.toml").write_text(every_setting())
    workspace = HERE / "workspace"
    closed_at = await live_two_evenings(workspace)
    (workspace / "state/.gitignore").unlink()  # It would keep the fixture out of the repository.
    copy = shutil.copytree(workspace, scratch / "copy")
    async with world_in(copy, closed_at).open_being() as being:
        found = await subjects.contents(being)
    write(HERE / "contents.json", {"at": closed_at.isoformat(), "contents": found})


def write(path, document):
    path.write_text(json.dumps(document, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        trio.run(record, Path(scratch))
