"""Praise and blame. The messages in the .tsv files are model-written and model-labelled."""

from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vagus.actors.hormone.tone import Intent, read_message, tone_of
from vagus.actors.hormone.tone.lexicon import languages, lexicon_for, spelled_out
from vagus.bus.errors import InputError

HERE = Path(__file__).parent


def cases(path):
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]
    return [(text.replace("\\n", "\n"), None if tone == "none" else tone) for tone, text in rows]


def misread(labelled):
    return [(text, tone) for text, tone in labelled if tone_of(text) != tone]


CASES = cases(HERE / "cases.tsv")
LANGUAGES = languages()
TRADITIONAL = LANGUAGES["zh"]["letters"]


@pytest.mark.parametrize(("text", "tone"), CASES)
def test_a_message_has_its_tone(text, tone):
    assert tone_of(text) == tone


@pytest.mark.parametrize(("text", "label"), cases(HERE / "manners.tsv"))
def test_apologies_partings_and_requests_for_quiet(text, label):
    tone, leave, *_ = read_message(text)
    assert (leave or tone) == label


def test_one_message_may_have_a_tone_and_take_leave():
    assert read_message("Thanks so much. Good night!") == Intent("praise", "parting")
    assert read_message("You're useless. Leave me alone.") == Intent("blame", "quiet")
    assert read_message("Sorry I was rude. Good night") == Intent("apology", "parting")


def test_an_apology_is_no_result_of_tone_of():
    assert tone_of("Sorry I was rude") is None
    assert tone_of("Sorry I was rude. You did a great job.") == "praise"


@pytest.mark.parametrize(
    "wrapping",
    [
        '<message from="sam" channel="general">{}</message>',
        "<user_query>\n{}\n</user_query>",
        "<system-reminder>You broke it. Thanks!</system-reminder>\n{}",
        "Sam: {}",
        "**Sam Lee**: {}",
        "小明：{}",
        "Sam (09:14): {}",
        "[09:14] Sam: {}",
        "09:14 Sam: {}",
        "[2026-01-05 10:00:01] <sam> {}",
        "[Telegram Sam id:12 2026-01-05 10:00 UTC] {}",
        "2026-01-05T10:00:01Z sam: {}",
        "1/5/26, 9:14 PM - Sam: {}",
        "Sam — Today at 9:14 PM\n{}",
        "From: Sam\nDate: Monday\n\n{}",
        "<@U024BE7LH> {}",
        "@ember {}",
        "[Image #1] {}",
        '{{"from": "sam", "text": "{}"}}',
    ],
)
def test_a_hosts_wrapping_changes_nothing(wrapping):
    for text in "thank you", "perfect", "wrong", "you're useless", "good night", "sorry", "ok":
        assert read_message(wrapping.format(text)) == read_message(text)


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


@pytest.mark.parametrize("unit", ["a", " ", "a.", "<a ", "<a>", "[a] ", "'", "不对", "so good, "])
def test_the_end_of_a_megabyte_is_read(unit):
    assert tone_of(unit * (10**6 // len(unit)) + "\nYou broke it.") == "blame"


def phrases(language):
    for kind, listing in LANGUAGES[language]["phrases"].items():
        for entry in listing.split(","):
            yield from ((phrase.strip(), kind) for phrase in spelled_out(entry.strip()))


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_listed_phrase_is_found_and_has_one_kind(language):
    lexicon, kinds = lexicon_for("é"), defaultdict(set)
    for phrase, kind in phrases(language):
        tokens = lexicon.tokens(lexicon.plain(phrase))
        assert len(list(lexicon.kinds(tokens, {}))) == 1, phrase
        kinds[tuple(tokens)].add(kind)
    assert {tokens: each for tokens, each in kinds.items() if len(each) > 1} == {}


PIECES = [phrase for language in LANGUAGES for phrase, _ in phrases(language)]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES) | st.sampled_from(",.?:\n") | st.text(max_size=3)))
def test_any_message_is_read_without_an_error(pieces):
    assert read_message(" ".join(pieces)).tone in {"praise", "blame", "apology", None}


def test_the_manuals_examples():
    page = (HERE.parents[3] / "docs/tone.md").read_text(encoding="utf-8")
    section = page.split("## What counts")[1].split("\n## ")[0]
    labelled = [
        (text, row[1] if row[1] in {"praise", "blame"} else None)
        for row in (line.split() for line in section.splitlines() if line.startswith("|"))
        for text in " ".join(row).split("`")[1::2]
    ]
    assert len(labelled) > 20
    assert misread(labelled) == []
