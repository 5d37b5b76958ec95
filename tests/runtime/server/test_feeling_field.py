"""A writer's feeling over HTTP."""

from tests.runtime.server.calls import HELLO, refused, tell


def test_a_message_may_come_with_its_writers_feeling(http, me):
    assert "gently" in tell(http, me, HELLO | {"feeling": "distress"}, prompt=True).text


def test_an_unknown_feeling_is_refused(http, me):
    assert "feeling" in str(refused(tell(http, me, HELLO | {"feeling": "sad"})))
