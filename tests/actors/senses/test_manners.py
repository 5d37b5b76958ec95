"""Each of the manners, over lives that a seed makes up, in both languages, by default too."""

import random
from datetime import UTC, datetime, time, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from vagus import (
    Config,
    Snooze,
    ToolResult,
    Travel,
    TurnEnd,
    UrgeUndelivered,
    Usage,
    UserMessage,
)
from vagus.actors.locale import DAY, HOUR, MINUTE
from vagus.bus.messages import Files
from vagus.bus.publications import Urge
from vagus.bus.requests import ChangeItems
from vagus.bus.subscriptions import Inbox
from vagus.config.setup import setup_of
from vagus.core.engine import Engine
from vagus.core.graph import Graph
from vagus.core.intake import Intake

SEEDS = range(7_000, 7_020)
ZONES = [
    "Europe/Berlin",
    "Asia/Shanghai",
    "America/New_York",
    "Australia/Lord_Howe",
    "Asia/Kolkata",
]
WORDS = {
    "en": {
        "chat": ["what do herons eat?", "tell me a story", "I went for a walk"],
        "parting": ["good night", "ok, talk tomorrow!", "Goodnight :)"],
        "quiet": ["stop messaging me", "I'm busy until Friday", "please leave me alone"],
    },
    "zh": {
        "chat": ["苍鹭吃什么？", "给我讲个故事", "我去散步了"],
        "parting": ["晚安", "好的，明天聊", "明天见！"],
        "quiet": ["别再给我发消息了", "我周五之前都很忙", "别打扰我"],
    },
}


class Life:
    """A being born at the midnight of day 0. It is put to sleep between any two events."""

    def __init__(self, seed=0, language="en", **settings):
        self.dice = dice = random.Random(seed)
        self.zone, self.words = ZoneInfo(dice.choice(ZONES)), WORDS[language]
        self.born = datetime(2026, 1, 1, tzinfo=self.zone) + timedelta(dice.randrange(365))
        given = {"profile": dice.choice([None, "coder", "companion"]), "timezone": self.zone.key}
        self.graph = graph = Graph(setup_of(Config(language=language, **given | settings)))
        now = self.born.timestamp()
        self.engine = Engine(graph, {rules.name: rules.start(now) for rules in graph.enabled}, now)
        self.run(self.engine.start(Files()))
        self.intake, self.urges = Intake(graph, None), []

    def run(self, call):
        return self.engine.run_inline(call)

    def time(self, day, hour):
        return self.born + timedelta(days=day, seconds=round(hour * HOUR))

    def until(self, day, hour=0):
        """The urges since the last call."""
        self.engine = engine = Engine.restore(self.graph, self.engine.dump())
        engine.join(inbox := Inbox(frozenset({"urge"}), 1_000))
        end = self.time(day, hour).timestamp()
        while (mark := engine.wakes_at(DAY)) <= end:
            self.run(engine.wake(mark))
        self.run(engine.wake(end))
        self.urges += (new := [urge.at for urge in inbox.drain() if isinstance(urge, Urge)])
        return new

    def emit(self, event):
        self.run(self.engine.emit(self.intake.messages(event)))

    def say(self, kind="chat", **fields):
        self.emit(UserMessage(self.dice.choice(self.words[kind]), **fields))

    def chat(self, days, hours):
        """A message at about each of these hours, on each of these days."""
        for day in days:
            for hour in hours:
                self.until(day, hour + self.dice.uniform(0, 0.9))
                self.say()

    def reading(self, name):
        return self.engine.readings()[name]


@pytest.fixture(params=SEEDS)
def seed(request):
    return request.param


@pytest.fixture(params=list(WORDS))
def language(request):
    return request.param


@pytest.fixture
def life(seed, language):
    return Life(seed, language)


def hour_of(at):
    return at.hour + at.minute / 60


def test_after_a_parting_the_next_urge_comes_on_their_next_day(seed, language):
    life = Life(seed, language, silence_gate={"daily_limit": 9})
    life.until(0, hour := life.dice.uniform(9, 26))
    life.say("parting")
    life.until(0, hour + 0.02)
    life.say()  # an afterthought
    assert life.until(1, 7.99) == []
    assert life.until(1, 23)


def test_after_a_request_for_quiet_no_urge_comes_until_they_write_again(life):
    life.until(0, life.dice.uniform(0, 24))
    life.say("quiet")
    life.emit(UserMessage("Are you there?", source="assistant"))
    life.emit(Snooze(0))
    assert life.until(day := life.dice.randrange(3, 40), 12) == []
    assert life.reading("silence_gate").next_urge_not_before is None
    life.say()
    assert life.until(day + 2)


