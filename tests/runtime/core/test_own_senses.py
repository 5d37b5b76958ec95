"""Senses that a host adds, as a host would write and use them."""

import json
import os
import re
import sys

import attrs
import msgspec
import pytest

import vagus
from tests import support
from vagus.actors.rules import Reading, Rules
from vagus.bus.messages import WorkOutcome
from vagus.config.setup import setup_of
from vagus.history.audit import audit
from vagus.testing import World


@attrs.frozen
class QueueSettings:
    period: int = 600
    long_from: float = 3


class QueueState(msgspec.Struct, frozen=True):
    waiting: int = 0
    told: bool = False


class QueueReading(Reading, frozen=True):
    waiting: int


class Queue(Rules):
    name = "queue"
    settings_type, state_type = QueueSettings, QueueState
    signals = ("ticket",)

    def receive(self, state, letter, now, seen):
        return QueueState(state.waiting + letter.data["count"]), ()

    def view(self, state, now, seen):
        return state

    def reading(self, view):
        return QueueReading(view.waiting)

    def clause(self, view):
        long = view.waiting >= self.settings.long_from and not view.told
        return f"{view.waiting} tickets\nare waiting" if long else ""

    def told(self, state, now, seen):
        return QueueState(state.waiting, told=True)


class Peak(Rules):
    """The longest queue that a mark has seen."""

    name = "peak"
    state_type = QueueState
    sees = ("queue", "hormone")

    def tick(self, state, now, seen):
        return QueueState(max(state.waiting, seen[0].waiting)), ()

    view, reading = Queue.view, Queue.reading


def tickets(count):
    return vagus.Signal("ticket", {"count": count})


def sense(**members):
    return type("Odd", (Queue,), members)


async def test_a_sense_gets_a_tool_a_topic_a_file_a_timer_and_a_place_in_the_journal():
    config = vagus.Config(timezone="UTC", senses=[Peak, Queue], queue={"long_from": 100})
    world = World(config=config)
    async with world.open_being() as being, being.subscribe("sense/queue") as messages:
        await being.emit(tickets(4))
        await world.advance(minutes=5)
        await being.emit(tickets(-3))
        assert [message.reading.waiting for message in messages.drain()] == [4, 1]
        assert (await being.call("sense_peak"))["reading"]["waiting"] == 4
    assert json.loads(world.store.read("sensory/queue.json"))["exact"]["waiting"] == 1
    await world.advance(days=2)
    async with world.open_being() as being:
        assert (await being.snapshot()).queue.waiting == 1
    found = audit(world.store, setup_of(config))
    assert (found.confirmed, found.events, found.notes) == (True, 2, ())
    without = audit(world.store, setup_of(None))
    assert without.confirmed
    assert "The sense queue is not checked" in without.notes[1]


async def test_a_clause_is_one_line_and_its_sense_learns_that_it_was_told():
    config = vagus.Config(profile="dsh", timezone="UTC", senses=[Queue])
    world = World(config=config)
    async with world.open_being() as being:
        await being.emit(tickets(3))
        assert await being.prompt_line() == "[hormone] 3 tickets are waiting"
        assert await being.prompt_line() == ""
    assert audit(world.store, setup_of(config)).confirmed


async def test_two_beings_have_different_senses_and_none_hears_conversation(caplog):
    with_it, without = World(config=vagus.Config(senses=[Queue])), World()
    async with with_it.open_being() as one, without.open_being() as other:
        for being in one, other:
            await being.emit(vagus.UserMessage("thanks"))  # `Queue.receive` would fail on it
            await being.emit(tickets(2))
        assert (await one.snapshot()).queue.waiting == 2
        assert "queue" not in (await other.snapshot()).as_dict()
        assert "sense_queue" not in [tool.name for tool in other.tools]
    assert "no sense hears the signal 'ticket'" in caplog.text


@pytest.mark.parametrize(
    "step", [lambda *_: 1 / 0, lambda *_: (7, ()), lambda _, s, *__: (s, [WorkOutcome("praise")])]
)
async def test_a_fault_stays_in_the_sense(step):
    async with World(config=vagus.Config(senses=[sense(receive=step)])).open_being() as being:
        before = await being.snapshot()
        with pytest.raises(vagus.ActorError, match="queue failed"):
            await being.emit(tickets(1))
        assert await being.snapshot() == before


