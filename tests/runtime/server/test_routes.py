import io
import zipfile

import pytest

import vagus
from tests.runtime.server.calls import FAILURES, HELLO, heard, ok, path, play, refused, tell
from vagus.bus.vocabulary import EVENTS


def test_a_turns_start_is_one_round_trip(http, me):
    assert "id: there is no being" in refused(http.get(path(me)), 404)
    assert ok(tell(http, me, *FAILURES)) == {"line": ""}
    assert ok(tell(http, me, HELLO, prompt=True))["line"].startswith("Reply briefly")
    status = ok(http.get(path(me)))
    assert status["hormone"]["cortisol"] > 0.75
    assert status["dlc"]["ember"]["ember"]["channels"]["trust"] == 10


def test_the_line_is_for_the_session_that_the_events_name(http, me):
    ok(tell(http, me, *FAILURES))
    lines = [ok(tell(http, me, HELLO | {"session": s}, prompt=True))["line"] for s in "aab"]
    assert ["briefly" in line for line in lines] == [True, False, True]


def test_a_whole_line_tells_the_state_each_time(http, me):
    ok(tell(http, me, *FAILURES))
    assert all("briefly" in ok(tell(http, me, HELLO, whole=True))["line"] for _ in range(2))


def test_a_being_under_dsh_has_tagged_lines(http, me):
    ok(http.patch(path(me), json={"profile": "dsh"}))
    line = ok(tell(http, me, *FAILURES, HELLO, prompt=True))["line"]
    assert line.startswith("[hormone] cortisol")


def test_a_loop_gets_a_nudge_and_advice(http, me):
    failure = {"type": "tool_result", "ok": False, "name": "make", "arguments": {}, "result": "no"}
    assert "approach" in ok(tell(http, me, *[failure] * 6, nudge=True))["line"]
    assert ok(http.get(path(me, "/advice")))["stuck"]
    assert not ok(http.get(path(me, "/advice"), params={"session": "other"}))["stuck"]


def test_a_key_makes_a_repeat_change_nothing(http, me):
    ok(tell(http, me, *FAILURES))
    keyed = {"headers": {"Idempotency-Key": "message-1"}}
    first, second = (ok(tell(http, me, HELLO, prompt=True, **keyed)) for _ in range(2))
    assert first == second and first["line"] and heard(http, me) == 1
    assert play(http, me, "/pet", **keyed) == play(http, me, "/pet", **keyed)


def test_a_key_that_comes_again_with_another_body_is_a_422(http, me):
    keyed = {"headers": {"Idempotency-Key": "message-1"}}
    ok(tell(http, me, HELLO, **keyed))
    for events, more in [([HELLO | {"text": "bye"}], {}), ([HELLO], {"prompt": True}), ([], {})]:
        assert "key" in refused(tell(http, me, *events, **more, **keyed), 422).lower()
    respelled = '{ "events": [{"text": "hello", "type": "user_message"}], "prompt": false }'
    ok(http.post(path(me, "/events"), content=respelled, **keyed))
    assert heard(http, me) == 1
    play(http, me, "/pet", **keyed)
    refused(http.post(path(me, "/tools/dlc_execute"), json={"command": "/feed"}, **keyed), 422)


def test_an_event_may_have_a_key_of_its_own(http, me):
    ok(tell(http, me, HELLO | {"key": 1}, HELLO | {"key": "2"}))
    ok(tell(http, me, HELLO | {"key": "1"}, HELLO, HELLO | {"key": 2}, HELLO | {"key": 3}))
    assert heard(http, me) == 4


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"events": [HELLO, {"type": "usage", "tokens": -1}]}, "events[1]: Usage: tokens"),
        ({"events": [HELLO, HELLO | {"txet": ""}]}, "txet"),
        ({"events": [HELLO, {"type": "call"}]}, "events[1]: unknown type"),
        ({"events": [HELLO | {"key": ""}]}, "events[0]: key"),
        ({"events": [HELLO], "promt": True}, "promt"),
        ({"events": [HELLO], "prompt": "yes"}, "prompt"),
        ({"events": [HELLO], "session": "\n"}, "session"),
        ({"events": [HELLO] * 1_001}, "events"),
    ],
    ids=range(8),
)
def test_a_bad_request_names_its_field_and_stores_nothing(http, me, body, named):
    assert named in refused(http.post(path(me, "/events"), json=body))
    assert http.get(path(me)).status_code == 404


@pytest.mark.parametrize("body", [b"{", b"\xff", b"[]", b"[" * 10**5, b'{"a": NaN}'], ids=range(5))
def test_a_body_that_is_no_json_object_is_refused(http, me, body):
    assert "the body" in refused(http.patch(path(me), content=body))


def test_a_body_may_come_from_a_file_saved_on_windows(http, me):
    ok(http.post(path(me, "/events"), content='\ufeff{"events":\r\n[{"type": "User_Message"}]}'))
    assert heard(http, me) == 1


def test_a_message_that_was_cut_within_an_emoji_counts(http, me):
    body = '{"events": [{"type": "user_message", "text": "so good \\ud83d"}]}'
    ok(http.post(path(me, "/events"), content=body))
    assert heard(http, me) == 1


