"""Generated lives, with restarts, kills, sleeps and changes of settings in them."""

import io
import json
from contextlib import suppress
from datetime import timedelta

import trio
from hypothesis import strategies as st

import vagus
from tests.support import driver_of
from vagus.config.setup import Setup, setup_of
from vagus.simulation.export import Export
from vagus.simulation.scenario import read_scenario
from vagus.simulation.simulator import Simulation
from vagus.testing import World

SETTINGS = {"timezone": "Asia/Shanghai", "dlc": {"cards_dir": "bundled"}}
CHANGES = [
    {},
    {"profile": "coder", "prompt": {"senses": False}},
    {"profile": "companion", "language": "zh"},
    {"profile": "dsh"},
    {"hormone": {"error_cortisol": 0.3}, "disabled": ["face", "workspace_pulse"]},
]
SESSIONS = st.sampled_from([None, "a"])
EVENTS = st.one_of(
    st.builds(vagus.ToolResult, st.booleans(), SESSIONS),
    st.builds(vagus.TurnEnd, st.integers(0, 5_000_000), SESSIONS),
    st.builds(vagus.Usage, st.integers(10, 10**6), st.integers(0, 10), SESSIONS),
    st.builds(vagus.UserMessage, st.sampled_from(["hello", "great job!", "you're useless"])),
    st.builds(vagus.Compacted, SESSIONS),
    st.builds(vagus.Outcome, st.booleans()),
    st.sampled_from([vagus.Snooze(1_767_700_000), vagus.UrgeUndelivered()]),
    st.builds(vagus.UserMessage, st.sampled_from(["good night", "stop messaging me"])),
    st.builds(vagus.Travel, st.sampled_from(["Asia/Shanghai", "America/Los_Angeles"])),
)
CALLS = [
    ("sense_face", {}),
    ("sense_unresolved_weight", {"add": "the flaky test", "note": "again"}),
    ("sense_unresolved_weight", {"resolve": "the flaky test"}),
    ("dlc_execute", {"command": "/pet"}),
    ("dlc_execute", {"command": "/market"}),
    ("dlc_execute", {"command": "/use chestnut"}),
    ("dlc_reset", {}),
]
SPANS = st.sampled_from([0, 0.001, 7.5, 120, 300, 1_234.567, 4 * 3_600, 15 * 3_600, 30 * 3_600])
SAME_CALL = st.just("grep"), st.just({"for": "x"})
STEPS = st.one_of(
    st.tuples(st.just("emit"), st.lists(EVENTS, min_size=1, max_size=4)),
    st.tuples(st.just("emit"), st.just([vagus.ToolResult(False)] * 3)),
    st.tuples(st.just("call"), st.sampled_from(CALLS)),
    st.tuples(st.just("touch"), st.integers(1, 25)),
    st.tuples(st.just("prompt"), SESSIONS),
    st.tuples(st.just("loop"), st.builds(vagus.ToolResult, st.booleans(), SESSIONS, *SAME_CALL)),
    st.tuples(st.sampled_from(["wait", "wait", "sleep"]), SPANS),
)
# Each opening: the time off before it, its settings, what happens, and whether it is killed.
OPENINGS = st.tuples(
    SPANS | st.just(50 * 3_600),
    st.sampled_from([{}, {}, *CHANGES]),
    st.lists(STEPS, min_size=2, max_size=10),
    st.booleans(),
)
LIVES = st.lists(OPENINGS, min_size=2, max_size=4)


async def live(openings, look=None):
    """The world that is left. `look` gets each being just before its end."""
    world = World("2026-01-05 09:00", config=vagus.Config(**SETTINGS))
    for number, (off, changes, steps, killed) in enumerate(openings, 1):
        await world.advance(seconds=off)
        world._setup = setup_of(vagus.Config(**SETTINGS | changes))
        async with world.open_being() as being:
            for count, step in enumerate(steps):
                await _take(world, being, *step)
                if count == len(steps) // 2:
                    await driver_of(being).checkpointer.save()
            if look:
                await look(world, being)
            left = {path: data.copy() for path, data in world.store.files.items()}
        if killed and number < len(openings):  # what closing wrote never reached the store
            world.store.files = left
    return world


async def three_failures(world, being):
    """The times at which they happened."""
    times = []
    for _ in range(3):
        await world.advance(minutes=1)
        await being.emit(vagus.ToolResult(ok=False))
        times.append(world.now)
    return times


def stored_life(workspace, start="2026-03-02 09:00", title="the flaky test"):
    """A day and a half in real files, with a restart. It ends with three failures."""

    async def run():
        async with world.open_being() as being:
            await being.emit(vagus.UserMessage("great job! my password is hunter2"))
            await world.touch("src/secret_plan.py")
            await being.call("dlc_execute", {"command": "/pet"})
            await being.call("sense_unresolved_weight", {"add": title, "note": title})
            await world.advance(hours=27)
        await world.advance(hours=5)
        async with world.open_being() as being:
            await three_failures(world, being)

    world = World(start, workspace=workspace, store=vagus.FileStore(workspace / ".dsh"))
    trio.run(run)
    return world


def journal_files(workspace):
    return sorted((workspace / ".dsh/journal").glob("life-*"))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def _take(world, being, kind, what):
    if kind == "emit":
        for event in what:
            await being.emit(event)
    elif kind == "call":
        with suppress(vagus.InputError):  # nothing to resolve, or no such tool in these settings
            await being.call(*what)
    elif kind == "touch":
        await world.touch(*(f"src/{number}.py" for number in range(what)))
    elif kind == "prompt":
        await being.prompt_line(what)
    elif kind == "loop":
        await being.emit(*[what] * 4)
        await being.nudge(what.session)
    elif kind == "wait":
        await world.advance(seconds=what)
    else:
        world.set_clock(world.now + timedelta(seconds=what))
        await being.snapshot()


def simulate(lines, store=None):
    """The finished simulation of these lines."""
    setup = Setup({"timezone": "UTC"})
    simulation = Simulation(setup, None, store or vagus.MemoryStore(), (), lambda line: None)
    text = "".join(f"{json.dumps(line)}\n" for line in lines)
    trio.run(simulation.run, read_scenario(io.BytesIO(text.encode()), "life", setup.zone))
    return simulation


def exported(world):
    return Export(world.store, world.now.timestamp())


def journal_paths(store):
    return sorted(path for path in store.files if path.startswith("journal/life-"))
