"""The stream of one being's readings, and the types of all that is streamed."""

import jsonschema

from tests.runtime.server.calls import HELLO, blocks, ok, path, play, refused, tell


def events(response):
    return (block for block in blocks(response) if "data" in block)


def check(http, route):
    document = ok(http.get("/openapi.json"))
    stream = document["paths"][route]["get"]["responses"]["200"]["content"]["text/event-stream"]
    schema = stream["schema"] | {"components": document["components"]}
    return jsonschema.Draft202012Validator(schema).validate


def test_a_page_follows_the_mood_from_the_present_on(http, me):
    with http.stream("GET", path(me, "/readings?topics=sense/affect_core")) as response:
        stream = events(response)
        calm = next(stream)
        ok(tell(http, "someone else", *[HELLO | {"tone": "blame"}] * 3))
        ok(tell(http, me, *[HELLO | {"tone": "praise"}] * 3))
        glad = next(stream)
    assert (glad["event"], glad["data"]["being_id"]) == ("sense/affect_core", me)
    assert glad["data"]["reading"]["valence"] > calm["data"]["reading"]["valence"]
    assert "topic" in refused(http.get(path(me, "/readings?topics=nothing")))
    assert "urge" in refused(http.get(path(me, "/readings?topics=urge")))


def test_the_document_has_a_type_for_what_each_stream_sends(http, me):
    ok(tell(http, me, HELLO))
    as_reading, as_change = check(http, "/v1/beings/{id}/readings"), check(http, "/v1/changes")
    with (
        http.stream("GET", path(me, "/readings")) as readings,
        http.stream("GET", "/v1/changes", params={"being": me}) as changes,
    ):
        play(http, me)
        as_change(next(events(changes))["data"])
        unseen = {"dlc/change", "hormone/change"}
        unseen |= {f"sense/{name}" for name in ok(http.get(path(me))).keys() - {"dlc", "hormone"}}
        stream = events(readings)
        while unseen:
            as_reading((event := next(stream))["data"])
            unseen.discard(event["event"])
