"""Cards and the being that they live in: its mood, its urges and its absences."""

from datetime import UTC, datetime, timedelta
from itertools import accumulate

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import vagus
from tests.actors.dlc.tables import card_of
from tests.runtime.api.cards.cards import write_card
from tests.runtime.core.test_engine import graph_for, newborn, setup_for
from tests.runtime.habitat.support import Clock, opened
from vagus.actors.locale import DAY, HOUR
from vagus.actors.senses.card_feelings import HOURLY_BOUND
from vagus.bus.requests import Execute
from vagus.history.audit import audit
from vagus.persistence.store import MemoryStore
from vagus.testing import World

MORNING = datetime(2026, 3, 2, 9, tzinfo=UTC)
HUNGRY = "Ember is hungry. She is gnawing the poker and looking at you. Try /feed."


def ember(profile=None, store=None, dlc=(), **tables):
    dlc = {"cards_dir": "bundled", "seed": 7, **dict(dlc)}
    config = vagus.Config(profile=profile, timezone="UTC", dlc=dlc, **tables)
    return World(MORNING, config=config, store=store)


async def valence(being):
    return (await being.snapshot()).affect_core.valence


async def belly(being):
    return (await being.card().state())["ember"]["channels"]["belly"]


def pleas(urges):
    return [urge.at for urge in urges.drain() if urge.reason == HUNGRY]


async def test_ember_will_not_fly_while_the_being_is_tired():
    async with (world := ember()).open_being() as being:
        card = being.card()
        await card.execute("/market")
        await being.emit(vagus.ToolResult(ok=True), vagus.TurnEnd(10**9))
        before, refused = await card.export_state(), await card.execute("/fly")
        assert refused.error.endswith("She is too tired to fly.")
        assert await card.export_state() == before
        await world.advance(days=1)
        assert (await card.execute("/fly")).flags == {"has_jumped": 1}


async def test_a_condition_on_an_actor_that_is_off_does_not_hold():
    async with ember(disabled=["hormone"]).open_being() as being:
        await being.card().execute("/market")
        assert (await being.card().execute("/fly")).error


async def test_petting_cheers_at_the_same_instant_and_why_says_so():
    async with (world := ember()).open_being() as being, being.subscribe("*") as news:
        await being.card().execute("/pet")
        assert await valence(being) == 0.145
        heard = {message.topic: message.at for message in news.drain()}
        assert heard["dlc/change"] == heard["sense/affect_core"] == MORNING
        await world.advance(hours=11)
        causes = {cause.cause: cause.at for cause in (await being.why("valence")).causes}
        assert (causes["/pet"], causes["threshold.hungry"].hour) == (MORNING, 19)
        assert (await being.why("mood", MORNING + timedelta(minutes=1))).rules[0].inputs[
            "valence"
        ] == pytest.approx(0.144, abs=0.001)


async def test_why_replays_a_command_that_needed_a_sense():
    async with (world := ember()).open_being() as being:
        for command in ("/market", "/fly"):
            await being.card().execute(command)
        await world.advance(minutes=1)
        assert {c.cause: c.share for c in (await being.why("trust")).causes}["/fly"] == 15


async def test_text_reads_the_senses_as_the_snapshot_has_them(tmp_path):
    folder = write_card(tmp_path)
    text = "{sense.time_sense.day_phase} {sense.need_tension.connection.label} [{sense.bond.stage}]"
    (folder / "engine/narratives.json").write_text(f'{{"action.heat": "{text}"}}')
    config = vagus.Config(timezone="UTC", dlc={"cards_dir": folder})
    async with World(MORNING, config=config).open_being() as being:
        assert (await being.card().execute("/heat")).text == "morning ok []"
        assert await being.card().narrate("action.heat") == "morning ok []"


shares = st.sampled_from([-1, -0.3, 0, 0.05, 0.3, 1])
pauses = st.sampled_from([0, 0, 1, 60, 599, 1_800, 3_599, 3_601])
lines = st.sampled_from(["/a", "/a 1000", "/b", "/b 0.5", "/reset"])


@settings(max_examples=60)
@given(
    shares, shares, shares, st.lists(st.tuples(pauses, st.sampled_from("xy"), lines), max_size=60)
)
@example(1, 1, 1, [(60, "x", "/a 1000")] * 130)
def test_no_run_of_commands_moves_valence_past_the_bound_in_any_hour(a, b, fired, run):
    def feel(share):
        return [{"type": "feel", "valence": share}]

    parts = {
        "commands": [{"id": "a", "effects": feel(a) * 2}, {"id": "b", "effects": feel(b)}],
        "thresholds": {"always": {"channel": "joy", "value": 0, "effects": feel(fired)}},
    }
    cards = [card_of(**parts, files={"card.json": {"id": name}}) for name in "xy"]
    engine = newborn(graph_for(setup_for(), cards))
    times = [engine.now + at for at in accumulate(pause for pause, *_ in run)]
    moves = []
    for at, (_, card, line) in zip(times, run, strict=True):
        engine.run_inline(engine.live_until(at))
        before = engine.views("affect_core")[0].valence
        engine.run_inline(engine.ask(Execute(card, line)))
        moves.append((at, abs(engine.views("affect_core")[0].valence - before)))
        assert sum(moved for when, moved in moves if when >= at - HOUR) <= HOURLY_BOUND + 1e-9
    if len(run) == 130:  # they wear off, and come back
        assert moves[0][1] == pytest.approx(0.4)
        assert sum(moved for _, moved in moves[60:]) > 0.2


