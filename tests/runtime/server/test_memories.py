"""A being's memory over HTTP, and forgetting a speaker."""

import pytest

from tests.runtime.server.calls import HELLO, ok, path, play, refused, tell


def record(http, being, content, headers=None, **more):
    return http.post(path(being, "/memories"), json={"content": content, **more}, headers=headers)


def found(http, being, **query):
    memories = ok(http.get(path(being, "/memories"), params=query))["memories"]
    return [entry["content"] for entry in memories]


def test_a_cards_memory_is_named_in_the_query(http, me):
    play(http, me, "/confide I hid the key")
    asked = {"card": "ember", "query": "Told"}
    (entry,) = ok(http.get(path(me, "/memories"), params=asked))["memories"]
    assert ok(http.get(path(me, "/memories")))["memories"] == []
    assert "no memory" in refused(http.delete(path(me, f"/memories/{entry['id']}")), 404)
    assert "card" in refused(http.get(path(me, "/memories?card=nobody")), 404)
    assert http.delete(path(me, f"/memories/{entry['id']}?card=ember")).status_code == 204
    assert ok(http.get(path(me, "/memories"), params=asked))["memories"] == []


def test_a_memory_is_recorded_found_and_removed(http, me):
    assert found(http, me) == []
    dog = ok(record(http, me, "Biscuit died", speaker="ann", role="user"))
    ok(record(http, me, "The roof leaks", speaker="bob"))
    assert found(http, me, query="biscuit") == found(http, me, speaker="ann") == ["Biscuit died"]
    assert len(found(http, me, start="2020-01-01")) == 2 and len(found(http, me, limit=1)) == 1
    assert found(http, me, end="2020-01-01") == []
    assert http.delete(path(me, f"/memories/{dog['id']}")).status_code == 204
    assert found(http, me) == ["The roof leaks"]
    assert "no memory" in refused(http.delete(path(me, f"/memories/{dog['id']}")), 404)


def test_a_retry_records_once_and_a_second_yes_is_kept(http, me):
    keyed = {"Idempotency-Key": "m1"}
    assert ok(record(http, me, "yes", keyed)) == ok(record(http, me, "yes", keyed))
    refused(record(http, me, "no", keyed), 422)
    ok(record(http, me, "yes"))
    assert found(http, me) == ["yes", "yes"]


def test_a_late_retry_does_not_bring_back_what_was_removed(http, me):
    entry = ok(record(http, me, "a secret", key="m1"))
    assert http.delete(path(me, f"/memories/{entry['id']}")).status_code == 204
    assert ok(record(http, me, "a secret", key="m1"))["id"] == entry["id"]
    assert found(http, me) == []


def test_a_wrong_request_names_its_field_and_makes_nobody(http, me):
    assert "speakr" in refused(record(http, me, "a secret", speakr="ann"))
    assert "start" in refused(http.get(path(me, "/memories?start=soon")))
    refused(http.delete(path(me, "/memories/none")), 404)
    assert http.delete(path(me, "/speakers/ann")).status_code == 204
    refused(http.get(path(me)), 404)


@pytest.mark.parametrize(
    ("speaker", "spelled"),
    [("ann", "ann"), ("guild/42%", "guild%2F42%25"), ("..", "-?speaker=.."), (None, "-?speaker=")],
    ids=range(4),
)
def test_a_speaker_is_forgotten_and_nobody_else(http, me, speaker, spelled):
    for who, content in [("ann-marie", "I like pears"), (speaker, "I like figs")]:
        ok(tell(http, me, HELLO | {"speaker": who}))
        ok(record(http, me, content, speaker=who, role="user"))
    assert http.delete(path(me, f"/speakers/{spelled}")).status_code == 204
    assert found(http, me) == ["I like pears"]
