"""What writers tell of themselves. The messages are model-written and model-labelled."""

from collections import defaultdict
from pathlib import Path

import pytest

from vagus import InputError, feeling_of, tone_of
from vagus.actors.hormone.tone import read_message
from vagus.actors.hormone.tone.lexicon import languages, lexicon_for, spelled_out

LANGUAGES = languages()


def cases(path):
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]
    return [[None if cell == "none" else cell for cell in row] for row in rows]


CASES = cases(Path(__file__).with_name("feelings.tsv"))


@pytest.mark.parametrize(("feeling", "tone", "text"), CASES)
def test_a_message_has_its_feeling_and_tone(feeling, tone, text):
    assert (feeling_of(text), tone_of(text)) == (feeling, tone)


def test_the_shared_cases(shared):
    rows = cases(shared / "tone/feelings.tsv")
    assert [text for feeling, _, text in rows if feeling_of(text) != feeling] == []


@pytest.mark.parametrize(
    "frame", ["\ufeff{}\r\n", "[09:14] {}", '<message from="sam">{}</message>']
)
def test_wrapping_and_capitals_change_nothing(frame):
    assert [t for feeling, _, t in CASES if feeling_of(frame.format(t.upper())) != feeling] == []


@pytest.mark.parametrize("frame", ["```\n{}\n```", "Translate this:\n\n{}", "<log>{}</log>"])
def test_someone_elses_words_have_no_feeling(frame):
    assert [text for _, _, text in CASES if feeling_of(frame.format(text))] == []


@pytest.mark.parametrize(
    "text",
    [
        *("STOP", "Stop.", "please stop", "STOP!!! I mean it", "STOPALL", "Sam: unsubscribe"),
        *("unsubscribe me please", "opt out", "I want to unsubscribe", "take me off this list"),
        *("退订", "退訂", "TD", "请取消订阅", "别再发了", "BAJA", "sair", "désabonner", "Abmelden"),
        *("стоп", "配信停止", "수신거부"),
    ],
)
def test_opting_out_asks_for_quiet(text):
    assert read_message(text).leave == "quiet"


@pytest.mark.parametrize(
    "text",
    [
        *("stop the server", "Stop, use the other file", "don't stop", "add an unsubscribe link"),
        *("cancel my 3pm meeting", "`stop`", "how do I unsubscribe from Netflix?", "停止服务"),
        *("加一个退订按钮", "停止了", "stop\n```\nnpm run dev\n```"),
    ],
)
def test_stop_inside_an_order_does_not(text):
    assert read_message(text).leave is None


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("explain in detail how the cache works", True),
        ("Can you go through it step by step?", True),
        ("I don't get it, walk me through it", True),
        ("I'd like a detailed explanation", True),
        ("I need you to explain this in detail", True),
        ("Write a long story about a fox", True),
        ("explain how my code works in detail", True),
        ("explain why they left, in depth", True),
        ("Explain what I did wrong in detail", True),
        ("tell me about otters in great detail", True),
        ("详细讲讲", True),
        ("请一步一步解释", True),
        ("explícalo paso a paso", True),
        ("no need to explain in detail", False),
        ("I don't want a long answer", False),
        ("I followed it step by step", False),
        ("thanks for the detailed explanation", False),
        ("open the details page", False),
        ("不用详细解释", False),
    ],
)
def test_a_request_for_detail(text, wanted):
    assert read_message(text).wants_detail is wanted


def test_only_a_string_is_read():
    with pytest.raises(InputError, match="feeling_of: text must be a string"):
        feeling_of(None)


@pytest.mark.parametrize("unit", ["i ", "my mum ", "sad and ", "难"])
def test_the_end_of_a_megabyte_is_read(unit):
    assert feeling_of(unit * (10**6 // len(unit)) + "\nI am so lonely.") == "distress"


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_listed_phrase_is_found_and_has_one_cue(language):
    lexicon, cues = lexicon_for("é"), defaultdict(set)
    for cue, listing in LANGUAGES[language]["feelings"].items():
        for phrase in (each for entry in listing.split(",") for each in spelled_out(entry.strip())):
            tokens = lexicon.tokens(lexicon.plain(phrase.strip()))
            assert len(lexicon.cues(tokens)) == 1, phrase
            cues[tuple(tokens)].add(cue)
    assert {tokens: each for tokens, each in cues.items() if len(each) > 1} == {}


def test_the_manuals_examples():
    page = (Path(__file__).parents[4] / "docs/tone.md").read_text(encoding="utf-8")
    rows = page.split("## Feelings")[1].split("\n## ")[0].splitlines()
    labelled = [
        (row.split()[1], text) for row in rows if row[:2] == "| " for text in row.split("`")[1::2]
    ]
    assert len(labelled) > 10
    assert [(feeling_of(text) or "none", text) for _, text in labelled] == labelled
