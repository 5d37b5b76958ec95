import json
import os

import msgspec
import pytest

from tests.actors.dlc.tables import write_card
from vagus.bus import limits
from vagus.bus.errors import CardError
from vagus.persistence.card_files import CardSource, find_cards, read_card, stamp_of

FILES = {
    "card.json": {"id": "cat"},
    "engine/entities.json": {"z": {}, "a": {}},
    "narratives/templates/pet.json": {"STIMULATE": {"1": "喵"}},
}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and named pipes")


def test_only_the_cards_own_files_are_read(tmp_path):
    others = {"state/e.json": "{", "engine/notes.json": "{", "narratives/._pet.json": "{"}
    source = read_card(write_card(tmp_path, FILES | others))
    assert source == CardSource(str(tmp_path), FILES)
    assert msgspec.json.decode(msgspec.json.encode(source), type=CardSource) == source


def test_a_single_file_reads_as_the_folder_does(tmp_path):
    configs = {name[:-5].replace("/", "__"): FILES[name] for name in list(FILES)[1:]}
    write_card(tmp_path, {"cat.dlc.json": {"card": FILES["card.json"], "configs": configs}})
    assert read_card(tmp_path / "cat.dlc.json").files == FILES
    write_card(tmp_path, {"cat.dlc.json": []})
    with pytest.raises(CardError, match='"card" and "configs"'):
        read_card(tmp_path / "cat.dlc.json")


def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path):
    saved = {k: "\ufeff" + json.dumps(v, indent=1).replace("\n", "\r\n") for k, v in FILES.items()}
    assert read_card(write_card(tmp_path, saved)).files == FILES


def test_every_broken_file_is_reported(tmp_path):
    write_card(tmp_path, FILES | {"engine/entities.json": '{\n"a": {},\n}'})
    (tmp_path / "narratives/templates/pet.json").write_bytes('"喵"'.encode("gbk"))
    with pytest.raises(CardError) as caught:
        read_card(tmp_path)
    assert "engine/entities.json: line " in str(caught.value)
    assert "narratives/templates/pet.json: line 1: not UTF-8" in str(caught.value)


def naming(path):
    return {"card.json": {"id": "cat", "modules": {"engine": {"entities": path}}}}


def test_a_module_may_name_another_file(tmp_path):
    write_card(tmp_path, naming(".\\data\\e.json") | {"data/e.json": {}})
    assert list(read_card(tmp_path).files) == ["card.json", "data/e.json"]


@pytest.mark.parametrize("path", ["../e.json", "a/../../e", "/e", "C:\\e", "state/e.json", "\0", 5])
def test_but_none_outside_the_card(tmp_path, path):
    with pytest.raises(CardError, match=r"card\.json: \$\.modules\.engine\.entities"):
        read_card(write_card(tmp_path, naming(path)))


@posix_only
@pytest.mark.parametrize("link", ["engine", "engine/entities.json", "narratives", "card.json"])
def test_no_link_is_followed_out_of_the_card(tmp_path, link):
    outside, card = write_card(tmp_path / "outside", FILES), tmp_path / "card"
    write_card(card, {name: value for name, value in FILES.items() if not name.startswith(link)})
    (card / link).parent.mkdir(exist_ok=True)
    (card / link).symlink_to(outside / link)
    with pytest.raises(CardError, match="leads outside the card"):
        read_card(card)


@posix_only
def test_the_card_itself_may_be_a_link_but_no_file_a_pipe(tmp_path):
    (tmp_path / "link").symlink_to(write_card(tmp_path / "card", FILES))
    assert read_card(tmp_path / "link").files == FILES
    os.mkfifo(tmp_path / "card/engine/modifiers.json")
    with pytest.raises(CardError, match="not a regular file"):
        read_card(tmp_path / "card")


def test_the_size_limit_is_for_the_whole_card(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CARD_BYTES", 50)
    with pytest.raises(CardError, match="larger than the limit of 50 bytes"):
        read_card(write_card(tmp_path, FILES))


def test_find_cards(tmp_path):
    names = ["b/card.json", "a.dlc.json", "c/notes.json", ".trash/card.json", "d.txt"]
    write_card(tmp_path, dict.fromkeys(names, "{}"))
    assert find_cards(tmp_path) == [tmp_path / "a.dlc.json", tmp_path / "b"]
    assert find_cards(tmp_path / "b") == [tmp_path / "b"]
    assert find_cards(tmp_path / "absent") == []
    with pytest.raises(CardError, match="no such file"):
        read_card(tmp_path / "absent")


def test_the_stamp_follows_edits_but_not_stored_data(tmp_path):
    stamp = stamp_of(write_card(tmp_path, FILES))
    assert stamp_of(write_card(tmp_path, {"state/e.json": {}, "MEMORY/m.json": {}})) == stamp
    stamps = [stamp, stamp_of(write_card(tmp_path, {"engine/entities.json": {}}))]
    stamps.append(stamp_of(write_card(tmp_path, {"narratives/new.json": {}})))
    assert len(set(stamps)) == 3
