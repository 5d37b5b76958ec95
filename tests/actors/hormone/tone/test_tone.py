"""Praise and blame. The messages in tone_*.tsv are model-written and model-labelled."""

from collections import Counter, defaultdict
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vagus.actors.hormone.tone import tone_of
from vagus.actors.hormone.tone.chinese import CHINESE, TRADITIONAL
from vagus.actors.hormone.tone.clauses import spelled_out
from vagus.actors.hormone.tone.english import ENGLISH
from vagus.actors.hormone.tone.prose import split_phrase, tokens_of_phrase
from vagus.bus.errors import InputError

HERE = Path(__file__).parent


def cases(path):
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]
    return [(text.replace("\\n", "\n"), None if tone == "none" else tone) for tone, text in rows]


def misread(labelled):
    return [(text, tone) for text, tone in labelled if tone_of(text) != tone]


CASES = cases(HERE / "tone_cases.tsv")


@pytest.mark.parametrize(("text", "tone"), CASES)
def test_a_message_has_its_tone(text, tone):
    assert tone_of(text) == tone


def test_held_out_messages_give_the_documented_score():
    """The word lists are not fitted to these messages. docs/tone.md gives the same score."""
    score = Counter((tone, tone_of(text)) for text, tone in cases(HERE / "tone_held_out.tsv"))
    assert score == {
        ("praise", "praise"): 19,
        ("praise", None): 11,
        ("blame", "blame"): 15,
        ("blame", None): 15,
        (None, None): 40,
    }


def test_the_shared_cases(shared):
    assert misread(cases(shared / "tone/cases.tsv")) == []


@pytest.mark.parametrize(
    "retype",
    [
        str.upper,
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n") + "\r\n",
        lambda text: f"\n\n     {text}  \n",
        lambda text: text.replace("'", "’"),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.translate({ord(pair[1]): pair[0] for pair in TRADITIONAL.split()}),
    ],
    ids=["capitals", "bom", "crlf", "padding", "curly", "no-break-space", "traditional"],
)
def test_the_way_it_is_typed_changes_nothing(retype):
    assert misread((retype(text), tone) for text, tone in CASES) == []


@pytest.mark.parametrize("frame", ["````\n{}\n````", "Translate this:\n\n{}", "<log>{}</log>"])
def test_someone_elses_words_have_no_tone(frame):
    assert misread((frame.format(text), None) for text, tone in CASES if tone) == []


def test_blame_wins_over_any_praise():
    praising = [text for text, tone in CASES if tone == "praise"]
    assert misread((f"{text}\nYou broke the build.", "blame") for text in praising) == []


@pytest.mark.parametrize(
    ("text", "tone"),
    [
        ("Merci beaucoup !", "praise"),
        ("большое СПАСИБО", "praise"),
        ("どうもありがとう", "praise"),
        ("+1", "praise"),
        ("thanks", "praise"),
        ("merci, c’est nul", "blame"),
        ("這也太拉胯了", "blame"),
        ("commercial", None),
        ("merci?", None),
        ("not merci", None),
        ("say merci", None),
        ("`merci`", None),
    ],
)
def test_a_users_words_extend_the_lists(text, tone):
    praise = ["Merci", "спасибо", "ありがとう", "+1", "", " "]
    assert tone_of(text, praise=praise, blame=("c'est nul", "拉胯")) == tone


def test_a_users_word_overrides_a_built_in_one_for_that_call_only():
    assert tone_of("brilliant", blame=["brilliant"]) == "blame"
    assert tone_of("brilliant") == "praise"


@pytest.mark.parametrize("text", [None, 1, b"thanks", ["thanks"]])
def test_only_a_string_is_read(text):
    with pytest.raises(InputError, match="text must be a string"):
        tone_of(text)


@pytest.mark.parametrize("name", ["praise", "blame"])
@pytest.mark.parametrize("words", ["merci", None, [1]])
def test_words_come_as_a_list_of_strings(name, words):
    with pytest.raises(InputError, match=f"{name} must be a list of strings"):
        tone_of("thanks", **{name: words})


@pytest.mark.parametrize("unit", ["a", " ", "a.", "<a ", "'", "不对", "so good, "])
def test_the_end_of_a_megabyte_is_read(unit):
    assert tone_of(unit * (10**6 // len(unit)) + "\nYou broke it.") == "blame"


@pytest.mark.parametrize("words", [ENGLISH, CHINESE], ids=["english", "chinese"])
def test_every_listed_phrase_can_match_and_has_one_kind(words):
    kinds = defaultdict(set)
    for phrase, kind in spelled_out(words):
        tokens = phrase.split() if words is ENGLISH else split_phrase(phrase)
        assert tokens
        assert tokens == tokens_of_phrase(phrase)
        kinds[tuple(tokens)].add(kind)
    assert {tokens: each for tokens, each in kinds.items() if len(each) > 1} == {}


PIECES = [phrase for words in (ENGLISH, CHINESE) for phrase, _ in spelled_out(words)]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES) | st.sampled_from(",.?:\n") | st.text(max_size=3)))
def test_any_message_is_read_without_an_error(pieces):
    assert tone_of(" ".join(pieces)) in {"praise", "blame", None}
