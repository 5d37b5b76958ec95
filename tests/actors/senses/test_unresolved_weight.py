import pytest

import vagus
from tests.actors.senses.scenes import scene

ITEMS = "unresolved_weight"
TOTALS = "count total_weight oldest_age_days resolved_count"


async def listed(told, field):
    return [item[field] for item in await told.read(ITEMS, "unresolved_items")]


async def test_adding_returns_the_reading_with_the_item():
    async with scene(timezone="Asia/Shanghai") as told:
        assert await told.read(ITEMS, TOTALS) == [0, 0, 0, 0]
        tool = await told.tool(ITEMS, add="发布说明", note="by Friday")
        assert tool == await told.tool(ITEMS)
    (item,) = tool["reading"]["unresolved_items"]
    assert item.pop("id")
    assert item == {
        "title": "发布说明",
        "note": "by Friday",
        "created_at": "2026-01-05T09:00:00+08:00",
        "age_days": 0,
        "weight": 0.15,
    }


async def test_an_item_grows_heavier_each_day_up_to_one():
    async with scene() as told:
        await told.tool(ITEMS, add="older")
        await told.restart(days=2)
        await told.tool(ITEMS, add="newer")
        await told.wait(hours=6)
        assert await listed(told, "weight") == [0.42, 0.18]
        assert await told.read(ITEMS, TOTALS) == [2, 0.6, 2.25, 0]
        assert (await told.tool(ITEMS))["drift"] == 0.2
        await told.restart(days=5)
        assert await listed(told, "weight") == [1, 0.78]


async def test_resolve_takes_an_id_or_the_oldest_item_of_a_title():
    async with scene() as told:
        for title in ("same", "other", "same", "same"):
            await told.tool(ITEMS, add=title)
        ids = await listed(told, "id")
        await told.restart()
        await told.tool(ITEMS, resolve="same")
        await told.tool(ITEMS, resolve=ids[3])
        await told.restart()
        assert await listed(told, "id") == ids[1:3]
        assert await told.read(ITEMS, TOTALS) == [2, 0.3, 0, 2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"resolve": "The test"}, "no open item has the id or title 'The test'"),
        ({"resolve": "done"}, "no open item"),
        ({"resolve": "missing", "add": "new"}, "no open item"),
        ({"add": "  "}, "not blank"),
        ({"note": "about what?"}, "goes with add"),
        ({"add": 3}, "add"),
        ({"ad": "x"}, "ad"),
    ],
)
async def test_a_refused_call_changes_nothing(arguments, cause):
    async with scene() as told:
        await told.tool(ITEMS, add="done")
        before = await told.tool(ITEMS, add="the test", resolve="done")
        with pytest.raises(vagus.InputError, match=cause):
            await told.tool(ITEMS, **arguments)
        await told.restart()
        assert await told.tool(ITEMS) == before


async def test_ids_are_unique_within_an_instant_and_the_same_each_time():
    async def ids():
        async with scene() as told:
            given = []
            for _ in range(3):
                await told.tool(ITEMS, add="again")
                given += await listed(told, "id")
                await told.tool(ITEMS, resolve="again")
                await told.restart()
            return given

    first = await ids()
    assert len(set(first)) == 3
    assert await ids() == first


async def test_fifty_are_listed_and_all_are_counted():
    async with scene() as told:
        for n in range(60):
            await told.tool(ITEMS, add=str(n))
        assert await listed(told, "title") == [str(n) for n in range(50)]
        assert await told.read(ITEMS, TOTALS) == [60, 9, 0, 0]
        assert (await told.tool(ITEMS))["drift"] == 1