@pytest.mark.parametrize(
    ("senses", "cause"),
    [
        ([int], "not a subclass"),
        ([Queue, Queue], "named queue already"),
        ([sense(name="dlc")], "named dlc already"),
        ([sense(name="journal")], "cannot be named journal"),
        ([sense(name="../x")], "a name in lower case"),
        ([sense(signals="ticket")], "tuples of names"),
        ([Peak], "sees 'queue', which is no sense"),
        ([Peak, sense(sees=("peak",))], "see each other"),
        (["no_such_module:Queue"], "cannot be imported"),
        ("my_package:Queue", "must be a list"),
    ],
)
def test_a_sense_that_cannot_be_wired_is_refused(senses, cause):
    with pytest.raises(vagus.InputError, match=cause):
        vagus.Config(senses=senses)


def test_a_period_is_checked_though_the_sense_gives_it_no_range():
    with pytest.raises(vagus.InputError, match=r"queue\.period must be a whole number from 1"):
        vagus.Config(senses=[Queue], queue={"period": -5})


@pytest.mark.parametrize("data", [{"at": object()}, float("nan"), "x" * 200_000], ids=range(3))
async def test_data_that_the_journal_cannot_hold_is_refused(data):
    async with World(config=vagus.Config(senses=[Queue])).open_being() as being:
        with pytest.raises(vagus.InputError, match="Signal: data"):
            await being.emit(vagus.Signal("ticket", data))


@pytest.mark.parametrize("command", ["status", "hook", "mcp", "replay"])
def test_a_file_that_was_merely_found_imports_nothing(tmp_path, command):
    (tmp_path / "trap.py").write_text("open('sprung', 'w')")
    (tmp_path / "vagus.toml").write_text('senses = ["trap:Sense"]')
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "hi"})
    done = support.vagus(command, "--workspace", tmp_path, cwd=tmp_path, input=event, process=True)
    assert done.returncode != 0
    assert "passed by name" in done.stderr
    assert not (tmp_path / "sprung").exists()


def test_the_specifications_sense_runs_from_outside_and_is_replayed(tmp_path):
    if not (page := support.SHARED / "spec/architecture.md").exists():
        pytest.skip("the specification is not here")
    (tmp_path / "mine.py").write_text(re.search(r"```python\n(.*?)```", page.read_text(), re.S)[1])
    (tmp_path / "vagus.toml").write_text('timezone = "UTC"\nsenses = ["mine:Build"]\n')
    failed = {"at": "2026-03-02 09:00", "type": "signal", "name": "ci", "data": {"ok": False}}
    read = {"at": "2026-03-02 11:00", "type": "call", "tool": "sense_build"}
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}

    def run(*words, lines=()):
        text = "\n".join(map(json.dumps, lines))
        options = {"cwd": tmp_path, "env": env, "input": text, "process": True}
        done = support.vagus(*words, "--config", "vagus.toml", **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    lived = run("simulate", "-", "--state-dir", ".dsh", lines=[failed, failed, read])
    assert json.loads(lived)["result"]["reading"]["red_in_a_row"] == 2
    assert "Replayed 2 events" in run("replay", "--output", "life.jsonl")
    again = [*map(json.loads, (tmp_path / "life.jsonl").read_text().splitlines())][:-1]
    assert run("simulate", "-", lines=[*again, read]) == lived


async def test_a_sense_takes_the_views_that_it_sees_by_name_or_in_order():
    def view(self, state, now, seen):
        queue, hormones = seen
        assert (queue, hormones) == (seen[0], seen[-1]) == (seen["queue"], seen["hormone"])
        return QueueState(seen["queue"].waiting + len(seen))

    world = World(config=vagus.Config(senses=[Queue, type("Both", (Peak,), {"view": view})]))
    async with world.open_being() as being:
        await being.emit(tickets(4))
        assert (await being.snapshot()).peak.waiting == 6
    assert json.loads(world.store.read("sensory/peak.json"))["reading"]["waiting"] == 6
