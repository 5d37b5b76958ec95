"""`--clock manual`, as a game drives it."""

import json
import time

import pytest

from bench.serving import serving
from tests.runtime.server.calls import HELLO, blocks, ok, path, refused, tell
from tests.support import refusal, vagus
from vagus import Config, blocking

NOON = 1_772_449_200  # 2026-03-02 12:00 in Paris
SETTINGS = 'profile = "companion"\ntimezone = "Europe/Paris"\n'


@pytest.fixture(scope="module")
def game():
    with serving("--clock", "manual", settings=SETTINGS) as server:
        yield server.http
        assert "Traceback" not in server.log


def put(http, body):
    return ok(http.put("/v1/clock", json=body))


def valence(http, being):
    return ok(http.get(path(being)))["affect_core"]["valence"]


@pytest.mark.parametrize(
    "body",
    [
        {"now": NOON},
        {"Time": float(NOON)},
        {"at": "2026-03-02T12:00:00"},  # Godot's
        {"now": "2026-03-02T11:00:00.0000000Z"},  # C#'s
        {"now": "2 March 2026 9:00", "advance": "2h 60m"},
        {"now": "", "advance": NOON, "rate": 0.0, "paused": False},  # all that Unity's class has
        {"seconds": NOON},
        NOON,
    ],
    ids=range(8),
)
def test_a_time_may_be_spelled_as_the_engines_do(game, body):
    put(game, {"now": 0, "rate": 1, "paused": True})
    shown = put(game, body)
    assert shown == {"now": NOON, "at": "2026-03-02T12:00:00+01:00", "rate": 1, "paused": True}
    assert put(game, shown) == shown == ok(game.get("/v1/clock"))


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"now": NOON * 1000}, "milliseconds"),
        ({"now": "1247-05-01"}, "1970"),
        ({"now": "03/04/2026"}, "ambiguous"),
        ({"now": 1, "time": 2}, "second time"),
        ({"advance": -1}, "advance"),
        ({"advance": "soon"}, "advance"),
        ({"rate": -1}, "rate"),
        ({"now": True}, "now"),
        ({"nwo": 1}, "nwo"),
    ],
    ids=range(9),
)
def test_a_wrong_body_moves_nothing(game, body, named):
    before = put(game, {"now": NOON, "paused": True})
    assert named in refused(game.put("/v1/clock", json=body))
    assert put(game, {}) == before


def test_it_runs_at_a_rate_until_it_is_paused(game):
    assert not put(game, {"now": NOON, "timeScale": 3_600})["paused"]
    time.sleep(0.05)
    stopped = put(game, {"rate": 0})
    assert stopped["now"] >= NOON + 180 and stopped == ok(game.get("/v1/clock"))
    assert put(game, {"paused": False})["rate"] == 3_600


def test_beings_live_by_it_and_a_saved_game_loads(game, me):
    put(game, {"now": NOON, "paused": True})
    ok(tell(game, me, *[HELLO | {"tone": "praise"}] * 4))
    saved, glad = game.get(path(me, "/export")).content, valence(game, me)
    with game.stream("GET", path(me, "/readings?topics=sense/affect_core")) as stream:
        moods = (block["data"]["reading"]["valence"] for block in blocks(stream) if "data" in block)
        assert next(moods) == glad
        put(game, {"advance": "3 days"})
        assert next(moods) < glad
    (urge,) = ok(game.post("/v1/urges/take", json={"being": me, "wait": 30}))["urges"]
    assert urge["at"].startswith("2026-03-05T1")
    put(game, {"now": NOON})
    assert game.put(path(me, "/export"), content=saved).status_code == 204
    assert valence(game, me) == glad


def test_a_being_that_was_made_before_the_clock_was_set_back_lives_on(game, me):
    put(game, {"now": NOON, "paused": True})
    ok(game.patch(path(me), json={"language": "en"}))
    put(game, {"now": "2001-01-01 12:00"})
    ok(tell(game, me, *[HELLO | {"tone": "praise"}] * 4))
    glad = valence(game, me)
    put(game, {"advance": "3 days"})
    assert valence(game, me) < glad


def test_a_wait_can_be_for_one_beings_urge(game):
    put(game, {"now": NOON + 400 * 86_400, "paused": True})
    for being in ("one", "other"):
        ok(tell(game, being, HELLO))
    put(game, {"advance": "3d"})
    for being, expected in [("nobody", []), ("one", ["one"]), ("one", []), ("other", ["other"])]:
        urges = ok(game.post("/v1/urges/take", json={"being": being, "wait": 0.05}))["urges"]
        assert [urge["being_id"] for urge in urges] == expected


def test_no_time_passes_while_the_server_is_off(habitat_url):
    with serving("--clock", "manual", "--habitat", habitat_url) as server:
        assert ok(server.http.get("/v1/clock"))["paused"]
        put(server.http, {"now": NOON})
        server.process.kill()
        server.process.wait()
        server.start()
        assert ok(server.http.get("/v1/clock"))["now"] == NOON
        assert ok(server.http.get("/v1/beings"))["ids"] == []


def test_the_real_clock_cannot_be_set(http, tmp_path):
    assert "--clock manual" in refused(http.put("/v1/clock", json={"now": NOON}), 409)
    assert "--workers" in refusal(vagus("serve", "--clock", "manual", "--workers", 2, cwd=tmp_path))


def test_commands_go_by_it_until_a_worker_has_the_real_clock(habitat_url, tmp_path):
    def mood():
        done = vagus("status", "--json", "--habitat", habitat_url, "--being", "a", cwd=tmp_path)
        return json.loads(done.stdout)["affect_core"]

    with serving("--clock", "manual", "--habitat", habitat_url, settings=SETTINGS) as server:
        put(server.http, {"now": "2001-01-01 12:00"})
        ok(tell(server.http, "a", *[HELLO | {"tone": "praise"}] * 4))
        assert mood()["valence"] == valence(server.http, "a") > 0.2
        assert mood()["scanned_at"].startswith("2001-01-01T12:00")
    with blocking.open_habitat(habitat_url, config=Config()):
        assert not mood()["scanned_at"].startswith("2001")