def test_an_id_is_any_printable_text(http):
    ids = sorted(["odd:a/b", "odd:a%2Fb", "odd:50%", "odd:a b+c?d#e", "odd:小明", "odd://x/tools/"])
    for count, one in enumerate(ids, 1):
        ok(tell(http, one, *[HELLO] * count))
    assert [heard(http, one) for one in ids] == [1, 2, 3, 4, 5, 6]
    first = ok(http.get("/v1/beings", params={"prefix": "odd:", "limit": 3}))
    rest = ok(http.get("/v1/beings", params={"prefix": "odd:", "limit": 3, "after": first["next"]}))
    assert (first["ids"] + rest["ids"], rest["next"]) == (ids, None)
    for wrong in ("%FF", "%00", "x" * 201, ""):
        assert "id" in refused(http.get(f"/v1/beings/{wrong}/tools"))


@pytest.mark.parametrize(
    "id", ["abc///", "abc/", "/", "///", "/abc", "a/..", "-", " ", "%2E", "..."]
)
def test_every_id_can_be_read_and_erased(http, id):
    ok(tell(http, id, HELLO))
    ok(http.get(path(id)))
    assert http.delete(path(id)).status_code == 204
    assert id not in ok(http.get("/v1/beings"))["ids"]


@pytest.mark.parametrize("id", [".", "..", "a/b+c d"])
def test_an_id_that_clients_take_out_of_a_path_can_go_in_the_query(http, id):
    named = {"params": {"id": id}}
    ok(http.post("/v1/beings/-/events", json={"events": [HELLO]}, **named))
    assert id in ok(http.get("/v1/beings"))["ids"]
    ok(http.get("/v1/beings/-", **named))
    assert http.delete("/v1/beings/-", **named).status_code == 204
    assert id not in ok(http.get("/v1/beings"))["ids"]


def test_a_deletion_whose_last_name_fell_out_erases_nobody(http, me):
    ok(tell(http, me, HELLO))
    assert "slash" in refused(http.delete(path(me, "/")))  # what fetch makes of /speakers/..
    ok(http.get(path(me)))


def test_settings_are_patched_and_shape_the_tools(http, me):
    assert ok(http.patch(path(me), json={"language": "zh"})) == {"language": "zh"}
    assert "表达方式" in ok(http.get(path(me, "/tools")))["instructions"]
    assert ok(http.patch(path(me), json={"language": None, "disabled": ["body"]})) == {
        "disabled": ["body"]
    }
    names = [tool["name"] for tool in ok(http.get(path(me, "/tools")))["tools"]]
    assert "sense_face" in names and "sense_body" not in names
    assert "timezone" in refused(http.patch(path(me), json={"timezone": "Mars"}))
    assert "state_dir" in refused(http.patch(path(me), json={"state_dir": "."}))


def test_a_tools_result_is_the_answer(http, me):
    assert "Cortisol 0.20" in ok(http.post(path(me, "/tools/sense_summary")))
    assert play(http, me)["state_diff"]
    assert "sense_summary" in refused(http.post(path(me, "/tools/sense_sumary")), 404)
    assert "command" in refused(http.post(path(me, "/tools/dlc_execute"), json={}))


def test_why_and_the_avatar_follow_the_events(http, me):
    ok(tell(http, me, *[HELLO | {"tone": "praise"}] * 4))
    assert "praise" in [c["cause"] for c in ok(http.get(path(me, "/why/valence")))["causes"]]
    for at in ("soon", "0001-01-01T00:00+09:00"):
        assert refused(http.get(path(me, "/why/valence"), params={"at": at})).startswith("at")
    weights = ok(http.get(path(me, "/avatar")))
    assert weights == pytest.approx(vagus.avatar(ok(http.get(path(me)))), abs=0.02)
    assert weights["happy"] > weights["sad"] == 0


def test_a_being_is_exported_imported_and_erased(http, me):
    refused(http.get(path(me, "/export")), 404)
    ok(tell(http, me, HELLO, HELLO))
    export = http.get(path(me, "/export"))
    assert zipfile.ZipFile(io.BytesIO(export.content)).testzip() is None
    assert http.delete(path(me)).status_code == 204
    assert "zip" in refused(http.put(path(me, "/export"), content=b"no"))
    refused(http.get(path(me)), 404)
    assert http.put(path(me, "/export"), content=export.content).status_code == 204
    assert heard(http, me) == 2


def test_the_document_lists_every_kind_of_event(http):
    schemas = ok(http.get("/openapi.json"))["components"]["schemas"]
    listed = schemas["Events"]["properties"]["events"]["items"]["oneOf"]
    kinds = [schemas[one["$ref"].rpartition("/")[2]]["properties"]["type"] for one in listed]
    assert [kind["enum"] for kind in kinds] == [[name] for name in EVENTS]


def test_what_is_no_route_gets_json_too(http):
    assert refused(http.get("/v2"), 404) and refused(http.put("/v1/beings"), 405)
    assert "limit" in refused(http.get("/v1/beings?limit=0"))
    assert "wait" in refused(http.post("/v1/urges/take", json={"wait": -1}))
    assert "topic" in refused(http.get("/v1/changes?topics=nothing"))
