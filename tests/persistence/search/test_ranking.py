import json
import random
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vagus.persistence.logs import Logs
from vagus.persistence.search.index import index_of
from vagus.persistence.search.ranking import Search, ranked
from vagus.persistence.search.weight import Mood, Weigher
from vagus.persistence.store import MemoryStore

NOW = 1_767_600_000.0
WRITERS = (lambda entry: json.dumps(entry, ensure_ascii=False), json.dumps)
FRAME = {"ts": NOW, "hash": "bad2023face5", "role": "user", "salience": 0.5}
FRAME["feeling"] = {"valence": 0.05, "arousal": 0.35}
PAIRS = {
    "Who is HAPPY?": "Such happiness",
    "what did I hope for": "I am hoping so",
    "Does she cry?": "He cries\nFlies too",
    "a fly": "He cries\nFlies too",
    "Tell me about the cat": "“Cats”, she said",
    "my iphone": "我的iPhone坏了",
    "How did you feel?": "a good feeling",
    "Who is the user?": "Users complain",
    "in 2023": "It was 2023.",
    "Was it bad?": "Bad news",
    "who are you": "You are here",
    "我的猫叫什么名字？": "我养了一只猫，它叫小白",
    "上次去哪里旅行": "下个月想去云南旅行",
    "Как зовут мою собаку?": "СОБАКА любит гулять",
    "Где кот?": "«Кота» нет",
    "наша елка": "Купили ёлку",
    "Πού είναι ο σκύλος;": "Ο σκύλος τρώει",
    "STRASSE": "İİ Die Straße",
    "ラーメンが好きですか": "昨日ラーメンを食べた",
    "고양이는 어디": "고양이가 잔다",
    "แมวชื่ออะไร": "ฉันมีแมวสองตัว",
    "किताबें कहाँ": "मेरी किताब",
    "🎂": "for you 🎂!",
}
OTHERS = ["Education matters", "который час", "今天下雨", "A catalogue", "12023 steps"]


def search(lines, query, limit=10, speaker=None):
    store = MemoryStore()
    store.write(
        "memory/chatlog/2026-01-05.jsonl", "\n".join(lines).encode(errors="surrogateescape")
    )
    weigher = Weigher(NOW, Mood(0.05, 0.35), 14)
    sought = Search(query, speaker and {speaker}, limit, weigher, 0.3, date(2026, 1, 5))
    with index_of(Logs(store, store), "memory/chatlog", "english") as index:
        return [entry["content"] for entry in ranked(index, sought)]


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("query", PAIRS)
def test_a_sentence_finds_its_entry_in_any_language_and_spelling(query, write):
    texts = [*dict.fromkeys(PAIRS.values()), *OTHERS]
    found = search([write(FRAME | {"content": text}) for text in texts], query)
    assert found[:1] == [PAIRS[query]]
    assert not set(found) & set(OTHERS)


@pytest.mark.parametrize("query", ["content role hash salience", "5", "face", "?!", "orchard"])
def test_only_what_was_said_is_searched(query):
    assert search([json.dumps(FRAME | {"content": "hello", "topic": "orchard"})], query) == []


CHANGES = st.lists(st.tuples(st.sampled_from("++-~"), st.integers(0, 2), st.integers(0, 5)))


@settings(max_examples=200)
@given(CHANGES)
def test_a_kept_index_follows_every_change_of_the_files(changes):
    """Lines are added, removed, or swapped for others of the same length, as another worker may."""
    store, days = MemoryStore(), [[], [], []]
    for number, (change, day, place) in enumerate(changes):
        if change != "+":
            del days[day][place : place + 1]
        if change == "+" or (change == "~" and not any(days[day + 1 :])):
            days[day].append(f"tea {number:04}")
        path = f"memory/chatlog/2026-01-0{day + 1}.jsonl"
        store.write(path, "".join(json.dumps({"content": t}) + "\n" for t in days[day]).encode())
        if not days[day]:
            store.delete(path)
        with index_of(Logs(store, store), "memory/chatlog", "english") as index:
            found = [index.rows[n].entry()["content"] for n in index.with_stem("tea")]
        assert found == [text for texts in days for text in texts]


@pytest.mark.parametrize("query", [None, "kept"])
def test_damage_costs_no_other_entry(query, caplog):
    lines = ['\ufeff{"content": "kept 1", "ts": "2026-01-05T08:00:00"}\r', "", "\udcff kept"]
    lines += ['["kept"]', '{"content": "KEPT 2", "ts": {}, "feeling": {"valence": 1e99}}', '{"kept']
    assert search(lines, query) == ["kept 1", "KEPT 2"]
    assert caplog.text.count("damaged line") == 1


@pytest.fixture(scope="module")
def large():
    """20,000 entries in which each of ten words is common, after a few old ones that are not."""
    dice = random.Random(1)
    common = ["garden", "rain", "tea", "work", "train", "book", "music", "lunch", "walk", "film"]
    old = [("garden orchid", 0), ("tea walk film lunch", 0), ("the funeral", 1), ("plum jam", 0.9)]
    later = [(" ".join(dice.sample(common, 3)) + " plum" * (n % 9 == 0), 0) for n in range(20_000)]
    return [
        json.dumps({"ts": NOW - 30_000 + n, "speaker": f"s{n % 2}", "content": c, "salience": s})
        for n, (c, s) in enumerate([*old, *later])
    ]


@pytest.mark.parametrize(
    ("query", "speaker", "first"),
    [
        ("an orchid in the garden, in the rain", None, "garden orchid"),
        ("plums", None, "plum jam"),
        (None, None, "the funeral"),
        (None, "s1", "plum jam"),
    ],
)
def test_an_old_entry_leads_among_many(large, query, speaker, first):
    assert search(large, query, speaker=speaker)[0] == first


def test_common_words_alone_still_find_entries_that_have_them_all(large):
    found = search(large, "tea, music and a book")
    assert len(found) == 10 and all({"tea", "music", "book"} <= set(e.split()) for e in found)
    assert len(search(large, "tea", limit=10**6)) == len(
        {(e["speaker"], e["content"]) for e in map(json.loads, large) if "tea" in e["content"]}
    )


@given(st.lists(st.sampled_from(b'\nA "\xd0\x90\xe1\xba\x9e\xf0\x9f\xff\xc4\xb0'), max_size=200))
def test_damaged_bytes_before_an_entry_do_not_hide_it(damage):
    lines = [bytes(damage).decode(errors="surrogateescape"), '{"content": "Сад"}']
    assert search(lines, "сад") == ["Сад"]


def test_a_line_that_is_being_appended_is_no_damage(caplog):
    store, data = MemoryStore(), b'{"content": "tea 1"}\n{"content": "tea 2"}\n'
    for byte in (b"", *(data[at : at + 1] for at in range(len(data)))):
        store.append("memory/chatlog/2026-01-05.jsonl", byte)
        with index_of(Logs(store, store), "memory/chatlog", "english") as index:
            found = [row.entry()["content"] for row in index.rows]
    assert found == ["tea 1", "tea 2"] and not caplog.text
