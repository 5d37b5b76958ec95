"""What a host can ask of a habitat, under each way of waiting."""

import asyncio
import os
import shutil
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest
import trio

import vagus
from tests.runtime.habitat.support import (
    BLAME,
    EMBER,
    PRAISE,
    Clock,
    connected,
    is_postgres,
    opened,
    received,
    rows,
    sql,
)
from vagus import ClosedError, InputError, Lagged, StoreError
from vagus.actors.dlc.library import BUNDLED
from vagus.actors.locale import HOUR
from vagus.actors.rules import Reading, Rules
from vagus.habitat import configurations

NOTHING = {"vagus_beings": [], "vagus_files": [], "vagus_changes": []}
UTC = vagus.Config(timezone="UTC")


@pytest.mark.parametrize("run", [lambda main: asyncio.run(main()), trio.run], ids=["aio", "trio"])
def test_under_an_event_loop_an_urge_comes_when_its_time_does(habitat_url, run):
    clock, threads = Clock(), set(threading.enumerate())

    async def main():
        async with vagus.open_habitat(habitat_url, config=UTC, clock=clock) as habitat:
            async with habitat.subscribe("hormone/edge") as edges:
                await habitat.being("a").emit(*[BLAME] * 6)
                assert (await anext(edges)).being_id == "a"
            threading.Timer(0.2, setattr, (clock, "now", clock.now + 3 * HOUR)).start()
            urge = await anext(urges := habitat.urges())
        assert isinstance(urge, vagus.Urge)
        assert (urge.being_id, await anext(urges, "ended")) == ("a", "ended")
        with pytest.raises(ClosedError):
            await habitat.being("a").snapshot()

    run(main)
    left = set(threading.enumerate()) - threads
    assert not [thread for thread in left if thread.name.startswith("vagus")]


def test_the_loop_goes_on_while_a_call_waits_and_a_cancelled_take_loses_no_urge(habitat_url):
    async def main():
        async with vagus.open_habitat(habitat_url, config=UTC, clock=(clock := Clock())) as habitat:
            await habitat.being("a").emit(PRAISE)
            clock.now += 3 * HOUR
            with connected(habitat_url) as execute:
                execute("UPDATE vagus_beings SET revision = revision")
                with trio.move_on_after(0.2) as waiting:
                    await habitat.take_urges()
            assert waiting.cancelled_caught
            assert [urge.being_id for urge in await habitat.take_urges()] == ["a"]

    trio.run(main)


def test_reading_a_being_that_was_never_written_stores_nothing(habitat_url):
    with opened(habitat_url, dlc=EMBER) as habitat:
        being = habitat.being("nobody")
        assert (being.snapshot().hormone.cortisol, being.prompt_line()) == (0.2, "")
        assert being.card().state()["ember"]["channels"]["trust"] == 10
        assert being.card().memory.recall().chatlog == []
        assert (being.why("cortisol").value, habitat.settings("nobody")) == (0.2, None)
        with pytest.raises(InputError, match="no being"):
            habitat.export("nobody")
    assert rows(habitat_url) == NOTHING


def test_ids_are_any_printable_text_and_come_sorted_in_pages(habitat_url):
    ids = ["a", "a%", "a_", "a/../b", "B", "b", "'; DROP TABLE x; --", "用户", "😀" * 200, " ", "?"]
    with opened(habitat_url) as habitat:
        for name in ids:
            habitat.being(name).emit(PRAISE)
        first = habitat.ids(limit=4)
        assert first + habitat.ids(after=first[-1]) == sorted(ids)
        assert (habitat.ids("a_"), habitat.ids("a", after="a%")) == (["a_"], ["a/../b", "a_"])


@pytest.mark.parametrize("bad", ["", "x" * 201, "a\nb", "a\0", "\ud800", 42, None, b"a"])
def test_a_bad_id_is_refused(tmp_path, bad):
    with opened(url := str(tmp_path / "beings.db")) as habitat:
        for member in (habitat.being, habitat.configure, habitat.export, habitat.erase):
            with pytest.raises(InputError, match="id must be"):
                member(bad)
    assert rows(url) == NOTHING


def test_a_beings_own_settings_hold_in_every_worker(habitat_url):
    with opened(habitat_url) as habitat:
        habitat.configure("a", timezone="Asia/Tokyo", language="zh", hormone={"mode": "observe"})
        habitat.configure("a", hormone={"mode": None, "praise_words": ["zorp"]})
    with opened(habitat_url) as habitat:
        for being in (own := habitat.being("a"), other := habitat.being("b")):
            being.emit(vagus.UserMessage("zorp"))
        assert own.snapshot().hormone.dopamine > other.snapshot().hormone.dopamine
        assert (own.snapshot().at.hour, other.snapshot().at.hour) == (21, 12)
        assert own.instructions != other.instructions
        assert habitat.settings("a")["hormone"] == {"praise_words": ["zorp"]}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"timezone": "Mars/Olympus"}, "not an IANA time zone"),
        ({"hormone": {"mdoe": "observe"}}, "did you mean mode"),
        ({"hormone": 3}, "must be a table"),
        ({"state_dir": "/tmp"}, "whole habitat"),
        ({"DLC": {"Cards_Dir": "/etc"}}, "whole habitat"),
        ({"senses": ["os:system"]}, "whole habitat"),
        ({"profile": "team.toml"}, "not a path"),
        ({"language": object()}, "settings"),
        ({"hormone": {"praise_words": ["x" * 30_000]}}, "20,000 bytes"),
    ],
)
def test_bad_settings_are_refused_and_change_nothing(tmp_path, settings, cause):
    with opened(url := str(tmp_path / "beings.db")) as habitat:
        habitat.configure("a", language="zh")
        before = rows(url)
        for name in "ab":
            with pytest.raises(InputError, match=cause):
                habitat.configure(name, **settings)
    assert rows(url) == before


