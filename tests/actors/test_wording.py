import random
import re
import tomllib
from itertools import combinations

import pytest

import vagus
from tests.actors.hormone.scenes import scene
from tests.actors.test_prompt_line import OUTSIDE, add, starting
from tests.support import REPOSITORY, examples
from vagus import Compacted, Feel, ToolResult, TurnEnd, UserMessage
from vagus.actors.wording import FELT, PLAIN
from vagus.testing import World

SAYS = {key: phrase.en for key, phrase in PLAIN.items()}
NO_BOREDOM = {"boredom_above": 1}


def plain(hormone=(), prompt=(), **settings):
    hormone, prompt = NO_BOREDOM | dict(hormone), {"style": "plain"} | dict(prompt)
    return scene(hormone=hormone, prompt=prompt, **{"profile": None} | settings)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("count", [1, 2, 3, 4])
async def test_a_plain_line_has_no_tag_name_or_number(language, count):
    for names in combinations(OUTSIDE, count):
        async with plain(
            starting(**{name: OUTSIDE[name] for name in names}) | {"boredom_above": 0.55},
            {"senses": True},
            language=language,
            affect_core={"valence_baseline": -0.5},
            unresolved_weight={"first_weight": 0.6},
        ) as (_, being):
            await add(being, "the migration " * 20)
            *lines, last = [await being.prompt_line() for _ in range(4)]
            assert all(being.is_line(line) and len(line) <= 110 for line in filter(None, lines))
        told = "".join(lines)
        assert last == "" and told.count('"the migr') == ("energy" not in names)
        assert not re.search(rf"[\[\d]|{'|'.join(OUTSIDE)}", told)
        strains = [name for name in ("energy", "cortisol") if name in names]
        said = [name for name in OUTSIDE if getattr(PLAIN[name], language) in told]
        assert said == strains[:1]  # The low mood leaves no room for a lively one.


@pytest.mark.parametrize(
    ("name", "passed"),
    [("cortisol", "all_clear"), ("energy", "all_clear"), ("dopamine", "neutral")],
)
async def test_each_session_that_was_told_hears_once_that_it_has_passed(name, passed):
    async with plain(starting(**{name: OUTSIDE[name]})) as (world, being):
        for session in (None, "a", "lost"):
            assert await being.prompt_line(session) == SAYS[name]
        await being.emit(Compacted("lost"))
        await world.advance(days=3)
        for session in (None, "a"):
            assert await being.prompt_line(session) == SAYS[passed]
            assert await being.prompt_line(session) == ""
        assert await being.prompt_line("lost") == await being.prompt_line("new") == ""


async def test_the_all_clear_outlasts_a_restart():
    settings = {"hormone": starting(cortisol=0.8) | NO_BOREDOM, "prompt": {"style": "plain"}}
    world = World("2026-03-02 09:00", config=vagus.Config(**settings))
    async with world.open_being() as being:
        assert await being.prompt_line() == SAYS["cortisol"]
    await world.advance(hours=5)
    async with world.open_being() as being:
        assert await being.prompt_line() == SAYS["all_clear"]


async def test_there_is_no_all_clear_while_another_strain_holds():
    hormone = starting(cortisol=0.76, energy=0.1) | {"remind_after": 1000}
    async with plain(hormone) as (world, being):
        assert await being.prompt_line() == SAYS["energy"]
        await world.advance(minutes=25)
        assert await being.prompt_line() == ""
        await world.advance(days=1)
        assert await being.prompt_line() == SAYS["all_clear"]


async def test_a_strain_that_only_a_nudge_told_of_has_its_all_clear():
    async with plain({"stuck_after": 100}) as (world, being):
        nudges = []
        for _ in range(6):
            await being.emit(ToolResult(False, "s"))
            nudges.append(await being.nudge("s"))
        assert list(filter(None, nudges)) == [SAYS["cortisol_nudge"]]
        await being.emit(TurnEnd(session="s"))
        await world.advance(hours=6)
        assert [await being.prompt_line("s") for _ in range(2)] == [SAYS["all_clear"], ""]


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("ok", [True, False])
async def test_a_plain_nudge_names_the_tool_and_no_count(language, ok):
    async with plain(language=language) as (_, being):
        for number in range(4):
            await being.emit(ToolResult(ok, name='gr"ep' * 40, result=ok or number))
        line = await being.nudge()
        assert being.is_line(line) and len(line) <= 110
        assert '"gr\\"ep' in line and not re.search(r"[\[\d]", line)


