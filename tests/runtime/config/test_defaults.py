"""What a being does with no settings."""

from tests.actors.hormone.scenes import PRAISE, scene, tools, turn
from vagus import TurnEnd, Usage


async def hormones(being):
    return (await being.snapshot()).hormone


async def test_a_line_has_no_tag_and_its_advice_is_taken_back_once():
    async with scene(profile=None) as (world, being):
        await turn(being, "xxxxxx", 12_000)
        advice = await being.prompt_line()
        await world.advance(hours=6)
        all_clear = await being.prompt_line()
        assert await being.prompt_line() == ""
    assert "" != advice != all_clear != ""
    assert not set(advice + all_clear) & set("[]0123456789")


async def test_rewards_wear_off():
    async with scene(profile=None) as (world, being):
        for _ in range(40):
            await world.advance(minutes=4)
            await turn(being, "...")
            await being.emit(PRAISE)
        assert (await hormones(being)).dopamine < 0.6


async def test_a_cached_token_costs_a_tenth():
    left = []
    for usage in (Usage(20_000_000, cached=20_000_000), Usage(2_000_000)):
        async with scene(profile=None) as (_, being):
            await being.emit(usage)
            left.append((await hormones(being)).energy)
    assert left[0] == left[1] < 0.9


async def test_a_turn_that_recovers_from_a_stray_failure_is_a_success():
    async with scene(profile=None) as (_, being):
        await tools(being, "..x..")
        await being.emit(TurnEnd())
        now = await hormones(being)
    assert now.cortisol < 0.2
    assert now.dopamine > 0.6
