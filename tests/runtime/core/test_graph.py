"""The wiring: what it lets through, and how little a new sense needs."""

import json
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from typing import Any, get_args, get_type_hints

import pytest

import vagus
from tests.support import ACTORS, REPOSITORY
from vagus.actors.wiring import BUILT_IN, Route
from vagus.core.graph import Topology
from vagus.testing import World


@pytest.fixture
def heard(monkeypatch):
    """The messages that each actor receives."""
    messages = defaultdict(list)
    for actor in ACTORS.values():

        def receive(rules, state, message, *rest, sound=actor.receive):
            messages[rules.name].append(message)
            return sound(rules, state, message, *rest)

        monkeypatch.setattr(actor, "receive", receive)
    return messages


@pytest.mark.parametrize(
    ("event", "hearers"),
    [
        (vagus.UserMessage("hi"), {"hormone", "need_tension", "silence_gate", "dlc"}),
        (
            vagus.UserMessage("thanks"),
            {"hormone", "need_tension", "affect_core", "silence_gate", "dlc"},
        ),
        (vagus.UserMessage("hi", source="cron"), set()),
        (vagus.ToolResult(ok=False), {"hormone"}),
        (vagus.Usage(100), {"hormone"}),
        (vagus.Outcome(good=True), {"hormone", "affect_core", "residue_trace"}),
        (vagus.Snooze(2e9), {"silence_gate"}),
    ],
)
async def test_an_event_reaches_only_those_that_it_has_a_route_to(heard, event, hearers):
    async with World().open_being() as being:
        heard.clear()
        await being.emit(event)
        assert set(heard) == hearers


async def test_no_actor_gets_the_text_of_a_message(heard):
    async with World().open_being() as being:
        await being.emit(vagus.UserMessage("thanks, the password is swordfish"))
    assert "Conversation" in repr(heard)
    assert "swordfish" not in repr(heard)


async def test_the_wiring_lists_exactly_the_messages_that_actors_send(monkeypatch):
    sent = defaultdict(set)
    for actor in ACTORS.values():
        for method in ("tick", "receive"):

            def step(rules, *arguments, sound=getattr(actor, method), **options):  # noqa: B008
                state, outputs = sound(rules, *arguments, **options)
                sent[rules.name] |= {type(output) for output in outputs}
                return state, outputs

            monkeypatch.setattr(actor, method, step)
    world = World()
    async with world.open_being() as being:
        await being.emit(vagus.Outcome(good=False))
        await world.touch("a.py")
        await world.advance(minutes=10)
    assert sent == {route.rules.name: set(route.sends) for route in BUILT_IN}


@pytest.mark.parametrize("route", BUILT_IN, ids=lambda route: route.rules.name)
def test_an_actor_is_typed_with_what_the_wiring_gives_it(route):
    """The type checker then proves that it handles each message, and sees no other actor."""
    receive, view = get_type_hints(route.rules.receive), get_type_hints(route.rules.view)
    heard = receive.get("message")
    assert set(get_args(heard) or filter(None, [heard])) == set(route.hears)
    seen = {receive["seen"], view["seen"]} - {Any}
    names = {name for one in seen for name in get_type_hints(one)}
    assert names == {other.name for other in route.sees}


def test_an_actor_runs_in_a_later_tier_than_all_that_it_depends_on():
    topology = Topology(BUILT_IN)
    tier = {
        name: next(depth for depth, actors in enumerate(topology.tiers) if actors >> index & 1)
        for name, index in topology.index.items()
    }
    for route in BUILT_IN:
        senders = [other.rules for other in BUILT_IN if set(other.sends) & set(route.hears)]
        for upstream in (*route.sees, *senders):
            assert tier[upstream.name] < tier[route.rules.name]


@pytest.mark.parametrize(
    "wiring",
    [
        [Route(ACTORS["body"], sees=(ACTORS["face"],)), Route(ACTORS["face"])],
        [Route(ACTORS["body"], hears=(int,)), Route(ACTORS["face"], sends=(int,))],
        [Route(ACTORS["body"], hears=(int,), sends=(int,))],
    ],
)
def test_a_route_that_leads_upwards_is_refused(wiring):
    with pytest.raises(ValueError, match="body is wired above"):
        Topology(wiring)


ECHO = """
from math import exp

import attrs
from msgspec import Struct

from vagus.actors.locale import Phrase
from vagus.actors.rules import Reading, Rules
from vagus.actors.settings import Period, Span


@attrs.frozen
class EchoSettings:
    period: Period = 300
    tau: Span = 60


class EchoState(Struct, frozen=True):
    heard_at: float | None = None


class EchoReading(Reading, frozen=True):
    loudness: float


class Echo(Rules):
    name = "echo"
    about = Phrase("How fresh the last message is.", "上一条消息还有多新。")
    settings_type = EchoSettings
    state_type = EchoState
    instants = ("heard_at",)

    def receive(self, state, message, now, seen):
        return EchoState(now), ()

    def view(self, state, now, seen):
        return exp((state.heard_at - now) / 60 / self.settings.tau) if state.heard_at else 0.0

    def reading(self, view):
        return EchoReading(round(view, 3))

    def baseline(self, view):
        return {"loudness": 0}

    def drift(self, view):
        return view
"""
ITS_LIFE = """
import json, trio, vagus

async def main():
    world = vagus.testing.World(config=vagus.Config(echo={"tau": 10}))
    async with world.open_being() as being, being.subscribe("sense/echo") as bus:
        await being.emit(vagus.UserMessage("hello"))
        await world.advance(minutes=10)
        published = [message.reading.loudness for message in bus.drain()]
    async with world.open_being() as being:
        tool, now = await being.call("sense_echo"), await being.snapshot()
    print(json.dumps([published, tool["drift"], now.echo.loudness]))

trio.run(main)
"""


def test_a_new_sense_is_one_file_and_one_line_of_wiring(tmp_path):
    package = shutil.copytree(REPOSITORY / "runtime", tmp_path / "vagus")
    for folder in ("actors", "bus", "persistence"):
        shutil.copytree(REPOSITORY / folder, package / folder)
    (package / "actors/senses/echo.py").write_text(ECHO, "utf-8")
    wiring = package / "actors/wiring.py"
    wire = "Route(Echo, hears=(Conversation,)),"
    wired = wiring.read_text("utf-8").replace("Route(Dlc", f"{wire} Route(Dlc")
    wiring.write_text(f"from vagus.actors.senses.echo import Echo\n{wired}", "utf-8")
    done = subprocess.run(
        [sys.executable, "-c", ITS_LIFE],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [[1.0, 0.607, 0.368], 0.368, 0.368]