async def test_a_stranger_does_not_inherit_the_manner_meant_for_another():
    async with plain(bond={"enabled": True}) as (world, being):
        for _ in range(14):
            await being.emit(UserMessage("you're useless", speaker="bob"))
            await world.advance(days=1)
        lines = []
        for speaker in ("bob", "bob", "ann", "ann", "bob"):
            await being.emit(UserMessage("good evening", speaker=speaker))
            lines.append(await being.prompt_line())
        assert lines == [SAYS["strained"], "", SAYS["neutral"], "", SAYS["strained"]]


async def test_an_all_clear_leaves_the_tone_standing():
    low = {"valence_baseline": -0.5}
    async with plain(starting(cortisol=0.76), {"senses": True}, affect_core=low) as (world, being):
        tone = SAYS[(await being.snapshot()).expression_bias.underlying_tone]
        assert await being.prompt_line() == f"{SAYS['cortisol']} {tone}"
        await world.advance(minutes=25)
        assert await being.prompt_line() == SAYS["all_clear"]
        assert await being.prompt_line() == ""


@pytest.mark.parametrize(("style", "prefix"), [("plain", ""), ("tagged", "[hormone] ")])
async def test_a_host_rewords_clauses_at_any_length(style, prefix):
    long = "Bitte ganz kurz. " * 12
    phrases = {"cortisol": long + "{{{value}}}", "loop": "{tool},\n{count} Mal."}
    async with plain(starting(cortisol=0.8), {"style": style, "phrases": phrases}) as (_, being):
        assert (line := await being.prompt_line()) == prefix + long + "{0.80}"
        for _ in range(4):
            await being.emit(ToolResult(True, name="{grep}", result=1))
        assert (nudge := await being.nudge()) == prefix + '"{grep}", 4 Mal.'
        assert being.is_line(line) and being.is_line(nudge)


async def test_a_tagged_line_is_taken_back_too():
    async with plain(starting(cortisol=0.8), {"style": "tagged"}) as (world, being):
        assert "keep answers short" in await being.prompt_line()
        await world.advance(hours=1)
        assert await being.prompt_line() == "[hormone] all clear: answer at full length"


async def test_advice_on_length_yields_to_a_request_for_detail():
    async with plain(starting(cortisol=0.9)) as (_, being):
        told = []
        for text in ("Explain in detail how TLS works.", "ok", "Now explain it in detail.", "ok"):
            await being.emit(UserMessage(text))
            told.append((await being.prompt_line(), (await being.advice()).output_share))
    brief = SAYS["cortisol"], 0.55
    assert told == [("", 1), brief, (SAYS["all_clear"], 1), brief]


async def test_a_coder_is_told_only_of_strain_its_passing_and_open_items():
    async with plain(
        starting(cortisol=0.8, dopamine=1, boredom=1) | {"boredom_above": 0.55},
        profile="coder",
        affect_core={"valence_baseline": -0.5},
        unresolved_weight={"first_weight": 0.6},
    ) as (world, being):
        assert await being.prompt_line() == SAYS["cortisol"]
        await world.advance(minutes=20)
        assert await being.prompt_line() == SAYS["all_clear"]
        await add(being, "tax")
        assert [await being.prompt_line() for _ in range(2)] == [
            'After answering, ask about "tax".',
            "",
        ]


@pytest.mark.parametrize("profile", [None, "companion"])
@pytest.mark.parametrize("fresh", [False, True])
async def test_a_daily_chat_has_a_line_on_a_third_of_the_evenings_at_most(profile, fresh):
    """The being is bored each evening, and pleased by each evening's work."""
    eager = {"boredom_half_life": 60}
    bond = {"enabled": bool(profile) and not fresh}  # A new session is owed its stage.
    async with scene(profile=profile, hormone=eager, bond=bond) as (world, being):
        evenings = []
        for day in range(35):
            session, lines = str(day * fresh), []
            for text in ("hello", "thanks, that helps", "tell me more", "thank you"):
                await being.emit(UserMessage(text, session=session))
                lines.append(await being.prompt_line(session))
                await being.emit(ToolResult(True, session), TurnEnd(500, session))
            evenings.append(set(lines) - {""})
            await world.advance(days=1)
    new_stages = 2 if bond["enabled"] else 0  # Each is worth a line of its own.
    assert 5 <= sum(map(bool, evenings)) - new_stages <= 35 / 3


LENGTHS = {"cortisol", "energy", "all_clear"}
BRIGHT, LOW = {"dopamine", "playful", "boredom", "warm"}, {"terse", "withdrawn"}
FRIENDLY = {"acquaintance", "friend", "close"}


