"""What a host can say of a message besides its text, and its own appraisals."""

import pytest

from vagus import Config, Feel, InputError, UserMessage
from vagus.testing import World

COMPANION = Config(profile="companion")


async def cortisol_after(message):
    async with World(config=COMPANION).open_being() as being:
        await being.emit(message)
        return (await being.snapshot()).hormone.cortisol


async def test_the_hosts_verdict_takes_the_place_of_ours():
    plain, cross = UserMessage("hello"), UserMessage("you're useless")
    calm, hurt = await cortisol_after(plain), await cortisol_after(cross)
    assert hurt > calm
    assert await cortisol_after(UserMessage("hello", tone="blame")) == hurt
    assert await cortisol_after(UserMessage("you're useless", tone="neutral")) == calm


async def test_talk_that_is_not_for_the_agent_is_company_without_a_tone():
    world = World()
    async with world.open_being() as being:
        await world.advance(hours=5)
        before = await being.snapshot()
        await being.emit(UserMessage("you're useless", addressed=False, tone="blame"))
        after = await being.snapshot()
    assert after.hormone.cortisol == before.hormone.cortisol
    assert after.need_tension.connection.saturation > before.need_tension.connection.saturation


@pytest.mark.parametrize(
    ("feel", "valence", "arousal"),
    [(Feel(0.5), 0.525, 0.35), (Feel(-0.2, 0.2), -0.16, 0.48), (Feel(-1, -1), -1, 0)],
)
async def test_a_feeling_moves_affect_a_share_of_the_way(feel, valence, arousal):
    async with World().open_being() as being:
        await being.emit(feel)
        affect = (await being.snapshot()).affect_core
    assert (affect.valence, affect.arousal) == (valence, arousal)


@pytest.mark.parametrize("cause", ["her cat died", "work"])
async def test_why_names_the_cause_as_it_was_given(cause):
    world = World()
    async with world.open_being() as being:
        await being.emit(Feel(-0.6, cause=cause))
        await world.advance(minutes=10)
        assert (await being.why("valence")).causes[0].cause == cause


@pytest.mark.parametrize(
    "make",
    [
        lambda: Feel(1.5),
        lambda: Feel(float("nan")),
        lambda: Feel(0, True),
        lambda: Feel(0, cause="\ud800"),
        lambda: UserMessage("hi", speaker=""),
        lambda: UserMessage("hi", speaker=7),
        lambda: UserMessage("hi", speaker="x" * 1001),
        lambda: UserMessage("hi", addressed="no"),
        lambda: UserMessage("hi", tone="angry"),
    ],
)
def test_a_wrong_field_is_refused(make):
    with pytest.raises(InputError):
        make()