@pytest.mark.parametrize("profile", [None, "companion", "dsh"])
@pytest.mark.parametrize("pauses", [[0], [1], [0.2, 5, 40], [170, 170, 170]])
def test_the_rest_of_that_conversation_does_not_end_it_and_the_next_does(profile, pauses):
    life = Life(profile=profile)
    life.until(0, hour := 9)
    life.say("quiet")
    for minutes in pauses:
        life.until(0, hour := hour + minutes / 60)
        life.emit(UserMessage("I mean it"))
    assert life.until(6, 12) == []
    life.say()
    assert life.until(8)


@pytest.mark.parametrize("text", ["good night", "you are useless"])
def test_nor_does_a_later_parting_or_blame(text):
    life = Life(profile=None)
    life.say("quiet")
    life.until(2, 12)
    life.emit(UserMessage(text))
    assert life.until(9) == []


@pytest.mark.parametrize("host", [{"tone_of": lambda text: None}, {"disabled": ["hormone"]}])
def test_a_request_for_quiet_is_heeded_whoever_judges_the_tone(host):
    life = Life(**host)
    life.say("quiet", tone="neutral")
    assert life.until(3) == []


def test_in_a_group_a_request_for_quiet_is_the_speakers_own_for_a_week():
    life = Life()
    life.say("quiet", speaker="ann", addressed=False)
    assert life.until(1)
    life.say("quiet", speaker="ann")
    life.say(speaker="ann", addressed=False)
    life.say(speaker="bo")
    assert life.until(9) == []
    life.say(speaker="bo")
    assert life.until(10)


def test_a_speaker_who_is_forgotten_leaves_no_request():
    life = Life()
    life.say("quiet", speaker="ann-1234")
    life.engine.forget("ann-1234")
    assert b"ann-1234" not in life.engine.dump()
    assert life.until(1)


def test_no_urge_comes_while_a_turn_is_open(life):
    life.until(0, hour := 7.5)
    life.say()
    life.emit(Usage(900, session="long"))
    while (hour := hour + life.dice.uniform(0.1, 4)) < 20:
        life.until(0, hour)
        life.emit(life.dice.choice([ToolResult(True, "long"), TurnEnd(session="other")]))
    life.emit(TurnEnd(session="long"))
    assert life.urges == []
    assert life.until(2)


def test_a_turn_that_is_never_ended_holds_urges_back_for_a_day():
    life = Life()
    life.until(0, 12)
    life.emit(ToolResult(True))
    assert life.until(1, 12) == []
    assert life.until(1, 14)


def test_day_starts_shifts_the_quiet_hours(seed, language):
    life = Life(seed, language, day_starts=16, silence_gate={"daily_limit": 9})
    life.chat(range(5), [life.dice.uniform(0, 23)])
    assert len(life.urges) >= 5
    assert [at for at in life.urges if 8 <= hour_of(at) < 17] == []


@pytest.mark.parametrize("hour", [0.5, 3, 6.5, 12, 23.5, 25, 31])
def test_day_starts_shifts_every_night(hour):
    seen = []
    for lag in (0, 9):
        life = Life(profile="dsh", timezone="UTC", day_starts=7 + lag)
        life.born = life.born.replace(tzinfo=UTC) + timedelta(1)
        life.until(0, lag + hour - 0.4)
        life.emit(ToolResult(True))
        life.emit(TurnEnd(5_000_000))
        life.until(0, lag + hour + 5)
        clock, hormones = life.reading("time_sense"), life.reading("hormone")
        seen.append((clock.day_phase, clock.is_late_night, hormones.debt, hormones.energy))
        assert clock.local_hour == int(lag + hour + 5) % 24
    assert seen[0] == pytest.approx(seen[1], abs=0.01)


def test_within_a_week_it_learns_not_to_wake_one_who_works_nights(life):
    life.chat(range(5), [9, 13, 19])
    for day in range(5, 19):
        hours = life.dice.sample([21, 22, 23, 24, 25, 26, 27], 2)
        life.chat([day], sorted([*hours, life.dice.choice([28, 28, 29])]))
    later = [at for at in life.urges if at >= life.time(12, 0)]
    assert len(later) >= 6
    assert [at for at in later if 8 <= hour_of(at) < 14] == []


def test_by_default_the_gate_alone_learns_it_and_keeps_the_usual_night_too(seed):
    life = Life(seed, profile=None, silence_gate={"daily_limit": "none", "backoff": 1})
    life.chat(range(10), [22, 25, 29])
    later = [at for at in life.urges if at >= life.time(5, 0)]
    assert len(later) >= 5
    assert all(16 <= hour_of(at) < 23 for at in later)
    life.until(10, 12)
    assert life.reading("time_sense").is_late_night is False
    foretold = life.reading("silence_gate").next_urge_not_before
    assert timedelta(0) <= life.until(11)[0] - foretold < timedelta(minutes=5)


