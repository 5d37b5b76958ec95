"""Programs written against release 7d67ff6 keep working, and the state that it stored opens whole.

That release wrote the fixtures in `release_1/`. Later ones may add to what it offered.
"""

import inspect
import json
import shutil
from operator import attrgetter
from pathlib import Path

import pytest

import vagus
from tests.release_1 import subjects
from tests.support import vagus as command
from tests.support import vagus_json
from vagus.history.timeline import Timeline
from vagus.testing import World

FIXTURES = Path(__file__).parent / "release_1"
OFFERS = json.loads((FIXTURES / "offers.json").read_bytes())
STORED = json.loads((FIXTURES / "contents.json").read_bytes())


def parsed(signature):
    parameters = signature.removeprefix("async ")[1:-1]
    return inspect.signature(eval(f"lambda {parameters}: None"))


def calls_allowed_by(signature):
    """The extremes: all by position, all by name, and only what is required, in both ways."""
    every = list(signature.parameters.values())
    for given in (every, [p for p in every if p.default is p.empty]):
        for last in (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.VAR_POSITIONAL):
            by_name = [p for p in given if p.kind > last and p.kind != p.VAR_POSITIONAL]
            yield [p.name for p in given if p.kind <= last], {p.name: p.name for p in by_name}


def break_between(then, now):
    """How a call that suited the signature `then` goes wrong with `now`, if it does."""
    if then.startswith("async") != now.startswith("async"):
        return "only one of them is awaited"
    old, new = parsed(then), parsed(now)
    for by_position, by_name in calls_allowed_by(old):
        try:
            new.bind(*by_position, **by_name)
        except TypeError as error:
            return str(error)
    for name, parameter in old.parameters.items():
        default = new.parameters.get(name, parameter).default
        if parameter.default is not parameter.empty and default != parameter.default:
            return f"{name} has another default"
    positions = [p.name for p in old.parameters.values() if p.kind == p.POSITIONAL_OR_KEYWORD]
    for name, taker in zip(positions, new.parameters.values(), strict=False):
        if taker.name != name and taker.kind == taker.POSITIONAL_OR_KEYWORD:
            return f"{name} is taken for {taker.name}"
    return None


def breaks_in(subjects_now, offered):
    found = []
    for words, members in offered.items():
        for name, then in members.items():
            try:
                member = attrgetter(name)(subjects_now[words])
            except AttributeError:
                found.append(f"{words}: {name} is gone")
                continue
            if then and (cause := break_between(then, now := subjects.signature_of(member))):
                found.append(f"{words}: {name}{then} is now {now}: {cause}")
    return found


def lost(then, now, path=""):
    """What a JSON value had, and has no longer. Objects may have gained keys."""
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        then, now = dict(enumerate(then)), dict(enumerate(now))
    if isinstance(then, dict) and isinstance(now, dict):
        return [at for key in then for at in lost(then[key], now.get(key, ...), f"{path}/{key}")]
    return [] if then == now else [f"{path}: {then!r} is now {now!r}"]


@pytest.mark.parametrize(
    ("now", "is_a_break"),
    [
        ("(event, at=None, *, quiet=False, extra=1)", False),
        ("(event=None, at=None, more=1, quiet=False)", False),
        ("(*events, event=None, at=None, quiet=False)", False),
        ("(*events, at=None, quiet=False)", True),
        ("(message, at=None, *, quiet=False)", True),
        ("(event, at, *, quiet=False)", True),
        ("(event, *, at=None, quiet=False)", True),
        ("(event, more=1, at=None, *, quiet=False)", True),
        ("(event, at=None, *, quiet=True)", True),
        ("(event, at=None, *, quiet=False, extra)", True),
        ("(event, at=None)", True),
        ("async (event, at=None, *, quiet=False)", True),
    ],
)
def test_an_addition_is_told_from_a_break(now, is_a_break):
    assert bool(break_between("(event, at=None, *, quiet=False)", now)) == is_a_break


def test_every_name_is_there_and_takes_the_same_calls():
    assert breaks_in(subjects.modules(), OFFERS["modules"]) == []


async def test_so_is_every_member_of_what_a_program_is_handed(tmp_path):
    async with subjects.handles(tmp_path) as handles:
        assert breaks_in(handles, OFFERS["handles"]) == []


def test_so_is_every_member_of_a_blocking_being(tmp_path):
    with subjects.blocking_handles(tmp_path) as handles:
        assert breaks_in(handles, OFFERS["blocking"]) == []
        before = handles["blocking being"].snapshot().hormone.dopamine
        handles["blocking being"].emit(event=vagus.UserMessage("thanks, that works"))
        assert handles["blocking being"].snapshot().hormone.dopamine > before


async def test_an_event_may_be_passed_by_name():
    async with World(config=vagus.Config(profile="dsh")).open_being() as being:
        await being.emit(event=vagus.UserMessage("thanks, that works"))
        assert (await being.snapshot()).hormone.dopamine == 0.5


