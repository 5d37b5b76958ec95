"""What is true now, when it was said, and words as they are typed."""

import unicodedata

import pytest

from vagus import Config, InputError
from vagus.testing import World

TOOLS = Config(memory={"tools": True}, timezone="Asia/Tokyo")


async def found(texts, query, days=30, saliences=(), **options):
    """The results after the texts were said, each so many days after the one before."""
    world = World()
    for text, salience in zip(texts, [*saliences, *[None] * len(texts)], strict=False):
        async with world.open_being() as being:
            await being.memory.record("user", text, salience=salience)
        await world.advance(days=days)
    async with world.open_being() as being:
        return [entry["content"] for entry in await being.memory.search(query, **options)]


@pytest.mark.parametrize("saliences", [(), (0.9, 0)])
@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        ("My gym is Fit24", "I changed, my gym is now the climbing hall by the river", "my gym"),
        ("I take 20 mg of lisinopril", "I take 40 mg of lisinopril with breakfast", "lisinopril"),
        (
            "I take 50 mg of sertraline",
            "The doctor raised my sertraline to 100 mg at the last visit",
            "How much sertraline do I take?",
        ),
        ("I live in Leeds", "We sold the flat and now live just outside York", "Where do I live?"),
        ("My boss is Tom", "My boss is Priya Raman from the Dublin office", "Who is my boss?"),
        ("我的牙医是王医生", "我换了牙医，现在是车站附近的李医生", "我的牙医是谁"),
    ],
)
async def test_of_two_entries_about_one_thing_the_later_leads(old, new, query, saliences):
    if saliences and "boss" in query:
        saliences = (0.2, 0)  # Nothing marks it as a correction, so a strong feeling would lead.
    assert await found([old, new], query, saliences=saliences, limit=1) == [new]


async def test_a_fact_that_was_changed_back_is_true_again():
    texts = ["My barber is Ali", "My barber is Joe", "My barber is Ali"]
    assert await found(texts, "barber") == texts[:0:-1]


async def test_one_persons_news_corrects_nobody_elses():
    async with World().open_being() as being:
        await being.memory.record("user", "My vet is Dr Poe", speaker="ann")
        await being.memory.record("user", "So my vet is now a man down the long road", speaker="bo")
        assert (await being.memory.search("vet"))[0]["speaker"] == "ann"


async def test_repeats_take_one_place():
    texts = ["No wine with these pills, said the nurse", *["wine o'clock", "Wine o'clock!"] * 8]
    assert await found(texts, "some wine?", days=1) == [texts[-1], texts[0]]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Renée is in Kraków", "renee"),
        ("Renee is in Krakow", "KRAKÓW"),
        (unicodedata.normalize("NFD", "Renée is here"), "Renée"),
        ("Renée is here", unicodedata.normalize("NFD", "Renée")),
        (unicodedata.normalize("NFD", "고양이가 잔다"), "고양이"),
        ("We fly to İzmir", "izmir"),
        ("We fly to Izmir", "İZMİR"),
        ("Łódź and Tromsø", "lodz"),
        ("milk\teggs", "eggs"),
        ("milk eggs", "milk\teggs"),
    ],
)
async def test_the_way_a_word_is_typed_makes_no_difference(text, query):
    async with World().open_being() as being:
        for content in ("Nothing much", text, "Nor this"):
            await being.memory.record("user", content)
        assert [entry["content"] for entry in await being.memory.search(query)] == [text]
        if "고" not in query:
            assert [e["content"] for e in (await being.memory.recall(query)).chatlog] == [text]


@pytest.mark.parametrize(
    ("text", "query"), [("Gran is dying", "died"), ("Gran died", "dying"), ("I bought it", "buy")]
)
async def test_other_forms_of_a_word_are_found(text, query):
    assert await found([text, "A diet"], query) == [text]


async def test_an_answer_is_found_by_its_question():
    world = World()
    async with world.open_being() as being:
        await being.memory.record("assistant", "What is your hamster called?")
        await being.memory.record("user", "Pickle")
        await being.memory.record("assistant", "Does the hamster bite?")
        await world.advance(hours=5)
        await being.memory.record("user", "Good evening")
        contents = [entry["content"] for entry in await being.memory.search("hamster")]
        assert "Pickle" in contents and "Good evening" not in contents


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("what did I say yesterday?", "I sold the piano"),
        ("我昨天说了什么", "I sold the piano"),
        ("2026-03-10", "I sold the piano"),
        ("on 10 March", "I sold the piano"),
        ("what happened last week?", "The roof leaks"),
        ("five days ago", "The roof leaks"),
        ("last Friday", "The roof leaks"),
        ("in January", "Yesterday I said hello"),
    ],
)
async def test_a_query_may_say_when_and_a_model_sees_the_beings_own_date(query, first):
    world = World("2026-01-20 00:30", config=TOOLS)
    for text, then in (
        ("Yesterday I said hello", "2026-03-06 00:30"),
        ("The roof leaks", "2026-03-10 00:30"),
        ("I sold the piano", "2026-03-11 00:30"),
    ):
        async with world.open_being() as being:
            await being.memory.record("user", text)
        await world.advance_to(then)
    async with world.open_being() as being:
        assert [e["content"] for e in await being.call("memory_search", {"query": query})] == [
            first
        ]
        (entry,) = await being.call("memory_search", {"start": "2026-03-07", "end": ""})
        assert entry["date"] == "2026-03-10 00:30, Tuesday"


async def test_start_and_end_are_days_that_count():
    texts = ["tea one", "tea two", "tea three"]
    for query in ("tea", None):
        assert await found(texts, query, 1, start="2026-01-06", end="6 Jan 2026") == ["tea two"]
    with pytest.raises(InputError, match=r"search: start .* is after end"):
        await found([], "tea", start="2026-01-06", end="2026-01-05")
