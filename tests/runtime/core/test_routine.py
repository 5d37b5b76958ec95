"""Travel and learnt hours belong to one being, and last in every way of running it."""

import json
from datetime import datetime, timedelta

import pytest
import trio

import vagus
from tests.runtime.habitat.support import Clock, opened
from tests.runtime.history.lives import exported, simulate
from tests.support import driver_of, refusal, vagus_json
from tests.support import vagus as command
from vagus import Config, InputError, Snooze, ToolResult, Travel, TurnEnd, UserMessage
from vagus.actors.locale import HOUR
from vagus.config.setup import setup_of
from vagus.history.audit import audit, differences
from vagus.storage.journal import exact_states
from vagus.testing import World

BERLIN, LOS_ANGELES, TOKYO = "Europe/Berlin", "America/Los_Angeles", "Asia/Tokyo"


def world_at(start="2026-06-01 22:00", store=None, **settings):
    return World(start, config=Config(**{"timezone": BERLIN} | settings), store=store)


async def zone_of(being):
    return (await being.snapshot()).time_sense.timezone


async def energy(being):
    return (await being.snapshot()).hormone.energy


async def test_it_lasts_through_a_restart_until_the_setting_is_changed():
    async with (world := world_at(dlc={"cards_dir": "bundled"})).open_being() as being:
        async with being.subscribe("sense/time_sense") as readings:
            await being.emit(Travel("america/los_angeles"))
            assert [one.reading.local_time for one in readings.drain()] == ["13:00"]
        assert (await being.card().execute("/pet")).error is None
    for setting, zone in (BERLIN, LOS_ANGELES), (TOKYO, TOKYO), (BERLIN, BERLIN):
        world._setup = setup_of(Config(timezone=setting))
        async with world.open_being() as being:
            assert await zone_of(being) == zone


@pytest.mark.parametrize("start", ["2026-06-01 22:00", "2026-06-02 00:30"])
async def test_hopping_between_zones_brings_no_rest(start):
    async with (world := world_at(start, profile="dsh")).open_being() as being:
        await being.emit(ToolResult(True), TurnEnd(9_000_000))
        tired = await energy(being)
        for zone in [LOS_ANGELES, TOKYO, "Pacific/Kiritimati", "Pacific/Pago_Pago"] * 2:
            await being.emit(Travel(zone))
            await world.advance(minutes=1)
            assert await energy(being) == tired < 0.5


async def test_the_midnight_that_follows_one_just_lived_brings_no_new_day_but_the_next_does():
    no_rest = {"rest_delay": 10_000, "debt_per_cost": 0}
    world = world_at("2026-06-02 00:30", profile="dsh", hormone=no_rest)
    async with world.open_being() as being:
        await being.emit(ToolResult(True), TurnEnd(9_000_000), Travel(LOS_ANGELES))
        tired = await energy(being)
        await world.advance(hours=32)
        assert await energy(being) == tired
        await world.advance(hours=1)
        assert await energy(being) == pytest.approx(min(1, tired + 0.8))


async def test_a_wrong_zone_is_refused_and_so_is_all_that_came_with_it():
    async with world_at().open_being() as being:
        with pytest.raises(InputError, match=r"Travel.*did you mean Asia/Tokyo"):
            await being.emit(Travel(LOS_ANGELES), Travel("Tokyo"))
        await being.emit(*(ToolResult(True, f"{n}") for n in range(100)))
        with pytest.raises(InputError, match="open turn"):
            for n in range(100, 100_000, 50):
                opening = (ToolResult(True, f"{n + more}") for more in range(50))
                await being.emit(Travel(TOKYO), *opening, Travel(BERLIN))
        assert await zone_of(being) == BERLIN


async def test_times_without_a_zone_and_why_are_in_the_new_one():
    world = world_at(profile="dsh")
    async with world.open_being() as being, being.subscribe("urge"):
        await being.emit(ToolResult(False))
        await being.emit(Travel(LOS_ANGELES), Snooze(datetime(2026, 6, 1, 18)))
        await world.advance(hours=12)
        then = await energy(being)
        await world.advance(hours=1)
        why = await being.why("energy", datetime(2026, 6, 2, 1))
        assert (str(why.at.tzinfo), round(why.value, 3)) == (LOS_ANGELES, then)
        assert sum(cause.share for cause in why.causes) == pytest.approx(why.value)
        times = {f"{cause.at:%H:%M}" for cause in (await being.why("cortisol")).causes}
        assert "13:00" in times
        assert driver_of(being).engine.actor("silence_gate").state.last_urge == pytest.approx(
            world.now.timestamp() - 4 * HOUR
        )


