"""How long a writer says that they will be away. The examples are model-written."""

import pytest

from vagus.actors.hormone.tone import read_message
from vagus.bus.messages import Absence

MONDAY, FRIDAY, SUNDAY = 0, 4, 6
AWAY = {
    "Off to Lisbon for ten days": Absence(10),
    "off to lisbon for 10 days!! any tips?": Absence(10),
    "I'm going to Japan for two weeks, see you": Absence(14),
    "We're flying to Rome tomorrow for a week.": Absence(8),
    "Just so you know I'll be away for a couple of weeks": Absence(14),
    "I'm on holiday for the next three weeks": Absence(21),
    "Going camping for a few days": Absence(3),
    "I'm going on a two-week vacation": Absence(14),
    "I'll be in Paris for a fortnight": Absence(14),
    "I won't be around for about a month": Absence(30),
    "Visiting my parents for five days": Absence(5),
    "I'm taking two weeks off": Absence(14),
    "Leaving for Spain. Back in 12 days!": Absence(12),
    "see you in two weeks": Absence(14),
    "Heading to Oslo on Friday for four nights": Absence(4, FRIDAY),
    "I'm off to Crete next week for ten days": Absence(10, MONDAY),
    "Off to the coast until Friday": Absence(0, FRIDAY),
    "I'm going away for the weekend": Absence(0, SUNDAY),
    "我要去里斯本玩十天": Absence(10),
    "去里斯本十天，回来再聊": Absence(10),
    "我明天出差一周": Absence(8),
    "我要回老家半个月": Absence(15),
    "接下来两周我都不在": Absence(14),
    "我下周去日本旅游十二天": Absence(12, MONDAY),
    "休假5天": Absence(5),
    "两个星期后见": Absence(14),
    "我周五回来": Absence(0, FRIDAY),
    "I'm back!": Absence(),
    "我回来啦": Absence(),
}
STAYING = [
    "I was in Lisbon for ten days",
    "I've been away for two weeks",
    "My sister is off to Lisbon for ten days",
    "Are you going away for a week?",
    "If I'm away for ten days, will the basil die?",
    "I'm off to Lisbon for ten days in August",
    "I wish I could go away for a month",
    "I'm going to run for thirty days",
    "I'm in pain for three days after each session",
    "Off to bed, I have had this cough for three days",
    "The server is going offline for two days",
    "Turn the flag off for two weeks",
    "Leave the cache for 7 days",
    "Leave logs on disk for 30 days",
    'Set my status to "away for ten days"',
    "Plan a trip to Lisbon for ten days",
    "Back on Monday I asked for a table",
    "back in ten minutes",
    "我去了里斯本十天",
    "他要出差一周",
    "如果我出差一周，猫怎么办",
    "去掉三天前的日志",
    "去数据库查三天的数据",
]


def absence(text):
    return read_message(text, absences=True).absence


@pytest.mark.parametrize("text", AWAY)
def test_an_absence_has_its_length(text):
    assert absence(text) == AWAY[text]


def test_the_past_a_wish_and_other_peoples_trips_are_none():
    assert [text for text in STAYING if absence(text)] == []


def test_a_length_replaces_a_hint_at_quiet_but_no_request_for_it():
    assert read_message("I'll be away for a week", absences=True).leave is None
    assert read_message("Away for a week. Don't message me.", absences=True).leave == "quiet"
