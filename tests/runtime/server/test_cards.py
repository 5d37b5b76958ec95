"""A card's greetings and lore, and a Character Card of a being's own."""

import base64
import io
import json
import zipfile

import png
import pytest

import vagus.blocking
from bench.serving import serving
from tests.runtime.server.calls import HELLO, SETTINGS, ok, path, play, refused, tell
from vagus.bus.errors import InputError


def character(name):
    entry = {"keys": ["orchard"], "content": "{{char}} grows pears.", "enabled": True}
    data = {
        "name": name,
        "description": "{{char}} is a baker.",
        "first_mes": "I am {{char}}.",
        "alternate_greetings": ["You again."],
        "character_book": {"entries": [entry], "scan_depth": 2},
    }
    return json.dumps({"spec": "chara_card_v2", "data": data}).encode()


def as_png(card):
    png.from_array([[0]], "L").write(picture := io.BytesIO())
    first, *rest = png.Reader(bytes=picture.getvalue()).chunks()
    text = b"tEXt", b"chara\0" + base64.b64encode(card)
    png.write_chunks(file := io.BytesIO(), [first, text, *rest])
    return file.getvalue()


def as_charx(card):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("card.json", card)
    return file.getvalue()


def name_of(http, being):
    return ok(http.get(path(being, "/card")))["name"]


@pytest.mark.parametrize("packed", [bytes, as_png, as_charx])
def test_an_uploaded_card_makes_a_being_of_it(http, me, packed):
    card = ok(http.put(path(me, "/card"), content=packed(character("Mira"))))
    assert (card["name"], card["greetings"]) == ("Mira", ["I am Mira.", "You again."])
    assert ok(http.get(path(me, "/card"))) == card
    assert "Mira is a baker." in ok(http.get(path(me, "/tools")))["instructions"]
    for text, lore in [("Your orchard?", ["Mira grows pears."]), ("Hello", [])]:
        assert ok(http.post(path(me, "/card/lore"), json={"text": text})) == {"lore": lore}
    said = {"text": "Tell me more", "chat": ["I have an orchard."]}
    assert ok(http.post(path(me, "/card/lore"), json=said))["lore"] == ["Mira grows pears."]
    ok(tell(http, me, HELLO | {"tone": "praise"}))
    assert ok(http.get(path(me, "/why/valence")))["causes"]
    assert "Mira" in http.get("/console/being", params={"id": me, "lang": "zh"}).text
    assert "Mira" not in ok(http.get(path("another", "/tools")))["instructions"]


def test_the_habitats_card_waits_while_a_being_plays_its_own(http, me):
    play(http, me, "/pet")
    shared, before = ok(http.get(path(me, "/card"))), ok(http.get(path(me)))["dlc"]
    assert "cmd_pet" in shared["commands"]
    ok(http.put(path(me, "/card"), content=character("Mira")))
    assert "no card 'ember'" in refused(http.get(path(me, "/card?card=ember")), 404)
    assert ok(http.patch(path(me), json={"language": "en"})) == {"language": "en"}
    assert name_of(http, me) == "Mira"
    assert http.delete(path(me, "/card")).status_code == 204
    assert ok(http.get(path(me, "/card"))) == shared
    trust = [
        s["ember"]["ember"]["channels"]["trust"] for s in (before, ok(http.get(path(me)))["dlc"])
    ]
    assert trust[0] == trust[1] != 10
    export = zipfile.ZipFile(io.BytesIO(http.get(path(me, "/export")).content))
    assert not any(b"baker" in export.read(name) for name in export.namelist() if "cards/" in name)


@pytest.mark.parametrize(
    "data",
    [b"", b"{", b'{"name": "a record"}', as_png(b"{}"), as_png(character("Mira"))[:60], b"PK\3\4"],
    ids=range(6),
)
def test_what_is_no_card_is_refused_and_makes_nobody(http, me, data):
    assert refused(http.put(path(me, "/card"), content=data))
    assert http.delete(path(me, "/card")).status_code == 204
    refused(http.get(path(me)), 404)


def test_a_card_reaches_other_workers_and_travels_with_its_being(habitat_url):
    with (
        serving("--habitat", habitat_url, settings=SETTINGS) as server,
        vagus.blocking.open_habitat(habitat_url) as other,
    ):
        http = server.http
        for name in ("Mira", "Nell"):
            other.set_card("a", character(name))
            assert name_of(http, "a") == name
        other.set_card("b", character("Odo"))
        export = other.export("b")
        assert http.put(path("c", "/export"), content=export).status_code == 204
        assert (name_of(http, "c"), other.settings("c")) == ("Odo", {})
        other.erase("c")
        ok(tell(http, "c", HELLO))
        assert name_of(http, "c") == name_of(http, "nobody")
        with pytest.raises(InputError, match="bytes"):
            other.set_card("a", "mira.png")
        assert refused(http.patch(path("c"), json={"Card": "0"}))