@pytest.mark.parametrize("days_kept", [30, 2])
async def test_replay_and_export_arrive_at_the_same_zone_hours_and_urges(days_kept):
    world = world_at(profile="companion", journal={"days": days_kept})
    async with world.open_being() as being:
        await being.emit(Travel(TOKYO))
        for night in range(8):
            for pause in (17, 3, 4):
                await world.advance(hours=pause)
                await being.emit(UserMessage("good night" if pause == 4 and night % 2 else "hi"))
        await being.emit(UserMessage("stop messaging me"))
        engine = driver_of(being).engine
    assert engine.locale.lag == timedelta(hours=8)
    found = audit(world.store, world._setup)
    assert (found.confirmed, found.resumed, found.notes) == (True, (), ())
    again = (await trio.to_thread.run_sync(simulate, exported(world).lines)).driver.engine
    assert list(differences("", exact_states(again), exact_states(engine))) == []
    assert not any(b"messaging" in data for data in world.store.files.values())


@pytest.mark.parametrize("data", [b"{", b'{"home": "Europe/Berlin", "zone": "Mars/Olympus"}'])
async def test_a_damaged_file_is_set_aside(data):
    (store := vagus.MemoryStore()).write("routine.json", data)
    async with world_at(store=store).open_being() as being:
        assert await zone_of(being) == BERLIN
    assert store.read("routine.json.damaged-1") == data


def test_a_scenario_names_the_line_of_a_wrong_zone(tmp_path):
    line = {"at": "2026-06-01 22:00", "type": "travel", "timezone": "Europe/Berln"}
    (path := tmp_path / "trip.jsonl").write_text(json.dumps(line))
    assert "line 1" in refusal(command("simulate", path, "--workspace", tmp_path))


def test_commands_tell_the_time_where_the_being_is(tmp_path):
    (tmp_path / "vagus.toml").write_text('timezone = "Pacific/Pago_Pago"')
    with vagus.blocking.open_being(tmp_path) as being:
        being.emit(Travel("Pacific/Kiritimati"))  # always another date
        now = being.snapshot().at
    done = command("why", "energy", "--at", "00:00:00", "--workspace", tmp_path)
    assert f"{now:%Y-%m-%d} 00:00:00 cannot be rebuilt" in refusal(done)
    command("report", "--output", page := tmp_path / "page.html", "--workspace", tmp_path)
    assert "Pacific/Kiritimati" in page.read_text("utf-8")
    assert vagus_json("status", "--workspace", tmp_path)["time_sense"]["timezone"] == str(
        now.tzinfo
    )


def test_in_a_habitat_each_has_its_own_zone_and_hours_and_configure_wins(habitat_url):
    def clock_of(name):
        reading = habitat.being(name).snapshot().time_sense
        return reading.timezone, reading.is_late_night

    clock = Clock()
    with opened(habitat_url, clock, profile="companion", dlc={"cards_dir": "bundled"}) as habitat:
        habitat.being("traveller").emit(Travel(TOKYO))
        for pause in [10, 3, 4, *[17, 3, 4] * 5]:
            clock.now += pause * HOUR
            habitat.being("owl").emit(UserMessage("hi"))
        clock.now += 6 * HOUR  # 11:00
        habitat.import_("copy", habitat.export("owl"))
        habitat.import_("visitor", habitat.export("traveller"))
        assert clock_of("owl") == clock_of("copy") == ("UTC", True)
        assert clock_of("traveller") == clock_of("visitor") == (TOKYO, False)
        assert clock_of("other") == ("UTC", False)
        assert habitat.being("traveller").card().execute("/pet").error is None
        habitat.configure("traveller", language="zh")
        assert clock_of("traveller") == (TOKYO, False)
        for name, zone in ("traveller", "UTC"), ("visitor", BERLIN):
            habitat.configure(name, timezone=zone)
            assert clock_of(name) == (zone, False)
