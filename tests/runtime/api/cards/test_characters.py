"""Character Cards that are dropped into the folder of cards."""

import struct
import zipfile
import zlib

import pytest

import vagus
from tests.runtime.api.cards.cards import world_in, write_card
from tests.runtime.api.cards.characters import V1, as_charx, as_json, as_png, drop, text_chunk, v2
from vagus.bus import limits
from vagus.history.audit import audit
from vagus.persistence.character_files import character_from, without_assets
from vagus.persistence.file_store import FileStore

JPEG = b"\xff\xd8\xff\xe0" + bytes(99) + b"\xff\xd9"
STALE = v2(description="Out of date.")
LOOSE = v2(tags=None, nickname=None, post_history_instructions=None, extensions={"x": [{}]})
FORMS = {
    "v2.json": as_json(v2()),
    "v3.JSON": b"\xef\xbb\xbf" + as_json(v2(3)),
    "nulls and extensions.json": as_json(LOOSE | {"name": "Old", "avatar": "none"}),
    "v2.png": as_png(text_chunk(b"Chara", v2())),
    "both.png": as_png(text_chunk(b"ccv3", v2(3)), text_chunk(b"chara", STALE)),
    "ztxt.png": as_png(text_chunk(b"chara", v2(), b"zTXt")),
    "itxt.card.png": as_png(text_chunk(b"ccv3", v2(3), b"iTXt")),
    "米拉.charx": as_charx(as_json(v2(3))),
    "risu.jpeg": JPEG + as_charx(as_json(v2(3))),
    "risu.JPG": JPEG + as_charx(as_json(v2(3))),
    "unpacked/card.json": as_json(v2(3)),
}


@pytest.mark.parametrize("name", FORMS)
async def test_every_form_plays_alike(tmp_path, caplog, name):
    drop(tmp_path, name, FORMS[name])
    async with world_in(tmp_path, user_name="Sam {{char}}").open_being() as being:
        card = being.card()
        assert (card.id, card.name) == (name.rpartition(".")[0].split("/")[0], "Mira")
        assert card.greetings == ["Come in, Sam {{char}}.", "Mind the step."]
        assert card.lore("The LAMP!") == ["It is 1871.", "Mira's lamp burns whale oil."]
        assert (
            "\n\nSpeak as Mira.\n\nDescription:\nMira keeps the lighthouse.\n\n"
            "Personality:\nDry, and fond of Sam {{char}}.\n\nScenario:\nSam {{char}} is stranded."
            "\n\nExamples of dialogue:\n<START>\nSam {{char}}: Cold?\nMira: 冷。"
        ) in being.instructions
        assert "jam" not in being.instructions
        assert being._runner.graph.tables["body"].form == "human"
    assert not caplog.records


@pytest.mark.parametrize("name", ["mira.json", "mira.png"])
async def test_v1_is_flat_and_goes_in_whole(tmp_path, name):
    card = V1 | {"description": "salt " * 20_000 + "end", "scenario": None}
    drop(tmp_path, name, as_json(card) if "json" in name else as_png(text_chunk(b"chara", card)))
    async with world_in(tmp_path).open_being() as being:
        assert card["description"] in being.instructions and "Scenario" not in being.instructions
        assert (being.card().greetings, being.card().lore("lamp")) == (["Come in, User."], [])
        with pytest.raises(vagus.InputError):
            being.card().lore(None)


async def test_a_name_and_a_description_do_in_a_picture_or_beside_a_cards_own_key(tmp_path):
    bare = {"name": "Mira", "description": "She keeps the lighthouse."}
    drop(tmp_path, "a.png", as_png(text_chunk(b"chara", bare)))
    drop(tmp_path, "b.json", as_json(bare | {"first_mes": ""}))
    async with world_in(tmp_path).open_being() as being:
        assert being.cards == ["a", "b"]


def claiming(size, data):
    """The zip, with its directory saying that the last file unpacks to `size`."""
    at = data.rindex(b"PK\x01\x02") + 24
    return data[:at] + struct.pack("<I", size) + data[at + 4 :]


