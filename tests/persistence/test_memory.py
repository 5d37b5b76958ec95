import json
import re
from datetime import date
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vagus.persistence import logs
from vagus.persistence.memory import MemoryLogs
from vagus.persistence.store import MemoryStore

DAY = "home/MEMORY/chatlog/2026-01-05.jsonl"
TEXT = st.text('aAsSßéÉяЯΣς猫园😀 /<"\\\n\u2028', max_size=6)
WRITERS = (
    lambda entry: json.dumps(entry, ensure_ascii=False),
    json.dumps,
    lambda entry: json.dumps(entry).replace("/", "\\/").replace("<", "\\u003C") + "\r",
)


def plain(text):
    return re.sub(r"\s+", " ", text.casefold().replace("é", "e"))


def memory_of(files):
    store = MemoryStore()
    for path, text in files.items():
        store.write(path, text if isinstance(text, bytes) else text.encode())
    return MemoryLogs(store, "home")


@settings(max_examples=150)
@given(st.lists(st.tuples(TEXT, st.sampled_from(WRITERS)), min_size=1, max_size=8), st.data())
def test_a_search_finds_what_folding_every_entry_would(said, data):
    entries = [{"n": n, "content": text} for n, (text, _) in enumerate(said)]
    stored = "\n".join(write(entry) for entry, (_, write) in zip(entries, said, strict=True))
    text = data.draw(st.sampled_from(said))[0]
    query = text[data.draw(st.slices(len(text)))]
    query = data.draw(st.sampled_from([query, query.upper(), query.lower()]))
    with patch.object(logs, "BLOCK_BYTES", data.draw(st.sampled_from([1, 60, 2**18]))):
        found = memory_of({DAY: stored}).chatlog(query, None, None, None)
    assert found == [e for e in entries[::-1] if plain(query) in plain(e["content"])]


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("query", ["STRASSE", "stras", "ПРИВЕТ", "园", "a/b <c>", "😀", "?"])
def test_any_case_and_any_writers_spelling(query, write):
    entry = {"content": "Straße привет 花园 A/B <C> 😀?"}
    stored = memory_of({DAY: f"{write(entry)}\n{write({'content': 'другой'})}\n"})
    assert stored.chatlog(query, None, None, None) == [entry]


@pytest.mark.parametrize("query", [None, "KEPT"])
def test_damage_a_byte_order_mark_and_other_files_cost_no_entry(query, caplog):
    stored = b'\xef\xbb\xbf{"content": "kept 1"}\n\n\xff kept\n["kept"]\n{"content": "kept 2"}'
    found = memory_of({DAY: stored, f"{DAY}.bak": stored}).chatlog(query, None, None, None)
    assert found == [{"content": "kept 2"}, {"content": "kept 1"}]
    assert caplog.text.count("damaged line") == 1


def test_a_keyword_is_sought_in_the_content_alone():
    stored = memory_of(
        {DAY: '{"role": "user", "content": "hi"}\n{"role": "user", "content": null}'}
    )
    assert [stored.chatlog(word, None, None, None) for word in ("user", "none")] == [[], []]


def test_a_later_line_for_an_hour_replaces_an_earlier_one():
    slots = [("2026-01-05-09", "old"), ("2026-01-04-23", "older"), ("2026-01-05-09", "new")]
    lines = "\n".join(json.dumps({"date_hour": hour, "summary": text}) for hour, text in slots)
    stored = memory_of({"home/MEMORY/timeline/timeline.jsonl": lines})
    assert [slot["summary"] for slot in stored.timeline(None, None, None, None)] == ["new", "older"]
    assert [slot["summary"] for slot in stored.timeline("OLD", None, None, None)] == ["older"]
    assert stored.timeline("old", date(2026, 1, 5), None, None) == []