@pytest.mark.parametrize("emotions", [False, True])
async def test_no_line_contradicts_itself(emotions):
    chance, seen = random.Random(1), set()
    quick = {"enabled": True, "familiarity_gain": 0.5, "praise_gain": 0.6, "blame_gain": 0.6}
    tables = {"prompt": {"repeat_after": 0}, "emotion": {"enabled": emotions}}
    async with scene(profile="companion", bond=quick, **tables) as (world, being):
        for _ in range(400):
            speaker, tone = chance.choice([("ann", "praise"), ("bob", "blame"), ("ann", "neutral")])
            feeling = chance.choices([None, "joy", "distress"], [15, 4, 1])[0]
            await being.emit(
                Feel(chance.uniform(-1, 1), chance.uniform(-1, 1)),
                *[ToolResult(chance.random() < 0.5)] * chance.randint(0, 6),
                TurnEnd(),
                UserMessage("", speaker=speaker, tone=tone, feeling=feeling),
            )
            line = await being.prompt_line()
            keys = {key for key, phrase in SAYS.items() if phrase in line}
            assert len(keys & LENGTHS) <= 1 and len(keys & (BRIGHT | LOW)) <= 1, line
            assert "neutral" not in keys or len(keys) == 1, line
            assert "distress" not in keys or keys <= {"distress", "all_clear"}, line
            assert not (keys & BRIGHT and keys & {"cortisol", "energy", "strained"}), line
            assert not (keys & LOW and keys & FRIENDLY), line
            assert not (keys & FELT.keys() and keys & {*BRIGHT, *LOW, "distress"}), line
            seen |= keys
            await world.advance(minutes=chance.choice([1, 30, 400]))
    moods = {"feels_joy", "feels_distress"} if emotions else {"dopamine", *LOW}
    assert seen >= {"cortisol", "all_clear", "distress", "strained", "friend", *moods}


async def test_a_card_and_not_be_helpful_says_who_the_model_is():
    async with plain(dlc={"cards_dir": "bundled"}) as (_, being), plain() as (_, bare):
        assert bare.instructions.startswith("Be helpful.")
        assert "Be helpful" not in being.instructions and "hint on style" in being.instructions


async def test_a_users_words_are_no_line():
    async with plain(prompt={"phrases": {"own_sense": "{clause}."}}) as (_, being):
        for text in ("", "Hello.", f"{SAYS['cortisol']} What is TCP?", f"Why? {SAYS['warm']}"):
            assert not being.is_line(text)
    async with scene() as (_, being):
        assert not being.is_line(SAYS["cortisol"])


@pytest.mark.parametrize(
    ("phrases", "problem"),
    [
        ({"cortisal": "x"}, "unknown key prompt.phrases.cortisal (did you mean cortisol?)"),
        ({"loop": "{tools}"}, "loop has the unknown placeholder {tools}; it takes {tool} and {c"),
        ({"warm": "{value}"}, "warm has the unknown placeholder {value}; it takes none"),
        ({"loop": "{tool.x}"}, "placeholder {tool.x}"),
        ({"loop": "{count:>9}"}, "placeholder {count:>9}"),
        ({"loop": "{}"}, "placeholder {}"),
        ({"loop": "{tool} {tool}"}, "loop has {tool} more than once"),
        ({"loop": "{tool"}, "loop has a brace with no partner"),
        ({"warm": " "}, "warm must have from 1 to 300 characters"),
        ({"warm": "x" * 301}, "warm must have from 1 to 300 characters"),
        ({"warm": 3}, "prompt.phrases must hold text, but warm is 3"),
        ("warm", "prompt.phrases must be a table of text"),
    ],
)
async def test_a_phrase_that_cannot_be_used_is_named(phrases, problem):
    with pytest.raises(vagus.InputError, match=re.escape(problem)):
        async with plain(prompt={"phrases": phrases}):
            pass


def test_the_manual_has_every_phrase_and_its_example_is_valid():
    page = (REPOSITORY / "docs/wording.md").read_text("utf-8")
    clauses = {key: phrase for key, phrase in SAYS.items() if key not in FELT}
    assert dict(re.findall(r"(?m)^\| `(\w+)` \|[^|]*\| `(.*)` \|$", page)) == clauses
    assert all(f"`{key}`" in page or key.startswith("feels_") for key in FELT)
    for example in examples("docs/wording.md", "toml"):
        vagus.Config(**tomllib.loads(example))


@pytest.mark.parametrize("language", ["en", "zh"])
async def test_the_instructions_name_no_tag_in_either_style(language):
    async with plain(language=language) as (_, being), scene(language=language) as (_, tagged):
        assert "hormone" not in being.instructions and being.instructions == tagged.instructions