def spaces():
    return b" " * (2 * limits.CARD_BYTES + 9)


REFUSED = {
    "cut.png": (lambda: FORMS["v2.png"][:-40], "cut short"),
    "empty.png": (lambda: b"", "cut short"),
    "garbled.png": (lambda: as_png((b"zTXt", b"chara\0\0xx")), "text is damaged"),
    "bomb.png": (lambda: as_png((b"zTXt", b"chara\0\0" + zlib.compress(spaces()))), "limit"),
    "photo.png": (as_png, "it is no card"),
    "photo.jpg": (lambda: JPEG, "it is no card"),
    "bomb.jpg": (lambda: JPEG + as_charx(spaces()), "larger than the limit"),
    "bomb.charx": (lambda: as_charx(spaces()), "larger than the limit"),
    "vast.charx": (lambda: claiming(4 * 10**9, as_charx(b"{}")), "unpacks to more than"),
    "liar.charx": (lambda: claiming(99, as_charx(spaces())), "damaged"),
    "bzip.charx": (lambda: as_charx(b"{}", zipfile.ZIP_BZIP2), "deflate"),
    "cut.charx": (lambda: FORMS["米拉.charx"][:-30], "cut short"),
    "package.json": (lambda: b'{"name": "x", "description": "y", "main": "z"}', "it is no card"),
    "contact.json": (lambda: as_json({"name": "Ann", "description": "Owes 40"}), "it is no card"),
    "reply.json": (lambda: as_json({"data": {"name": "Ann", "description": ""}}), "it is no card"),
    "staff.json": (lambda: as_json({"name": "Ann", "personality": "Shy"}), "it is no card"),
    "test.json": (lambda: as_json({"name": "Log in", "scenario": "A bad key"}), "it is no card"),
    "list.json": (lambda: b"[]", "it is no card"),
    "typed.json": (lambda: as_json(v2(scenario=5)), "$.data.scenario: expected text"),
    "hollow.json": (lambda: b'{"spec": "chara_card_v2"}', "$.data: expected an object"),
    "notes.txt": (lambda: b"hello", "it is no card"),
}


@pytest.mark.parametrize("name", REFUSED)
async def test_a_bad_file_is_named_with_its_cause_and_the_others_play(tmp_path, caplog, name):
    make, cause = REFUSED[name]
    drop(tmp_path, name, make())
    write_card(tmp_path)
    async with world_in(tmp_path).open_being() as being:
        assert being.cards == ["pot"] and being.card().greetings == []
    assert any(name in message and cause in message for message in caplog.messages)


@pytest.mark.parametrize("name", FORMS)
def test_bytes_with_no_name_give_the_same_card(name):
    card = without_assets(character_from(FORMS[name]))
    assert card["data"]["description"] == V1["description"] and without_assets(card) == card


@pytest.mark.parametrize("name", [n for n in REFUSED if n not in ("typed.json", "hollow.json")])
def test_bad_bytes_are_refused(name):
    with pytest.raises(vagus.InputError):
        character_from(REFUSED[name][0]())


async def test_the_journal_holds_no_lore_and_replays(tmp_path):
    entries = [{"keys": [f"key{n}"], "content": f"{n} " + "salt " * 200} for n in range(500)]
    drop(tmp_path, "mira.json", as_json(v2(entries=entries)))
    world = world_in(tmp_path)
    for _ in range(2):
        async with world.open_being() as being:
            await being.emit(vagus.UserMessage("thanks, that is lovely"))
            await world.advance(hours=25)
            assert len(being.card().lore("key499")) == 3
            setup = being._runner.graph.setup
    journal = b"".join(path.read_bytes() for path in (tmp_path / ".dsh/journal").glob("life*"))
    assert b'"mira"' in journal and b"salt" not in journal
    assert audit(FileStore(tmp_path / ".dsh"), setup).confirmed