def test_every_error_is_caught_as_it_was():
    for name in (name for name in OFFERS["modules"]["vagus"] if name.endswith("Error")):
        assert issubclass(getattr(vagus, name), vagus.VagusError)


async def test_every_tool_takes_the_same_arguments(tmp_path):
    async with subjects.handles(tmp_path) as handles:
        tools = subjects.tools_of(handles["being"])
    for name, then in OFFERS["tools"].items():
        assert set(tools[name]["requires"]) <= set(then["requires"]), name
        for argument, types in then["takes"].items():
            assert set(tools[name]["takes"][argument]) >= set(types), (name, argument)


async def test_every_topic_can_be_subscribed_to(tmp_path):
    async with subjects.handles(tmp_path) as handles:
        being = handles["being"]
        async with being.subscribe(*OFFERS["topics"]) as messages:
            await being.emit(vagus.ToolResult(ok=False))
            await being.card().execute("/pet")
            assert {"hormone/change", "dlc/change"} <= {m.topic for m in messages.drain()}


async def test_every_setting_is_taken(tmp_path, caplog):
    shutil.copy(FIXTURES / "every_setting.toml", tmp_path / "vagus.toml")
    async with World(workspace=tmp_path).open_being() as being:
        assert being.cards == ["ember"]
    assert not caplog.text


def test_every_command_takes_the_same_words():
    commands = subjects.commands()
    for words, then in OFFERS["commands"].items():
        now = commands[words]
        assert lost(then["flags"], now["flags"], words) == []
        assert set(now["requires"]) <= set(then["requires"]), words
        assert now["fewest"] <= then["fewest"] <= then["most"] <= now["most"], words
        for flag, choices in then["choices"].items():
            assert set(now["choices"].get(flag, choices)) >= set(choices), (words, flag)


@pytest.fixture
def world(tmp_path):
    """At the instant at which that release closed the being of `tmp_path`."""
    shutil.copytree(FIXTURES / "workspace", tmp_path, dirs_exist_ok=True)
    return World(STORED["at"], workspace=tmp_path, store=vagus.FileStore(tmp_path / "state"))


async def test_its_state_opens_whole_and_stays_whole(world, caplog):
    for _ in range(2):  # The second opening reads what this release wrote.
        async with world.open_being() as being:
            assert lost(STORED["contents"], await subjects.contents(being)) == []
    assert not caplog.text


def test_replay_confirms_its_journal(world, tmp_path):
    found = vagus_json("replay", "--workspace", tmp_path)
    assert (found["confirmed"], found["resumed"], found["notes"]) == (True, [], [])
    assert (found["start"], found["end"]) == ("2026-03-02T19:00:07+01:00", STORED["at"])


async def test_replay_confirms_a_journal_that_both_releases_wrote(world, tmp_path):
    await world.advance(days=1)
    async with world.open_being() as being:
        await being.emit(vagus.UserMessage("good evening"))
        assert (await being.card().execute("/use chestnut")).error is None
        await world.advance(minutes=10)
    found = vagus_json("replay", "--workspace", tmp_path)
    assert (found["confirmed"], found["notes"]) == (True, [])
    assert (found["start"], found["end"]) == ("2026-03-02T19:00:07+01:00", world.now.isoformat())


@pytest.fixture
def killed(tmp_path):
    """A life that today's rules would have led elsewhere: see `record_killed.py`."""
    return shutil.copytree(FIXTURES / "killed", tmp_path / "killed")


def test_replay_goes_by_the_rules_of_that_release(killed):
    found = vagus_json("replay", "--workspace", killed)
    assert (found["confirmed"], found["checkpoints"], found["notes"]) == (True, 1, [])


def test_replay_still_finds_a_change_in_its_files(killed):
    path = killed / "state/sensory/silence_gate.json"
    path.write_text(path.read_text("utf-8").replace('"delivered": false', '"delivered": true'))
    done = command("replay", "--workspace", killed, "--json")
    assert json.loads(done.stdout)["difference"]["place"] == "silence_gate.delivered"


async def test_its_history_keeps_its_urges_and_the_new_rules_hold_from_then_on(killed):
    store = vagus.FileStore(killed / "state")
    config = vagus.Config(profile="dsh", timezone="UTC", state_dir="state")
    world = World("2026-03-03 15:05", config=config, workspace=killed, store=store)
    upgraded = world.now.timestamp()
    async with world.open_being() as being, being.subscribe("urge") as urges:
        for _ in range(30):
            await world.advance(hours=1)
            for _ in urges.drain():
                await being.emit(vagus.UrgeUndelivered())
    marks = Timeline(upgraded - 31 * 3_600, world.now.timestamp()).live(store).marks
    before = [mark.at < upgraded for mark in marks if mark.kind == "urge"]
    assert (before.count(True), before.count(False)) == (10, 3)
    assert vagus_json("replay", "--workspace", killed)["confirmed"]
