"""A writer's feeling, from each source, as the actors and the journal get it."""

import pytest

import vagus
import vagus.blocking
from vagus import InputError, UserMessage
from vagus.bus import vocabulary

NOON = 1_780_315_207.0
GRIEF, GENTLE = "My mum died this morning.", "GENTLY"


def open_being(folder, judge=None):
    config = vagus.Config(timezone="UTC", tone_of=judge, prompt={"phrases": {"distress": GENTLE}})
    return vagus.blocking.open_being(folder, config=config, clock=lambda: NOON)


def broken(text):
    raise RuntimeError


@pytest.mark.parametrize(
    ("message", "judge", "gentle"),
    [
        (UserMessage(GRIEF), None, True),
        (UserMessage(GRIEF, tone="praise"), None, True),
        (UserMessage(GRIEF, feeling="neutral"), None, False),
        (UserMessage(GRIEF, addressed=False), None, False),
        (UserMessage("", feeling="distress"), None, True),
        (UserMessage("hm"), lambda text: "distress", True),
        (UserMessage("hm"), lambda text: ("praise", "distress"), True),
        (UserMessage("hm", feeling="joy"), lambda text: "distress", False),
        (UserMessage(GRIEF), lambda text: None, True),
        (UserMessage(GRIEF), lambda text: (None, None), False),
        (UserMessage(GRIEF), broken, True),
    ],
)
def test_the_host_wins_over_its_judge_and_that_over_the_reader(tmp_path, message, judge, gentle):
    with open_being(tmp_path, judge) as being:
        being.emit(message)
        assert (GENTLE in being.prompt_line()) is gentle


def test_the_journal_keeps_the_feeling_and_not_the_words(tmp_path):
    with open_being(tmp_path) as being:
        being.emit(UserMessage(GRIEF))
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*.jsonl"))
    assert b'"feeling":"distress"' in stored
    assert b"mum" not in stored


@pytest.mark.parametrize("feeling", ["sad", "", 1, ["joy"]])
def test_an_unknown_feeling_is_refused(feeling):
    with pytest.raises(InputError, match="feeling must be distress, joy or neutral"):
        UserMessage("hi", feeling=feeling)


def test_a_scenario_line_gives_a_feeling_or_a_wish_for_detail():
    line = {"type": "user_message", "feeling": "Distress", "wants_detail": True}
    action = vocabulary.decode(line)
    assert (action.feeling, action.wants_detail) == ("distress", True)