def test_erase_leaves_no_row_and_spares_the_others(habitat_url):
    with opened(habitat_url, dlc=EMBER) as habitat:
        for name in "ab":
            habitat.being(name).card().execute("/pet")
        before = rows(habitat_url)
        assert all(before.values())
        habitat.erase("a")
    assert rows(habitat_url) == {t: [r for r in own if r[0] == "b"] for t, own in before.items()}


def test_a_subscriber_that_reads_nothing_for_long_loses_nothing(habitat_url, monkeypatch):
    monkeypatch.setattr("vagus.habitat.feed.DEFAULT_BUFFER", 5)
    monkeypatch.setattr("vagus.habitat.changes.PAGE", 4)

    def play(name):
        with opened(habitat_url, dlc=EMBER) as habitat:
            for number in range(20):
                habitat.being(name).card().apply_modifier("outing" if number % 2 else "stoke")

    with opened(habitat_url, dlc=EMBER) as habitat, habitat.subscribe("dlc/*") as changes:
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(play, "ab"))
        found = received(changes, 40)
        for name in "ab":
            own = [change for change in found if change.being_id == name]
            assert [c.channels_before for c in own[1:]] == [c.channels_after for c in own[:-1]]
        with habitat.subscribe("dlc/*", after=found[9].cursor) as resumed:
            assert received(resumed, 30) == found[10:]
        with habitat.subscribe(after="999999") as lost:
            assert isinstance(lost.drain()[0], Lagged)
        with pytest.raises(InputError, match="cursor"), habitat.subscribe(after="-1"):
            pass


def test_an_edited_card_is_taken_up(tmp_path, monkeypatch):
    monkeypatch.setattr(configurations, "CARDS_CHECKED_EVERY", -1)
    shutil.copytree(BUNDLED / "ember", card := tmp_path / "cards" / "ember")
    with opened(tmp_path / "beings.db", dlc={"cards_dir": card.parent}) as habitat:
        (being := habitat.being("a")).card().execute("/pet")
        file = card / "engine" / "entities.json"
        file.write_text(file.read_text().replace('"sparks"', '"soot": {"initial": 3}, "sparks"'))
        channels = being.card().state()["ember"]["channels"]
        assert (channels["soot"], channels["trust"]) == (3, 16)


def test_a_newer_schema_is_refused(habitat_url):
    with opened(habitat_url):
        sql(habitat_url, "UPDATE vagus_habitat SET version = 99")
    with pytest.raises(StoreError, match="schema 99"), opened(habitat_url):
        pass
    assert is_postgres(habitat_url) or stat.S_IMODE(os.stat(habitat_url).st_mode) == 0o600


@pytest.mark.parametrize(
    "url", ["", ":memory:", "mysql://a:s3cret@b/c", "postgresql://a:s3cret@[", "no/folder.db", 7]
)
def test_a_bad_url_is_refused_without_its_password(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError) as refused, opened(url):
        pass
    assert ("s3cret" not in str(refused.value), list(tmp_path.iterdir())) == (True, [])


def test_a_database_that_is_not_there_is_named_without_the_password(postgres):
    url = postgres.url("missing").replace("vagus@", "vagus:s3cret@")
    with pytest.raises(StoreError, match='"missing" does not exist') as refused, opened(url):
        pass
    assert "s3cret" not in str(refused.value)


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (file := tmp_path / "notes.txt").write_text("my notes\n" * 100)
    with pytest.raises(StoreError, match="not a database"), opened(file):
        pass
    assert file.read_text() == "my notes\n" * 100


def test_a_file_that_was_deleted_acknowledges_no_more_calls(tmp_path):
    with opened(file := tmp_path / "beings.db") as habitat:
        habitat.being("a").emit(PRAISE)
        file.unlink()
        with pytest.raises(StoreError, match="deleted"):
            habitat.being("a").emit(PRAISE)


class Count(msgspec.Struct, frozen=True):
    steps: int = 0


class Fragile(Rules):
    name, state_type, signals = "fragile", Count, ("step",)

    def receive(self, state, letter, now, seen):
        return Count(state.steps + 1 // letter.data), ()

    def view(self, state, now, seen):
        return state

    def reading(self, view):
        return Reading()


def test_an_actor_that_keeps_failing_is_off_for_an_hour(tmp_path):
    with opened(tmp_path / "beings.db", clock := Clock(), senses=[Fragile]) as habitat:
        with habitat.subscribe("runtime/fault") as faults:
            for _ in range(5):
                with pytest.raises(vagus.ActorError):
                    habitat.being("a").emit(vagus.Signal("step", 0))
            assert [fault.switched_off for fault in faults.drain()] == [False] * 4 + [True]
        assert habitat.being("a").snapshot().fragile is None
        clock.now += HOUR + 1
        assert habitat.being("a").snapshot().fragile is not None