def test_it_goes_back_to_the_day_with_them(life):
    life.chat(range(7), [22, 25, 29])
    life.chat(range(8, 20), [18, 20])
    later = [at for at in life.urges if at >= life.time(15, 0)]
    assert len(later) >= 4
    assert all(8 <= hour_of(at) < 23 for at in later)


def test_late_evenings_early_mornings_and_a_few_bad_nights_move_nothing(life):
    for day in range(14):
        hours = life.dice.sample([0, 5, 6, 12, 19, 22, 23], 3) + [3] * (day % 7 in (1, 2, 5))
        life.chat([day], sorted(hours))
        assert not (life.engine.locale.lag or life.engine.locale.sleep_lag)
    assert all(8 <= hour_of(at) < 23 for at in life.urges)


def test_one_broken_sleep_moves_nothing_that_was_learnt():
    life = Life(profile="companion")
    life.chat(range(6), [22, 25, 29])
    lag = life.engine.locale.lag
    life.chat([6], [11, 22, 25, 29])
    assert life.engine.locale.lag == lag == timedelta(hours=8)


def test_urges_come_at_no_fixed_time_or_delay_and_the_same_life_has_the_same(seed, language):
    def urges():
        life = Life(seed, language)
        for day in range(8):
            for hour in (7, 8.5, 10, 11.5, 13):
                life.until(day, hour)
                life.say()
        return life.urges

    assert len({at.time() for at in urges()}) >= 4
    assert urges() == urges()


@pytest.mark.parametrize("ending", ["turn", "snooze"])
def test_nor_at_a_fixed_time_after_a_turn_or_a_snooze(seed, ending):
    life = Life(seed)
    for day in range(8):
        life.until(day, 7)
        life.say()
        life.emit(ToolResult(True) if ending == "turn" else Snooze(life.time(day, 15)))
        life.until(day, 15)
        life.emit(TurnEnd()) if ending == "turn" else None
    assert min(at.time() for at in life.urges) >= time(15)
    assert len({at.time() for at in life.urges}) >= 4


@pytest.mark.parametrize("profile", [None, "dsh"])
def test_a_dead_channel_is_tried_ever_more_rarely_until_it_works(seed, profile):
    life, pause = Life(seed, profile=profile), random.Random(seed).uniform(0.5, 2)
    for step in range(int(30 * 24 / pause)):
        if life.until(0, step * pause):
            life.emit(UrgeUndelivered())
    assert len([at for at in life.urges if at < life.time(6, 0)]) <= 8
    assert 6 < [b - a for a, b in pairwise(life.urges)][-1].total_seconds() / DAY < 8
    life.say()
    assert life.until(31, 1)


def test_resolution_rests_while_nothing_is_unresolved(life):
    def resolution():
        return life.reading("need_tension").resolution.saturation

    life.chat(range(3), [20])
    assert resolution() == 0.5
    life.run(life.engine.ask(ChangeItems(add="the roof")))
    life.until(5)
    assert resolution() < 0.01
    life.run(life.engine.ask(ChangeItems(resolve="the roof")))
    assert resolution() < 0.01
    life.until(6)
    assert resolution() > 0.45


def test_after_travel_urges_keep_the_new_zones_hours(life):
    life.until(0, life.dice.uniform(0, 24))
    life.say()
    life.emit(Travel(zone := life.dice.choice(["America/Los_Angeles", "Pacific/Auckland"])))
    urges = life.until(5)
    assert len(urges) == 3
    assert all(str(at.tzinfo) == zone and 8 <= hour_of(at) < 23 for at in urges)


def test_a_clock_set_back_by_hours_shortens_no_manner_and_stalls_none(life):
    life.until(1, 18)
    life.say("parting")
    life.run(life.engine.wake(life.engine.now - life.dice.uniform(61, 600) * MINUTE))
    assert life.engine.now < life.time(1, 17).timestamp()
    assert life.until(2, 7.99) == []
    assert life.until(2, 23)


def test_dsh_heeds_a_request_for_quiet_but_no_parting_and_no_open_turn():
    def urges(*events):
        life = Life(profile="dsh")
        life.until(0, 9)
        for event in events:
            life.emit(event)
        return life.until(3)

    plain = urges(UserMessage("hello"))
    assert [f"{at:%H:%M}" for at in plain[:2]] == ["11:00", "15:00"]
    assert urges(UserMessage("good night")) == plain
    assert urges(UserMessage("stop messaging me")) == []
    assert urges(UserMessage("hello"), ToolResult(True)) == plain