@pytest.mark.parametrize("profile", [None, "companion"])
async def test_she_asks_once_to_be_fed_and_keeps_the_manners(profile):
    store = MemoryStore()
    async with (world := ember(profile, store)).open_being() as being:
        async with being.subscribe("urge") as urges:
            await being.emit(vagus.Snooze(until := MORNING + timedelta(hours=15)))
            await world.advance(days=4)
        (asked,) = pleas(urges)
        setup = being._runner.graph.setup
    assert until + timedelta(hours=8) <= asked <= until + timedelta(hours=14)
    assert audit(store, setup).confirmed


async def test_she_does_not_ask_once_fed_and_asks_again_if_nobody_heard():
    quiet = {"quiet_from": 0, "quiet_until": 0, "unanswered_limit": 10, "backoff": 1}
    world = ember("dsh", silence_gate=quiet)  # with no daily limit
    async with world.open_being() as being, being.subscribe("urge") as urges:
        await being.emit(vagus.Snooze(MORNING + timedelta(hours=12)))
        await world.advance(hours=11)
        await being.card().execute("/feed")
        await world.advance(hours=12)
        assert pleas(urges) == []
        while not pleas(urges):
            await world.advance(hours=1)
            assert world.now < MORNING + timedelta(days=2)
        await being.emit(vagus.UrgeUndelivered())
        await world.advance(hours=12)
        assert len(pleas(urges)) == 1


@pytest.mark.parametrize("profile", [None, "companion"])
def test_she_asks_from_a_habitat_in_which_she_sleeps(tmp_path, profile):
    clock, urges = Clock(MORNING.timestamp()), []
    with opened(
        str(tmp_path / "b.db"), clock, profile=profile, dlc={"cards_dir": "bundled"}
    ) as all_:
        being = all_.being("a")
        being.card().execute("/pet")
        assert being.snapshot().affect_core.valence == 0.145
        while clock.now < MORNING.timestamp() + 2 * DAY:
            clock.now += 300
            urges += all_.take_urges()
        assert [urge.being_id for urge in urges if urge.reason == HUNGRY] == ["a"]
        fed = being.card().execute("/feed 3")
        assert fed.narrative_ids[:2] == ["threshold.hungry", "action.feed.3"]
        assert "threshold.hungry" not in being.card().execute("/look").narrative_ids


@pytest.mark.parametrize("subscribes_first", [True, False])
async def test_what_was_crossed_while_closed_reaches_a_command_and_a_subscriber(subscribes_first):
    async def heard(being):
        async with being.subscribe("dlc/change") as changes:
            return [change.narrative_ids for change in changes.drain()]

    async def told(being):
        return (await being.card().execute("/feed")).narrative_ids

    world, found = ember(store=(store := MemoryStore())), {}
    async with world.open_being():
        pass
    await world.advance(hours=11)
    async with world.open_being():  # as a short command would
        pass
    for ask in (heard, told)[:: 1 if subscribes_first else -1] * 2:
        async with world.open_being() as being:
            found.setdefault(ask, []).append(await ask(being))
            setup = being._runner.graph.setup
    assert found[heard] == [[("threshold.hungry",)], []]
    assert found[told] == [["threshold.hungry", "action.feed"], ["action.feed"]]
    assert audit(store, setup).confirmed


async def test_what_a_running_being_crossed_is_not_told_again():
    async with (world := ember()).open_being() as being:
        await world.advance(hours=11)
        assert (await being.card().execute("/feed")).narrative_ids == ["action.feed"]


@pytest.mark.parametrize("closed", [True, False])
async def test_a_holiday_costs_only_the_hours_of_the_away_limit(closed):
    world = ember(store=MemoryStore(), dlc={"away_limit": 2})
    async with world.open_being() as being:
        await world.advance(hours=1)
        await being.emit(vagus.UserMessage("bye"))
        await world.advance(days=0 if closed else 3)
    await world.advance(days=3)
    async with world.open_being() as being:
        assert await belly(being) == 40 - 3 * 1.5
        await being.card().execute("/look")
        await world.advance(hours=5)
        assert await belly(being) == 40 - 5 * 1.5


async def test_a_daily_limit_follows_the_local_date():
    config = vagus.Config(timezone="Asia/Tokyo", dlc={"cards_dir": "bundled"})
    async with (world := World(MORNING, config=config)).open_being() as being:
        errors = []
        for minutes in (1, 1, 1, 356, 1, 0):  # midnight in Tokyo is 15:00
            errors.append(bool((await being.card().execute("/market")).error))
            await world.advance(minutes=minutes)
    assert errors == [False, False, False, True, True, False]
